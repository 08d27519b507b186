"""The constraint-based approach: the PC algorithm, in its order-independent form.

All pairs start out adjacent. Round k parts each pair that some k neighbours of either make
independent. Neighbours are frozen during a round (Colombo and Maathuis, 2014), and of several
separating sets the one with the highest p-value is kept. A common neighbour outside that set makes
a v-structure, and `cpdag` directs what follows. The variables are taken in the order of their
names, so that not even a tie depends on the order of the columns. Where the complete rows may
mislead a test, `missing_at_random` has the last word.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, count, islice
from math import prod
from typing import Any, TypeAlias

import numpy as np

from pgmext.core import Labels, check_level, progress, unknown, whole_number
from pgmext.structure.bitsets import edge_matrix
from pgmext.structure.counting import RowCounter
from pgmext.structure.cpdag import Adjacency, orient, unshielded_triples
from pgmext.structure.independence import TESTS, many_tests
from pgmext.structure.inputs import SearchData
from pgmext.structure.missing_at_random import ObservedTest
from pgmext.structure.pc_result import PcResult, Separation
from pgmext.structure.search_space import SearchSpace

MAX_COND_VARS = 5
_MOST_RETESTED = 2  # variables in a set that is tried by EM
_RESULTS = "statistic_", "dof_", "p_value_", "rows_"  # where a test object may keep its numbers

Separator: TypeAlias = Callable[[int, list[int], int], Iterator[tuple[int, Separation]]]
"""From x, its neighbours and a size, to neighbours that so many of the others separate from x."""


def search_by_tests(
    data: SearchData,
    space: SearchSpace,
    *,
    ci_test: str | Callable[..., Any] = "chi_square",
    significance_level: float = 0.05,
    max_cond_vars: int | None = None,
) -> PcResult:
    """What `pgmext.ConstraintSearch` does, without importing scikit-learn."""
    check_level(significance_level, "significance_level")
    if max_cond_vars is not None:
        whole_number(max_cond_vars, "max_cond_vars")
    order = sorted(range(len(data.variables)), key=lambda v: str(data.variables[v]))
    names = Labels(data.variables[v] for v in order)
    separator: Separator
    observed = None
    if callable(ci_test):
        test = getattr(ci_test, "__name__", type(ci_test).__name__)
        separator = partial(_ask, ci_test, significance_level, names)
    elif isinstance(ci_test, str) and ci_test.lower() in TESTS:
        test = TESTS[ci_test.lower()]
        counter = RowCounter(data.codes[order], [data.cards[v] for v in order], data.weights)
        observed = ObservedTest(counter)
        separator = partial(_count, observed, ci_test.lower(), significance_level, names)
        max_cond_vars = MAX_COND_VARS if max_cond_vars is None else max_cond_vars
    else:
        raise unknown(ci_test, list(TESTS), "test")

    forth, back = np.ix_(order, order), np.ix_(np.argsort(order), np.argsort(order))
    required, allowed = edge_matrix(space.required)[forth], space.allowed.T[forth]
    adjacent, separations = _skeleton(required | required.T, separator, max_cond_vars)
    if observed:
        retest = partial(_retest, observed, significance_level, names, adjacent.copy())
        for x, y in np.argwhere(np.triu(adjacent & ~required & ~required.T)).tolist():
            if separation := retest(x, y, min(max_cond_vars or 0, _MOST_RETESTED)):
                separations[x, y], adjacent[x, y], adjacent[y, x] = separation, False, False
    triples = unshielded_triples(adjacent)
    v_structures = [(x, z, y) for x, z, y in triples if names[z] not in separations[x, y].given]
    v_structures.sort(key=lambda triple: -(separations[triple[::2]].p_value or 0))
    arrows, conflicts = orient(adjacent, v_structures, required, space.one_way[forth])
    cut_short = max_cond_vars is not None and adjacent.sum(axis=1).max() > max_cond_vars + 1
    # A forbidden edge goes last, for its ends are dependent and must not pass for separated.
    kept = adjacent & (allowed | allowed.T) & ~(arrows & ~allowed) & ~(arrows & ~allowed).T
    return PcResult(
        data=data,
        space=space,
        adjacent=kept[back],
        arrows=(arrows & kept)[back],
        separations={frozenset(s[:2]): s for _, s in sorted(separations.items())},
        test=test,
        significance_level=float(significance_level),
        stopped_at=max_cond_vars if cut_short else None,
        conflicts=conflicts,
    )


def _skeleton(
    required: Adjacency, separator: Separator, most: int | None
) -> tuple[Adjacency, dict[tuple[int, int], Separation]]:
    adjacent = ~np.eye(len(required), dtype=bool)
    separations: dict[tuple[int, int], Separation] = {}
    for level in count() if most is None else range(most + 1):
        neighbours = [np.flatnonzero(row).tolist() for row in adjacent]
        busy = [x for x, near in enumerate(neighbours) if len(near) > level]
        if not busy:
            break
        for x in progress(busy, f"Testing given {level}"):
            for y, separation in separator(x, neighbours[x], level):
                if required[x, y]:
                    continue
                pair = (x, y) if x < y else (y, x)
                known = separations.setdefault(pair, separation)
                if (separation.p_value or 0) > (known.p_value or 0) * (1 + 1e-9):
                    separations[pair] = separation
                adjacent[x, y] = adjacent[y, x] = False
    return adjacent, separations


def _count(
    observed: ObservedTest,
    test: str,
    alpha: float,
    names: Labels,
    x: int,
    near: list[int],
    level: int,
) -> Iterator[tuple[int, Separation]]:
    """Test `x` against all its neighbours at once, under many sets at a time."""
    counter = observed.counter
    columns: Sequence[int] = range(len(counter))
    if level and len(near) + 1 < len(counter):
        columns = [x, *near]
        counter = counter.marginal(columns)
    position, others = columns.index(x), [columns.index(y) for y in near]
    widest = min(prod(sorted(counter.cards)[len(counter) - level :]), len(counter.weights))
    step = max(1, 2**19 // (widest * counter.cards[position] * len(counter.owners)))
    sets = combinations(others, level)
    while givens := list(islice(sets, step)):
        tests = many_tests(counter, test, position, givens)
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
                if level and rows < counter.complete([position, column]).sum() / 2:
                    second_opinion = observed(x, y, given)
                    if second_opinion and second_opinion[-1] < alpha:
                        continue
                yield y, _separation(names, x, y, given, statistic, int(dof), p, round(rows))
                break


def _retest(
    observed: ObservedTest,
    alpha: float,
    names: Labels,
    adjacent: Adjacency,
    x: int,
    y: int,
    most: int,
) -> Separation | None:
    """Part a pair that is dependent only in the complete rows, if this is one.

    Such a pair has a common child: a variable, or the missingness of one.
    """
    both_tell = any(x in tellers and y in tellers for tellers in observed.predictors)
    if not (both_tell or (adjacent[x] & adjacent[y]).any()):
        return None
    near = [z for z in np.flatnonzero(adjacent[x] | adjacent[y]).tolist() if z not in (x, y)]
    for given in (some for size in range(most + 1) for some in combinations(near, size)):
        telling = observed.beside([x, y, *given]).difference(given)
        harmless = telling <= {x} or telling <= {y}
        if not harmless and (test := observed(x, y, given)) and test[-1] >= alpha:
            return _separation(names, x, y, given, *test, round(observed.counter.total), True)
    return None


def _separation(names: Labels, x: int, y: int, given: Sequence[int], *numbers: Any) -> Separation:
    return Separation(names[min(x, y)], names[max(x, y)], tuple(names[z] for z in given), *numbers)


def _ask(
    test: Callable[..., Any], alpha: float, names: Labels, x: int, near: list[int], level: int
) -> Iterator[tuple[int, Separation]]:
    """Put each question to the user's test, as pgmpy would."""
    for y in near:
        pair = names[min(x, y)], names[max(x, y)]
        for given in combinations([names[z] for z in near if z != y], level):
            if test(*pair, list(given), significance_level=alpha):
                numbers: list[Any] = [getattr(test, name, None) for name in _RESULTS]
                yield y, Separation(*pair, given, *numbers)
                if getattr(test, "p_value_", None) is None:  # no other set can be better
                    break
