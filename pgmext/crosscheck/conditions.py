"""The distribution that a call asks about: its model, given its evidence and interventions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import expm1
from numbers import Integral
from typing import Any, Self

import numpy as np

from pgmext import reference
from pgmext.core import (
    MAX_MEMORY,
    Floats,
    ImpossibleEvidenceError,
    Labels,
    Network,
    PgmextError,
    conditional,
    listing,
)
from pgmext.crosscheck.call_record import Call
from pgmext.crosscheck.comparisons import TOLERANCE, Comparison, phrase, tolerance_of, worst_entry
from pgmext.reference.dynamic import unroll

IMPOSSIBLE = "an error, as the evidence is impossible"


def state_code(states: Labels, state: Any) -> int:
    """pgmpy takes a number that is no state's name for a position."""
    if states.find(state) is None and isinstance(state, Integral):
        return range(len(states))[state]
    return states.code(state, "state")


@dataclass(frozen=True)
class Conditions:
    """All in codes. An intervention is evidence on a cut network; a dynamic one is unrolled."""

    network: Network
    evidence: Mapping[int, int] = field(default_factory=dict)
    likelihoods: Mapping[int, Floats] = field(default_factory=dict)
    forced: frozenset[int] = frozenset()
    tolerance: float = TOLERANCE
    max_memory: float = MAX_MEMORY

    @classmethod
    def coded(
        cls, network: Network, findings: Any, do: Mapping[int, int], max_memory: float | None
    ) -> Self:
        """From findings that are each a state or a likelihood."""
        likelihoods = {
            v: np.asarray(weights) for v, weights in findings.items() if np.ndim(weights)
        }
        evidence = {v: findings[v] for v in findings if v not in likelihoods} | dict(do)
        certain = {v: np.eye(network.cards[v])[state] for v, state in do.items()}
        cut = network.intervene(certain) if do else network
        limit = MAX_MEMORY if max_memory is None else max_memory
        return cls(cut, evidence, likelihoods, frozenset(do), tolerance_of(network), limit)

    @classmethod
    def of(cls, call: Call) -> Self:
        network = _unrolled(call) if call.model.is_dynamic else call.model.network
        evidence, do = (_findings(network, call[name]) for name in ("evidence", "do"))
        conditions = cls.coded(network, evidence, do, call.max_memory)
        if soft := _weights(network, call["virtual_intervention"]):
            network = conditions.network.intervene({v: p / p.sum() for v, p in soft.items()})
            conditions = replace(conditions, network=network)
        return replace(conditions, likelihoods=_weights(network, call["virtual_evidence"]))

    @property
    def given(self) -> str:
        findings = [
            ("do({})" if v in self.forced else "{}").format(self.network.describe({v: state}))
            for v, state in self.evidence.items()
        ]
        findings += [f"virtual evidence on {self.network.variables[v]}" for v in self.likelihoods]
        return listing(findings, 6)

    def subject(self, what: str, variables: Sequence[int]) -> str:
        return phrase(what, [self.network.variables[v] for v in variables], [self.given])

    def entry(self, variables: Sequence[int], states: Sequence[int]) -> str:
        return conditional(
            self.network.describe(dict(zip(variables, states, strict=True))), self.given
        )

    def log_weight(self, states: Mapping[int, int]) -> float:
        """log P(states, evidence), which for a Markov network is not normalised."""
        if any(self.evidence.get(v, state) != state for v, state in states.items()):
            return -np.inf
        both = {**self.evidence, **states}
        return reference.log_partition(self.network, both, self.likelihoods, self.max_memory)

    def posterior(self, variables: Sequence[int]) -> Floats:
        return reference.posterior(
            self.network, variables, self.evidence, self.likelihoods, False, self.max_memory
        )

    def most_probable(self, variables: Sequence[int]) -> dict[int, int]:
        return reference.most_probable(
            self.network, self.evidence, self.likelihoods, variables, False, self.max_memory
        )

    def compare(self, variables: Sequence[int], values: Floats) -> Comparison:
        """Hold an array over `variables` against the posterior."""
        try:
            right = self.posterior(variables)
        except ImpossibleEvidenceError:
            return Comparison(
                self.entry(variables, [0] * len(variables)), values.item(0), IMPOSSIBLE
            )
        return worst_entry(
            lambda states: self.entry(variables, states), values, right, self.tolerance
        )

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
        except PgmextError:
            return wrong
        if states.keys() - self.evidence.keys() != best.keys() - self.evidence.keys():
            return wrong
        shortfall = 0 if states == best else self.log_weight(states) - self.log_weight(best)
        return wrong._replace(error=abs(expm1(shortfall)))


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
        states = {factor.variables[0]: network.states[v]}
        weights[v] = weights.get(v, 1) * factor.labelled(states).over(states)
    return weights
