"""Iterated local search over orderings of the variables.

Given an ordering, each variable picks its parents among its predecessors on its own, and no cycle
can form. Sliding one variable along the ordering reverses and rewires several edges at once,
which steps over most of the local optima that stop hill climbing. The ordering that no slide
improves is then shaken in one neighbourhood and improved again, many times. The space of orderings
is that of Teyssier and Koller (2005), "Ordering-based search".
"""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from pgmext.core import Dag, progress
from pgmext.structure.bitsets import mask_of, members
from pgmext.structure.family_scores import FamilyScores
from pgmext.structure.hill_climbing import climb

PATCHES = 8, 8, 8, 24  # a shake moves at most one of these numbers of variables


class _ScoredFamily(NamedTuple):
    parents: int
    score: float
    changes: list[int]  # the bits whose flipping would gain, best first
    wanted: int  # those bits together


def search_orders(
    families: FamilyScores, start: Sequence[int], seed: int, effort: float = 1
) -> list[int]:
    """A graph that scores at least as well as hill climbing from `start`."""
    rng = Random(seed)
    graph = climb(families, start)
    order = list(Dag(range(len(graph)), map(members, graph)).order)
    best = _Ordering(_ParentChooser(families), order, graph)
    best.improve(order, rng)
    # Shakes for each variable: more where scoring is cheap, and fewer where sliding is dear.
    each = np.clip(80_000 / len(families.counter.weights), 6, 16) * min(1, 80 / len(graph))
    for _ in progress(range(round(effort * each * len(graph))), "Searching orderings"):
        trial = best.shaken(rng)
        if trial.score > best.score - families.tie:  # ties drift through the equivalent graphs
            best = trial
    return climb(families, best.graph)


class _ParentChooser:
    """Picks one variable's parents greedily."""

    def __init__(self, families: FamilyScores) -> None:
        self.families = families
        self.required = families.space.required
        self._known: list[dict[int, _ScoredFamily]] = [{} for _ in range(len(families))]

    def choose(self, v: int, parents: int, allowed: int) -> _ScoredFamily:
        """Start from `parents`, and make the best change among `allowed` until none gains."""
        known = self._known[v]
        parents &= allowed
        while True:
            family = known.get(parents) or self._meet(v, parents)
            if not family.wanted & allowed:
                return family
            for bit in family.changes:
                if bit & allowed:
                    parents ^= bit
                    break

    def _meet(self, v: int, parents: int) -> _ScoredFamily:
        gains = self.families.gains(v, parents)
        useful = np.flatnonzero(gains > self.families.tie)
        changes = [1 << u for u in useful[np.argsort(-gains[useful], kind="stable")].tolist()]
        family = _ScoredFamily(parents, self.families.local(v, parents), changes, sum(changes))
        self._known[v][parents] = family
        return family


class _Ordering:
    """An ordering, with each variable's family."""

    def __init__(self, chooser: _ParentChooser, order: list[int], graph: Sequence[int]) -> None:
        self.chooser, self.order = chooser, order
        chosen, before = {}, 0
        for v in order:
            chosen[v] = chooser.choose(v, graph[v], before)
            before |= 1 << v
        self.families = [chosen[v] for v in range(len(order))]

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

    def shaken(self, rng: Random) -> "_Ordering":
        """Shuffle a few connected variables among their places, and improve the result."""
        graph, order = self.graph, self.order.copy()
        patch = _patch(graph, rng)
        for place, v in zip(sorted(map(order.index, patch)), patch, strict=True):
            order[place] = v
        before = 0
        for v in order:
            if self.chooser.required[v] & ~before:  # a required edge would point backwards
                return self
            before |= 1 << v
        trial = _Ordering(self.chooser, order, graph)
        changed = 0
        for v, (old, new) in enumerate(zip(graph, trial.graph, strict=True)):
            if old != new:
                changed |= 1 << v | old ^ new
        trial.improve(members(changed), rng)
        return trial

    def _slide(self, v: int) -> list[int]:
        """Move `v` to its best place. Returns the variables at the edges that changed."""
        order, families = self.order, self.families
        choose, required = self.chooser.choose, self.chooser.required
        home, bit, tie = order.index(v), 1 << v, self.chooser.families.tie
        predecessors = mask_of(order[:home])
        best_gain, best_place, best_changes = tie, home, []
        for places in (range(home + 1, len(order)), range(home - 1, -1, -1)):
            moved, before, gain, changes = families[v], predecessors, 0.0, []
            for place in places:
                u = order[place]
                other, passed = families[u], 1 << u
                if required[u] & bit or required[v] & passed:
                    break
                before ^= passed
                # Passing matters only to a family that has, or would like, the other variable.
                if (other.parents | other.wanted) & bit:
                    allowed = before ^ passed if place > home else before | bit
                    new = choose(u, other.parents, allowed)
                    gain += new.score - other.score
                    changes.append((u, new))
                if (moved.parents | moved.wanted) & passed:
                    new = choose(v, moved.parents, before)
                    gain += new.score - moved.score
                    moved = new
                    changes.append((v, new))
                if gain > best_gain:
                    best_gain, best_place, best_changes = gain + tie, place, changes.copy()
        order.insert(best_place, order.pop(home))
        touched = 0
        for u, new in best_changes:
            if new is not families[u]:
                touched |= 1 << u | new.parents | families[u].parents
                families[u] = new
        return members(touched)


def _patch(graph: Sequence[int], rng: Random) -> list[int]:
    """A few variables in random order, connected as far as the graph allows."""
    patch, near = [rng.randrange(len(graph))], 0
    for _ in range(min(rng.randrange(1, rng.choice(PATCHES)), len(graph) - 1)):
        v = patch[-1]
        near |= graph[v] | mask_of(u for u, parents in enumerate(graph) if parents >> v & 1)
        free = (1 << len(graph)) - 1 - mask_of(patch)
        patch.append(rng.choice(members(near & free or free)))
    rng.shuffle(patch)
    return patch
