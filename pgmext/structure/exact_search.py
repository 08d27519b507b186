"""The best graph of all, by dynamic programming over subsets (Silander and Myllymäki, 2006).

Every DAG has a sink. So the best graph on a set of variables is, for one of them, the best graph
on the others plus that variable's best parents among the others.
"""

from math import prod

import numpy as np

from pgmext.core import Floats, Integers, TooLargeError, check_memory, progress
from pgmext.structure.bitsets import by_size, halves, members
from pgmext.structure.family_scores import FamilyScores

MAX_VARIABLES = 26
_CHUNK = 2**15


def is_quick(families: FamilyScores) -> bool:
    """Whether `find_optimum` takes about a second, by a count of its work and not by a clock."""
    counter = families.counter
    rows, columns = len(counter.weights), len(counter.owners)
    nanoseconds = 12 * len(counter) * 2 ** min(len(counter), 64)
    for parents in families.possible_parents(_widest_useful(families)):
        configurations = min(rows, prod(counter.cards[u] for u in parents))
        nanoseconds += 70_000 + rows * (20 + columns // 10) + 10 * configurations * columns
        if nanoseconds > 1e9:
            return False
    return True


def find_optimum(families: FamilyScores, max_memory: float) -> list[int]:
    """The graph with the highest score that the search space holds."""
    size = len(families)
    if size > MAX_VARIABLES:
        raise TooLargeError(
            f"The exact search takes at most {MAX_VARIABLES} variables, and the data has {size}. "
            "Search over orderings instead."
        )
    masks, scores = families.every_parent_set(_widest_useful(families))
    ranks = sum(np.min_scalar_type(len(sets)).itemsize for sets in masks) << size - 1
    check_memory(ranks + (16 << size), f"The exact search over {size} variables", max_memory)
    choices = [_BestParents(v, size, masks[v], scores[v], families.tie) for v in range(size)]
    best = np.full(1 << size, -np.inf)
    best[0] = 0
    for layer in progress(by_size(size - 1), "Finding the best graph"):
        for start in range(0, len(layer), _CHUNK):
            packed = layer[start : start + _CHUNK]
            for v, choice in enumerate(choices):
                subsets = packed + (packed & -1 << v)  # make room for bit v
                total = best.take(subsets) + choice.scores.take(choice.ranks.take(packed))
                subsets += 1 << v
                best[subsets] = np.maximum(total, best.take(subsets))
    graph, left = [0] * size, (1 << size) - 1
    while left:
        totals = {v: best[left ^ 1 << v] + choices[v].among(left)[1] for v in members(left)}
        sink = max(totals, key=totals.__getitem__)
        graph[sink] = choices[sink].among(left)[0]
        left ^= 1 << sink
    return graph


class _BestParents:
    """One variable's best parents within every subset of the others.

    It holds ranks, which take a quarter of the room of scores, or less.
    """

    def __init__(self, v: int, size: int, masks: Integers, scores: Floats, tie: float) -> None:
        scores = scores - tie * np.bitwise_count(masks)  # of two equal sets, take the smaller
        order = np.argsort(-scores, kind="stable")
        order = order[: order.argmin() + 1]  # the first set is inside all, so none below it counts
        self.v, self.masks, self.scores = v, masks[order], np.append(scores[order], -np.inf)
        self.ranks = np.full(1 << size - 1, len(order), np.min_scalar_type(len(order)))
        self.ranks[self._packed(self.masks)] = np.arange(len(order))
        for without, with_ in halves(self.ranks):
            # numpy is slow along a very short last axis.
            for column in range(with_.shape[1]) if with_.shape[1] < 8 else [slice(None)]:
                np.minimum(with_[:, column], without[:, column], out=with_[:, column])

    def among(self, subset: int) -> tuple[int, float]:
        rank = int(self.ranks[self._packed(np.array(subset))])
        return int(self.masks[min(rank, len(self.masks) - 1)]), self.scores[rank]

    def _packed(self, subsets: Integers) -> Integers:
        return subsets & (1 << self.v) - 1 | subsets >> self.v + 1 << self.v


def _widest_useful(families: FamilyScores) -> float:
    """With more parent configurations, the penalty alone is worse than having no parents."""
    widest = 1.0
    for v, required in enumerate(families.space.smallest):
        if families.cards[v] > 1:
            each = float(families.score.penalty(families.rows, 1, families.cards[v]))
            widest = max(widest, -families.local(v, required) / each if each else np.inf)
    return widest
