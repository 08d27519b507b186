"""The counting kernel under every score and test.

The data is kept as its distinct rows with their multiplicities. To count a set of variables
against *every* other variable at once, each row's indicator vector is added to the line of the
row's configuration. That is one sparse matrix product, whose cost does not depend on how many
configurations there are.
"""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csc_array

from pgmext.core import MISSING, Floats, Integers, check_memory


class RowGroups(NamedTuple):
    """Rows numbered by their configuration. Some numbers below `size` may be unused."""

    numbers: Integers
    size: int

    def packed(self) -> "RowGroups":
        """The same groups with no number unused."""
        if self.size > 8 * len(self.numbers):
            distinct, numbers = np.unique(self.numbers, return_inverse=True)
            return RowGroups(numbers, len(distinct))
        used = np.zeros(self.size, bool)
        used[self.numbers] = True
        return RowGroups((used.cumsum() - 1).take(self.numbers), int(np.count_nonzero(used)))


def sums_by(numbers: Integers, values: Floats | Integers, size: int = 0) -> Floats:
    """The sum of the `values` that carry each number."""
    return np.asarray(np.bincount(numbers, values, size), float)


class RowCounter:
    """The distinct rows of coded data, and how often each occurs.

    Parameters
    ----------
    codes : ndarray of shape (variables, rows)
    cards : sequence of int
    weights : array_like, optional
        How often each row occurs.

    Attributes
    ----------
    codes, weights : ndarray
        The distinct rows in sorted order, and how often each occurs.
    incomplete : list of bool
        Whether each variable misses any value.
    owners : ndarray
        The variable of each column of `crosstab`.
    starts : ndarray
        Each variable's first column.

    Examples
    --------
    >>> counter = RowCounter(np.array([[0, 0, 1, 1], [0, 0, 1, MISSING]]), [2, 2])
    >>> counter.crosstab(counter.group([0])).tolist()
    [[2, 0, 2, 0], [0, 2, 0, 1]]
    """

    def __init__(self, codes: Integers, cards: Sequence[int], weights: ArrayLike | None = None):
        self.cards = tuple(cards)
        self.owners = np.repeat(np.arange(len(cards)), cards)
        self.starts = np.cumsum(cards) - cards
        self.incomplete = (codes == MISSING).any(axis=1).tolist()
        self.codes = codes
        rows = self.group(range(len(cards)), limit=2**62).packed()
        self.weights = np.bincount(rows.numbers, weights, rows.size).astype(float)
        self.total = float(self.weights.sum())
        # No count passes the total, and narrow integers make the product faster.
        whole = self.total < 2**32 and not (self.weights % 1).any()
        narrowest = np.min_scalar_type(int(self.total) + 256) if whole else float
        self.narrow_weights = self.weights.astype(narrowest)
        example = np.empty(rows.size, np.intp)
        example[rows.numbers] = np.arange(codes.shape[1])
        self.codes = codes.take(example, axis=1)

    def __len__(self) -> int:
        return len(self.cards)

    def marginal(self, variables: Sequence[int]) -> "RowCounter":
        """The counts of some columns alone, which has fewer distinct rows."""
        cards = [self.cards[v] for v in variables]
        return RowCounter(self.codes[list(variables)], cards, self.weights)

    def group(
        self, variables: Iterable[int], within: RowGroups | None = None, limit: int = 256
    ) -> RowGroups:
        """Group the rows by `variables`, the last one fastest, inside the groups `within`.

        A missing value is a state before the others. The numbers are packed when they pass `limit`,
        so memory follows the occupied cells.
        """
        groups = within or RowGroups(np.zeros(self.codes.shape[1], np.intp), 1)
        for v in variables:
            radix = self.cards[v] + self.incomplete[v]
            if groups.size * radix >= 2**63:
                groups = groups.packed()
            index = groups.numbers * radix
            index += self.codes[v]
            if self.incomplete[v]:
                index += 1
            groups = RowGroups(index, groups.size * radix)
        return groups if groups.size <= limit else groups.packed()

    def split(self, groups: RowGroups, v: int) -> RowGroups:
        """Split each group by the states of `v`. A missing value counts as the first state."""
        states = np.maximum(self.codes[v], 0) if self.incomplete[v] else self.codes[v]
        return RowGroups(groups.numbers * self.cards[v] + states, groups.size * self.cards[v])

    def complete(self, variables: Iterable[int]) -> Integers:
        """The weights, with zero for each row that misses a value of `variables`."""
        weights = self.narrow_weights
        for v in variables:
            if self.incomplete[v]:
                weights = weights * (self.codes[v] != MISSING)
        return weights

    def counts(self, groups: RowGroups) -> Floats:
        """The number of rows in each group."""
        return sums_by(groups.numbers, self.weights, groups.size)

    def crosstab(self, groups: RowGroups, complete_for: Iterable[int] = ()) -> Integers:
        """The rows of each group that show each state of each variable: (groups, all states)."""
        weights = self.complete(complete_for)
        each = len(groups.numbers) // len(weights)  # a row is in one group of each grouping
        membership = copy(self._no_membership)  # a new one's checks take longer than the product
        membership.resize(groups.size, len(weights))
        membership.data, membership.indices = weights.repeat(each), groups.numbers.astype(np.int32)
        membership.indptr = np.arange(0, len(groups.numbers) + 1, each, dtype=np.int32)
        return membership @ self.indicators

    @cached_property
    def _no_membership(self) -> csc_array:
        return csc_array((1, len(self.weights)))

    @cached_property
    def indicators(self) -> Integers:
        """Shape (rows, all states): one where the row shows the state."""
        check_memory(self.narrow_weights.nbytes * len(self.owners), "Counting this data")
        states = (np.arange(len(self.owners)) - self.starts[self.owners]).astype(self.codes.dtype)
        indicators = np.empty((len(self.weights), len(states)), self.narrow_weights.dtype)
        for start in range(0, len(indicators), 1024):  # transposing in blocks stays in cache
            block = slice(start, start + 1024)
            indicators[block] = (self.codes[self.owners, block] == states[:, None]).T
        return indicators
