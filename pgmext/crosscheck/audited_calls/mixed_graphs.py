"""Other graphs than DAGs: ADMGs, ancestral graphs, PDAGs and undirected graphs."""

from collections.abc import Hashable
from fnmatch import fnmatchcase
from itertools import permutations
from typing import Any

import networkx as nx

from pgmext.crosscheck.calls import Call
from pgmext.crosscheck.comparisons import Comparisons, equal, phrase
from pgmext.crosscheck.copies import ModelCopy
from pgmext.crosscheck.coverage import NotCovered, judges
from pgmext.reference.equivalence import Edges, extensions, is_acyclic, reachable

INSTEAD = "Use the definitions in pgmext.reference.equivalence, or pgmext.reference.d_separated."
STEPS = {"get_ancestors": ">-", "get_descendants": "->", "get_district": ">>"}


@judges("base._base", "_CoreGraph", "get_ancestors get_descendants get_reachable_nodes")
@judges("base", "AncestralBase", "get_ancestors get_descendants get_reachable_nodes")
@judges("base", "ADMG", "get_ancestors get_descendants get_district")
def reach(call: Call, answer: Any) -> Comparisons:
    """the start, and all that can be reached from it along edges of that kind"""
    asked = call["edge_type"] or f"{call['u_type'] or '?'}{call['v_type'] or '?'}"
    starts = members(call.model, call["nodes"] if call["node"] is None else call["node"])
    right = reachable(_marked(call.model, STEPS.get(call.method, asked)), starts)
    yield equal(phrase("the nodes reached from", starts), answer, right)


@judges("base", "ADMG", "is_mseparated is_mconnected mconnected_nodes")
def m_separation(call: Call, answer: Any) -> Comparisons:
    """d-separation, with a hidden parent for each bidirected edge"""
    model, arrows = call.model, _marked(call.model, "->")
    hidden = {frozenset(pair) for pair in _marked(model, ">>")}
    arrows |= {(cause, end) for cause in hidden for end in cause}
    dag = ModelCopy(nx.DiGraph, [*model.nodes, *hidden], list(arrows), [], {})
    xs, given = members(model, call["nodes_u"]), members(model, call["conditional_set"] or ())
    ys = model.nodes if call["nodes_v"] is None else members(model, call["nodes_v"])
    right = {y for y in ys if not dag.separated(xs, [y], given)}
    verdicts = {"is_mseparated": not right, "is_mconnected": bool(right)}
    yield equal(phrase(call.method, xs, given), answer, verdicts.get(call.method, right))


@judges("base", "PDAG", "chain_component")
def chain_component(call: Call, answer: Any) -> Comparisons:
    """all that can be reached along undirected edges"""
    right = reachable(_undirected(call.model), [call["node"]])
    yield equal(f"the chain component of {call['node']}", answer, right)


@judges("base", "PDAG", "has_semidirected_path")
def semidirected_path(call: Call, answer: Any) -> Comparisons:
    """a path that goes against no arrow, and through no blocked node"""
    ends = call["source"], call["target"]
    free = set(call.model.nodes).difference(call["blocked_nodes"] or ())
    edges = {edge for edge in call.model.edges if free.issuperset(edge)}
    edges -= {ends} if call["ignore_direct_edge"] else set()
    yield equal(phrase("a path", ends), answer, ends[1] in reachable(edges, free & {ends[0]}))


@judges("base", "PDAG", "has_acyclic_extension")
def has_extension(call: Call, answer: Any) -> Comparisons:
    """that the arrows have no cycle, and that a DAG with the same v-structures is not overlooked"""
    edges = call.model.arcs
    if next(extensions(edges), None) is not None:
        yield equal("whether a DAG extends it", answer, True)
    elif not is_acyclic(edges - _undirected(call.model)):
        yield equal("whether a DAG extends it", answer, False)
    else:
        raise NotCovered("It depends on whether an extension may have new v-structures.")


@judges("base", "PDAG UndirectedGraph", "is_clique")
def is_clique(call: Call, answer: Any) -> Comparisons:
    """an undirected edge between each pair"""
    right = set(permutations(call["nodes"], 2)) <= _undirected(call.model)
    yield equal(phrase("a clique", call["nodes"]), answer, right)


@judges("base", "UndirectedGraph", "is_triangulated")
def is_chordal(call: Call, answer: Any) -> Comparisons:
    """whether the edges can be directed with no cycle and no v-structure"""
    dag = next(extensions(_undirected(call.model)), None)
    yield equal("whether it is chordal", answer, dag is not None)


def members(model: ModelCopy, names: Any) -> list[Hashable]:
    """An argument that is one node or several."""
    names = [names] if names in model.nodes or isinstance(names, str) else list(names)
    if not set(names) <= set(model.nodes):
        raise NotCovered("The graph has no such node.")
    return names


def _marked(model: ModelCopy, pattern: str) -> Edges:
    """Each edge from its first end to its second, if their marks match: "-", ">", "o" or "?"."""
    marks = [(a, b, "".join(ends).replace("<", ">")) for a, b, *ends in model.edges]
    marks += [(b, a, ends[::-1]) for a, b, ends in marks]
    return {(a, b) for a, b, ends in marks if fnmatchcase(ends, pattern.replace("<", ">"))}


def _undirected(model: ModelCopy) -> Edges:
    return {(a, b) for a, b in model.arcs if (b, a) in model.arcs}
