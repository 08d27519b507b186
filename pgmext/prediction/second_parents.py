"""The classifier's graph, and the generative estimates that its CPDs start from.

The class is a parent of every attribute, and an attribute may have one other attribute as a second
parent (Friedman, Geiger and Goldszmidt, 1997, Machine Learning 29, 131-163). Each estimate comes in
two forms: from all rows, and as one of its own rows would find it if that row were left out. An
edge is a candidate only if it raises the leave-one-out likelihood, so the edges form a forest.
"""

from itertools import combinations
from math import prod
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.special import ndtri

from pgmext.core import Floats, Integers, Labels
from pgmext.core.intervals import intervals_of

_PSEUDO_ROWS = 2.0  # shrink P(x | class) towards P(x)
_PSEUDO_COUNT = 1.5  # for each entry, shrinks P(x | parent, class) towards P(x | class)
_LEAST_GAIN = 3.0  # of an edge, in log likelihood
_MOST_LINKED = 64  # attributes; the pairs grow with its square
_MOST_ENTRIES = 2**17  # in a CPD with a second parent


class Estimate(NamedTuple):
    """Arrays of shape (second parent's states, states, classes)."""

    counts: Floats
    probabilities: Floats
    held_out: Floats
    pooled: Floats  # the classes taken together, so its last axis has length one

    def log_likelihood(self, other: Floats) -> float:
        """How much better the held-out rows are predicted by this than by `other`."""
        return float((self.counts * np.log(self.held_out / other)).sum())


class Attribute:
    """A column with the class and weight of each row.

    Attributes
    ----------
    codes, classes, weights : ndarray
    scores : ndarray
        The normal score of each state where they are numbers or intervals, and otherwise zeros.
    naive : Estimate
        P(x | class).
    """

    def __init__(
        self, codes: Integers, states: Labels, classes: Integers, weights: Floats, n_classes: int
    ):
        self.codes, self.card = codes.astype(np.intp), len(states)
        self._states, self.classes = states, classes
        self.weights, self._shape = weights, (self.card + 1, n_classes)
        self._index = (self.codes + 1) * n_classes + classes
        counts: Any = np.bincount(self._index, weights, prod(self._shape))
        counts = counts.reshape(1, *self._shape)[:, 1:]
        self.marginal = _normalised(counts.sum(axis=2, keepdims=True) + 1)
        self.scores, self._kernel = np.zeros(self.card), np.eye(self.card)
        if (order := _order(states)) is not None:
            shares = self.marginal.ravel()[order]
            self.scores[order] = ndtri(shares.cumsum() - shares / 2)
            # A row counts in part for the neighbouring states, as in a kernel density estimate.
            bandwidth = max(weights.sum() / n_classes, 1) ** -0.2
            self._kernel = np.exp(-0.5 * ((self.scores[:, None] - self.scores) / bandwidth) ** 2)
            self._kernel /= self._kernel.sum(axis=0)
        pooled = _normalised(self._kernel @ counts.sum(axis=2, keepdims=True) + 1)
        prior = Estimate(counts, pooled, pooled, pooled)
        self.naive = self._estimate(counts, np.eye(1), prior, _PSEUDO_ROWS)

    def reweighted(self, weights: Floats) -> "Attribute":
        return Attribute(self.codes, self._states, self.classes, weights, self._shape[1])

    def given(self, parent: "Attribute") -> Estimate:
        """P(x | parent, class), from the rows that show both."""
        size = prod(self._shape)
        index = (parent.codes + 1) * size + self._index
        counts: Any = np.bincount(index, self.weights, (parent.card + 1) * size)
        counts = counts.reshape(-1, *self._shape)[1:, 1:]
        return self._estimate(counts, parent._kernel, self.naive, _PSEUDO_COUNT * self.card)

    def _estimate(self, counts: Floats, kernel: Floats, prior: Estimate, size: float) -> Estimate:
        """Smooth the counts, by `kernel` along the parent, and add `size` rows of the `prior`."""
        smooth = np.tensordot(kernel, self._kernel @ counts, 1)
        row = kernel.diagonal()[:, None, None] * np.minimum(counts, 1)
        others = smooth - row * self._kernel.diagonal()[:, None]
        totals = smooth.sum(axis=1, keepdims=True)
        return Estimate(
            counts,
            (smooth + size * prior.probabilities) / (totals + size),
            (others + size * prior.held_out) / (totals - row + size),
            _normalised((smooth + size * prior.pooled).sum(axis=2, keepdims=True)),
        )


def second_parents(attributes: list[Attribute]) -> list[int | None]:
    """The forest of greatest gain, with each tree's root at its most often observed attribute."""
    relevance = [x.naive.log_likelihood(x.naive.pooled) for x in attributes]
    linked = np.argsort(-np.round(relevance, 6), kind="stable")[:_MOST_LINKED].tolist()
    linked.sort(key=lambda v: -round(attributes[v].naive.counts.sum(), 6))
    gains = np.zeros((len(linked), len(linked)))
    for (i, u), (j, v) in combinations(enumerate(linked), 2):
        parent, child = attributes[u], attributes[v]
        if parent.card * child.naive.counts.size <= _MOST_ENTRIES:
            gains[i, j] = round(child.given(parent).log_likelihood(child.naive.held_out), 6)
    forest = minimum_spanning_tree(np.where(gains > _LEAST_GAIN, -gains, 0))
    parents: list[int | None] = [None] * len(attributes)
    for root, v in enumerate(linked):
        if parents[v] is None:
            tree, predecessors = breadth_first_order(forest, root, directed=False)
            for j in tree[1:]:
                parents[linked[j]] = linked[predecessors[j]]
    return parents


def _order(states: Labels) -> list[int] | None:
    """The states from low to high, if there are over two and all are numbers or intervals."""
    keys: list[Any] = intervals_of(states) or [x for x in states if isinstance(x, Real)]
    return sorted(range(len(keys)), key=keys.__getitem__) if len(keys) == len(states) > 2 else None


def _normalised(counts: Floats) -> Floats:
    return counts / counts.sum(axis=1, keepdims=True)
