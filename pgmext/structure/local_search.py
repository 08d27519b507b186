"""Local search for a graph with a good score: over single edges, and over orderings.

*Hill climbing* adds, removes or reverses the edge that gains most, until none gains. A score is a
sum over families, so a move changes the gains of one or two variables, and all others are kept
(Heckerman, Geiger and Chickering, 1995, "Learning Bayesian networks").

Given an *ordering*, each variable picks its parents among its predecessors on its own, and no cycle
can form. Sliding one variable along the ordering reverses and rewires several edges at once,
which steps over most of the local optima that stop hill climbing. The ordering that no slide
improves is then shuffled in one neighbourhood and improved again, many times (iterated local
search). The space of orderings is that of Teyssier and Koller (2005), "Ordering-based search".
"""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import reduce
from heapq import heappop, heappush
from operator import or_
from random import Random
from typing import NamedTuple, TypeAlias

import numpy as np

from pgmext.core import Dag, progress
from pgmext.structure.bitsets import ancestor_matrix, edge_matrix, mask_of, members
from pgmext.structure.family_scores import FamilyScores

PATCHES = 8, 8, 8, 24  # a perturbation moves at most one of these numbers of variables
_CLIMB_PASSES, _ORDER_PASSES = 2.5, 75  # over the rows, for each variable, in a typical search


class _ScoredFamily(NamedTuple):
    parents: int
    score: float
    changes: list[int]  # the bits whose flipping would gain, best first
    wanted: int  # those bits together


_Change: TypeAlias = tuple[int, _ScoredFamily]


def climb(families: FamilyScores, start: Sequence[int]) -> list[int]:
    """The local optimum that steepest ascent reaches from the graph `start`."""
    graph, tie = list(start), families.tie
    families.expect(_CLIMB_PASSES * len(graph))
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


def search_orders(
    families: FamilyScores, start: Sequence[int], seed: int, effort: float = 1
) -> list[int]:
    """A graph that scores at least as well as hill climbing from `start`."""
    rng = Random(seed)
    if families.space.max_parents > 2:  # with fewer, it soon runs out of new families
        families.expect(_ORDER_PASSES * effort * len(start))
    graph = climb(families, start)
    order = list(Dag(range(len(graph)), map(members, graph)).order)
    best = _Ordering(_ParentChooser(families), order, graph)
    best.improve(order, rng)
    # Perturbations for each variable: more where scoring is cheap, fewer where sliding is dear.
    each = np.clip(80_000 / len(families.counter.weights), 6, 16) * min(1, 80 / len(graph))
    for _ in progress(range(round(effort * each * len(graph))), "Searching orderings"):
        trial = best.perturbed(rng)
        if trial.score > best.score - families.tie:  # ties drift through the equivalent graphs
            best = trial
    return climb(families, best.graph)


class _ParentChooser:
    """Picks one variable's parents greedily."""

    def __init__(self, families: FamilyScores) -> None:
        self.families = families
        self.required = families.space.smallest
        self._known: list[dict[int, _ScoredFamily]] = [{} for _ in range(len(families))]

    def choose(self, v: int, parents: int, allowed: int) -> _ScoredFamily:
        """Start from `parents`, and make the best change among `allowed` until none gains."""
        known = self._known[v]
        parents &= allowed
        while True:
            family = known.get(parents) or self._score_family(v, parents)
            if not family.wanted & allowed:
                return family
            for bit in family.changes:
                if bit & allowed:
                    parents ^= bit
                    break

    def _score_family(self, v: int, parents: int) -> _ScoredFamily:
        gains = self.families.gains(v, parents)
        useful = np.flatnonzero(gains > self.families.tie)
        changes = [1 << u for u in useful[np.argsort(-gains[useful], kind="stable")].tolist()]
        family = _ScoredFamily(parents, self.families.local(v, parents), changes, sum(changes))
        self._known[v][parents] = family
        return family


class _Ordering:
    """An ordering, with each variable's family.

    Attributes
    ----------
    places, before : list of int
        Each variable's place in `order`, and the set of its predecessors.
    wanted_by : list of int
        For each variable, the set of those that have it as a parent, or would like to.
    """

    def __init__(self, chooser: _ParentChooser, order: list[int], graph: Sequence[int]) -> None:
        size = len(order)
        self.chooser, self.order = chooser, order
        self.places, self.before, self.wanted_by = [0] * size, [0] * size, [0] * size
        self._renumber(0, size - 1, 0)
        self.families = [_ScoredFamily(0, 0, [], 0)] * size
        for v, parents in enumerate(graph):
            self._set(v, chooser.choose(v, parents, self.before[v]))

    @property
    def graph(self) -> list[int]:
        return [family.parents for family in self.families]

    @property
    def score(self) -> float:
        return sum(family.score for family in self.families)

    def improve(self, variables: Sequence[int], rng: Random) -> None:
        """Slide `variables`, and those whose families change on the way, until none gains."""
        waiting = set(variables)
        while waiting:
            v = rng.choice(sorted(waiting))
            waiting.update(self._slide(v))
            waiting.remove(v)

    def perturbed(self, rng: Random) -> "_Ordering":
        """Shuffle a few connected variables among their places, and improve the result."""
        trial = copy(self)
        for name in "order", "places", "before", "wanted_by", "families":
            setattr(trial, name, getattr(self, name).copy())
        patch = _patch(self.graph, self.wanted_by, rng)
        places = sorted(self.places[v] for v in patch)
        for place, v in zip(places, patch, strict=True):
            trial.order[place] = v
        trial._renumber(places[0], places[-1], self.before[self.order[places[0]]])
        changed = 0
        for v in members(reduce(or_, (self.wanted_by[u] | 1 << u for u in patch))):
            if self.chooser.required[v] & ~trial.before[v]:  # a required edge would point backwards
                return self
            old = self.families[v].parents
            trial._set(v, self.chooser.choose(v, old, trial.before[v]))
            if difference := old ^ trial.families[v].parents:
                changed |= 1 << v | difference
        trial.improve(members(changed), rng)
        return trial

    def _slide(self, v: int) -> list[int]:
        """Move `v` to its best place. Returns the variables at the edges that changed."""
        home, tie = self.places[v], self.chooser.families.tie
        best_gain, best_place, best_changes = tie, home, []
        for step in 1, -1:
            for place, gain, changes in self._stops(v, step):
                if gain > best_gain:
                    best_gain, best_place, best_changes = gain + tie, place, changes.copy()
        if best_place == home:
            return []
        first, last = sorted((home, best_place))
        before = self.before[self.order[first]]
        self.order.insert(best_place, self.order.pop(home))
        self._renumber(first, last, before)
        touched = 0
        for u, new in best_changes:
            if new is not self.families[u]:
                touched |= 1 << u | new.parents | self.families[u].parents
                self._set(u, new)
        return members(touched)

    def _stops(self, v: int, step: int) -> Iterator[tuple[int, float, list[_Change]]]:
        """The places in one direction that are better for `v`, with the gain and the changes.

        Passing a variable matters only if one of the two has, or would like, the other as a parent.
        So the slide jumps from one such variable to the next, whatever the number between them.
        """
        choose, required, bit = self.chooser.choose, self.chooser.required, 1 << v
        moved, gain, changes = self.families[v], 0.0, []
        ahead = ~self.before[v] if step > 0 else self.before[v]
        queued, stops = bit, list[int]()
        while True:
            if fresh := (self.wanted_by[v] | moved.parents | moved.wanted) & ahead & ~queued:
                queued |= fresh
                for u in members(fresh):
                    heappush(stops, step * self.places[u])
            if not stops:
                return
            u = self.order[place := abs(heappop(stops))]
            other, passed, before = self.families[u], 1 << u, self.before[u]
            if required[u] & bit or required[v] & passed:
                return
            ahead = ~(before | passed) if step > 0 else before
            if self.wanted_by[v] & passed:
                new = choose(u, other.parents, before ^ bit)
                gain += new.score - other.score
                changes.append((u, new))
            if (moved.parents | moved.wanted) & passed:
                new = choose(v, moved.parents, before ^ bit | passed if step > 0 else before)
                gain += new.score - moved.score
                changes.append((v, moved := new))
            if gain > 0:
                yield place, gain, changes

    def _renumber(self, first: int, last: int, before: int) -> None:
        for place in range(first, last + 1):
            v = self.order[place]
            self.places[v], self.before[v] = place, before
            before |= 1 << v

    def _set(self, v: int, new: _ScoredFamily) -> None:
        old, self.families[v] = self.families[v], new
        for u in members((old.parents | old.wanted) ^ (new.parents | new.wanted)):
            self.wanted_by[u] ^= 1 << v


def _patch(graph: Sequence[int], wanted_by: Sequence[int], rng: Random) -> list[int]:
    """A few variables in random order, connected as far as the graph allows."""
    patch, near = [rng.randrange(len(graph))], 0
    for _ in range(min(rng.randrange(1, rng.choice(PATCHES)), len(graph) - 1)):
        v = patch[-1]
        near |= graph[v] | mask_of(u for u in members(wanted_by[v]) if graph[u] >> v & 1)
        free = (1 << len(graph)) - 1 - mask_of(patch)
        patch.append(rng.choice(members(near & free or free)))
    rng.shuffle(patch)
    return patch
