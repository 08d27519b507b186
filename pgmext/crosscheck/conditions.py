"""The distribution that a call asks about: its model, given its evidence and interventions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from math import expm1, log
from numbers import Integral
from typing import Any, Self

import numpy as np

from pgmext import core, reference
from pgmext.core import Assignment, Floats, ImpossibleEvidenceError, Labels, Network
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import TOLERANCE, Comparison, phrase, worst_entry
from pgmext.crosscheck.copies import States
from pgmext.reference.dynamic import unroll

IMPOSSIBLE = "an error, as the evidence is impossible"


def state_code(states: Labels, state: Any) -> int:
    """pgmpy takes a number that is no state's name for a position."""
    if states.find(state) is None and isinstance(state, Integral):
        return range(len(states))[state]
    return states.code(state, "state")


@dataclass(frozen=True)
class Conditions:
    """A network under evidence, all in codes, with the reference engine's answers about it.

    A `forced` variable has lost its parents, and is in the evidence. A dynamic network is unrolled.
    """

    network: Network
    evidence: Assignment = field(default_factory=dict)
    likelihoods: Mapping[int, Floats] = field(default_factory=dict)
    tolerance: float = TOLERANCE
    max_memory: float = core.MAX_MEMORY
    forced: frozenset[int] = frozenset()

    @classmethod
    def of(cls, call: Call) -> Self:
        """Those of a call to pgmpy."""
        network = _unrolled(call) if call.model.is_dynamic else call.model.network
        tolerance = _tolerance(network)
        evidence, do = (_findings(network, call[name]) for name in ("evidence", "do"))
        if soft := _weights(network, call["virtual_intervention"]):
            network = network.intervene({v: p / p.sum() for v, p in soft.items()})
        likelihoods = _weights(network, call["virtual_evidence"])
        return cls(network, evidence, likelihoods, tolerance, call.max_memory).forcing(do)

    @classmethod
    def stated(cls, network: Network, evidence: Any, do: Any, max_memory: float | None) -> Self:
        """Those of a question to pgmext, from its labelled evidence and intervention."""
        findings = core.encode_evidence(network, evidence)
        observed, limit = core.observed_states(findings), core.memory_limit(max_memory)
        likelihoods = {v: np.asarray(findings[v]) for v in findings if v not in observed}
        conditions = cls(network, observed, likelihoods, _tolerance(network), limit)
        return conditions.forcing(network.encode(do))

    def forcing(self, states: Assignment) -> Self:
        certain = {v: np.eye(self.network.cards[v])[state] for v, state in states.items()}
        cut = self.network.intervene(certain) if states else self.network
        evidence = {**self.evidence, **states}
        return replace(self, network=cut, evidence=evidence, forced=self.forced.union(states))

    @cached_property
    def given(self) -> str:
        findings = []
        for v, state in self.evidence.items():
            finding = self.network.describe({v: state})
            findings.append(f"do({finding})" if v in self.forced else finding)
        findings += [f"virtual evidence on {self.network.variables[v]}" for v in self.likelihoods]
        return core.listing(findings, 6)

    def states(self, variables: Sequence[int]) -> States:
        return {self.network.variables[v]: self.network.states[v] for v in variables}

    def subject(self, what: str, variables: Sequence[int]) -> str:
        return phrase(what, self.network.labels(variables), [self.given])

    def entry(self, variables: Sequence[int], states: Sequence[int]) -> str:
        event = self.network.describe(dict(zip(variables, states, strict=True)))
        return core.conditional(event, self.given)

    def log_weight(self, states: Assignment) -> float:
        """log P(states, evidence), which for a Markov network is not normalised."""
        if any(self.evidence.get(v, state) != state for v, state in states.items()):
            return -np.inf
        both = {**self.evidence, **states}
        return reference.log_partition(self.network, both, self.likelihoods, self.max_memory)

    def posterior(self, variables: Sequence[int]) -> Floats:
        findings = self.evidence, self.likelihoods
        return reference.posterior(self.network, variables, *findings, False, self.max_memory)

    def most_probable(self, variables: Sequence[int]) -> dict[int, int]:
        findings = self.evidence, self.likelihoods
        return reference.most_probable(self.network, *findings, variables, False, self.max_memory)

    def compare(self, variables: Sequence[int], values: Floats) -> Comparison:
        """Hold an array over `variables` against the posterior."""
        name = partial(self.entry, variables)
        try:
            return worst_entry(name, values, self.posterior(variables), self.tolerance)
        except ImpossibleEvidenceError:
            return Comparison(name([0] * len(variables)), values.item(0), IMPOSSIBLE)

    def compare_best(self, variables: Sequence[int], answer: Mapping[Any, Any]) -> Comparison:
        """Hold labelled states against the best ones for `variables`. Any of a tie will do."""
        network, subject = self.network, self.subject("most probable", variables)
        answer = {name: answer[name] for name in network.variables if name in answer} | dict(answer)
        try:
            best = self.most_probable(variables)
        except ImpossibleEvidenceError:
            return Comparison(subject, answer, IMPOSSIBLE)
        wrong = Comparison(subject, answer, network.decode(best), tolerance=self.tolerance)
        try:
            states = network.encode(answer)
        except core.PgmextError:
            return wrong
        if states.keys() - self.evidence.keys() != best.keys() - self.evidence.keys():
            return wrong
        shortfall = 0 if states == best else self.log_weight(states) - self.log_weight(best)
        return wrong._replace(error=abs(expm1(shortfall)))


def _tolerance(network: Network) -> float:
    """1e-9, plus the most that distributions which do not sum to one can move a probability.

    pgmpy computes with the numbers as given, and the reference engine normalises them. That scales
    each configuration by a product of sums, one from each CPD.
    """
    pairs = zip(network.given_cpds, network.cpds, strict=True) if network.directed else ()
    totals = [given.sum(axis=-1) for given, cpd in pairs if given.tobytes() != cpd.tobytes()]
    return TOLERANCE + expm1(sum(log(max(sums.max(), 1) / min(sums.min(), 1)) for sums in totals))


def _unrolled(call: Call) -> Network:
    """A dynamic network, as far as the last slice that the call names."""
    soft = [*(call["virtual_evidence"] or ()), *(call["virtual_intervention"] or ())]
    named = [factor.variables[0] for factor in soft]
    named += [name for key in ("variables", "evidence", "do") for name in call[key] or ()]
    return unroll(call.model.network, max([call["n_time_slices"] or 1, *(t + 1 for _, t in named)]))


def _findings(network: Network, findings: Any) -> dict[int, int]:
    by_code = {network.variable(name): state for name, state in dict(findings or {}).items()}
    return {v: state_code(network.states[v], state) for v, state in by_code.items()}


def _weights(network: Network, factors: Any) -> dict[int, Floats]:
    """From factors over one variable each. Those on the same one multiply."""
    weights: dict[int, Floats] = {}
    for factor in factors or ():
        v = network.variable(factor.variables[0])
        weights[v] = weights.get(v, 1) * factor.over({factor.variables[0]: network.states[v]})
    return weights
