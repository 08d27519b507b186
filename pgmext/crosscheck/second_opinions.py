"""``--check``: one of pgmext's own answers, held against pgmpy and the reference engine."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from math import ceil, expm1, log10, prod
from typing import Any, Self

import numpy as np

from pgmext import bridge, core
from pgmext.core import Floats, Network, PgmextError, UndirectedNetwork
from pgmext.crosscheck.comparisons import TOLERANCE
from pgmext.crosscheck.conditions import Conditions
from pgmext.crosscheck.guard import Budget, guarded
from pgmext.crosscheck.patching import load
from pgmext.report import Report, Reportable

WORK = 2e9  # entries: several seconds
REFERENCE = "the reference engine"


@dataclass(frozen=True)
class SecondOpinions(Reportable):
    """How far other engines are from an answer.

    Attributes
    ----------
    ok : bool
        Whether an engine gave an answer, and none disagrees. It is the result's truth value.
    subject : str
        What was compared, in words. The verdict covers nothing else in a report.
    errors : dict
        By engine, the largest difference in a probability. For a best configuration it is the
        relative difference between the probabilities of the two.
    tolerances : dict
        By engine. pgmpy's allows for distributions that do not sum to exactly one.
    skipped : dict
        By engine, why it gave no answer.
    """

    ok: bool
    subject: str
    errors: Mapping[str, float]
    tolerances: Mapping[str, float]
    skipped: Mapping[str, str]

    def __bool__(self) -> bool:
        return self.ok

    @classmethod
    def worst_of(cls, checks: Iterable[Self]) -> Self:
        """The check that failed or, if none did, that the fewest engines confirm, least closely."""

        def strength(check: Self) -> tuple[bool, int, float]:
            return check.ok, len(check.errors), -max(check.errors.values(), default=0)

        return min(checks, key=strength)

    def report(self) -> Report:
        agreeing = [name for name, error in self.errors.items() if error <= self.tolerances[name]]
        sentences = [] if self.errors else ["The check failed: no other engine gave an answer."]
        if agreeing:
            error = max(self.errors[name] for name in agreeing)
            verb = "agree" if agreeing[1:] else "agrees"
            how = f"to 1e{ceil(log10(error))}" if error else "exactly"
            rounded = ", within the CPDs' own rounding" if error > TOLERANCE else ""
            engines = " and ".join(agreeing)
            sentences.append(f"Checked: {engines} {verb} {how} on {self.subject}{rounded}.")
        for name, error in self.errors.items():
            if name not in agreeing:
                how = "gives NaN" if np.isnan(error) else f"is {error:.3g} away"
                blame = " The fault is pgmpy's: see pgmext doctor." if REFERENCE in agreeing else ""
                sentences.append(f"Disagreement: {name} {how} on {self.subject}.{blame}")
        sentences += [f"Not checked with {name}. {why}" for name, why in self.skipped.items()]
        return Report([" ".join(sentences)])


def check_posteriors(
    network: Network,
    posteriors: Mapping[Any, Any],
    evidence: Mapping[Any, Any] | None = None,
    do: Mapping[Any, Any] | None = None,
    max_memory: float | None = None,
) -> SecondOpinions:
    """Check some posteriors, by a query apiece. Everything is by label.

    `posteriors` is ``{variable: {state: probability}}``. A joint posterior has a tuple of variables
    and tuples of states. Only the probabilities that are given are compared.

    Examples
    --------
    >>> from pgmext.io import find_network
    >>> gene = find_network("gene")
    >>> print(check_posteriors(gene, {"A": {"active": 207 / 403}}, {"C": "active"}))
    Checked: pgmpy ... and the reference engine agree ... on the posterior of A=active.
    >>> check_posteriors(gene, {("A", "B"): {("active", "active"): 0.5}}).ok
    False
    """

    def distance(engine: Conditions | _Pgmpy) -> float:
        errors = []
        for target in core.progress(list(posteriors), "Checking"):
            variables = network.select(target)
            theirs = engine.posterior(variables)
            for outcome, probability in posteriors[target].items():
                entry = map(network.state, variables, _states(network, variables, outcome))
                errors.append(abs(theirs[*entry] - float(probability)))
        if not errors:
            raise PgmextError("There is no posterior to check.")
        return np.max(errors)

    conditions = Conditions.stated(network, evidence, do, max_memory)
    names = [_name(network, target, posterior) for target, posterior in posteriors.items()]
    subject = f"the posterior{'s' * (len(names) > 1)} of {core.listing(names, most=6)}"
    return _consult(conditions, distance, subject)


def _name(network: Network, target: Any, posterior: Any) -> str:
    """What a posterior is of: a variable, some together, or the one outcome that is given."""
    variables, captions = network.select(target), core.Captions(network)
    labels = network.labels(variables)
    if len(posterior) == 1:
        states = _states(network, variables, *posterior.keys())
        name = captions.spell(dict(zip(labels, states, strict=True)))
    else:
        name = core.listing(map(captions.variable, labels))
    return f"({name})" if variables[1:] else name


def _states(network: Network, variables: Sequence[int], outcome: Any) -> Any:
    """An outcome as a state for each variable. That of one variable may be given bare."""
    return [outcome] if len(variables) == 1 and outcome in network.states[variables[0]] else outcome


def check_configuration(
    network: Network,
    configuration: Mapping[Any, Any],
    evidence: Mapping[Any, Any] | None = None,
    do: Mapping[Any, Any] | None = None,
    max_memory: float | None = None,
) -> SecondOpinions:
    """Check that no states of the variables in `configuration` are more probable than its own.

    Examples
    --------
    >>> from pgmext.io import find_network
    >>> best = {"A": "inactive", "B": "active"}
    >>> check_configuration(find_network("gene"), best, {"C": "active"}).ok
    True
    """
    conditions = Conditions.stated(network, evidence, do, max_memory)
    ours = network.encode(configuration)

    def distance(engine: Conditions | _Pgmpy) -> float:
        theirs = engine.most_probable([v for v in ours if v not in conditions.evidence])
        if ours.items() <= {**theirs, **conditions.evidence}.items():
            return 0.0
        return -expm1(-abs(conditions.log_weight(ours) - conditions.log_weight(theirs)))

    return _consult(conditions, distance, "which configuration is the most probable")


def _consult(
    conditions: Conditions, distance: Callable[[Any], float], subject: str
) -> SecondOpinions:
    pgmpy = f"pgmpy {version('pgmpy')}"
    tolerances = {pgmpy: conditions.tolerance, REFERENCE: TOLERANCE}
    errors, skipped = {}, {}
    for name, engine in ((pgmpy, _Pgmpy(conditions)), (REFERENCE, conditions)):
        try:
            errors[name] = float(distance(engine))
        except core.ImpossibleEvidenceError:  # so there is no posterior to be right about
            errors[name] = np.nan
        except PgmextError as refusal:
            skipped[name] = str(refusal)
    ok = bool(errors) and all(error <= tolerances[name] for name, error in errors.items())
    return SecondOpinions(ok, subject, errors, tolerances, skipped)


class _Pgmpy:
    """pgmpy's variable elimination, in codes. To pgmpy a variable is its code as text."""

    def __init__(self, conditions: Conditions) -> None:
        self.conditions, self.budget = conditions, Budget(conditions.max_memory, WORK)

    def posterior(self, variables: Sequence[int]) -> Floats:
        """pgmpy is asked about the unobserved variables. The others are certain."""
        evidence = self.conditions.evidence
        if not (unobserved := [v for v in variables if v not in evidence]):
            raise PgmextError("It takes no query about a variable that is observed or forced.")
        factor = self._ask("query", unobserved)
        axes = [factor.variables.index(str(v)) for v in unobserved]
        shape = self.conditions.network.shape(variables)
        self.budget.spend(prod(shape))
        joint = np.zeros(shape)
        joint[*(evidence.get(v, slice(None)) for v in variables)] = factor.values.transpose(axes)
        return joint / joint.sum()

    def most_probable(self, variables: Sequence[int]) -> dict[int, int]:
        best = self._ask("map_query", variables) if variables else {}
        return {int(name): state for name, state in best.items()}

    @cached_property
    def _model_and_virtual_evidence(self) -> tuple[Any, list[Any] | None]:
        network = self.conditions.network
        names, states = list(map(str, range(len(network)))), map(range, network.cards)
        likelihoods = [((v,), p / p.max()) for v, p in self.conditions.likelihoods.items()]
        if isinstance(network, UndirectedNetwork):  # on which pgmpy ignores virtual evidence
            factors = [*network.factors, *likelihoods]
            return bridge.to_model(UndirectedNetwork(names, states, factors, network.edges)), None
        coded = Network(names, states, network.parents, network.given_cpds)
        return bridge.to_model(coded), [bridge.to_factor(coded, *f) for f in likelihoods] or None

    def _ask(self, method: str, variables: Sequence[int]) -> Any:
        entries = prod(self.conditions.network.shape(variables))
        self.budget.spend(entries, 10 * entries)  # pgmpy builds their joint even for its best entry
        observed = {str(v): state for v, state in self.conditions.evidence.items()}
        try:
            with guarded(self.budget):
                model, virtual = self._model_and_virtual_evidence
                ask = getattr(load("inference.VariableElimination")(model), method)
                return ask(list(map(str, variables)), observed, virtual, show_progress=False)
        except PgmextError:
            raise
        except Exception as error:
            raise PgmextError(f"It raised {type(error).__name__}: {error}") from error
