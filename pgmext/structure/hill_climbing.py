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
    # All three matrices have a row for the child and a column for the parent.
    gains = np.array([families.gains(v, parents) for v, parents in enumerate(graph)])
    edges, ancestors = edge_matrix(graph).T, ancestor_matrix(graph)
    while True:
        toggles = np.where(ancestors.T, -np.inf, gains)
        child, parent = divmod(int((toggles >= toggles.max() - tie).argmax()), len(graph))
        best, changes = toggles[child, parent], [(child, parent)]
        children, parents_ = np.nonzero(edges)
        reversals = gains[children, parents_] + gains[parents_, children]
        for i in np.flatnonzero(reversals > max(best, 0) + tie):
            v, u = int(children[i]), int(parents_[i])
            if reversals[i] > best + tie and not ancestors[edges[v], u].any():
                best, changes = reversals[i], [(v, u), (u, v)]
        if best <= tie:
            return graph
        for v, u in changes:
            graph[v] ^= 1 << u
            edges[v, u] ^= True
            gains[v] = families.gains(v, graph[v])
        if edges[changes[0]]:
            below = [child, *np.flatnonzero(ancestors[:, child])]
            ancestors[below] |= ancestors[parent]
            ancestors[below, parent] = True
        else:
            ancestors = ancestor_matrix(graph)


def ancestor_matrix(graph: Sequence[int]) -> NDArray[np.bool_]:
    """True at [v, u] where u is an ancestor of v."""
    dag = Dag(range(len(graph)), map(members, graph))
    ancestors = np.zeros((len(dag), len(dag)), bool)
    for v in dag.order:
        for parent in dag.parents[v]:
            ancestors[v] |= ancestors[parent]
            ancestors[v, parent] = True
    return ancestors
