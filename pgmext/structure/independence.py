"""Tests of conditional independence: Pearson's chi-square and the likelihood ratio G.

Within each configuration of the conditioning set, the counts of x against y are compared with the
product of their margins. If x and y are independent given the set, the summed statistic is about
chi-square distributed (Spirtes, Glymour and Scheines, 2000, "Causation, Prediction, and Search").

There is no continuity correction. Each configuration of the conditioning set adds degrees of
freedom only for the states that occur in it, and with none left p is 1. A test uses the rows that
are complete for its variables.

A test on the complete rows can mislead in two ways. Given a rarely measured variable, it has too
few rows to see a dependence. And where being complete depends on a common effect of x and y, those
rows show a dependence that is not there (Tu et al., 2019, "Causal discovery in the presence of
missing data"). The likelihood ratio of all observed cells has neither fault, provided that it takes
in the variables on which the missingness depends. It needs EM, so it is kept for doubtful cases.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

from pgmext.core import MISSING, Floats, Integers
from pgmext.parameters.counts import count_family
from pgmext.structure.counting import RowCounter, sums_by

TESTS = {"chi_square": "chi-square", "g_sq": "G"}
_MOST_PREDICTORS = 3
_MOST_ENTRIES = 2**14
_MAX_ITER, _TOLERANCE = 500, 1e-3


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
    crosstabs = [counter.crosstab(counter.split(counter.group(z), x), [x, *z]) for z in givens]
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
        return sums_by(cells.test, values, prod(shape)).reshape(shape)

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


class ObservedTest:
    """The G test for values that are missing at random.

    Attributes
    ----------
    predictors : list of list of int
        For each variable, those that tell whether it is missing.
    """

    def __init__(self, counter: RowCounter) -> None:
        self.counter = counter
        self.predictors = [_predictors(counter, v) for v in range(len(counter))]

    def predictors_of(self, variables: Sequence[int]) -> set[int]:
        """The variables that tell whether a row is complete for `variables`."""
        return {u for v in variables for u in self.predictors[v]}

    def __call__(self, x: int, y: int, given: Sequence[int]) -> tuple[float, int, float] | None:
        """The statistic, degrees of freedom and p-value, or None if there are too many entries."""
        counter, tested = self.counter, [x, y, *given]
        variables = [*tested, *sorted(self.predictors_of(tested).difference(tested))]
        cards = [counter.cards[v] + 1 for v in variables]  # the first state stands for missing
        if prod(cards) > _MOST_ENTRIES:
            return None
        codes = counter.codes[variables].astype(np.intp) - MISSING
        counts = count_family(codes, cards, range(len(cards)), counter.weights)
        others = tuple(range(len(tested), len(variables)))
        uniform = np.ones([card - 1 for card in cards])
        null, joint = _maximise(counts, uniform / uniform.sum(), partial(_independent, others))
        statistic = max(2 * (_maximise(counts, joint, np.asarray)[0] - null), 0)
        dof = max(int(one_test(counter, "g_sq", x, y, given).dof.item()), 1)
        return statistic, dof, float(chdtrc(dof, statistic))


def _predictors(counter: RowCounter, v: int) -> list[int]:
    """Chosen one at a time, while a test that allows for their number finds a dependence."""
    missing, size, chosen = counter.codes[v] == MISSING, len(counter), list[int]()
    if not missing.any():
        return chosen
    counter = RowCounter(np.vstack([counter.codes, missing]), [*counter.cards, 2], counter.weights)
    for _ in range(_MOST_PREDICTORS):
        tests = many_tests(counter, "chi_square", size, [chosen])
        best = int(np.lexsort((-tests.statistic[0, :size], tests.p_value[0, :size]))[0])
        if tests.p_value[0, best] > 0.01 / size:
            break
        chosen.append(best)
    return chosen


def _maximise(
    counts: Floats, joint: Floats, constrain: Callable[[Floats], Floats]
) -> tuple[float, Floats]:
    """EM from `joint`: the highest log likelihood of `counts`, and the joint that has it."""
    # Along each axis, a missing value stands for every state and any other for itself.
    covers = [np.vstack([np.ones(card), np.eye(card)]) for card in joint.shape]
    best = -np.inf
    for _ in range(_MAX_ITER):
        chances = _along_axes(joint, [cover.T for cover in covers])
        last, best = best, float(xlogy(counts, chances).sum())
        if best - last < _TOLERANCE:
            break
        joint = constrain(joint * _along_axes(counts / chances, covers) / counts.sum() + 1e-12)
    return best, joint


def _along_axes(values: Floats, matrices: Sequence[Floats]) -> Floats:
    """Multiply each axis by its matrix."""
    for matrix in matrices:
        values = values.reshape(len(matrix), -1).T @ matrix
    return values.reshape([matrix.shape[1] for matrix in matrices])


def _independent(others: tuple[int, ...], joint: Floats) -> Floats:
    """The nearest joint in which the first two axes are independent given all but the `others`."""
    tested = joint.sum(others, keepdims=True)
    with_x, with_y, given = (tested.sum(axes, keepdims=True) for axes in (1, 0, (0, 1)))
    return joint / tested * with_x * with_y / given
