"""Graphs: d-separation, independencies and Markov equivalence."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from copy import copy
from functools import partial
from itertools import combinations, permutations, starmap
from math import inf
from typing import Any

from pgmext.core import conditional
from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparison, Comparisons, equal, holds, phrase
from pgmext.crosscheck.copies import ModelCopy
from pgmext.crosscheck.coverage import NotCovered, judges
from pgmext.reference import equivalence
from pgmext.reference.equivalence import Edges, cpdag, moral_graph, skeleton, v_structures
from pgmext.reference.semigraphoid import closure, elementary

INSTEAD = "Use pgmext.trace_dseparation, or the definitions in pgmext.reference."
UNKNOWN = "an error, as the graph has no such variable"
Condition = Callable[[set[Hashable]], bool]


def observable(call: Call) -> set[Hashable]:
    """The variables that are not latent, unless the call includes those."""
    latents = () if call["include_latents"] else call.model.roles.get("latents", ())
    return set(call.model.nodes).difference(latents)


def subsets(items: Collection[Any], most: float = inf) -> Iterator[frozenset[Any]]:
    """Smallest first."""
    for size in range(int(min(most, len(items))) + 1):
        yield from map(frozenset, combinations(sorted(items, key=repr), size))


def same_graph(answer: ModelCopy, nodes: Iterable[Hashable], edges: Edges) -> Comparisons:
    yield equal("the nodes", set(answer.nodes), set(nodes))
    yield equal("the edges", answer.arcs, edges)


@judges("base", "DAG", "is_dconnected")
def is_dconnected(call: Call, answer: Any) -> Comparisons:
    """d-separation, by the moral-graph criterion"""
    x, y, given = call["start"], call["end"], call.model.select(call["observed"])
    subject = phrase("d-connected", [x, y], given)
    if x in call.model.nodes and y in call.model.nodes:
        yield equal(subject, answer, not call.model.separated([x], [y], given))
    else:
        yield Comparison(subject, answer, UNKNOWN)


@judges("base", "DAG", "active_trail_nodes")
@judges("models", "DynamicBayesianNetwork NaiveBayes", "active_trail_nodes")
def active_trails(call: Call, answer: Any) -> Comparisons:
    """d-separation from each other variable"""
    model, given = call.model, call.model.select(call["observed"])
    for x in model.select(call["start"] if call["variables"] is None else call["variables"]):
        right = {y for y in observable(call) if not model.separated([x], [y], given)}
        actual = answer[x] if isinstance(answer, dict) else answer
        yield equal(f"the nodes d-connected to {x}", actual, right)


@judges("base", "DAG", "minimal_dseparator")
def minimal_separator(call: Call, answer: Any) -> Comparisons:
    """a separator of which no member can be spared, or None if there is none"""
    x, y = call["start"], call["end"]
    allowed = observable(call) & call.model.ancestors([x, y]) - {x, y}
    separates = partial(call.model.separated, [x], [y])
    yield minimal_set(f"a minimal separator of {x} and {y}", answer, allowed, separates)


def minimal_set(subject: str, answer: Any, allowed: set[Any], works: Condition) -> Comparison:
    """Hold a set, or None, against a condition that `allowed` meets if any subset of it does."""
    right = set(allowed)
    for name in sorted(allowed, key=repr):
        right -= {name} if works(right - {name}) else set()
    if answer is None or not works(allowed):
        return equal(subject, answer, right if works(allowed) else None)
    chosen = set(answer)
    is_enough = chosen <= allowed and works(chosen)
    return holds(subject, chosen, right, is_enough and not any(works(chosen - {x}) for x in chosen))


@judges("base", "DAG", "get_independencies")
def independencies(call: Call, answer: Any) -> Comparisons:
    """d-separation, with an assertion for each pair that can be separated"""
    model, usable, pairs = call.model, observable(call), set()
    for xs, ys, given in _assertions(call, answer):
        yield equal(phrase("independent", [*xs, *ys], given), True, model.separated(xs, ys, given))
        pairs |= {frozenset([x, y]) for x in xs for y in ys}
    right = {
        frozenset([x, y])
        for x, y in combinations(usable, 2)
        if model.separated([x], [y], usable & model.ancestors([x, y]) - {x, y})
    }
    yield equal("the pairs that can be separated", pairs, right)


@judges("base", "DAG", "local_independencies")
@judges("models", "NaiveBayes", "local_independencies")
@judges("models", "DiscreteMarkovNetwork", "get_local_independencies")
def local_independencies(call: Call, answer: Any) -> Comparisons:
    """each variable, of its non-descendants given its parents, or the rest given its neighbours"""
    model, right = call.model, set()
    for name in model.select(call["variables"]) if model.is_directed else model.nodes:
        later = model.descendants([name]) if model.is_directed else [name]
        if rest := set(model.nodes).difference(later, model.parents[name]):
            right.add(_assertion([name], rest, model.parents[name]))
    yield equal("the independencies", set(starmap(_assertion, _assertions(call, answer))), right)


@judges("independencies", "Independencies", "closure reduce entails is_equivalent", inner=False)
def implications(call: Call, answer: Any) -> Comparisons:
    """the semi-graphoid axioms"""
    right = closure(call.receiver.args)
    if isinstance(answer, bool):
        [other] = (closure(statements.args) for statements in call.arguments.values())
        follows = other <= right if call.method == "entails" else other == right
        yield equal("whether they follow", answer, follows)
    else:
        actual = (elementary if call.method == "closure" else closure)(answer.args)
        sides = [{_assertion([a], [b], given) for a, b, given in side} for side in (actual, right)]
        yield equal("what follows", sides[0], sides[1])


@judges("base", "DAG", "get_markov_blanket")
@judges("models", "DiscreteBayesianNetwork", "get_markov_blanket")
@judges("models", "DiscreteMarkovNetwork", "markov_blanket")
def blanket(call: Call, answer: Any) -> Comparisons:
    """the neighbours in the moral graph"""
    actual = set(copy(answer))  # a Markov network gives an iterator, which is the user's to use up
    right = {b for a, b in moral_graph(call.model.arcs) if a == call["node"]}
    yield equal(f"the Markov blanket of {call['node']}", actual, right)


@judges("base", "DAG", "moralize")
def moralize(call: Call, answer: Any) -> Comparisons:
    """the graph that joins the members of each family"""
    yield from same_graph(answer, call.model.nodes, moral_graph(call.model.arcs))


@judges("inference", "VariableElimination", "induced_graph induced_width")
def induced_graph(call: Call, answer: Any) -> Comparisons:
    """the moral graph, with each variable's later neighbours joined in turn"""
    edges, left, width = moral_graph(call.model.arcs), set(call.model.nodes), 0
    for name in call["elimination_order"]:
        left.discard(name)
        later = {b for a, b in edges if a == name} & left
        edges, width = edges | set(permutations(later, 2)), max(width, len(later))
    if call.method == "induced_width":
        yield equal("the induced width", answer, width)
    else:
        yield equal("the edges", answer.arcs, edges)


@judges("base", "DAG", "get_ancestors get_ancestral_graph")
def ancestors(call: Call, answer: Any) -> Comparisons:
    """the variables and all their ancestors"""
    right = call.model.ancestors(call["nodes"])
    if call.method == "get_ancestors":
        yield equal("the ancestors", answer, right)
    else:
        yield from same_graph(answer, right, {(a, b) for a, b in call.model.arcs if b in right})


@judges("base", "DAG", "get_immoralities")
def immoralities(call: Call, answer: Any) -> Comparisons:
    """the v-structures"""
    actual = {(a, c, b) for c, pairs in answer.items() for a, b in skeleton(set(pairs))}
    yield equal("the v-structures", actual, v_structures(call.model.arcs))


@judges("base", "DAG", "is_iequivalent")
def is_equivalent(call: Call, answer: Any) -> Comparisons:
    """the same variables, skeleton and v-structures"""
    first, second = ((set(dag.nodes), cpdag(dag.arcs)) for dag in (call.model, call["model"]))
    yield equal("Markov equivalence", answer, first == second)


@judges("base", "DAG", "to_pdag")
@judges("base", "PDAG", "to_cpdag to_dag apply_meeks_rules")
def orientation(call: Call, answer: Any) -> Comparisons:
    """Meek's rules; a DAG must keep the skeleton and the v-structures"""
    edges, actual = call.model.arcs, answer.arcs
    member = next(equivalence.extensions(edges), None)
    if call.method == "to_dag":
        yield holds("the edges", actual, "a DAG", equivalence.is_acyclic(actual))
    if member is None:
        raise NotCovered("No DAG has this graph's skeleton and v-structures.")
    if call.method == "to_dag":
        same = skeleton(actual) == skeleton(edges) and v_structures(actual) == v_structures(edges)
        right = actual if same and actual <= edges else member
    elif call.method == "apply_meeks_rules":
        right = equivalence.meek_closure(edges, rules=4 if call["apply_r4"] else 3)
    else:
        right = cpdag(member)
    yield from same_graph(answer, call.model.nodes, right)


def _assertions(call: Call, answer: Any) -> Any:
    if call["latex"]:
        raise NotCovered("The answer is LaTeX.")
    return answer.args


def _assertion(*sets: Iterable[Hashable]) -> str:
    xs, ys, given = (", ".join(sorted(map(str, names))) for names in sets)
    return conditional(f"{xs} ⊥ {ys}", given)[1:]
