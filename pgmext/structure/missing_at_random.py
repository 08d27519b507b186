"""Tests of independence that use every observed cell.

A test on the complete rows can mislead in two ways. Given a rarely measured variable, it has too
few rows to see a dependence. And where being complete depends on a common effect of x and y, those
rows show a dependence that is not there (Tu et al., 2019, "Causal discovery in the presence of
missing data"). The likelihood ratio of the observed cells has neither fault, provided that it takes
in the variables on which the missingness depends. It needs EM, so it is kept for doubtful cases.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.special import chdtrc, xlogy

from pgmext.core import MISSING, Floats
from pgmext.parameters.counts import count_family
from pgmext.structure.counting import RowCounter
from pgmext.structure.independence import many_tests, one_test

_MOST_PREDICTORS = 3
_MOST_ENTRIES = 2**14
_MAX_ITER, _TOLERANCE = 500, 1e-3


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

    def beside(self, variables: Sequence[int]) -> set[int]:
        """The variables that tell whether a row is complete for `variables`."""
        return {u for v in variables for u in self.predictors[v]}

    def __call__(self, x: int, y: int, given: Sequence[int]) -> tuple[float, int, float] | None:
        """The statistic, degrees of freedom and p-value, or None if there are too many entries."""
        counter, tested = self.counter, [x, y, *given]
        variables = [*tested, *sorted(self.beside(tested).difference(tested))]
        cards = [counter.cards[v] + 1 for v in variables]  # the first state stands for missing
        if np.prod(cards, dtype=float) > _MOST_ENTRIES:
            return None
        codes = counter.codes[variables].astype(np.intp) - MISSING
        counts = count_family(codes, cards, range(len(cards)), counter.float_weights)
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
