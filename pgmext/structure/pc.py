"""The constraint-based approach: the PC algorithm, in its order-independent form.

All pairs start out adjacent. Round k removes the edge of each pair that some k neighbours of either
make independent. Neighbours are frozen during a round (Colombo and Maathuis, 2014), and of several
separating sets the one with the highest p-value is kept. A common neighbour outside that set makes
a v-structure, and `cpdag` directs what follows. The variables are taken in the order of their
names, so that not even a tie depends on the order of the columns. Where the complete rows may
mislead a test, a test of all observed cells has the last word.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from itertools import combinations, count, islice
from math import prod
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from pgmext.core import PgmextError, check_level, progress, unknown, whole_number
from pgmext.structure.bitsets import Adjacency
from pgmext.structure.cpdag import orient, unshielded_triples
from pgmext.structure.independence import TESTS, ObservedTest, many_tests
from pgmext.structure.search_data import SearchData
from pgmext.structure.search_space import SearchSpace

MAX_COND_VARS = 5
_MOST_RETESTED = 2  # variables in a set that is tried by EM
_RESULTS = "statistic_", "dof_", "p_value_", "rows_"  # where a test object may keep its numbers

CiTest: TypeAlias = str | Callable[..., Any]


class Separation(NamedTuple):
    """The test that removed an edge. A test that only says yes or no leaves the numbers None."""

    x: Hashable
    y: Hashable
    given: tuple[Hashable, ...]
    statistic: float | None
    dof: int | None
    p_value: float | None
    rows: int | None
    by_em: bool = False  # a G test of all observed cells


class PcRun:
    """The CPDAG that the tests leave, and the test that removed each absent edge.

    Attributes
    ----------
    adjacent, arrows : ndarray of bool
    separations : dict
        By the frozenset of its ends, the `Separation` of every edge that a test removed.
    test : str
        The test's name.
    stopped_at : int or None
        The limit on the size of a conditioning set, if it left any untried.
    conflicts : int
        The v-structures left out because they contradict better supported ones.
    """

    def __init__(
        self,
        data: SearchData,
        space: SearchSpace,
        test: CiTest,
        alpha: float,
        max_given: int | None,
    ) -> None:
        check_level(alpha, "significance_level")
        if max_given is not None:
            whole_number(max_given, "max_cond_vars")
        if callable(test):
            self.test = getattr(test, "__name__", type(test).__name__)
        elif isinstance(test, str) and (test := test.lower()) in TESTS:
            self.test = TESTS[test]
            max_given = MAX_COND_VARS if max_given is None else max_given
        else:
            raise unknown(test, list(TESTS), "test")
        order = sorted(range(len(data)), key=lambda v: str(data.variables[v]))
        by_name, back = np.ix_(order, order), np.ix_(np.argsort(order), np.argsort(order))
        data = data.select(order)
        required, allowed = space.required[by_name], space.allowed[by_name]

        skeleton = _Skeleton(data, test, alpha, required | required.T)
        skeleton.remove_edges(max_given)
        if data.missing.any() and not callable(test):
            skeleton.retest(min(max_given or 0, _MOST_RETESTED))
        adjacent, separations = skeleton.adjacent, skeleton.separations
        v_structures = [
            (x, z, y)
            for x, z, y in unshielded_triples(adjacent)
            if data.variables[z] not in separations[x, y].given
        ]
        v_structures.sort(key=lambda triple: -(separations[triple[::2]].p_value or 0))
        arrows, self.conflicts = orient(adjacent, v_structures, required, space.one_way[by_name])
        # A forbidden edge goes last, for its ends are dependent and must not pass for separated.
        forbidden = arrows & ~allowed
        kept = adjacent & (allowed | allowed.T) & ~forbidden & ~forbidden.T
        self.adjacent, self.arrows = kept[back], (arrows & kept)[back]
        self.separations = {frozenset(s[:2]): s for _, s in sorted(separations.items())}
        cut_short = max_given is not None and adjacent.sum(axis=1).max(initial=0) > max_given + 1
        self.stopped_at = max_given if cut_short else None
        self.significance_level = float(alpha)


class _Skeleton:
    """The pairs that are still adjacent, and the best `Separation` of each of the others."""

    def __init__(self, data: SearchData, test: CiTest, alpha: float, required: Adjacency) -> None:
        self.data, self.test, self.alpha, self.required = data, test, alpha, required
        self.adjacent = ~np.eye(len(data), dtype=bool)
        self.separations: dict[tuple[int, int], Separation] = {}

    def remove_edges(self, max_given: int | None) -> None:
        """Remove the edge of each pair that up to `max_given` of its neighbours separate."""
        test_neighbours = self._test_by_callable if callable(self.test) else self._test_by_counting
        for level in count() if max_given is None else range(max_given + 1):
            neighbours = [np.flatnonzero(row).tolist() for row in self.adjacent]
            busy = [x for x, near in enumerate(neighbours) if len(near) > level]
            if not busy:
                break
            for x in progress(busy, f"Testing given {level}"):
                test_neighbours(x, neighbours[x], level)

    def retest(self, max_given: int) -> None:
        """Remove the edge of each pair that is dependent only in the complete rows.

        Such a pair has a common child: a variable, or the missingness of one.
        """
        observed, adjacent = self._observed, self.adjacent.copy()
        for x, y in np.argwhere(np.triu(adjacent & ~self.required)).tolist():
            both_predict = any(x in chosen and y in chosen for chosen in observed.predictors)
            if not (both_predict or (adjacent[x] & adjacent[y]).any()):
                continue
            near = sorted(set(np.flatnonzero(adjacent[x] | adjacent[y]).tolist()) - {x, y})
            sizes = range(max_given + 1)
            for given in (some for size in sizes for some in combinations(near, size)):
                predictors = observed.predictors_of([x, y, *given]).difference(given)
                if predictors <= {x} or predictors <= {y}:
                    continue  # selecting rows by one end alone makes no dependence
                if (test := observed(x, y, given)) and test[-1] >= self.alpha:
                    self._separate(x, y, given, *test, round(self.data.total), True)
                    break

    @cached_property
    def _observed(self) -> ObservedTest:
        return ObservedTest(self.data)

    def _test_by_counting(self, x: int, near: list[int], level: int) -> None:
        """Test `x` against all its neighbours at once, under many sets at a time."""
        whole = not level or len(near) + 1 == len(self.data)
        columns = range(len(self.data)) if whole else [x, *near]
        counter = self.data if whole else self.data.marginal(columns)
        position, others = columns.index(x), [columns.index(y) for y in near]
        widest = min(prod(sorted(counter.cards)[len(counter) - level :]), len(counter.weights))
        step = max(1, 2**19 // (widest * counter.cards[position] * len(counter.owners)))
        sets, alpha = combinations(others, level), self.alpha
        while givens := list(islice(sets, step)):
            tests = many_tests(counter, str(self.test), position, givens)
            np.put_along_axis(tests.p_value, np.array(givens, int), -1, axis=1)
            highest = tests.p_value.max(axis=0).tolist()
            for y, column in zip(near, others, strict=True):
                if highest[column] < alpha or (y < x and not level):
                    continue
                for i in np.argsort(-tests.p_value[:, column], kind="stable").tolist():
                    statistic, dof, p, rows = (part.item(i, column) for part in tests)
                    given = [columns[z] for z in givens[i]]
                    if p < alpha:
                        break
                    # With over half the rows lost to the given set, the test has little power.
                    if level and rows < counter.complete([position, column]).sum() / 2:
                        second_opinion = self._observed(x, y, given)
                        if second_opinion and second_opinion[-1] < alpha:
                            continue
                    self._separate(x, y, given, statistic, int(dof), p, round(rows))
                    break

    def _test_by_callable(self, x: int, near: list[int], level: int) -> None:
        """Put each question to the user's test, as pgmpy would."""
        test, names = cast(Callable[..., Any], self.test), self.data.variables
        for y in near:
            pair = names[min(x, y)], names[max(x, y)]
            for given in combinations([z for z in near if z != y], level):
                answer = test(*pair, [names[z] for z in given], significance_level=self.alpha)
                if not isinstance(answer, Integral | np.bool_):  # any p-value would pass for True
                    raise PgmextError(
                        f"ci_test must answer True (independent) or False, not {answer!r}."
                    )
                if answer:
                    self._separate(x, y, given, *(getattr(test, name, None) for name in _RESULTS))
                    if getattr(test, "p_value_", None) is None:  # no other set can be better
                        break

    def _separate(self, x: int, y: int, given: Sequence[int], *numbers: Any) -> None:
        """Remove an edge unless it is required, and keep the test with the highest p-value."""
        if self.required[x, y]:
            return
        names, (x, y) = self.data.variables, sorted((x, y))
        separation = Separation(names[x], names[y], tuple(names[z] for z in given), *numbers)
        known = self.separations.setdefault((x, y), separation)
        if (separation.p_value or 0) > (known.p_value or 0) * (1 + 1e-9):
            self.separations[x, y] = separation
        self.adjacent[x, y] = self.adjacent[y, x] = False
