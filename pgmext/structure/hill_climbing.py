"""Hill climbing: add, remove or reverse the edge that gains most, until none gains.

A score is a sum over families, so a move changes the gains of one or two variables, and all others
are kept. A matrix of ancestors tells which moves would close a cycle. See Heckerman, Geiger and
Chickering (1995), "Learning Bayesian networks: the combination of knowledge and statistical data".
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Dag
from pgmext.structure.bitsets import edge_matrix, members
from pgmext.structure.family_scores import FamilyScores


def climb(families: FamilyScores, start: Sequence[int]) -> list[int]:
    """The local optimum that steepest ascent reaches from the graph `start`."""
    graph, tie = list(start), families.tie
    # The matrices have a row for the child and a column for the parent.
    gains = np.array([families.gains(v, parents) for v, parents in enumerate(graph)])
    edges, ancestors = edge_matrix(graph).T.copy(), ancestor_matrix(graph)
    acyclic_gains, row_best = np.empty_like(gains), np.empty(len(graph))
    stale = np.arange(len(graph))
    while True:
        acyclic_gains[stale] = np.where(ancestors[:, stale].T, -np.inf, gains[stale])
        row_best[stale] = acyclic_gains[stale].max(axis=1)
        enough = row_best.max() - tie
        child = int((row_best >= enough).argmax())
        parent = int((acyclic_gains[child] >= enough).argmax())
        best, changes = acyclic_gains[child, parent], [(child, parent)]
        children, parents = np.divmod(np.flatnonzero(edges), len(graph))
        reversals = gains[children, parents] + gains[parents, children]
        for i in np.flatnonzero(reversals > max(best, 0) + tie):
            v, u = int(children[i]), int(parents[i])
            if reversals[i] > best + tie and not ancestors[edges[v], u].any():
                best, changes = reversals[i], [(v, u), (u, v)]
        if best <= tie:
            return graph
        for v, u in changes:
            graph[v] ^= 1 << u
            edges[v, u] ^= True
            gains[v] = families.gains(v, graph[v])
        if edges[changes[0]]:  # an added edge gives only the parent's ancestors new descendants
            below = [child, *np.flatnonzero(ancestors[:, child])]
            ancestors[below] |= ancestors[parent]
            ancestors[below, parent] = True
            stale = np.append(np.flatnonzero(ancestors[parent]), [parent, child])
        else:
            ancestors, stale = ancestor_matrix(graph), np.arange(len(graph))


def ancestor_matrix(graph: Sequence[int]) -> NDArray[np.bool_]:
    """True at [v, u] where u is an ancestor of v."""
    dag = Dag(range(len(graph)), map(members, graph))
    ancestors = np.zeros((len(dag), len(dag)), bool)
    for v in dag.order:
        for parent in dag.parents[v]:
            ancestors[v] |= ancestors[parent]
            ancestors[v, parent] = True
    return ancestors
