"""Adjustment sets and interventions on a graph."""

from functools import partial
from typing import Any

from pgmext.core import Dag, listing
from pgmext.crosscheck.audited_calls.factors import same_factor
from pgmext.crosscheck.audited_calls.graphs import (
    minimal_set,
    named,
    observable,
    same_graph,
    selected,
    subsets,
)
from pgmext.crosscheck.call_record import Call
from pgmext.crosscheck.comparisons import Comparisons, NotCovered, any_of, equal, holds
from pgmext.crosscheck.copies import by_variable
from pgmext.crosscheck.coverage import judges
from pgmext.reference.causal import meets_adjustment, meets_back_door, meets_front_door

INSTEAD = "Use the criteria in pgmext.reference.causal."


@judges("inference", "CausalInference", "is_valid_backdoor_adjustment_set is_valid_adjustment_set")
@judges("identification", "Adjustment", "validate")
def is_adjustment_set(call: Call, answer: Any) -> Comparisons:
    """the adjustment criterion or, except for `is_valid_adjustment_set`, the back-door criterion"""
    dag, xs, ys = effect_of(call)
    sets = [call["Z"], call["adjustment_set"], call.model.roles.get("adjustment")]
    given = selected(dag, next((names for names in sets if names is not None), None))
    criteria = [meets_adjustment] + [meets_back_door] * (call.method != "is_valid_adjustment_set")
    subject = f"{_subject(dag, xs, ys)}, by adjusting for {{{listing(named(dag, given))}}},"
    yield any_of(
        equal(subject, answer, meets(dag, xs, ys, given), variables=[*named(dag, given)])
        for meets in criteria
    )


@judges("inference", "CausalInference", "get_all_backdoor_adjustment_sets")
def back_door_sets(call: Call, answer: Any) -> Comparisons:
    """every minimal set that meets the back-door criterion; none, if the empty set does"""
    dag, xs, ys = effect_of(call)
    subject = f"the back-door sets for {_subject(dag, xs, ys)}"
    minimal: list[frozenset[int]] = []
    if not meets_back_door(dag, xs, ys, set()):
        for given in subsets(observable(call) - dag.descendants(xs) - ys):
            if not any(map(given.issuperset, minimal)) and meets_back_door(dag, xs, ys, set(given)):
                minimal.append(given)
        yield holds(subject, set(answer), "an error, as there is none", minimal)
    yield equal(subject, set(answer), {frozenset(named(dag, given)) for given in minimal})


@judges("inference", "CausalInference", "get_minimal_adjustment_set")
@judges("identification", "Adjustment", "identify __call__")
def adjustment_set(call: Call, answer: Any) -> Comparisons:
    """the adjustment criterion: a minimal set, or none if there is none; all sets must be valid"""
    dag, xs, ys = effect_of(call)
    works = partial(meets_adjustment, dag, xs, ys)
    subject = f"an adjustment set for {_subject(dag, xs, ys)}"
    allowed = observable(call) & dag.ancestors(xs | ys) - dag.descendants(xs) - ys
    if call["variant"] == "all":
        yield equal(f"whether there is {subject}", answer[1], works(allowed))
        for given in (set(graph.roles.get("adjustment", ())) for graph in answer[0]):
            yield holds(subject, given, "one that meets the criterion", works(selected(dag, given)))
        return
    if isinstance(answer, tuple):
        answer = set(answer[0].roles.get("adjustment", ())) if answer[1] else None
    yield minimal_set(subject, dag, answer, allowed, works)


@judges(
    "inference",
    "CausalInference",
    "is_valid_frontdoor_adjustment_set get_all_frontdoor_adjustment_sets",
)
@judges("identification", "Frontdoor", "validate identify __call__")
def front_door(call: Call, answer: Any) -> Comparisons:
    """the front-door criterion

    A set that meets it must be accepted if it has one member and there is an effect. Larger sets
    may be refused, as pgmpy asks of each member what the criterion asks of the set.
    """
    dag, xs, ys = effect_of(call)
    if len(xs | ys) != 2:
        raise NotCovered("The front-door criterion is covered for one exposure and one outcome.")
    works = partial(meets_front_door, dag, min(xs), min(ys))
    tried = [{v} for v in observable(call) - xs - ys]
    if isinstance(answer, bool):
        tried = [selected(dag, call["Z"] or call.model.roles.get("frontdoor"))]
        accepted = tried * answer
    elif isinstance(answer, tuple):
        graphs = answer[0] if isinstance(answer[0], list) else [answer[0]] * answer[1]
        accepted = [selected(dag, graph.roles.get("frontdoor")) for graph in graphs]
        tried = [] if accepted and call["variant"] is None else tried
    else:
        accepted = [selected(dag, names) for names in answer]
    has_effect = ys <= dag.descendants(xs)
    for mediators in accepted + tried:
        actual, right = mediators in accepted, works(mediators)
        may_refuse = len(mediators) != 1 or not has_effect
        subject = f"{_subject(dag, xs, ys)}, through {{{listing(named(dag, mediators))}}},"
        yield holds(subject, actual, right, actual == right or (may_refuse and not actual))


@judges("base", "DAG", "do")
@judges("models", "DiscreteBayesianNetwork", "do")
def do(call: Call, answer: Any) -> Comparisons:
    """the graph without the edges into the forced variables, and the other CPDs unchanged"""
    model = call.model
    forced = named(model.dag, selected(model.dag, call["nodes"]))
    yield from same_graph(
        answer, model.nodes, {edge for edge in model.edges if edge[1] not in forced}
    )
    if call.kind.__name__ == "DiscreteBayesianNetwork":
        after = by_variable(answer.factors)
        for cpd in model.factors:
            if (name := cpd.variables[0]) in forced:
                yield equal(f"the scope of {name}'s CPD", after[name].variables, [name])
            else:
                yield from same_factor(after[name], cpd.states, cpd.values)


def effect_of(call: Call) -> tuple[Dag, set[int], set[int]]:
    """The graph, the exposures and the outcomes."""
    dag, roles = call.model.dag, call.model.roles
    if call["X"] is None:
        return dag, selected(dag, roles["exposures"]), selected(dag, roles["outcomes"])
    return dag, selected(dag, call["X"]), selected(dag, call["Y"])


def _subject(dag: Dag, xs: set[int], ys: set[int]) -> str:
    return f"the effect of {listing(named(dag, xs))} on {listing(named(dag, ys))}"
