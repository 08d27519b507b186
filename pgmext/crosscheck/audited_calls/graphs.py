"""Graphs: d-separation, independencies and Markov equivalence."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from copy import copy
from itertools import combinations, permutations
from math import inf
from typing import Any

from pgmext import reference
from pgmext.core import Dag, conditional
from pgmext.crosscheck.call_record import Call
from pgmext.crosscheck.comparisons import Comparison, Comparisons, NotCovered, equal, holds, phrase
from pgmext.crosscheck.copies import ModelCopy
from pgmext.crosscheck.coverage import judges
from pgmext.reference.equivalence import (
    Edges,
    cpdag,
    extensions,
    is_acyclic,
    meek_closure,
    skeleton,
    v_structures,
)
from pgmext.reference.semigraphoid import closure, elementary
from pgmext.reference.separation import markov_blanket

INSTEAD = "Use pgmext.trace_dseparation, or the definitions in pgmext.reference."
UNKNOWN = "an error, as the graph has no such variable"


def selected(dag: Dag, names: Any) -> set[int]:
    """An argument that is None, a variable or a collection. The variable 0 is not "nothing"."""
    return set() if names is None else set(dag.select(names))


def named(dag: Dag, variables: Iterable[int]) -> set[Hashable]:
    return {dag.variables[v] for v in variables}


def observable(call: Call) -> set[int]:
    """The variables that are not latent, unless the call includes those."""
    hidden = set() if call["include_latents"] else call.model.latents
    return {v for v, name in enumerate(call.model.nodes) if name not in hidden}


def subsets(items: Collection[Any], most: float = inf) -> Iterator[frozenset[Any]]:
    """Smallest first."""
    for size in range(int(min(most, len(items))) + 1):
        yield from map(frozenset, combinations(sorted(items, key=repr), size))


def same_graph(answer: ModelCopy, nodes: Iterable[Hashable], edges: Edges) -> Comparisons:
    yield equal("the nodes", set(answer.nodes), set(nodes))
    yield equal(
        "the edges", set(answer.edges) if answer.is_directed else skeleton(set(answer.edges)), edges
    )


@judges("base", "DAG", "is_dconnected")
def is_dconnected(call: Call, answer: Any) -> Comparisons:
    """d-separation, by the moral-graph criterion"""
    dag, ends = call.model.dag, [call["start"], call["end"]]
    given = selected(dag, call["observed"])
    subject = phrase("d-connected", ends, named(dag, given))
    if all(name in dag.variables for name in ends):
        x, y = map(dag.variable, ends)
        yield equal(subject, answer, not reference.d_separated(dag, [x], [y], given))
    else:
        yield Comparison(subject, answer, UNKNOWN)


@judges("base", "DAG", "active_trail_nodes")
@judges("models", "DynamicBayesianNetwork NaiveBayes", "active_trail_nodes")
def active_trails(call: Call, answer: Any) -> Comparisons:
    """d-separation from each other variable"""
    dag = call.model.dag
    given = selected(dag, call["observed"])
    for x in selected(dag, call["start"] if call["variables"] is None else call["variables"]):
        reached = [y for y in observable(call) if not reference.d_separated(dag, [x], [y], given)]
        actual = answer[dag.variables[x]] if isinstance(answer, dict) else answer
        yield equal(f"the nodes d-connected to {dag.variables[x]}", actual, named(dag, reached))


@judges("base", "DAG", "minimal_dseparator")
def minimal_separator(call: Call, answer: Any) -> Comparisons:
    """a separator of which no member can be spared, or None if there is none"""
    dag = call.model.dag
    x, y = dag.variable(call["start"]), dag.variable(call["end"])
    allowed = observable(call) & dag.ancestors([x, y]) - {x, y}
    subject = f"a minimal separator of {call['start']} and {call['end']}"
    yield minimal_set(
        subject, dag, answer, allowed, lambda given: reference.d_separated(dag, [x], [y], given)
    )


def minimal_set(subject: str, dag: Dag, answer: Any, allowed: set[int], works: Any) -> Comparison:
    """Hold a set, or None, against a condition that `allowed` meets if any subset of it does."""
    right = set(allowed)
    for v in sorted(allowed):
        right -= {v} if works(right - {v}) else set()
    if answer is None or not works(allowed):
        return equal(subject, answer, named(dag, right) if works(allowed) else None)
    chosen = selected(dag, answer)
    is_minimal = (
        chosen <= allowed and works(chosen) and not any(works(chosen - {v}) for v in chosen)
    )
    return holds(subject, set(answer), named(dag, right), is_minimal)


@judges("base", "DAG", "get_independencies")
def independencies(call: Call, answer: Any) -> Comparisons:
    """d-separation, with an assertion for each pair that can be separated"""
    dag, usable, pairs = call.model.dag, observable(call), set()
    for xs, ys, given in _assertions(call, answer):
        separated = reference.d_separated(dag, *map(dag.select, (xs, ys, given)))
        yield equal(phrase("independent", [*xs, *ys], given), True, separated)
        pairs |= {frozenset([x, y]) for x in xs for y in ys}
    right = {
        frozenset(named(dag, pair))
        for pair in combinations(usable, 2)
        if reference.d_separated(dag, pair[:1], pair[1:], usable & dag.ancestors(pair) - set(pair))
    }
    yield equal("the pairs that can be separated", pairs, right)


@judges("base", "DAG", "local_independencies")
@judges("models", "NaiveBayes", "local_independencies")
@judges("models", "DiscreteMarkovNetwork", "get_local_independencies")
def local_independencies(call: Call, answer: Any) -> Comparisons:
    """each variable, of its non-descendants given its parents, or the rest given its neighbours"""
    model, right = call.model, set()
    for name in (
        named(model.dag, selected(model.dag, call["variables"]))
        if model.is_directed
        else model.nodes
    ):
        rest = set(model.nodes) - {name, *model.parents[name]}
        if model.is_directed:
            rest -= named(model.dag, model.dag.descendants([model.dag.variable(name)]))
        if rest:
            right.add(_assertion([name], rest, model.parents[name]))
    yield equal(
        "the independencies", {_assertion(*sets) for sets in _assertions(call, answer)}, right
    )


@judges("independencies", "Independencies", "closure reduce entails is_equivalent", inner=False)
def implications(call: Call, answer: Any) -> Comparisons:
    """the semi-graphoid axioms"""
    right = closure(call.receiver.args)
    if isinstance(answer, bool):
        other = closure(call.first.args)
        yield equal(
            "whether they follow",
            answer,
            other <= right if call.method == "entails" else other == right,
        )
    else:
        actual = (elementary if call.method == "closure" else closure)(answer.args)
        results = [
            {_assertion([a], [b], given) for a, b, given in side} for side in (actual, right)
        ]
        yield equal("what follows", results[0], results[1])


@judges("base", "DAG", "get_markov_blanket")
@judges("models", "DiscreteBayesianNetwork", "get_markov_blanket")
@judges("models", "DiscreteMarkovNetwork", "markov_blanket")
def blanket(call: Call, answer: Any) -> Comparisons:
    """the neighbours in the moral graph"""
    name = call["node"]
    actual = set(copy(answer))  # a Markov network gives an iterator, which is the user's to use up
    yield equal(
        f"the Markov blanket of {name}", actual, {b for a, b in _moral(call.model) if a == name}
    )


@judges("base", "DAG", "moralize")
def moralize(call: Call, answer: Any) -> Comparisons:
    """the graph that joins the members of each family"""
    yield from same_graph(answer, call.model.nodes, _moral(call.model))


@judges("inference", "VariableElimination", "induced_graph induced_width")
def induced_graph(call: Call, answer: Any) -> Comparisons:
    """the moral graph, with each variable's later neighbours joined in turn"""
    edges, left, width = _moral(call.model), set(call.model.nodes), 0
    for name in call["elimination_order"]:
        left.discard(name)
        later = {b for a, b in edges if a == name} & left
        edges, width = edges | set(permutations(later, 2)), max(width, len(later))
    if call.method == "induced_width":
        yield equal("the induced width", answer, width)
    else:
        yield equal("the edges", skeleton(set(answer.edges)), edges)


@judges("base", "DAG", "get_ancestors get_ancestral_graph")
def ancestors(call: Call, answer: Any) -> Comparisons:
    """the variables and all their ancestors"""
    dag = call.model.dag
    right = named(dag, dag.ancestors(selected(dag, call["nodes"])))
    if call.method == "get_ancestors":
        yield equal("the ancestors", answer, right)
    else:
        yield from same_graph(
            answer, right, {edge for edge in call.model.edges if edge[1] in right}
        )


@judges("base", "DAG", "get_immoralities")
def immoralities(call: Call, answer: Any) -> Comparisons:
    """the v-structures"""
    actual = {(a, c, b) for c, pairs in answer.items() for a, b in skeleton(set(pairs))}
    yield equal("the v-structures", actual, v_structures(set(call.model.edges)))


@judges("base", "DAG", "is_iequivalent")
def is_equivalent(call: Call, answer: Any) -> Comparisons:
    """the same variables, skeleton and v-structures"""
    first, second = ((set(dag.nodes), cpdag(set(dag.edges))) for dag in (call.model, call["model"]))
    yield equal("Markov equivalence", answer, first == second)


@judges("base", "DAG", "to_pdag")
@judges("base", "PDAG", "to_cpdag to_dag apply_meeks_rules")
def orientation(call: Call, answer: Any) -> Comparisons:
    """Meek's rules; a DAG must keep the skeleton and the v-structures"""
    edges, actual = set(call.model.edges), set(answer.edges)
    member = next(extensions(edges), None)
    if call.method == "to_dag":
        yield holds("the edges", actual, "a DAG", is_acyclic(actual))
    if member is None:
        raise NotCovered("No DAG has this graph's skeleton and v-structures.")
    right = meek_closure(edges) if call.method == "apply_meeks_rules" else cpdag(member)
    if call.method == "to_dag":
        same = skeleton(actual) == skeleton(edges) and v_structures(actual) == v_structures(edges)
        right = actual if same and actual <= edges else member
    elif call.method == "apply_meeks_rules" and not call["apply_r4"]:
        right = meek_closure(edges, rules=3)
    yield from same_graph(answer, call.model.nodes, right)


def _assertions(call: Call, answer: Any) -> Any:
    if call["latex"]:
        raise NotCovered("The answer is LaTeX.")
    return answer.args


def _assertion(*sets: Iterable[Hashable]) -> str:
    xs, ys, given = (", ".join(sorted(map(str, names))) for names in sets)
    return conditional(f"{xs} ⊥ {ys}", given)[1:]


def _moral(model: ModelCopy) -> Edges:
    if not model.is_directed:
        return skeleton(set(model.edges))
    dag = model.dag
    return {
        (name, dag.variables[u])
        for v, name in enumerate(dag.variables)
        for u in markov_blanket(dag, v)
    }
