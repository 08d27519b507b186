"""The CPDAG, or completed partially directed acyclic graph, that stands for equivalent DAGs.

Two DAGs imply the same independencies exactly if they share their skeleton and their v-structures:
the colliders x → z ← y whose x and y are not adjacent. An edge is *compelled* if all those DAGs
direct it alike. Starting from the v-structures, an edge is directed whenever its reverse would make
a cycle or a new v-structure, which finds every compelled edge (Meek, 1995, "Causal inference and
causal explanation with background knowledge").
"""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from pgmext.structure.bitsets import Adjacency, mask_of


def unshielded_triples(adjacent: Adjacency) -> Iterator[tuple[int, int, int]]:
    """Each path x, z, y whose ends are not adjacent."""
    for z, row in enumerate(adjacent):
        for x, y in combinations(np.flatnonzero(row).tolist(), 2):
            if not adjacent[x, y]:
                yield x, z, y


def orient(
    adjacent: Adjacency, v_structures: Iterable[tuple[int, int, int]], *known: Adjacency
) -> tuple[Adjacency, int]:
    """Direct the `known` edges, then the v-structures, then whatever Meek's four rules imply.

    A known edge or a v-structure that would reverse an earlier arrow or close a cycle is skipped.
    Returns the arrows, and the number of v-structures that were skipped.
    """
    arrows = np.zeros_like(adjacent)
    reaches = np.eye(len(adjacent), dtype=bool)

    def direct(parent: int, child: int) -> None:
        arrows[parent, child] = True
        reaches[reaches[:, parent]] |= reaches[child]

    def is_implied(a: int, b: int) -> bool:
        if reaches[a, b] or reaches[b, a]:  # the other way would close a cycle
            return bool(reaches[a, b])
        if (arrows[:, a] & ~adjacent[b]).any():  # or make a new v-structure at a
            return True
        # The other way could also force one later: by Meek's third rule, or by his fourth.
        between = np.flatnonzero(arrows[:, b] & adjacent[a] & ~arrows[a] & ~arrows[:, a])
        if any(not adjacent[c, d] for c, d in combinations(between, 2)):
            return True
        return bool(arrows[np.ix_(adjacent[a] & ~adjacent[b], between)].any())

    for edges in known:
        for parent, child in np.argwhere(edges & adjacent).tolist():
            if not reaches[child, parent]:
                direct(parent, child)
    conflicts = 0
    for x, z, y in v_structures:
        if reaches[z, x] or reaches[z, y]:
            conflicts += 1
        else:
            direct(x, z)
            direct(y, z)
    changed = True
    while changed:
        changed = False
        for a, b in np.argwhere(adjacent & ~arrows & ~arrows.T).tolist():
            if is_implied(a, b):
                direct(a, b)
                changed = True
    return arrows, conflicts


def compelled_edges(edges: Adjacency, known: Adjacency) -> Adjacency:
    """The arrows that all graphs with the same independencies and the `known` arrows share."""
    triples = unshielded_triples(edges | edges.T)
    v_structures = [(x, z, y) for x, z, y in triples if edges[x, z] and edges[y, z]]
    return orient(edges | edges.T, v_structures, known)[0]


def extend(adjacent: Adjacency, arrows: Adjacency) -> list[int]:
    """A DAG with these arrows and, if any such exists, no other v-structure.

    Sinks are taken off one at a time, as in Dor and Tarsi (1992).
    """
    left = np.ones(len(adjacent), bool)
    graph = [0] * len(adjacent)

    def new_v_structures(v: int) -> int:
        near = adjacent[v] & left
        loose = near & ~arrows[:, v]
        return int((~adjacent[loose] & near).sum() - loose.sum())

    while left.any():
        sinks = np.flatnonzero(left & ~arrows[:, left].any(axis=1)).tolist()[::-1]
        harmless = (v for v in sinks if not new_v_structures(v))
        if (sink := next(harmless, None)) is None:
            sink = min(sinks, key=new_v_structures)
        left[sink] = False
        graph[sink] = mask_of(np.flatnonzero(adjacent[sink] & left).tolist())
    return graph
