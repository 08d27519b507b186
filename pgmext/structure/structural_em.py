"""Structural EM (Friedman, 1998): searching data that has missing values, with no row dropped.

The current network imputes the missing values several times over, by exact draws given the rest of
each row, and a search on the completed data proposes a graph. That takes long strides, but imputed
values show every dependence that the graph has and none that it lacks, so on a rarely measured
column it only confirms itself. When it has no more to offer, the observed cells therefore propose
single edges to add, remove or reverse, and a rarely measured variable is tried in the place of its
neighbours. Every proposal is judged by `ObservedScore`.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count
from typing import TypeAlias

import numpy as np

from pgmext.core import MISSING, Floats, Integers, Network, check_memory, progress
from pgmext.engine import Batch, Engine
from pgmext.structure.bitsets import edge_matrix, members
from pgmext.structure.counting import RowCounter
from pgmext.structure.family_scores import FamilyScores
from pgmext.structure.hill_climbing import ancestor_matrix, climb
from pgmext.structure.independence import many_tests
from pgmext.structure.inputs import SearchData
from pgmext.structure.observed_score import ObservedScore
from pgmext.structure.search_space import SearchSpace

Search: TypeAlias = Callable[[FamilyScores, Sequence[int]], list[int]]
Move: TypeAlias = list[tuple[int, int]]  # the (child, parent) pairs whose edges come or go
Moves: TypeAlias = Iterator[tuple[float, Move]]  # with their estimated gains

_EVERY_MOVE = 16  # up to this many variables, the unpromising moves are judged too
_LONG_SHOTS = 4  # and with more, so many of them
_IMPUTED_ROWS = 40_000
_LEAST_GAIN = 1e-3  # a smaller one is within EM's tolerance


def structural_em(
    observed: ObservedScore,
    space: SearchSpace,
    search: Search,
    rng: np.random.Generator,
    thorough: bool = True,
) -> list[int]:
    """A graph that neither hill climbing, nor `search`, nor a change of one edge improves."""
    data, graph = observed.data, list(space.required)
    copies = int(np.clip(_IMPUTED_ROWS // data.total, 2, 50))
    long_shots = len(graph) ** 2 if len(graph) <= _EVERY_MOVE else _LONG_SHOTS
    for _ in progress(count(), "Structural EM"):
        network, best = observed.network(graph), observed.total(graph)
        _, codes, weights = impute(data, network, copies, rng, observed.max_memory)
        counter = RowCounter(codes, data.cards, weights)
        families = FamilyScores(counter, observed.score, space, copies)
        for propose in (climb, search):
            proposal = propose(families, graph)
            promising = families.total(proposal) > families.total(graph) + families.tie
            if promising and observed.total(proposal) > best + _LEAST_GAIN:
                break
        else:
            gains = _estimate_gains(observed, space, graph, rng)
            moves = chain(_swaps(graph, space, data.rare), _ranked_moves(graph, gains))
            proposal = _try_moves(observed, graph, moves, long_shots * thorough)
        if proposal == graph:
            break
        graph = proposal
    return graph


def impute(
    data: SearchData, network: Network, copies: int, rng: np.random.Generator, max_memory: float
) -> tuple[Integers, Integers, Floats]:
    """The data `copies` times over, with its missing values drawn from `network` afresh each time.

    Returns the rows as they were, the same rows completed, and their weights.
    """
    incomplete = (data.codes == MISSING).any(axis=0)
    draws = np.where(incomplete, np.ceil(data.weights * copies), 1)
    check_memory(16 * draws.sum() * len(data.variables), "Imputing these rows", max_memory)
    rows = np.repeat(np.arange(data.rows), draws.astype(int))
    before, after, drawn = data.codes[:, rows], data.codes[:, rows], incomplete[rows]
    after[:, drawn] = Batch(Engine(network, max_memory)).sample(before[:, drawn], rng)
    return before, after, (data.weights * copies / draws)[rows]


def _estimate_gains(
    observed: ObservedScore, space: SearchSpace, graph: list[int], rng: np.random.Generator
) -> Floats:
    """What adding or removing each edge might gain, with a row for the child.

    The gain on completed data holds a log likelihood ratio, which is half a G statistic. That is
    exchanged for the one from the rows in which both ends of the edge are observed.
    """
    data, size = observed.data, len(graph)
    before, after, weights = impute(data, observed.network(graph), 1, rng, observed.max_memory)
    families = FamilyScores(RowCounter(after, data.cards, weights), observed.score, space)
    both = RowCounter(np.vstack([after, before]), data.cards * 2, weights)
    gains = np.array([families.gains(v, parents) for v, parents in enumerate(graph)])
    for v, parents in enumerate(map(members, graph)):
        givens = [parents, *([other for other in parents if other != u] for u in parents)]
        completed = many_tests(both, "g_sq", v, givens).statistic[:, :size]
        seen = many_tests(both, "g_sq", size + v, givens).statistic[:, size:]
        excess = (seen - completed) / 2
        change = excess[0]
        change[parents] = -excess[range(1, len(givens)), parents]
        gains[v] += np.maximum(change, 0)
    return gains


def _try_moves(
    observed: ObservedScore, start: list[int], moves: Moves, long_shots: int
) -> list[int]:
    """Judge each promising move, and keep those that gain. If none does, try some `long_shots`."""
    graph, ancestors = start, ancestor_matrix(start)
    for estimate, move in progress(moves, "Judging edges"):
        if estimate <= 0 and (graph != start or not long_shots):
            break
        if any(graph[v] != start[v] for v, _ in move):
            continue  # the estimate is out of date
        trial = graph.copy()
        for v, u in move:
            trial[v] ^= 1 << u
        v, u = move[-1]
        if trial[v] >> u & 1 and any(p == v or ancestors[p, v] for p in members(trial[u])):
            continue  # the new edge would close a cycle
        long_shots -= estimate <= 0
        if observed.total(trial) > observed.total(graph) + _LEAST_GAIN:
            graph, ancestors = trial, ancestor_matrix(trial)
    return graph


def _swaps(graph: list[int], space: SearchSpace, rare: set[int]) -> Moves:
    """Exchange a parent for a neighbour of its own, where one of the two is rarely measured.

    The other stands in for it so well that neither half of the move would gain alone.
    """
    edges = edge_matrix(graph)
    for u, v in np.argwhere(edges & ~edge_matrix(space.required)).tolist():
        for w in np.flatnonzero(
            (edges[u] | edges[:, u]) & space.allowed[v] & ~edges[:, v]
        ).tolist():
            if rare & {u, w}:
                yield np.inf, [(v, u), (v, w)]


def _ranked_moves(graph: list[int], gains: Floats) -> Moves:
    """The allowed moves with their estimated gains, best first."""
    estimates = gains.copy()
    for v, parents in enumerate(graph):
        for u in members(parents):
            # To add the opposite of an edge is to reverse it. Reversing a covered edge, whose ends
            # have the same other parents, gives an equivalent graph.
            estimates[u, v] += -np.inf if parents ^ 1 << u == graph[u] else gains[v, u]
    ranked = np.argsort(-estimates, axis=None, kind="stable")[: np.isfinite(estimates).sum()]
    for v, u in (divmod(int(index), len(graph)) for index in ranked):
        yield estimates[v, u], [(u, v), (v, u)] if graph[u] >> v & 1 else [(v, u)]
