"""Tests of conditional independence: Pearson's chi-square and the likelihood ratio G.

Within each configuration of the conditioning set, the counts of x against y are compared with the
product of their margins. If x and y are independent given the set, the summed statistic is about
chi-square distributed (Spirtes, Glymour and Scheines, 2000, "Causation, Prediction, and Search").

There is no continuity correction. Each configuration of the conditioning set adds degrees of
freedom only for the states that occur in it, and with none left p is 1. A test uses the rows that
are complete for its variables.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from pgmext.core import Floats, Integers
from pgmext.structure.counting import RowCounter, sums_by

TESTS = {"chi_square": "chi-square", "g_sq": "G"}


class CiResults(NamedTuple):
    """The results of several tests."""

    statistic: Floats
    dof: Floats
    p_value: Floats
    rows: Floats


class _OccupiedCells(NamedTuple):
    """Occupied cells: each one's count, and the row, column, stratum and test that it is in."""

    counts: Floats
    row: Integers
    column: Integers
    stratum: Integers
    test: Integers


def one_test(counter: RowCounter, test: str, x: int, y: int, given: Sequence[int]) -> CiResults:
    """Test `x` against `y`, in memory that follows the occupied cells."""
    strata = counter.group(given)
    rows, columns = counter.group([x], strata), counter.group([y], strata)
    cells = counter.group([y], rows)
    counts = sums_by(cells.numbers, counter.complete([x, y, *given]), cells.size)
    example = np.zeros(cells.size, np.intp)
    example[cells.numbers] = np.arange(len(cells.numbers))
    example = example[counts > 0]
    row, column, stratum = (groups.numbers[example] for groups in (rows, columns, strata))
    occupied = _OccupiedCells(counts[counts > 0], row, column, stratum, np.zeros_like(example))
    return _outcomes(test, occupied, (1,))


def many_tests(
    counter: RowCounter, test: str, x: int, givens: Sequence[Sequence[int]]
) -> CiResults:
    """Test `x` against every variable under each set in `givens`: shape (givens, variables)."""
    crosstabs = [
        counter.crosstab(counter.split(counter.group(given), x), counter.complete([x, *given]))
        for given in givens
    ]
    crosstab, size = np.concatenate(crosstabs), len(counter)
    lines, states = np.divmod(np.flatnonzero(crosstab != 0), crosstab.shape[1])
    y, strata = counter.owners[states], lines // counter.cards[x]
    sources = np.repeat(np.arange(len(crosstabs)), list(map(len, crosstabs)))
    cells = _OccupiedCells(
        counts=crosstab[lines, states].astype(float),
        row=lines * size + y,
        column=strata * crosstab.shape[1] + states,
        stratum=strata * size + y,
        test=sources[lines] * size + y,
    )
    return _outcomes(test, cells, (len(givens), size))


def _outcomes(test: str, cells: _OccupiedCells, shape: tuple[int, ...]) -> CiResults:
    def totals(values: Floats, groups: Integers) -> Floats:
        return sums_by(groups, values)[groups]

    def by_test(values: Floats) -> Floats:
        return sums_by(cells.test, values, int(np.prod(shape))).reshape(shape)

    counts = cells.counts
    row, column, stratum = (totals(counts, part) for part in cells[1:4])
    ratio = counts * stratum / (row * column)  # observed over expected
    terms = counts * (ratio - 1) if test == "chi_square" else 2 * counts * np.log(ratio)
    statistic = by_test(terms).clip(0)
    # The cells of a row share it out among them, so their shares count the occupied rows.
    rows, columns = totals(counts / row, cells.stratum), totals(counts / column, cells.stratum)
    dof = by_test((rows - 1) * (columns - 1) * counts / stratum).round() + 0.0
    p_value = np.where(dof > 0, chdtrc(np.maximum(dof, 1), statistic), 1.0)
    return CiResults(statistic, dof, p_value, by_test(counts))
