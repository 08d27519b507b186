"""Adjustment sets and interventions on a graph."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple, Self

from pgmext.core import listing
from pgmext.crosscheck.audited_calls.factors import same_factor
from pgmext.crosscheck.audited_calls.graphs import minimal_set, observable, same_graph, subsets
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparisons, any_of, equal, holds
from pgmext.crosscheck.copies import ModelCopy, by_variable
from pgmext.crosscheck.coverage import NotCovered, judges
from pgmext.reference.causal import meets_adjustment, meets_back_door, meets_front_door

INSTEAD = "Use the criteria in pgmext.reference.causal."


class Effect(NamedTuple):
    """The causal effect that a call asks about."""

    model: ModelCopy
    exposures: set[Hashable]
    outcomes: set[Hashable]

    @classmethod
    def of(cls, call: Call) -> Self:
        model, ends = call.model, [call["X"], call["Y"]]
        if call["X"] is None:
            ends = [model.roles["exposures"], model.roles["outcomes"]]
        return cls(model, *map(model.select, ends))

    def __str__(self) -> str:
        return f"the effect of {listing(self.exposures)} on {listing(self.outcomes)}"

    @property
    def is_of_pair(self) -> bool:
        return len(self.exposures | self.outcomes) == 2

    def meets(self, criterion: Callable[..., bool], names: Any) -> bool:
        dag, sets = self.model.dag, (self.exposures, self.outcomes, list(names))
        return criterion(dag, *(set(dag.select(each)) for each in sets))


@judges("inference", "CausalInference", "is_valid_backdoor_adjustment_set is_valid_adjustment_set")
@judges("identification", "Adjustment", "validate")
def is_adjustment_set(call: Call, answer: Any) -> Comparisons:
    """the adjustment criterion or, except for `is_valid_adjustment_set`, the back-door criterion"""
    effect = Effect.of(call)
    sets = [call["Z"], call["adjustment_set"], call.model.roles.get("adjustment")]
    given = call.model.select(next((names for names in sets if names is not None), None))
    criteria = [meets_adjustment] + [meets_back_door] * (call.method != "is_valid_adjustment_set")
    subject = f"{effect}, by adjusting for {{{listing(given)}}},"
    rights = (effect.meets(criterion, given) for criterion in criteria)
    yield any_of(equal(subject, answer, right, variables=[*given]) for right in rights)


@judges("inference", "CausalInference", "get_all_backdoor_adjustment_sets")
def back_door_sets(call: Call, answer: Any) -> Comparisons:
    """every minimal set that meets the back-door criterion; none, if the empty set does"""
    model, xs, ys = effect = Effect.of(call)
    subject, works = f"the back-door sets for {effect}", partial(effect.meets, meets_back_door)
    minimal: set[frozenset[Hashable]] = set()
    if not works(()):
        for given in subsets(observable(call) - model.descendants(xs) - ys):
            if not any(map(given.issuperset, minimal)) and works(given):
                minimal.add(given)
        yield holds(subject, set(answer), "an error, as there is none", minimal)
    yield equal(subject, set(answer), minimal)


@judges("inference", "CausalInference", "get_minimal_adjustment_set")
@judges("identification", "Adjustment", "identify __call__")
def adjustment_set(call: Call, answer: Any) -> Comparisons:
    """the adjustment criterion: a minimal set, or none if there is none; all sets must be valid"""
    model, xs, ys = effect = Effect.of(call)
    subject, works = f"an adjustment set for {effect}", partial(effect.meets, meets_adjustment)
    allowed = observable(call) & model.ancestors(xs | ys) - model.descendants(xs) - ys
    if call["variant"] == "all":
        yield equal(f"whether there is {subject}", answer[1], works(allowed))
        for given in (set(graph.roles.get("adjustment", ())) for graph in answer[0]):
            yield holds(subject, given, "one that meets the criterion", works(given))
        return
    if isinstance(answer, tuple):
        answer = set(answer[0].roles.get("adjustment", ())) if answer[1] else None
    yield minimal_set(subject, answer, allowed, works)


@judges("inference", "CausalInference", "is_valid_frontdoor_adjustment_set")
@judges("inference", "CausalInference", "get_all_frontdoor_adjustment_sets")
@judges("identification", "Frontdoor", "validate identify __call__")
def front_door(call: Call, answer: Any) -> Comparisons:
    """the front-door criterion

    A set that meets it must be accepted if it has one member and there is an effect. Larger sets
    may be refused, as pgmpy asks of each member what the criterion asks of the set.
    """
    model, xs, ys = effect = Effect.of(call)
    if not effect.is_of_pair:
        raise NotCovered("The front-door criterion is covered for one exposure and one outcome.")
    tried = [{name} for name in observable(call) - xs - ys]
    if isinstance(answer, bool):
        tried = [model.select(call["Z"] or call.model.roles.get("frontdoor"))]
        accepted = tried * answer
    elif isinstance(answer, tuple):
        graphs = answer[0] if isinstance(answer[0], list) else [answer[0]] * answer[1]
        accepted = [model.select(graph.roles.get("frontdoor")) for graph in graphs]
        tried = [] if accepted and call["variant"] is None else tried
    else:
        accepted = [model.select(names) for names in answer]
    has_effect = ys <= model.descendants(xs)
    for mediators in accepted + tried:
        actual, right = mediators in accepted, effect.meets(meets_front_door, mediators)
        may_refuse = len(mediators) != 1 or not has_effect
        subject = f"{effect}, through {{{listing(mediators)}}},"
        yield holds(subject, actual, right, actual == right or (may_refuse and not actual))


@judges("base", "DAG", "do")
@judges("models", "DiscreteBayesianNetwork", "do")
def do(call: Call, answer: Any) -> Comparisons:
    """the graph without the edges into the forced variables, and the other CPDs unchanged"""
    model, forced = call.model, call.model.select(call["nodes"])
    yield from same_graph(answer, model.nodes, {(a, b) for a, b in model.arcs if b not in forced})
    if call.kind.__name__ == "DiscreteBayesianNetwork":
        after = by_variable(answer.factors)
        for cpd in model.factors:
            if (name := cpd.variables[0]) in forced:
                yield equal(f"the scope of {name}'s CPD", after[name].variables, [name])
            else:
                yield from same_factor(after[name], cpd.states, cpd.values)
