"""What the PC algorithm finds: a CPDAG, and the test that removed each absent edge."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import comb
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pgmext.core import Dag, Labels, PgmextError, count_of
from pgmext.report import (
    Block,
    Figure,
    Heading,
    Report,
    Reportable,
    Sentence,
    Table,
    format_probability,
)
from pgmext.report.jsonable import jsonable
from pgmext.structure.cpdag import Adjacency, extend
from pgmext.structure.inputs import SearchData
from pgmext.structure.presentation import describe_data, describe_direction, draw_edges
from pgmext.structure.search_space import SearchSpace

if TYPE_CHECKING:
    import matplotlib.figure

_MOST_LISTED = 60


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


@dataclass(frozen=True, eq=False)
class PcResult(Reportable):
    """A CPDAG, which stands for all DAGs with the independencies found.

    Attributes
    ----------
    adjacent, arrows : ndarray of bool
        In `arrows` a row is a parent.
    separations : dict
        By the frozenset of its ends, the `Separation` of every edge that a test removed.
    stopped_at : int or None
        The limit on the size of a conditioning set, if it left any untried.
    conflicts : int
        The v-structures left out because they contradict better supported ones.
    """

    data: SearchData = field(repr=False)
    space: SearchSpace = field(repr=False)
    adjacent: Adjacency = field(repr=False)
    arrows: Adjacency = field(repr=False)
    separations: dict[frozenset[Hashable], Separation] = field(repr=False)
    test: str
    significance_level: float
    stopped_at: int | None
    conflicts: int

    @property
    def variables(self) -> Labels:
        return self.data.variables

    @property
    def directed_edges(self) -> list[tuple[Hashable, Hashable]]:
        return [(self.variables[a], self.variables[b]) for a, b in _pairs(self.arrows)]

    @property
    def undirected_edges(self) -> list[tuple[Hashable, Hashable]]:
        return [(self.variables[a], self.variables[b]) for a, b in _pairs(self._undirected)]

    @cached_property
    def dag(self) -> Dag:
        """One DAG with these edges and arrows and, where that is possible, no other v-structure."""
        return Dag(self.variables, extend(self.adjacent, self.arrows))

    def why(self, x: object, y: object) -> Report:
        """The test and the separating set that removed the edge between `x` and `y`, if any."""
        a, b = (self.variables.code(name, "variable") for name in (x, y))
        x, y = self.variables[a], self.variables[b]
        if x == y:
            raise PgmextError(f"An edge joins two different variables, not {x!r} and itself.")
        test = self.separations.get(frozenset((x, y)))
        if self.space.required[a] >> b & 1 or self.space.required[b] >> a & 1:
            return Report([Sentence(f"{x} and {y} are adjacent: the edge is required.")])
        if test is None and not self.adjacent[a, b]:
            text = f"{x} and {y} are not adjacent: no test parted them, but the edge is ruled out."
            return Report([Sentence(text)])
        if test is None:
            sets = "set" if self.stopped_at is None else f"set of up to {self.stopped_at}"
            text = f"{x} and {y} are adjacent: no {sets} of their neighbours made them independent."
            return Report([Sentence(text)])
        given = f"given {_names(test.given)}" if test.given else "with nothing given"
        name = "G" if test.by_em else self.test
        text = f"{x} and {y} are not adjacent: the {name} test finds them independent {given}"
        if test.dof == 0:
            text += ", for want of any degree of freedom to test with"
        elif test.dof and test.statistic is not None and test.p_value is not None:
            text += (
                f" (statistic {test.statistic:,.2f}, {count_of(test.dof, 'degree')} of freedom, "
                f"p = {format_probability(test.p_value)})"
            )
        sentences = [f"{text}."]
        if test.by_em:
            sentences += ["It used every row, by EM, as the complete ones are not typical."]
        elif self.data.missing_cells and test.rows is not None:
            sentences += [
                f"It used the {test.rows:,} of {self.data.total:,.0f} rows that are complete for "
                f"{_names((x, y, *test.given))}."
            ]
        return Report(map(Sentence, sentences))

    def report(self) -> Report:
        """The edges, then the absent ones with their tests, from the closest call down."""
        names = self.variables
        edges = [
            [f"{names[a]} → {names[b]}", describe_direction(True, self.space.one_way[a, b])]
            for a, b in _pairs(self.arrows)
        ]
        edges += [[f"{a} — {b}", "open"] for a, b in self.undirected_edges]
        blocks: list[Block] = [Heading("Graph learned by independence tests")]
        blocks += map(Sentence, self._summary(len(edges)))
        if edges:
            blocks += [Table(["edge", "direction"], edges)]
        blocks += [Figure("The learned graph.", self.plot)]
        if absent := sorted(self.separations.values(), key=lambda test: test.p_value or 0):
            header = ["pair", "independent given", "statistic", "df", "p", "rows"]
            width = 2 if absent[0].p_value is None else 5 + bool(self.data.missing_cells)
            rows = [_cells(test)[:width] for test in absent[:_MOST_LISTED]]
            blocks += [Heading("Absent edges", 2), Table(header[:width], rows)]
        if absent[_MOST_LISTED:]:
            closest = f"These are the {_MOST_LISTED} closest calls of {len(absent):,}."
            rest = "Ask why(x, y), or --why X Y, about any pair. The JSON report lists them all."
            blocks += [Sentence(f"{closest} {rest}")]
        return Report(blocks)

    def plot(self) -> matplotlib.figure.Figure:
        """The graph, with a dashed line where the direction is open."""
        return draw_edges(self.variables, _pairs(self.arrows), _pairs(self._undirected), False)

    def to_dict(self) -> dict[str, Any]:
        """The facts of the report, with every absent edge."""
        facts = {
            "variables": self.variables,
            "rows": self.data.total,
            "missing_cells": self.data.missing_cells,
            "directed_edges": self.directed_edges,
            "undirected_edges": self.undirected_edges,
            "absent_edges": list(self.separations.values()),
        }
        return super().to_dict() | jsonable(facts)

    @property
    def _undirected(self) -> Adjacency:
        return np.triu(self.adjacent & ~self.arrows & ~self.arrows.T)

    def _summary(self, edges: int) -> Iterator[str]:
        within = ", within what you required and ruled out," if self.space.is_informed else ""
        tests, level = self.separations.values(), self.significance_level
        yield describe_data(self.data)
        yield f"The {self.test} test at level {level:g}{within} leaves {count_of(edges, 'edge')}."
        if overruled := comb(len(self.variables), 2) - edges - len(tests):
            yield f"No test parted {count_of(overruled, 'pair')} whose edge is ruled out."
        if retested := sum(test.by_em for test in tests):
            yield f"{count_of(retested, 'edge')} of the complete rows fell to a G test of all rows."
        if self.data.missing_cells:
            other = "other " if retested else ""
            yield f"Each {other}test uses the rows that are complete for its variables."
        if self.stopped_at is not None:
            yield f"No test was given more than {count_of(self.stopped_at, 'variable')}."
        if untested := sum(test.dof == 0 for test in tests):
            yield (
                f"{count_of(untested, 'edge')} fell to a test with no degree of freedom, which "
                "happens where a variable is constant, determined by others, or seldom observed."
            )
        if self.conflicts:
            yield (
                f"The tests disagree about directions: {count_of(self.conflicts, 'v-structure')} "
                "gave way to better supported or given ones."
            )


def _pairs(matrix: Adjacency) -> list[tuple[int, int]]:
    return [(a, b) for a, b in np.argwhere(matrix).tolist()]


def _names(names: tuple[Hashable, ...]) -> str:
    return ", ".join(map(str, names))


def _cells(test: Separation) -> list[str]:
    return [
        _names(test[:2]),
        _names(test.given) or "nothing",
        "" if test.statistic is None else f"{test.statistic:,.2f}",
        "" if test.dof is None else f"{test.dof:,}",
        "" if test.p_value is None else format_probability(test.p_value),
        "" if test.rows is None else f"{test.rows:,}",
    ]
