"""Judges of an inference engine's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp, expm1
from typing import Any, Self

import numpy as np

from pgmext import reference
from pgmext.bridge import aligned_values
from pgmext.core import Dag, Floats, ImpossibleEvidenceError, Network, PgmextError, listing
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.judges.comparisons import (
    Comparison,
    Comparisons,
    close,
    tolerance_of,
    worst_cell,
)

IMPOSSIBLE = "an error, as the evidence is impossible"


@dataclass(frozen=True)
class Question:
    """What a call conditions on, in codes. An intervention is evidence on a cut network."""

    network: Network
    evidence: Mapping[int, int]
    likelihoods: Mapping[int, Floats]
    tolerance: float
    max_memory: float
    forced: frozenset[int] = frozenset()

    @classmethod
    def of(cls, call: Call, max_memory: float) -> Self:
        network, get = call.network, call.arguments.get
        likelihoods: dict[int, Floats] = {}
        for factor in get("virtual_evidence") or ():
            v = network.variable(factor.variables[0])
            likelihoods[v] = likelihoods.get(v, 1) * aligned_values(factor, [network.states[v]])
        forced = network.encode(get("do"))
        evidence = network.encode(get("evidence")) | forced
        cut = _cut(network, forced) if forced else network
        return cls(cut, evidence, likelihoods, tolerance_of(network), max_memory, frozenset(forced))

    @cached_property
    def condition(self) -> str:
        findings = [
            ("do({})" if v in self.forced else "{}").format(self.network.describe({v: state}))
            for v, state in self.evidence.items()
        ]
        findings += [f"virtual evidence on {self.network.variables[v]}" for v in self.likelihoods]
        return f" | {listing(findings, 6)}" if findings else ""

    def log_probability(self, states: Mapping[int, int]) -> float:
        """log P(states, evidence)."""
        if any(self.evidence.get(v, state) != state for v, state in states.items()):
            return -np.inf
        both = {**self.evidence, **states}
        return reference.log_probability(self.network, both, self.likelihoods, self.max_memory)

    def posterior(self, variables: Sequence[int], found: Floats) -> Comparison:
        """Hold a table over `variables` against the posterior."""
        network = self.network

        def name(cell: Sequence[int]) -> str:
            return f"P({network.describe(dict(zip(variables, cell, strict=True)))}{self.condition})"

        try:
            right = reference.posterior(
                network, variables, self.evidence, self.likelihoods, max_memory=self.max_memory
            )
        except ImpossibleEvidenceError:
            return Comparison(name([0] * len(variables)), float(found.flat[0]), IMPOSSIBLE)
        return worst_cell(name, found, right, self.tolerance)

    def best(self, variables: Sequence[int], found: Mapping[Any, Any]) -> Comparison:
        """Hold labelled states against the best ones for `variables`. Any of a tie will do."""
        network = self.network
        subject = f"most probable ({listing((network.variables[v] for v in variables), 6)}"
        subject += f"{self.condition})"
        found = dict(sorted(found.items(), key=lambda item: _position(network, item[0])))
        try:
            best = reference.most_probable(
                network, self.evidence, self.likelihoods, variables, max_memory=self.max_memory
            )
        except ImpossibleEvidenceError:
            return Comparison(subject, found, IMPOSSIBLE)
        wrong = Comparison(subject, found, network.decode(best), tolerance=self.tolerance)
        try:
            states = network.encode(found)
        except PgmextError:
            return wrong
        if states.keys() - self.evidence.keys() != best.keys() - self.evidence.keys():
            return wrong
        if states == best:
            return wrong._replace(error=0.0)
        return wrong._replace(
            error=-expm1(self.log_probability(states) - self.log_probability(best))
        )


def query(call: Call, answer: Any, max_memory: float) -> Comparisons:
    question = Question.of(call, max_memory)
    variables = call.network.select(list(call.arguments["variables"]))
    _require_valid_adjustment(call, question, variables)
    if isinstance(answer, Mapping):
        for v in variables:
            yield _factor(question, [v], answer.get(call.network.variables[v]))
    else:
        yield _factor(question, variables, answer)


def map_query(call: Call, answer: Any, max_memory: float) -> Comparisons:
    question = Question.of(call, max_memory)
    yield question.best(_asked(call) or _unobserved(question), answer)


def max_marginal(call: Call, answer: Any, max_memory: float) -> Comparisons:
    """pgmpy does not define the number that it returns, so each sensible reading is accepted.

    With variables, it is the largest cell of their normalised max-marginal, taken with or without
    the variables that are no ancestor of any named. With none, it is the probability of the best
    configuration, given the evidence or together with it.
    """
    question = Question.of(call, max_memory)
    network, evidence, variables = question.network, question.evidence, _asked(call)
    subject = f"max marginal ({listing(network.variables[v] for v in variables) or 'all'}"
    subject += f"{question.condition})"

    def peaks(among: Any) -> Any:
        others = sorted(set(among) - evidence.keys() - set(variables))
        return reference.max_marginal(network, variables, evidence, others, max_memory)

    def readings() -> Any:
        if variables:
            for among in (network.ancestors([*variables, *evidence]), range(len(network))):
                table = peaks(among)
                yield 1 / np.exp(table - table.max()).sum()
        else:
            peak = float(peaks(range(len(network))))
            yield exp(peak - question.log_probability({}))
            yield exp(peak)

    try:
        tried = []
        for right in readings():
            tried.append(close(subject, answer, float(right), question.tolerance))
            if tried[-1].agrees:
                break
        yield tried[-1] if tried[-1].agrees else tried[0]
    except ImpossibleEvidenceError:
        yield Comparison(subject, float(answer), IMPOSSIBLE)


def state_probability(call: Call, answer: Any, max_memory: float) -> Comparisons:
    question, states = Question.of(call, max_memory), call.network.encode(call.arguments["states"])
    right = exp(question.log_probability(states))
    yield close(f"P({call.network.describe(states)})", answer, right, question.tolerance)


def _factor(question: Question, variables: Sequence[int], factor: Any) -> Comparison:
    network = question.network
    names = [network.variables[v] for v in variables]
    try:
        own = [network.variable(name) for name in factor.variables]
        values = aligned_values(factor, [network.states[v] for v in own])
        values = values.transpose([own.index(v) for v in variables])
    except (AttributeError, ValueError):
        right = {name: list(network.states[v]) for name, v in zip(names, variables, strict=True)}
        found = getattr(factor, "state_names", factor)
        return Comparison(f"the states of P({listing(names)}{question.condition})", found, right)
    return question.posterior(variables, values)


def _asked(call: Call) -> list[int]:
    return call.network.select(list(call.arguments.get("variables") or ()))


def _unobserved(question: Question) -> list[int]:
    return [v for v in range(len(question.network)) if v not in question.evidence]


def _position(network: Network, label: Any) -> int:
    return network.variables.codes.get(label, len(network))


def _cut(network: Network, forced: Mapping[int, int]) -> Network:
    """The network in which each forced variable has no parents, and is sure of its state."""
    parents, tables = list(network.parents), list(network.cpds)
    for v, state in forced.items():
        parents[v], tables[v] = (), np.eye(network.cards[v])[state]
    return Network(network.variables, network.states, parents, tables)


def _require_valid_adjustment(call: Call, question: Question, variables: Sequence[int]) -> None:
    """If the user chose an invalid set to adjust for, a wrong effect is no fault of pgmpy's."""
    chosen, network, forced = call.arguments.get("adjustment_set"), call.network, question.forced
    if chosen is None or not forced:
        return
    adjusted = {*network.select(list(chosen)), *question.evidence} - forced
    back_doors = Dag(network.variables, [set(own) - forced for own in network.parents])
    blocked = reference.d_separated(back_doors, forced, variables, adjusted)
    if not blocked or adjusted & network.descendants(forced):
        raise PgmextError("The adjustment set does not meet the back-door criterion.")
