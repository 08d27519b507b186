"""``--check``: one of pgmext's own answers, held against pgmpy and the reference engine.

Everything is in codes. A finding is a state or a likelihood, which pgmpy gets as virtual evidence.
An intervention is a finding on the network without the edges into its variable.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from math import ceil, expm1, log10, prod
from typing import Any

import numpy as np

from pgmext import reference
from pgmext.bridge import to_factor, to_model
from pgmext.core import MAX_MEMORY, Floats, ImpossibleEvidenceError, Network, PgmextError
from pgmext.crosscheck.comparisons import TOLERANCE, tolerance_of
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
    network, evidence = _intervened(network, evidence, do or {})
    limit = MAX_MEMORY if max_memory is None else max_memory

    def by_pgmpy() -> float:
        factor = _ask(network, "query", variables, evidence, limit)
        axes = [factor.variables.index(str(v)) for v in variables]
        return np.abs(factor.values.transpose(axes) - posterior).max()

    def by_reference() -> float:
        right = reference.posterior(network, variables, evidence, max_memory=limit)
        return np.abs(right - posterior).max()

    return _consult(network, by_pgmpy, by_reference)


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
    network, evidence = _intervened(network, evidence, do or {})
    limit = MAX_MEMORY if max_memory is None else max_memory
    likelihoods = {v: finding for v, finding in evidence.items() if np.ndim(finding)}
    observed = {v: finding for v, finding in evidence.items() if v not in likelihoods}
    variables = [v for v in configuration if v not in observed]

    def distance(other: Mapping[int, int]) -> float:
        if any(observed.get(v, state) != state for v, state in configuration.items()):
            return 1.0
        if other.items() <= configuration.items():
            return 0.0
        ours, theirs = (
            reference.log_probability(network, {**states, **observed}, likelihoods, limit)
            for states in (configuration, other)
        )
        return -expm1(-abs(ours - theirs))

    def by_pgmpy() -> float:
        best = _ask(network, "map_query", variables, evidence, limit) if variables else {}
        return distance({int(name): state for name, state in best.items()})

    def by_reference() -> float:
        return distance(reference.most_probable(network, evidence, {}, variables, False, limit))

    return _consult(network, by_pgmpy, by_reference)


def _intervened(
    network: Network, evidence: Findings, do: Mapping[int, int]
) -> tuple[Network, Findings]:
    certain = {v: np.eye(network.cards[v])[state] for v, state in do.items()}
    return network.intervene(certain) if do else network, {**evidence, **do}


def _ask(
    network: Network, method: str, variables: Sequence[int], evidence: Findings, max_memory: float
) -> Any:
    """pgmpy's answer. Its labels are our codes; a variable's as text, for virtual evidence."""
    budget, entries = Budget(max_memory, WORK), prod(network.shape(variables))
    budget.spend(entries, 10 * entries)  # pgmpy builds their joint even to find its largest entry
    names, states = map(str, range(len(network))), map(range, network.cards)
    coded = Network(names, states, network.parents, network.given_cpds)
    observed = {str(v): finding for v, finding in evidence.items() if not np.ndim(finding)}
    virtual = [
        to_factor(coded, [v], np.divide(finding, np.max(finding)))
        for v, finding in evidence.items()
        if np.ndim(finding)
    ]
    try:
        with guarded(budget):
            ask = getattr(load("inference.VariableElimination")(to_model(coded)), method)
            return ask(list(map(str, variables)), observed, virtual or None, show_progress=False)
    except PgmextError:
        raise
    except Exception as error:
        raise PgmextError(f"It raised {type(error).__name__}: {error}") from error


def _consult(
    network: Network, by_pgmpy: Callable[[], float], by_reference: Callable[[], float]
) -> SecondOpinions:
    pgmpy = f"pgmpy {version('pgmpy')}"
    tolerances = {pgmpy: tolerance_of(network), REFERENCE: TOLERANCE}
    errors, skipped = {}, {}
    for name, error in ((pgmpy, by_pgmpy), (REFERENCE, by_reference)):
        try:
            errors[name] = float(error())
        except ImpossibleEvidenceError:  # so there is no posterior to be right about
            errors[name] = np.nan
        except PgmextError as refusal:
            skipped[name] = str(refusal)
    ok = bool(errors) and all(error <= tolerances[name] for name, error in errors.items())
    return SecondOpinions(ok, errors, tolerances, skipped)
