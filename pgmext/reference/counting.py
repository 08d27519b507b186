"""Counts, and the scores and test statistics that are computed from them.

A score takes the counts of a family: an axis for each parent, and the last for the child.
A statistic takes the counts of the given variables, then X, then Y.
K2 is Cooper and Herskovits's (1992), and BDeu is Buntine's (1991).
"""

from collections.abc import Sequence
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
    """The log probability of the child's values, under the CPD that makes it largest.

    Examples
    --------
    >>> log_likelihood(np.array([1, 1])) == log(1 / 2 * 1 / 2)
    True
    """
    return float(sum(n * log(n / row.sum()) for row in _seen(family) for n in row if n))


def bic(family: Floats) -> float:
    """The log likelihood, less half the log of the number of rows for each free parameter.

    Examples
    --------
    >>> bic(np.array([4, 0])) == -log(4) / 2
    True
    """
    return log_likelihood(family) - free_parameters(family) * log(family.sum()) / 2


def aic(family: Floats) -> float:
    """The log likelihood, less one for each free parameter.

    Examples
    --------
    >>> aic(np.array([4, 0]))
    -1.0
    """
    return log_likelihood(family) - free_parameters(family)


def k2(family: Floats, prior: float = 1) -> float:
    """The log probability of the child's values, averaged over CPDs: `prior` pseudo-counts each.

    Examples
    --------
    >>> round(k2(np.array([1, 1])), 4), round(log(1 / 2 * 1 / 3), 4)
    (-1.7918, -1.7918)
    """
    score = 0.0
    for row in _seen(family):
        score += lgamma(prior * len(row)) - lgamma(prior * len(row) + row.sum())
        score += sum(lgamma(prior + n) - lgamma(prior) for n in row)
    return score


def bdeu(family: Floats, equivalent_sample_size: float = 1) -> float:
    """`k2`, with `equivalent_sample_size` pseudo-counts spread evenly over the entries.

    Examples
    --------
    >>> round(bdeu(np.array([1, 1])), 4), round(log(1 / 2 * 1 / 4), 4)
    (-2.0794, -2.0794)
    """
    return k2(family, equivalent_sample_size / family.size)


def bds(family: Floats, equivalent_sample_size: float = 1) -> float:
    """`bdeu`, spread only over the configurations of the parents that occur (Scutari, 2016)."""
    return k2(family, equivalent_sample_size / _seen(family).size)


def chi_square(table: Floats, yates: bool = False) -> tuple[float, int]:
    """Pearson's statistic and its degrees of freedom. `yates` corrects the 2×2 strata.

    Examples
    --------
    >>> chi_square(np.array([[3, 1], [1, 3]]))
    (2.0, 1)
    """
    return power_divergence(table, 1, yates)


def g_statistic(table: Floats, yates: bool = False) -> tuple[float, int]:
    """The likelihood-ratio statistic and its degrees of freedom.

    Examples
    --------
    >>> g_statistic(np.array([[1, 0], [0, 1]])) == (4 * log(2), 1)
    True
    """
    return power_divergence(table, 0, yates)


def power_divergence(table: Floats, power: float, yates: bool = False) -> tuple[float, int]:
    """Cressie and Read's (1984) statistic, which is Pearson's at `power` 1 and G at 0."""
    strata = table.reshape(-1, *table.shape[-2:])
    strata = strata[strata.any(axis=(1, 2))]
    rows, columns = strata.sum(axis=2, keepdims=True), strata.sum(axis=1, keepdims=True)
    expected = rows * columns / rows.sum(axis=1, keepdims=True)
    # Only the states that occur in a stratum count towards its degrees of freedom.
    freedom = ((rows > 0).sum(axis=(1, 2)) - 1) * ((columns > 0).sum(axis=(1, 2)) - 1)
    if yates:
        strata = strata + np.clip(expected - strata, -0.5, 0.5) * (freedom == 1)[:, None, None]
    seen, expected = strata[expected > 0], expected[expected > 0]
    with np.errstate(divide="ignore"):
        if power == 0:
            terms = seen * np.log(np.where(seen, seen / expected, 1))
        elif power == -1:
            terms = expected * np.log(expected / seen)
        else:
            terms = (expected * (seen / expected) ** (power + 1) - seen) / (power * (power + 1))
    return float(2 * terms.sum()), int(freedom.sum())


def _seen(family: Floats) -> Floats:
    """The child's counts for each configuration of the parents that occurs."""
    rows = family.reshape(-1, family.shape[-1])
    return rows[rows.any(axis=1)]


def free_parameters(family: Floats) -> int:
    return prod(family.shape[:-1]) * (family.shape[-1] - 1)
