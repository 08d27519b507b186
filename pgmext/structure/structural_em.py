"""Structural EM (Friedman, 1998): searching data that has missing values, with no row dropped.

The current network imputes the missing values several times over, by exact draws given the rest of
each row, and a search on the completed data proposes a graph. That takes long strides, but imputed
values show every dependence that the graph has and none that it lacks, so on a rarely measured
column it only confirms itself. When it has no more to offer, the observed cells therefore propose
single edges to add, remove or reverse, and a rarely measured variable is tried in the place of its
neighbours. Every proposal is judged by its score on the observed cells alone.

For that, EM fits the CPDs. The score is then that of the expected counts, plus the entropy of the
missing values (Cheeseman and Stutz, 1996). For BIC that comes to the log likelihood of the observed
cells less the usual penalty.

Families that no incomplete variable links are independent problems. Each linked group is fitted
once and kept, so a changed edge costs only the group that it touches.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count, islice
from typing import TypeAlias

import numpy as np
from scipy.special import xlogy

from pgmext import engine
from pgmext.core import (
    MISSING,
    Entries,
    Floats,
    Integers,
    Network,
    TooLargeError,
    check_memory,
    progress,
)
from pgmext.parameters.counts import count_family
from pgmext.parameters.squarem import Iterate, squarem
from pgmext.structure.bitsets import ancestor_matrix, edge_matrix, mask_of, members
from pgmext.structure.counting import RowCounter
from pgmext.structure.family_scores import FamilyScores
from pgmext.structure.independence import many_tests
from pgmext.structure.local_search import climb
from pgmext.structure.scores import Score
from pgmext.structure.search_data import SearchData
from pgmext.structure.search_space import SearchSpace

Search: TypeAlias = Callable[[FamilyScores, Sequence[int]], list[int]]
Move: TypeAlias = list[tuple[int, int]]  # the (child, parent) pairs whose edges come or go
Moves: TypeAlias = Iterator[tuple[float, Move]]  # with their estimated gains
Group: TypeAlias = tuple[tuple[int, int], ...]  # variables, each with its parents

_EVERY_MOVE = 16  # up to this many variables, the unpromising moves are judged too
_LONG_SHOTS = 4  # and with more, so many of them
_IMPUTED_ROWS = 40_000
_LEAST_GAIN = 1e-3  # a smaller one is within EM's tolerance
_MAX_ITER, _TOLERANCE = 100, 1e-4


class ObservedScore:
    """Scores whole graphs on data with missing values."""

    def __init__(self, data: SearchData, score: Score, space: SearchSpace, memory: float) -> None:
        self.data, self.score, self.space, self.max_memory = data, score, space, memory
        self._incomplete = mask_of(np.flatnonzero(data.missing).tolist())
        self._fits: dict[Group, tuple[float, dict[int, Floats]]] = {}

    def total(self, graph: Sequence[int]) -> float:
        """The score of a graph."""
        return sum(self._fit(group)[0] for group in self._groups(graph))

    def network(self, graph: Sequence[int]) -> Network:
        """The graph with the CPDs that EM gives it."""
        cpds = {v: cpd for group in self._groups(graph) for v, cpd in self._fit(group)[1].items()}
        ordered = [cpds[v] for v in range(len(graph))]
        return Network(self.data.variables, self.data.states, map(members, graph), ordered)

    def edge_gains(self, graph: Sequence[int]) -> dict[tuple[int, int], float]:
        """What the score would lose without each edge."""
        gains: dict[tuple[int, int], float] = {}
        for group in self._groups(graph):
            em = _GroupEm(self, group)
            total = em.run()[0]
            for v, parents in group:
                gains |= {(u, v): total - em.run((u, v))[0] for u in members(parents)}
        return gains

    def impute(
        self, network: Network, copies: int, rng: np.random.Generator
    ) -> tuple[Integers, Integers, Floats]:
        """The data `copies` times over, with its missing values drawn afresh each time.

        Returns the rows as they were, the same rows completed, and their weights.
        """
        data = self.data
        incomplete = (data.codes == MISSING).any(axis=0)
        draws = np.where(incomplete, np.ceil(data.weights * copies), 1)
        check_memory(16 * draws.sum() * len(data), "Imputing these rows", self.max_memory)
        rows = np.repeat(np.arange(len(draws)), draws.astype(int))
        before, after, drawn = data.codes[:, rows], data.codes[:, rows], incomplete[rows]
        batch = engine.Batch(engine.Engine(network, self.max_memory))
        after[:, drawn] = batch.sample(before[:, drawn], rng)
        return before, after, (data.weights * copies / draws)[rows]

    def _groups(self, graph: Sequence[int]) -> list[Group]:
        complete: list[Group] = []
        linked: dict[int, Group] = {}  # by their incomplete variables
        for v, parents in enumerate(graph):
            group: Group = ((v, parents),)
            if links := (parents | 1 << v) & self._incomplete:
                for shared in [other for other in linked if other & links]:
                    links, group = links | shared, group + linked.pop(shared)
                linked[links] = group
            else:
                complete.append(group)
        return complete + [tuple(sorted(group)) for group in linked.values()]

    def _fit(self, group: Group) -> tuple[float, dict[int, Floats]]:
        if group not in self._fits:
            try:
                self._fits[group] = _GroupEm(self, group).run()
            except TooLargeError as error:
                raise TooLargeError(
                    f"The graph became too dense for EM: lower max_parents. {error}"
                ) from None
        return self._fits[group]


class _GroupEm:
    """EM on one group, with pseudo-counts that sum to one for each CPD."""

    def __init__(self, observed: ObservedScore, group: Group) -> None:
        # A parent outside the group is complete. It enters as a root, whose terms cancel.
        self.score, self.parents = observed.score, {v: members(mask) for v, mask in group}
        self.variables = sorted(set(self.parents).union(*self.parents.values()))
        self.data = data = observed.data.select(self.variables)
        parents = [[*map(self.variables.index, self.parents.get(v, ()))] for v in self.variables]
        counts = [
            count_family(data.codes, data.cards, [*given, v], data.weights)
            for v, given in enumerate(parents)
        ]
        self.entries = entries = Entries(family.shape for family in counts)
        self.pseudo_counts = 1 / np.repeat(entries.sizes, entries.sizes)
        self.counts = entries.join(counts)  # of the complete rows, until a run has expected ones
        self.start = entries.normalise(self.counts + 0.5)
        network = Network(data.variables, data.states, parents, entries.split(self.start))
        self.batch = engine.Batch(engine.Engine(network, observed.max_memory))

    def run(self, without: tuple[int, int] | None = None) -> tuple[float, dict[int, Floats]]:
        """The group's score and CPDs.

        An edge is done `without` by holding its child's distributions equal along it. So the
        engine's plan is kept, and the run starts from the counts expected with the edge.
        """
        entries, data = self.entries, self.data
        place, axes = 0, tuple[int, ...]()  # the CPD that does without the edge, and its axis
        if without:
            u, v = without
            place, axes = self.variables.index(v), (self.parents[v].index(u),)

        def m_step(counts: Floats) -> Floats:
            sums = counts + self.pseudo_counts
            family = entries.split(sums)[place]
            family[...] = family.sum(axes, keepdims=True)
            return entries.normalise(sums)

        def em_map(cpds: Floats) -> Iterate:
            batch = self.batch.with_cpds(entries.split(cpds))
            logs, expected = batch.expected_counts(data.codes, data.weights)
            objective = float(logs @ data.weights) + float(self.pseudo_counts @ np.log(cpds))
            return Iterate(cpds, objective, counts := entries.join(expected), m_step(counts))

        start = m_step(self.counts) if without else self.start
        for last in islice(squarem(em_map, entries, start), _MAX_ITER):
            if last.change <= _TOLERANCE:
                break
        if not without:
            self.counts = last.counts
        total = last.objective - xlogy(last.counts + self.pseudo_counts, last.cpds).sum()
        families = entries.split(last.counts)
        families[place] = families[place].sum(axes, keepdims=True)
        for v, counts in zip(self.variables, families, strict=True):
            if v in self.parents:
                r = counts.shape[-1]
                total += self.score.family(counts, counts.sum(axis=-1), counts.size / r, r)
        cpds = zip(self.variables, entries.split(last.cpds), strict=True)
        return float(total), {v: cpd for v, cpd in cpds if v in self.parents}


def structural_em(
    observed: ObservedScore, search: Search, rng: np.random.Generator, thorough: bool = True
) -> list[int]:
    """A graph that neither hill climbing, nor `search`, nor a change of one edge improves."""
    data, space, graph = observed.data, observed.space, list(observed.space.smallest)
    copies = int(np.clip(_IMPUTED_ROWS // data.total, 2, 50))
    long_shots = len(graph) ** 2 if len(graph) <= _EVERY_MOVE else _LONG_SHOTS
    for _ in progress(count(), "Structural EM"):
        network, best = observed.network(graph), observed.total(graph)
        _, codes, weights = observed.impute(network, copies, rng)
        counter = RowCounter(codes, data.cards, weights)
        families = FamilyScores(counter, observed.score, space, copies)
        for propose in (climb, search):
            proposal = propose(families, graph)
            promising = families.total(proposal) > families.total(graph) + families.tie
            if promising and observed.total(proposal) > best + _LEAST_GAIN:
                break
        else:
            gains = _estimate_gains(observed, graph, rng)
            moves = chain(_swaps(graph, space, data.rare), _ranked_moves(graph, gains))
            proposal = _try_moves(observed, graph, moves, long_shots * thorough)
        if proposal == graph:
            break
        graph = proposal
    return graph


def _estimate_gains(observed: ObservedScore, graph: list[int], rng: np.random.Generator) -> Floats:
    """What adding or removing each edge might gain, with a row for the child.

    The gain on completed data holds a log likelihood ratio, which is half a G statistic. That is
    exchanged for the one from the rows in which both ends of the edge are observed.
    """
    data, size = observed.data, len(graph)
    before, after, weights = observed.impute(observed.network(graph), 1, rng)
    families = FamilyScores(RowCounter(after, data.cards, weights), observed.score, observed.space)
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
    for u, v in np.argwhere(edges & ~space.required).tolist():
        stand_ins = (edges[u] | edges[:, u]) & space.allowed[:, v] & ~edges[:, v]
        for w in np.flatnonzero(stand_ins).tolist():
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
