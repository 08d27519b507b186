"""Counts, and the scores and test statistics that are computed from them.

A score takes the counts of a family: an axis for each parent, and the last for the child.
A statistic takes the counts of the given variables, then X, then Y.
"""

from collections.abc import Iterator, Sequence
from math import lgamma, log, prod

import numpy as np
from numpy.typing import ArrayLike

from pgmext.core import MISSING, Dataset, Floats, check_memory


def counts(data: Dataset, variables: Sequence[int], weights: ArrayLike = 1.0) -> Floats:
    """How often each configuration of `variables` occurs, in the rows that show them all.

    Examples
    --------
    >>> tosses = Dataset(("Coin",), (("heads", "tails"),), np.array([[0, 1, 1, MISSING]]))
    >>> counts(tosses, [0])
    array([1., 2.])
    """
    shape = [data.cards[v] for v in variables]
    check_memory(8 * prod(shape), "The table of counts")
    codes = data.codes[list(variables)]
    complete = (codes != MISSING).all(axis=0)
    table = np.zeros(shape)
    np.add.at(table, tuple(codes[:, complete]), np.broadcast_to(weights, data.rows)[complete])
    return table


def log_likelihood(family: Floats) -> float:
    """The log probability of the child's values, under the table that makes it largest.

    Examples
    --------
    >>> log_likelihood(np.array([1, 1])) == log(1 / 2 * 1 / 2)
    True
    """
    return float(sum(n * log(n / column.sum()) for column in _seen(family) for n in column if n))


def bic(family: Floats) -> float:
    """The log likelihood, less half the log of the number of rows for each free parameter.

    Examples
    --------
    >>> bic(np.array([4, 0])) == -log(4) / 2
    True
    """
    return log_likelihood(family) - _free_parameters(family) * log(family.sum()) / 2


def aic(family: Floats) -> float:
    """The log likelihood, less one for each free parameter.

    Examples
    --------
    >>> aic(np.array([4, 0]))
    -1.0
    """
    return log_likelihood(family) - _free_parameters(family)


def k2(family: Floats, prior: float = 1) -> float:
    """The log probability of the child's values, averaged over tables, with `prior` counts a cell.

    Examples
    --------
    >>> round(k2(np.array([1, 1])), 4), round(log(1 / 2 * 1 / 3), 4)
    (-1.7918, -1.7918)
    """
    score = 0.0
    for column in _seen(family):
        score += lgamma(prior * len(column)) - lgamma(prior * len(column) + column.sum())
        score += sum(lgamma(prior + n) - lgamma(prior) for n in column)
    return score


def bdeu(family: Floats, equivalent_sample_size: float = 1) -> float:
    """`k2`, with `equivalent_sample_size` prior counts spread evenly over the cells.

    Examples
    --------
    >>> round(bdeu(np.array([1, 1])), 4), round(log(1 / 2 * 1 / 4), 4)
    (-2.0794, -2.0794)
    """
    return k2(family, equivalent_sample_size / family.size)


def chi_square(table: Floats, yates: bool = False) -> tuple[float, int]:
    """Pearson's statistic and its degrees of freedom. `yates` corrects the 2×2 strata.

    Examples
    --------
    >>> chi_square(np.array([[3, 1], [1, 3]]))
    (2.0, 1)
    """
    strata = list(_strata(table, yates))
    statistic = sum(((seen - expected) ** 2 / expected).sum() for seen, expected, _ in strata)
    return float(statistic), sum(freedom for *_, freedom in strata)


def g_statistic(table: Floats, yates: bool = False) -> tuple[float, int]:
    """The likelihood-ratio statistic and its degrees of freedom.

    Examples
    --------
    >>> g_statistic(np.array([[1, 0], [0, 1]])) == (4 * log(2), 1)
    True
    """
    strata = list(_strata(table, yates))
    cells = (cell for o, e, _ in strata for cell in zip(o.flat, e.flat, strict=True))
    statistic = 2 * sum(seen * log(seen / expected) for seen, expected in cells if seen)
    return float(statistic), sum(freedom for *_, freedom in strata)


def _seen(family: Floats) -> Floats:
    """The child's counts for each configuration of the parents that occurs."""
    columns = family.reshape(-1, family.shape[-1])
    return columns[columns.any(axis=1)]


def _free_parameters(family: Floats) -> int:
    return prod(family.shape[:-1]) * (family.shape[-1] - 1)


def _strata(table: Floats, yates: bool) -> Iterator[tuple[Floats, Floats, int]]:
    """Each stratum's counts, those that independence expects, and its degrees of freedom."""
    strata = table.reshape(-1, *table.shape[-2:])
    for stratum in strata[strata.any(axis=(1, 2))]:
        seen = stratum[stratum.any(axis=1)][:, stratum.any(axis=0)]  # only states that occur
        expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
        if yates and seen.shape == (2, 2):
            seen = seen + np.clip(expected - seen, -0.5, 0.5)
        yield seen, expected, (seen.shape[0] - 1) * (seen.shape[1] - 1)
