"""All of a network's CPDs as one vector."""

from collections.abc import Iterable
from itertools import accumulate, pairwise, starmap
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgmext.core.arrays import Floats


class Entries:
    """The entries of all of a network's CPDs, laid end to end in one vector.

    Learning and sensitivity analysis treat every distribution of every CPD alike, so they work on
    such vectors.

    Parameters
    ----------
    shapes : iterable of tuple of int
        The shape of each CPD. A distribution runs along the last axis.

    Examples
    --------
    >>> entries = Entries([(2,), (2, 2)])
    >>> entries.split(entries.normalise(entries.join([[1, 3], [[0, 0], [2, 0]]])))
    [array([0.25, 0.75]), array([[0.5, 0.5], [1. , 0. ]])]
    """

    def __init__(self, shapes: Iterable[tuple[int, ...]]) -> None:
        self.shapes = list(shapes)
        self.sizes = list(map(prod, self.shapes))
        distributions = [prod(shape[:-1]) for shape in self.shapes]
        self.lengths = np.array([prod(shape[-1:]) for shape in self.shapes], int).repeat(
            distributions
        )
        self.starts = self.lengths.cumsum() - self.lengths
        self._firsts = np.array(list(accumulate(distributions, initial=0)))
        spans = starmap(slice, pairwise(accumulate(self.sizes, initial=0)))
        self._spans = list(zip(spans, self.shapes, strict=True))

    def join(self, cpds: Iterable[Floats]) -> Floats:
        """One vector from a CPD for each variable."""
        return np.concatenate([[], *cpds], axis=None, dtype=np.float64)

    def split(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """A view of `values` for each CPD."""
        return [values[span].reshape(shape) for span, shape in self._spans]

    def totals(self, values: Floats) -> Floats:
        """The sum of each distribution."""
        return np.add.reduceat(values, self.starts)

    def spread(self, by_distribution: Floats) -> Floats:
        """Each distribution's number, repeated for each of its entries."""
        return by_distribution.repeat(self.lengths)

    def locate(self, distribution: int) -> tuple[int, tuple[int, ...]]:
        """The variable and the parents' states of a position in `totals`."""
        v = int(self._firsts.searchsorted(distribution, "right")) - 1
        given = np.unravel_index(distribution - self._firsts[v], self.shapes[v][:-1])
        return v, tuple(map(int, given))

    def normalise(self, counts: Floats) -> Floats:
        """Each count over its distribution's total, or uniform where that is zero."""
        totals = self.totals(counts)
        if not totals.all():
            return self.normalise(counts + self.spread(1.0 * (totals == 0)))
        return counts / self.spread(totals)

    def draw(self, counts: Floats, rng: np.random.Generator) -> Floats:
        """CPDs drawn from the Dirichlet distributions with these counts."""
        # Gamma(a) is Gamma(a + 1) U^(1/a). In logarithms, tiny counts do not underflow to zero.
        possible = counts > 0
        logs = np.log(rng.standard_gamma(counts + 1))
        logs -= rng.standard_exponential(len(counts)) / np.maximum(counts, 1e-100)
        logs -= self.spread(np.maximum.reduceat(logs, self.starts))
        return self.normalise(np.exp(np.maximum(logs, -100)) * possible)
