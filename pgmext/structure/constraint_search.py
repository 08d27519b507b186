"""Constraint-based structure learning, and its report of the test that removed each edge."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from math import comb
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pgmext.bridge import encode_frame
from pgmext.bridge.graphs import to_pdag
from pgmext.core import PgmextError, count_of
from pgmext.report import Blocks, Figure, Heading, Picture, Report, Table, format_probability
from pgmext.structure.cpdag import extend
from pgmext.structure.pc import CiTest, PcRun, Separation
from pgmext.structure.presentation import describe_direction, draw_cpdag
from pgmext.structure.search import StructureSearch, labelled_square
from pgmext.structure.search_data import SearchData, discrete_data

if TYPE_CHECKING:
    from pgmpy.base import PDAG

_MOST_LISTED = 60


@dataclass(eq=False, repr=False)
class ConstraintSearch(StructureSearch):
    """Find the graph that tests of conditional independence leave, by the PC algorithm.

    With missing values, each test uses the rows that are complete for its variables.

    Parameters
    ----------
    ci_test : {"chi_square", "g_sq"}, a test of pgmext's or pgmpy's, or callable
        A test object gives its kind and settings. The data tested is that of `fit`. Any other
        callable is given no data. It is asked ``ci_test(x, y, given, significance_level=...)``,
        as in pgmpy, and answers whether the two are independent.
    significance_level : float
    max_cond_vars : int, optional
        The largest conditioning set: by default 5 for a named test, and no limit for a callable.
    tiers : list of lists of variables, optional
        Earliest first. No edge leads to an earlier tier. A variable in no tier is free.
    required_edges, forbidden_edges : iterable of (parent, child), optional
    expert_knowledge : pgmpy.causal_discovery.ExpertKnowledge, optional
        It holds together with the other three.
    max_memory : float, optional
        The bytes that EM may take in `to_model`; 4 GiB by default.

    Attributes
    ----------
    causal_graph_ : pgmpy.base.PDAG
        The CPDAG: an edge is undirected where equivalent DAGs differ.
    adjacency_matrix_ : DataFrame
        A row is a parent. An undirected edge is entered both ways.
    separating_sets_ : dict
        By the frozenset of each pair that a test parted, the variables that separate it.

    See Also
    --------
    ScoreSearch : The graph with the best score.
    StructureAveraging : The probability of each edge.

    Examples
    --------
    >>> data = pd.DataFrame({"Rain": [0, 0, 1, 1] * 9, "Hose": [0, 1, 0, 1] * 9})
    >>> search = ConstraintSearch().fit(data.assign(Wet=data.Rain | data.Hose))
    >>> sorted(search.causal_graph_.directed_edges)
    [('Hose', 'Wet'), ('Rain', 'Wet')]
    >>> print(search.why("Rain", "Hose"))
    Rain and Hose are not adjacent: the chi-square test finds them independent with nothing given
    (statistic 0.00, 1 degree of freedom, p = 1.000).
    """

    ci_test: CiTest = "chi_square"
    significance_level: float = 0.05
    _: KW_ONLY
    max_cond_vars: int | None = None

    def _encode(self, data: pd.DataFrame, sample_weight: Any) -> SearchData:
        self.ci_test_ = self.ci_test
        if not callable(self.ci_test):
            return discrete_data(data, sample_weight=sample_weight)
        if sample_weight is not None:
            raise PgmextError("A callable test cannot be given sample_weight: name the test.")
        coded = SearchData(encode_frame(data))
        if not ignores_data(self.ci_test):
            self.ci_test_ = _rebuilt(self.ci_test, data)
        return coded

    def _search(self, data: SearchData) -> None:
        self.space_ = space = self._space(data.variables)
        self.run_ = PcRun(data, space, self.ci_test_, self.significance_level, self.max_cond_vars)
        self.separating_sets_ = {pair: test.given for pair, test in self.run_.separations.items()}

    @cached_property
    def parent_sets_(self) -> list[int]:
        """One DAG with these edges and arrows and, where that is possible, no other v-structure."""
        return extend(self.run_.adjacent, self.run_.arrows)

    @cached_property
    def causal_graph_(self) -> PDAG:
        return to_pdag(self.data_.variables, *self._edges())

    @property
    def adjacency_matrix_(self) -> pd.DataFrame:
        edges = self.run_.adjacent & ~self.run_.arrows.T
        return labelled_square(edges.astype(int), self.data_.variables)

    def why(self, x: Hashable, y: Hashable) -> Report:
        """The test and the separating set that removed the edge between `x` and `y`, if any."""
        run, names, required = self.run_, self.data_.variables, self.space_.required
        a, b = (names.code(name, "variable") for name in (x, y))
        x, y = names[a], names[b]
        if a == b:
            raise PgmextError(f"An edge joins two different variables, not {x!r} and itself.")
        rows_used = ""
        if required[a, b] or required[b, a]:
            reason = "the edge is required"
        elif run.adjacent[a, b]:
            sets = "set" if run.stopped_at is None else f"set of up to {run.stopped_at}"
            reason = f"no {sets} of their neighbours made them independent"
        elif (test := run.separations.get(frozenset((x, y)))) is None:
            reason = "no test parted them, but the edge is ruled out"
        else:
            reason = f"the {'G' if test.by_em else run.test} test {_finding(test)}"
            if test.by_em:
                rows_used = "It used every row, by EM, as the complete ones are not typical."
            elif self.data_.missing.any() and test.rows is not None:
                rows, tested = f"{test.rows:,} of {self.data_.total:,.0f} rows", (x, y, *test.given)
                rows_used = f"It used the {rows} that are complete for {_names(tested)}."
        verdict = "adjacent" if run.adjacent[a, b] else "not adjacent"
        return Report([f"{x} and {y} are {verdict}: {reason}.", rows_used])

    def _blocks(self) -> Blocks:
        names, one_way = self.data_.variables, self.space_.one_way
        edges = [
            [f"{names[a]} → {names[b]}", describe_direction(True, one_way[a, b])]
            for a, b in np.argwhere(self.run_.arrows)
        ]
        edges += [[f"{a} — {b}", "open"] for a, b in self._edges()[1]]
        yield Heading("Graph learned by independence tests")
        yield from self._summary(len(edges))
        if edges:
            yield Table(["edge", "direction"], edges)
        yield Figure("The learned graph.", self.plot)
        if absent := sorted(self.run_.separations.values(), key=lambda test: test.p_value or 0):
            header = ["pair", "independent given", "statistic", "df", "p", "rows"]
            width = 2 if absent[0].p_value is None else 6 if self.data_.missing.any() else 5
            yield Heading("Absent edges", 2)
            yield Table(header[:width], (_cells(test)[:width] for test in absent[:_MOST_LISTED]))
        if absent[_MOST_LISTED:]:
            closest = f"These are the {_MOST_LISTED} closest calls of {len(absent):,}."
            rest = "Ask why(x, y), or --why X Y, about any pair. The JSON report lists them all."
            yield f"{closest} {rest}"

    def plot(self) -> Picture:
        """The graph, with a dashed line where the direction is open."""
        return draw_cpdag(self.dag_, self.run_.arrows, open_arrows=False)

    def _facts(self) -> dict[str, object]:
        run, (directed, undirected) = self.run_, self._edges()
        return {
            "test": run.test,
            "significance_level": run.significance_level,
            "stopped_at": run.stopped_at,
            "conflicts": run.conflicts,
            "directed_edges": directed,
            "undirected_edges": undirected,
            "absent_edges": list(run.separations.values()),
        }

    def _edges(self) -> list[list[tuple[Hashable, Hashable]]]:
        """The directed edges, and the undirected ones."""
        names, arrows = self.data_.variables, self.run_.arrows
        both = arrows, np.triu(self.run_.adjacent & ~arrows & ~arrows.T)
        return [[(names[a], names[b]) for a, b in np.argwhere(edges)] for edges in both]

    def _summary(self, edges: int) -> Blocks:
        run, data = self.run_, self.data_
        within = ", within what you required and ruled out," if self.space_.is_informed else ""
        tests, level = run.separations.values(), run.significance_level
        yield data.describe()
        yield f"The {run.test} test at level {level:g}{within} leaves {count_of(edges, 'edge')}."
        if ignores_data(self.ci_test_):
            yield "That test was not given this data: it answered from what it holds itself."
        if overruled := comb(len(data), 2) - edges - len(tests):
            yield f"No test parted {count_of(overruled, 'pair')} whose edge is ruled out."
        if retested := sum(test.by_em for test in tests):
            yield (
                f"A G test of all rows removed {count_of(retested, 'edge')} that tests of the "
                "complete rows had kept."
            )
        if data.missing.any():
            other = "other " if retested else ""
            yield f"Each {other}test uses the rows that are complete for its variables."
        if run.stopped_at is not None:
            yield f"No test was given more than {count_of(run.stopped_at, 'variable')}."
        if untested := sum(test.dof == 0 for test in tests):
            yield (
                f"The search removed {count_of(untested, 'edge')} that the data could not test "
                "(no degree of freedom), which is no evidence of independence. That happens where "
                "a variable is constant, determined by others, or seldom observed."
            )
        if run.conflicts:
            yield (
                f"The tests disagree about directions: {count_of(run.conflicts, 'v-structure')} "
                "gave way to better supported or given ones."
            )


def ignores_data(test: Any) -> bool:
    """Whether `test` is a callable that cannot be built again on other data."""
    names = test.get_param_names() if hasattr(test, "get_param_names") else ()
    return callable(test) and not ("data" in names and all(hasattr(test, x) for x in names))


def _rebuilt(test: Any, data: pd.DataFrame) -> Any:
    """A test object of the same kind and settings, on `data`."""
    if data.empty:
        raise PgmextError("The data is empty. A test object is run on the data given to fit.")
    discrete = list(data.select_dtypes(exclude=["number", "bool"]))
    if discrete and test.get_tag("data_types") == ("continuous",):
        raise PgmextError(f"{type(test).__name__} tests numbers, but {discrete[0]!r} holds states.")
    settings = {name: getattr(test, name) for name in test.get_param_names() if name != "data"}
    return type(test)(data=data, **settings)


def _names(names: tuple[Hashable, ...]) -> str:
    return ", ".join(map(str, names))


def _finding(test: Separation) -> str:
    text = "finds them independent "
    text += f"given {_names(test.given)}" if test.given else "with nothing given"
    if test.dof == 0:
        return f"{text}, for want of any degree of freedom to test with"
    if test.dof is None or test.statistic is None or test.p_value is None:
        return text
    dof, p = count_of(test.dof, "degree"), format_probability(test.p_value)
    return f"{text} (statistic {test.statistic:,.2f}, {dof} of freedom, p = {p})"


def _cells(test: Separation) -> list[str]:
    return [
        _names(test[:2]),
        _names(test.given) or "nothing",
        "" if test.statistic is None else f"{test.statistic:,.2f}",
        "" if test.dof is None else f"{test.dof:,}",
        "" if test.p_value is None else format_probability(test.p_value),
        "" if test.rows is None else f"{test.rows:,}",
    ]
