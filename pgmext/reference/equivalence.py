"""Markov equivalence: the DAGs with the same skeleton and v-structures (Verma and Pearl, 1990).

A graph here is a set of (tail, head) pairs, with an undirected edge in it both ways. Meek's (1995)
four rules direct each edge that could not point the other way without a cycle or a new v-structure.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import permutations
from typing import TypeAlias

Edges: TypeAlias = set[tuple[Hashable, Hashable]]
Tails: TypeAlias = dict[Hashable, set[Hashable]]


def skeleton(edges: Edges) -> Edges:
    """The graph with every edge undirected."""
    return edges | {(b, a) for a, b in edges}


def v_structures(edges: Edges) -> set[tuple[Hashable, Hashable, Hashable]]:
    """Each a → c ← b in which a and b are not adjacent, as (a, c, b) and as (b, c, a)."""
    adjacent, parents = skeleton(edges), _tails({(a, b) for a, b in edges if (b, a) not in edges})
    colliders = {(a, c, b) for c in parents for a, b in permutations(parents[c], 2)}
    return {(a, c, b) for a, c, b in colliders if (a, b) not in adjacent}


def moral_graph(edges: Edges) -> Edges:
    """The skeleton, with the parents of each node joined. Neighbours in it are a Markov blanket.

    Examples
    --------
    >>> ("A", "B") in moral_graph({("A", "C"), ("B", "C")})
    True
    """
    return skeleton(edges) | {(a, b) for a, _, b in v_structures(edges)}


def cpdag(dag: Edges) -> Edges:
    """The graph in which an edge is directed if all the equivalent DAGs agree on it.

    Examples
    --------
    >>> sorted(cpdag({("A", "B")})), sorted(cpdag({("A", "C"), ("B", "C")}))
    ([('A', 'B'), ('B', 'A')], [('A', 'C'), ('B', 'C')])
    """
    return meek_closure(skeleton(dag) - {(c, a) for a, c, _ in v_structures(dag)})


def meek_closure(edges: Edges, rules: int = 4) -> Edges:
    """The graph after the first so many of Meek's rules."""
    tails, edges, size = _tails(edges), set(edges), -1
    while size != len(edges):
        size = len(edges)
        for a, b in list(edges):
            if {(a, b), (b, a)} <= edges and any(_rules(tails, a, b)[:rules]):
                edges.remove((b, a))
                tails[a].remove(b)
    return edges


def extensions(edges: Edges) -> Iterator[Edges]:
    """Each DAG that directs the undirected edges and has no new v-structure."""
    for dag in _orientations(edges):
        if not (is_acyclic(dag) and v_structures(dag) == v_structures(edges)):
            return  # the rules are complete, so they go astray only if there is no such DAG
        yield dag


def is_acyclic(edges: Edges) -> bool:
    try:
        TopologicalSorter(_tails(edges)).prepare()
    except CycleError:
        return False
    return True


def reachable(edges: Edges, starts: Iterable[Hashable]) -> set[Hashable]:
    """The `starts`, and each node that a path leads to from one of them."""
    reached = set(starts)
    while new := {head for tail, head in edges if tail in reached} - reached:
        reached |= new
    return reached


def _tails(edges: Edges) -> Tails:
    """For each node, those with an edge to it."""
    tails: Tails = defaultdict(set)
    for tail, head in edges:
        tails[head].add(tail)
    return tails


def _orientations(edges: Edges) -> Iterator[Edges]:
    edges = meek_closure(edges)
    for a, b in sorted(edges, key=repr):
        if (b, a) in edges:
            yield from _orientations(edges - {(b, a)})
            yield from _orientations(edges - {(a, b)})
            return
    yield edges


def _rules(tails: Tails, a: Hashable, b: Hashable) -> list[bool]:
    """Whether each rule makes a → b of the undirected edge between them."""

    def parents(v: Hashable) -> set[Hashable]:
        return {u for u in tails[v] if v not in tails[u]}

    def apart(u: Hashable, v: Hashable) -> bool:
        return u not in tails[v] and v not in tails[u]

    loose = tails[a] - parents(a)
    return [
        any(apart(c, b) for c in parents(a)),
        any(a in parents(c) for c in parents(b)),
        any(apart(c, d) for c, d in permutations(loose & parents(b), 2)),
        any(apart(d, b) for c in parents(b) if not apart(a, c) for d in loose & parents(c)),
    ]
