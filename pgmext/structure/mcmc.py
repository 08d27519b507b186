"""Markov chain Monte Carlo (MCMC) over DAGs, for more variables than can be summed over.

Each step takes a block of related variables and redraws, exactly, their ordered partition into
layers and then their parents, given the rest of the graph. A parent outside the block stands for
those of its ancestors that are inside, so the block is a small DAG problem of its own. No step is
rejected, and one step can turn a whole neighbourhood round. It is blocked Gibbs sampling, with
`dag_posterior` for the conditional distribution of a block.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pgmext.core import Floats, Integers, progress
from pgmext.structure.bitsets import edge_matrix, mask_of, members
from pgmext.structure.counting import RowCounter, sums_by
from pgmext.structure.dag_posterior import DagPosterior, draw_graphs
from pgmext.structure.family_scores import FamilyScores
from pgmext.structure.local_search import search_orders

CHAINS = 4
SWEEPS = 120  # of each chain; narrow data gets up to twice as many
BLOCK = 9
CANDIDATES = 12
_HOPELESS = 10  # a parent that lowers the log weight by more is left out


class PosteriorEstimate(NamedTuple):
    """One estimate of the posterior: of each edge and each graph, on complete or completed rows."""

    edges: Floats
    graphs: dict[tuple[int, ...], float]
    codes: Integers  # the distinct rows
    weights: Floats


def graph_shares(graphs: Sequence[Sequence[int]]) -> dict[tuple[int, ...], float]:
    """Each different graph among some draws, with its share of them."""
    return {graph: times / len(graphs) for graph, times in Counter(map(tuple, graphs)).items()}


def chain_estimates(
    families: FamilyScores, draws: int, effort: float, rng: Generator
) -> Iterator[PosteriorEstimate]:
    """Each chain starts from a good graph that a search of its own has found."""
    smallest, seeds = families.space.smallest, rng.integers(2**32, size=CHAINS).tolist()
    starts = [search_orders(families, smallest, seed, effort=1 / 3) for seed in seeds]
    candidates = CandidateParents.near(families, starts)
    sweeps = round(SWEEPS * effort * np.clip(30 / len(families), 1, 2))
    for start in starts:
        burn_in = BlockGibbsChain(candidates, start, edge_matrix(start).astype(float), rng)
        guide = burn_in.run(SWEEPS // 4).edge_probabilities()
        chain = BlockGibbsChain(candidates, burn_in.graph, guide, rng).run(sweeps)
        yield chain.estimate(families.counter, draws / CHAINS)


class CandidateParents:
    """The parent sets that a chain chooses among.

    Attributes
    ----------
    sets : list of list of int
    parents : list of ndarray of shape (sets, most parents)
        The same sets as variables, padded with the number of variables.
    scores : list of ndarray
    """

    def __init__(self, sets: list[list[int]], scores: list[Floats]) -> None:
        self.sets, self.scores = sets, scores
        distinct = set().union(*sets)
        width = max(1, *map(int.bit_count, distinct))
        padded = {mask: (members(mask) + [len(sets)] * width)[:width] for mask in distinct}
        self.parents = [np.array([padded[mask] for mask in masks]) for masks in sets]

    @classmethod
    def near(cls, families: FamilyScores, graphs: Sequence[Sequence[int]]) -> "CandidateParents":
        """Some of each variable's best candidates given `graphs`, and any one variable more."""
        variables = progress(range(len(families)), "Scoring parent sets")
        scored = [_plausible_sets(families, v, graphs) for v in variables]
        return cls(list(map(list, scored)), [np.array([*sets.values()]) for sets in scored])


def _plausible_sets(
    families: FamilyScores, v: int, graphs: Sequence[Sequence[int]]
) -> dict[int, float]:
    # The candidates are neighbours in the good graphs, then whatever helps most there or alone.
    required, allowed = families.space.smallest[v], families.space.allowed[:, v]
    promise = np.max([families.gains(v, mask) for mask in {required, *(g[v] for g in graphs)}], 0)
    for graph in graphs:
        promise[members(graph[v])] = np.inf
        promise[[u for u, mask in enumerate(graph) if mask >> v & 1]] = np.finfo(float).max
    ranked = np.argsort(-promise, kind="stable").tolist()
    ranked = [u for u in ranked if allowed[u] and not required >> u & 1][:CANDIDATES]
    scored = {required: families.local(v, required)}
    for count in range(min(families.space.max_parents - required.bit_count(), CANDIDATES + 1)):
        for base in (required | mask_of(some) for some in combinations(ranked, count)):
            scores = families.additions(v, base)
            for u in np.flatnonzero(scores > families.local(v, base) - _HOPELESS).tolist():
                scored[base | 1 << u] = scores[u]
    # Wherever a set may be chosen so may its subsets, so a set far below one of them never is.
    kept = {}
    for mask, score in scored.items():
        subset = (mask - 1) & mask
        while subset and scored.get(subset, -np.inf) < score + _HOPELESS:
            subset = (subset - 1) & mask
        if not subset and scored[required] < score + _HOPELESS:
            kept[mask] = score
    return kept | {graph[v]: families.local(v, graph[v]) for graph in graphs}


class BlockGibbsChain:
    """A chain that starts at the graph `start`.

    Parameters
    ----------
    candidates : CandidateParents
    start : list of int
    guide : ndarray
        Rough edge probabilities, along which blocks are grown.
    rng : numpy.random.Generator

    Attributes
    ----------
    graphs : list of tuple of int
        The graph after each step.
    """

    def __init__(
        self, candidates: CandidateParents, start: list[int], guide: Floats, rng: Generator
    ) -> None:
        self.candidates, self.rng, self.graph = candidates, rng, list(start)
        self.graphs: list[tuple[int, ...]] = []
        chosen = zip(candidates.parents, map(list.index, candidates.sets, start), strict=True)
        self._parents = np.array([sets[i] for sets, i in chosen])
        self._sums, self._steps = np.zeros((2, len(start), len(start)))
        self._affinity = guide + guide.T + 0.1 / len(guide)

    def run(self, sweeps: int) -> "BlockGibbsChain":
        """Redraw every variable at least `sweeps` times."""
        for _ in progress(range(sweeps), "Sampling graphs"):
            waiting = np.ones(len(self.graph), bool)
            for v in self.rng.permutation(len(waiting)):
                if waiting[v]:
                    block = self._block_around(v)
                    self._redraw(block)
                    waiting[block] = False
        return self

    def edge_probabilities(self) -> Floats:
        """The estimate so far, with a row for the parent."""
        return self._sums / self._steps

    def estimate(self, counter: RowCounter, draws: float) -> PosteriorEstimate:
        """The edge probabilities, with `draws` graphs from along the chain."""
        picks = np.linspace(len(self.graphs) - 1, 0, ceil(draws)).astype(int)
        graphs = graph_shares([self.graphs[i] for i in picks])
        return PosteriorEstimate(self.edge_probabilities(), graphs, counter.codes, counter.weights)

    def _block_around(self, v: int) -> list[int]:
        """Grow a block along likely edges. It must not depend on the current graph."""
        block, pull = [v], self._affinity[v].copy()
        while len(block) < min(BLOCK, len(pull)):
            pull[block] = 0
            block.append(int((pull / self.rng.exponential(size=len(pull))).argmax()))
            pull += self._affinity[block[-1]]
        return block

    def _redraw(self, block: list[int]) -> None:
        candidates = self.candidates
        above = self._ancestors_in(block)
        usable, masks, scores = [], [], []
        for position, v in enumerate(block):
            sets = np.bitwise_or.reduce(above[candidates.parents[v].T], axis=0)
            usable.append(np.flatnonzero(sets >> position & 1 == 0))
            masks.append(sets[usable[-1]])
            scores.append(candidates.scores[v][usable[-1]])
        posterior = DagPosterior(masks, scores)
        (drawn,) = draw_graphs(posterior, 1, self.rng)
        for v, sets, i in zip(block, usable, drawn, strict=True):
            self.graph[v] = candidates.sets[v][sets[i]]
            self._parents[v] = candidates.parents[v][sets[i]]
        self.graphs.append(tuple(self.graph))
        self._record(block, usable, posterior.parent_probabilities())

    def _record(self, block: list[int], usable: list[Integers], chances: list[Floats]) -> None:
        """Count the edges at the block. Exact chances stand in for draws, which are noisier.

        An edge and its reverse are counted in the same steps, so they never sum to more than one.
        """
        size = len(self.graph)
        edges = np.zeros((size + 1, size))  # the last row takes the padding
        edges[self._parents.T, np.arange(size)] = 1
        for v, sets, probabilities in zip(block, usable, chances, strict=True):
            parents = self.candidates.parents[v][sets]
            edges[:, v] = sums_by(parents.ravel(), probabilities.repeat(parents.shape[1]), size + 1)
        touched = np.zeros((size, size), bool)
        touched[block] = touched[:, block] = True
        self._sums += edges[:size] * touched
        self._steps += touched

    def _ancestors_in(self, block: list[int]) -> Integers:
        """For each variable, the block's members that reach it by a path outside the block."""
        bits = 1 << np.arange(len(block))
        above = np.zeros(len(self.graph) + 1, int)
        while True:
            wider = np.append(np.bitwise_or.reduce(above[self._parents.T], axis=0), 0)
            wider[block] = bits
            if (wider == above).all():
                return above
            above = wider
