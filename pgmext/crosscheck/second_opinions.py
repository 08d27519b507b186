"""``--check``: one of pgmext's own answers, held against pgmpy and the reference engine.

Everything is in codes. A finding is a state or a likelihood, which pgmpy gets as virtual evidence.
An intervention is a finding on the network without the edges into its variable.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from math import ceil, expm1, log10, prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pgmext.bridge import to_model
from pgmext.core import (
    Floats,
    ImpossibleEvidenceError,
    Network,
    PgmextError,
    UndirectedNetwork,
    progress,
)
from pgmext.crosscheck.comparisons import TOLERANCE, tolerance_of
from pgmext.crosscheck.conditions import Conditions
from pgmext.crosscheck.guard import Budget, guarded
from pgmext.crosscheck.patching import load
from pgmext.reference.inference import Findings
from pgmext.report import Report, Reportable, Sentence

WORK = 2e9  # entries: several seconds
REFERENCE = "the reference engine"


@dataclass(frozen=True)
class SecondOpinions(Reportable):
    """How far other engines are from an answer.

    Attributes
    ----------
    ok : bool
        Whether an engine gave an answer, and none disagrees. It is the result's truth value.
    errors : dict
        By engine, the largest difference in a probability. For a best configuration it is the
        relative difference between the probabilities of the two.
    tolerances : dict
        By engine. pgmpy's allows for distributions that do not sum to exactly one.
    skipped : dict
        By engine, why it gave no answer.
    """

    ok: bool
    errors: Mapping[str, float]
    tolerances: Mapping[str, float]
    skipped: Mapping[str, str]

    def __bool__(self) -> bool:
        return self.ok

    def report(self) -> Report:
        agreeing = [name for name, error in self.errors.items() if error <= self.tolerances[name]]
        sentences = [] if self.errors else ["The check failed: no other engine gave an answer."]
        if agreeing:
            error = max(self.errors[name] for name in agreeing)
            verb = "agree" if agreeing[1:] else "agrees"
            how = f"to 1e{ceil(log10(error))}" if error else "exactly"
            rounded = ", which is within the CPDs' own rounding" if error > TOLERANCE else ""
            sentences.append(f"Checked: {' and '.join(agreeing)} {verb} {how}{rounded}.")
        for name, error in self.errors.items():
            if name not in agreeing:
                how = "gives NaN" if np.isnan(error) else f"is {error:.3g} away"
                blame = " The fault is pgmpy's: see pgmext doctor." if REFERENCE in agreeing else ""
                sentences.append(f"Disagreement: {name} {how}.{blame}")
        sentences += [f"Not checked with {name}. {why}" for name, why in self.skipped.items()]
        return Report([Sentence(" ".join(sentences))])


def check_query(
    network: Network,
    variables: Sequence[int],
    evidence: Findings,
    posterior: Floats,
    max_memory: float | None = None,
    *,
    do: Mapping[int, int] | None = None,
) -> SecondOpinions:
    """Check a posterior, which has an axis for each of `variables`.

    Examples
    --------
    >>> from pgmext.io import find_network
    >>> print(check_query(find_network("gene"), [0], {2: 0}, np.array([207, 196]) / 403))
    Checked: pgmpy ... and the reference engine agree ...
    """
    return _check_posteriors(network, evidence, {tuple(variables): posterior}, max_memory, do)


def check_marginals(
    network: Network,
    evidence: Findings,
    posteriors: Mapping[int, ArrayLike],
    max_memory: float | None = None,
    *,
    do: Mapping[int, int] | None = None,
) -> SecondOpinions:
    """Check the posterior of each of some variables, by a query apiece.

    Examples
    --------
    >>> from pgmext.io import find_network
    >>> check_marginals(find_network("gene"), {}, {0: [0.3, 0.7], 1: [0.5, 0.5]}).ok
    False
    """
    by_scope = {(v,): posterior for v, posterior in posteriors.items()}
    return _check_posteriors(network, evidence, by_scope, max_memory, do)


def check_most_probable(
    network: Network,
    evidence: Findings,
    configuration: Mapping[int, int],
    max_memory: float | None = None,
    *,
    do: Mapping[int, int] | None = None,
) -> SecondOpinions:
    """Check that no states of the variables in `configuration` are more probable than its own.

    Examples
    --------
    >>> from pgmext.io import find_network
    >>> check_most_probable(find_network("gene"), {2: 0}, {0: 1, 1: 0}).ok
    True
    """
    conditions = Conditions.coded(network, evidence, do or {}, max_memory)
    variables = [v for v in configuration if v not in conditions.evidence]

    def by_pgmpy(variables: Sequence[int]) -> Mapping[int, int]:
        best = _pgmpy(conditions, "map_query")(variables) if variables else {}
        return {int(name): state for name, state in best.items()}

    def distance(engine: Callable[[Sequence[int]], Mapping[int, int]]) -> float:
        other = engine(variables)
        if configuration.items() <= {**other, **conditions.evidence}.items():
            return 0.0
        return -expm1(-abs(conditions.log_weight(configuration) - conditions.log_weight(other)))

    return _consult(network, distance, by_pgmpy, conditions.most_probable)


def _check_posteriors(
    network: Network,
    evidence: Findings,
    posteriors: Mapping[Any, Any],
    max_memory: float | None,
    do: Mapping[int, int] | None,
) -> SecondOpinions:
    conditions = Conditions.coded(network, evidence, do or {}, max_memory)
    ask = _pgmpy(conditions, "query")

    def by_pgmpy(variables: Sequence[int]) -> Floats:
        factor = ask(variables)
        axes = [factor.variables.index(str(v)) for v in variables]
        return factor.values.transpose(axes) / factor.values.sum()

    def distance(engine: Callable[[Sequence[int]], Floats]) -> float:
        scopes = progress(list(posteriors), "Checking")
        return np.max([np.abs(engine(scope) - posteriors[scope]).max() for scope in scopes])

    return _consult(network, distance, by_pgmpy, conditions.posterior)


def _pgmpy(conditions: Conditions, method: str) -> Callable[[Sequence[int]], Any]:
    """A method of pgmpy's engine. Its labels are our codes, with the variables' as text."""
    network, budget = conditions.network, Budget(conditions.max_memory, WORK)
    observed = {str(v): state for v, state in conditions.evidence.items()}
    likelihoods = [((v,), weights / weights.max()) for v, weights in conditions.likelihoods.items()]

    def factors(parts: Any) -> list[Any]:
        factor = load("factors.discrete.DiscreteFactor")
        return [factor(list(map(str, scope)), values.shape, values) for scope, values in parts]

    @cache
    def model() -> Any:
        names, states = list(map(str, range(len(network)))), map(range, network.cards)
        if not isinstance(network, UndirectedNetwork):
            return to_model(Network(names, states, network.parents, network.given_cpds))
        graph = load("models.DiscreteMarkovNetwork")(
            [(names[a], names[b]) for a, b in network.edges]
        )
        graph.add_nodes_from(names)
        ones = [((v,), np.ones(card)) for v, card in enumerate(network.cards)]
        graph.add_factors(*factors([*network.factors, *likelihoods, *ones]))
        return graph

    def ask(variables: Sequence[int]) -> Any:
        entries = prod(network.shape(variables))
        budget.spend(entries, 10 * entries)  # pgmpy builds their joint even to find its best entry
        virtual = factors(likelihoods) if likelihoods and network.directed else None
        try:
            with guarded(budget):
                engine = load("inference.VariableElimination")(model())
                return getattr(engine, method)(
                    list(map(str, variables)), observed, virtual, show_progress=False
                )
        except PgmextError:
            raise
        except Exception as error:
            raise PgmextError(f"It raised {type(error).__name__}: {error}") from error

    return ask


def _consult(
    network: Network, distance: Callable[[Any], float], by_pgmpy: Any, by_reference: Any
) -> SecondOpinions:
    pgmpy = f"pgmpy {version('pgmpy')}"
    tolerances = {pgmpy: tolerance_of(network), REFERENCE: TOLERANCE}
    errors, skipped = {}, {}
    for name, engine in ((pgmpy, by_pgmpy), (REFERENCE, by_reference)):
        try:
            errors[name] = float(distance(engine))
        except ImpossibleEvidenceError:  # so there is no posterior to be right about
            errors[name] = np.nan
        except PgmextError as refusal:
            skipped[name] = str(refusal)
    ok = bool(errors) and all(error <= tolerances[name] for name, error in errors.items())
    return SecondOpinions(ok, errors, tolerances, skipped)
