"""The distribution that a call asks about: its model, given its evidence and interventions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import expm1
from numbers import Integral
from typing import Any, Self

import numpy as np

from pgmext import reference
from pgmext.core import (
    Floats,
    ImpossibleEvidenceError,
    Labels,
    Network,
    PgmextError,
    conditional,
    listing,
)
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparison, tolerance_of, worst_entry
from pgmext.reference.dynamic import unroll

IMPOSSIBLE = "an error, as the evidence is impossible"


def state_code(states: Labels, state: Any) -> int:
    """pgmpy takes a number that is no state's name for a position."""
    if states.find(state) is None and isinstance(state, Integral):
        return range(len(states))[state]
    return states.code(state, "state")


@dataclass(frozen=True)
class Conditions:
    """All in codes. An intervention is evidence on a cut network; a dynamic one is unrolled.

    `network` has the labels. `distribution` is the same, or else a Markov network.
    """

    network: Network
    distribution: Network | reference.MarkovNetwork
    evidence: Mapping[int, int]
    likelihoods: Mapping[int, Floats]
    forced: frozenset[int]
    tolerance: float
    max_memory: float

    @classmethod
    def of(cls, call: Call) -> Self:
        model, network = call.model, call.model.network
        do, virtual = call["do"] or {}, call["virtual_evidence"] or []
        findings = {**dict(call["evidence"] or {}), **do}
        if model.is_a("models.DynamicBayesianNetwork"):
            named = [*(call["variables"] or ()), *findings, *(phi.variables[0] for phi in virtual)]
            network = unroll(network, max([call["n_time_slices"] or 1, *(t + 1 for _, t in named)]))
        tolerance, states = tolerance_of(network), network.states_by_label

        def weights(factors: Any) -> list[tuple[int, Floats]]:
            return [
                (network.variable(phi.variables[0]), phi.labelled(states).over(states).ravel())
                for phi in factors
            ]

        codes = zip(network.select(list(findings)), findings.values(), strict=True)
        evidence = {v: state_code(network.states[v], state) for v, state in codes}
        likelihoods: dict[int, Floats] = {}
        for v, likelihood in weights(virtual):
            likelihoods[v] = likelihoods.get(v, 1) * likelihood
        forced = {v: np.eye(network.cards[v])[evidence[v]] for v in network.select(list(do))}
        if cuts := forced | dict(weights(call["virtual_intervention"] or ())):
            network = network.intervene({v: p / p.sum() for v, p in cuts.items()})
        distribution = network if model.is_directed else model.markov_network(states)
        return cls(
            network,
            distribution,
            evidence,
            likelihoods,
            frozenset(forced),
            tolerance,
            call.max_memory,
        )

    @property
    def given(self) -> str:
        findings = [
            ("do({})" if v in self.forced else "{}").format(self.network.describe({v: state}))
            for v, state in self.evidence.items()
        ]
        findings += [f"virtual evidence on {self.network.variables[v]}" for v in self.likelihoods]
        return listing(findings, 6)

    def subject(self, what: str, variables: Sequence[int]) -> str:
        names = listing((self.network.variables[v] for v in variables), 6) or "all"
        return what + conditional(names, self.given).removeprefix("P")

    def entry(self, variables: Sequence[int], states: Sequence[int]) -> str:
        return conditional(
            self.network.describe(dict(zip(variables, states, strict=True))), self.given
        )

    def log_weight(self, states: Mapping[int, int]) -> float:
        """log P(states, evidence), which for a Markov network is not normalised."""
        if any(self.evidence.get(v, state) != state for v, state in states.items()):
            return -np.inf
        both = {**self.evidence, **states}
        return reference.log_partition(self.distribution, both, self.likelihoods, self.max_memory)

    def posterior(self, variables: Sequence[int]) -> Floats:
        return reference.posterior(
            self.distribution, variables, self.evidence, self.likelihoods, False, self.max_memory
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
        network, subject = self.network, self.subject("most probable ", variables)
        answer = {name: answer[name] for name in network.variables if name in answer} | dict(answer)
        try:
            best = reference.most_probable(
                self.distribution,
                self.evidence,
                self.likelihoods,
                variables,
                False,
                self.max_memory,
            )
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
