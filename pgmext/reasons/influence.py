"""Which numbers in the tables an answer depends on, and how much."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmext.bridge import Model
from pgmext.core import Floats, Integers, PgmextError, listing, printable, spell
from pgmext.engine import Queries, as_engine
from pgmext.reasons.covariation import Covariation, difference
from pgmext.reasons.questions import spell_given
from pgmext.report import (
    Block,
    Figure,
    Heading,
    Report,
    Reportable,
    Sentence,
    Table,
    format_number,
    format_probability,
    new_figure,
    pictures,
)
from pgmext.report.jsonable import jsonable, public_fields

if TYPE_CHECKING:
    import matplotlib.figure

_SHOWN = 10


@dataclass(frozen=True)
class Curve:
    """An answer as a function of one table cell t: (αt + β) / (γt + δ).

    Calling it gives NaN where t would make the evidence impossible.

    Examples
    --------
    >>> Curve(alpha=1, beta=0, gamma=1, delta=1)([0, 1])
    array([0. , 0.5])
    """

    alpha: float
    beta: float
    gamma: float
    delta: float

    def __call__(self, t: ArrayLike) -> Floats:
        return _curve(
            np.asarray(t, float), *np.array([self.alpha, self.beta, self.gamma, self.delta])
        )


def _curve(t: Floats, alpha: Floats, beta: Floats, gamma: Floats, delta: Floats) -> Floats:
    evidence = difference(gamma * t, -delta)
    return (alpha * t + beta) / np.where(evidence > 0, evidence, np.nan)


@dataclass(frozen=True, eq=False)
class Sensitivity(Reportable):
    """How an answer depends on each table cell.

    Attributes
    ----------
    query, evidence : dict
    probability : float
        The answer.
    most_probable : hashable
        The most probable state of the query's variable.
    table : DataFrame
        A row for each cell, the most influential first, with the columns ``variable``, ``state``,
        ``given`` (the parents' states), ``value`` and ``derivative``. A variable with one state has
        no cell that can move, and so no row.
    """

    query: dict[Hashable, Hashable]
    evidence: dict[Hashable, Hashable]
    probability: float
    most_probable: Hashable
    table: pd.DataFrame
    _lines: Covariation = field(repr=False)
    _state: int = field(repr=False)
    _cells: Integers = field(repr=False)  # each row's place in the arrays of `_lines`

    def curve(
        self, variable: Hashable, state: Hashable, given: Mapping[Any, Any] | None = None
    ) -> Curve:
        """The exact answer as a function of the cell P(variable=state | given)."""
        cell = self._find(variable, state, given)
        return Curve(*(float(part[cell]) for part in self._coefficients))

    def stable_range(
        self, variable: Hashable, state: Hashable, given: Mapping[Any, Any] | None = None
    ) -> tuple[float, float]:
        """The values of P(variable=state | given) between which `most_probable` stays the same."""
        cell, (low, high) = self._find(variable, state, given), self._lines.stable_ranges
        return float(low[cell]), float(high[cell])

    def stable_ranges(self) -> pd.DataFrame:
        """`table` with the ends of each cell's `stable_range` as columns ``low`` and ``high``."""
        low, high = self._lines.stable_ranges
        return self.table.assign(low=low[self._cells], high=high[self._cells])

    def to_dict(self) -> dict[str, Any]:
        """The unrounded numbers, with every cell's stable range."""
        return jsonable(public_fields(self) | {"table": self.stable_ranges()})

    def report(self) -> Report:
        lines, (low, high) = self._lines, self._lines.stable_ranges
        derivatives = self.table["derivative"].to_numpy()
        (moving,) = np.nonzero(self._distinct & (derivatives != 0))
        rows = [
            [
                self._name(cell),
                format_probability(lines.values[cell]),
                ("+" if derivative > 0 else "") + format_number(derivative),
                "any value"
                if (low[cell], high[cell]) == (0, 1)
                else f"{format_probability(low[cell])} to {format_probability(high[cell])}",
            ]
            for cell, derivative in zip(
                self._cells[moving[:_SHOWN]], derivatives[moving], strict=False
            )
        ]
        blocks: list[Block] = [
            Heading(f"Sensitivity of {self._question} = {format_probability(self.probability)}")
        ]
        if rows:
            header = ["cell", "value", "derivative", f"{self._best} stays most probable for"]
            blocks.append(Table(header, rows))
        count = np.count_nonzero(derivatives)
        blocks.append(
            Sentence(
                f"The answer moves with {count:,} of the {len(derivatives):,} cells. "
                "As a cell moves, the rest of its column keeps its proportions."
            )
        )
        blocks.append(Sentence(self._nearest_change()))
        if rows:
            blocks.append(Figure("The answer as each cell moves by 0.1 either way.", self.plot))
        return Report(blocks)

    def plot(self, change: float = 0.1) -> matplotlib.figure.Figure:
        """A tornado plot of the cells that move the answer most when they move by `change`."""
        if not change > 0:
            raise PgmextError(f"change must be positive, not {change}.")
        cells = self._cells[self._distinct & self._lines.matters[self._cells]]
        moved = np.clip(self._lines.values[cells] + [[-change], [change]], 0, 1)
        answers = _curve(moved, *(part[cells] for part in self._coefficients))
        # A cell that can make the evidence impossible scales both lines alike on the way there.
        shifts = np.nan_to_num(answers - self.probability)
        widest = np.argsort(-np.abs(shifts).sum(axis=0), kind="stable")[:_SHOWN][::-1]

        figure = new_figure(8, 1.5 + 0.32 * len(widest))
        axes = figure.subplots()
        sides = [("lowered", pictures.ORANGE), ("raised", pictures.BLUE)]
        for shift, (verb, colour) in zip(shifts[:, widest], sides, strict=True):
            name = f"cell {verb} by {change:g}"
            axes.barh(range(len(shift)), shift, left=self.probability, color=colour, label=name)
        names = [_shortened(self._name(cell), 60) for cell in cells[widest]]
        axes.set_yticks(range(len(names)), names)
        axes.axvline(self.probability, color=pictures.INK, linewidth=1)
        axes.use_sticky_edges = False
        figure.supxlabel(_shortened(self._question, 90), fontsize="medium")
        figure.legend(loc="outside upper right", ncols=2, frameon=False)
        return figure

    @cached_property
    def _coefficients(self) -> tuple[Floats, ...]:
        return self._lines.coefficients(self._state)

    @cached_property
    def _distinct(self) -> Any:
        """By row: false for the second cell of a column of two, which mirrors the first."""
        heights = self._lines.heights
        distinct = np.ones(len(self._lines.values), bool)
        distinct[heights.cumsum()[heights == 2] - 1] = False
        return distinct[self._cells]

    @property
    def _question(self) -> str:
        return spell_given(spell(self.query), self.evidence)

    @property
    def _best(self) -> str:
        return self._lines.network.describe({self._lines.target: self._lines.best})

    def _nearest_change(self) -> str:
        values, (low, high) = self._lines.values, self._lines.stable_ranges
        ends = np.stack([np.where(low > 0, low, np.inf), np.where(high < 1, high, np.inf)], axis=1)
        distances = np.abs(ends - values[:, None]).round(12)
        cell, side = map(int, np.unravel_index(distances.argmin(), ends.shape))
        if np.isinf(distances[cell, side]):
            return f"No one cell can stop {self._best} being the most probable state."
        if not distances[cell, side]:
            return f"{self._best} is tied for most probable, and the least move breaks the tie."
        return (
            f"The smallest move that stops {self._best} being the most probable state takes "
            f"{self._name(cell)} from {format_probability(values[cell])} "
            f"to {format_probability(ends[cell, side])}."
        )

    def _name(self, cell: int) -> str:
        network, starts = self._lines.network, self._lines.starts
        v = int(starts.searchsorted(cell, "right")) - 1
        place = np.unravel_index(cell - starts[v], network.cpds[v].shape)
        return network.describe_entry(network.family(v), map(int, place))

    def _find(self, variable: Hashable, state: Hashable, given: Mapping[Any, Any] | None) -> int:
        network = self._lines.network
        v, column = network.variable(variable), network.encode(given)
        if column.keys() != set(network.parents[v]):
            parents = listing(network.variables[u] for u in network.parents[v]) or "it has none"
            raise PgmextError(f"Give a state for exactly the parents of {variable!r}: {parents}.")
        place = [*(column[u] for u in network.parents[v]), network.state(v, state)]
        return int(self._lines.starts[v] + np.ravel_multi_index(place, network.cpds[v].shape))


def _shortened(probability: str, most: int) -> str:
    return printable(probability if len(probability) <= most else probability[: most - 2] + "…)")


def sensitivity(
    model: Model | Queries,
    query: Mapping[Any, Any],
    evidence: Mapping[Any, Any] | None = None,
    *,
    max_memory: float | None = None,
) -> Sensitivity:
    """The derivative of P(query | evidence) by every table cell.

    When a cell moves, the other cells of its column keep their proportions. If they are all zero,
    they share the remainder equally.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or ExactInference
        An `ExactInference` saves planning the computation again on each call.
    query : mapping
        One variable and its state.
    evidence : mapping, optional
    max_memory : float
        In bytes.

    Returns
    -------
    Sensitivity

    Examples
    --------
    >>> import pgmext as px
    >>> result = px.sensitivity(px.example_network("gene"), {"A": "active"}, {"C": "active"})
    >>> result.table.iloc[0].to_dict()
    {'variable': 'A', 'state': 'active', 'given': {}, 'value': 0.3, 'derivative': 1.189...}
    >>> print(result.curve("A", "active")(0.5).round(3))
    0.711
    >>> result.stable_range("A", "active")
    (0.288..., 1.0)
    """
    engine = as_engine(model, max_memory)
    network = engine.network
    asked, found = network.encode(query), network.encode(evidence)
    if len(asked) != 1:
        raise PgmextError(f"The query must give a state for one variable, not for {len(asked)}.")
    ((target, state),) = asked.items()
    if target in found:
        raise PgmextError(f"{network.variables[target]} cannot be both asked about and observed.")

    lines = Covariation(engine, target, found)
    mantissas, exponents = np.frexp(lines.derivatives(state))
    derivatives = np.ldexp(mantissas.round(12), exponents)  # so that rounding errors break no tie
    cells = np.argsort(-np.abs(derivatives), kind="stable")
    cells = cells[lines.movable[cells]]
    columns = {
        **_labels(lines, cells),
        "value": lines.values[cells],
        "derivative": derivatives[cells],
    }
    return Sensitivity(
        network.decode(asked),
        network.decode(found),
        float(lines.posterior[state]),
        network.states[target][lines.best],
        pd.DataFrame(columns, copy=False),
        lines,
        state,
        cells,
    )


def _labels(lines: Covariation, cells: Integers) -> dict[str, Any]:
    network = lines.network
    states: list[Hashable] = []
    columns: list[dict[Hashable, Hashable]] = []
    for v, parents in enumerate(network.parents):
        names = [network.variables[u] for u in parents]
        settings = product(*[network.states[u] for u in parents])
        columns += [dict(zip(names, setting, strict=False)) for setting in settings]
        states += network.states[v] * (network.cpds[v].size // network.cards[v])
    labels = {
        "variable": np.fromiter(network.variables, object).repeat(lines.sizes),
        "state": np.fromiter(states, object),
        "given": np.fromiter(columns, object).repeat(lines.heights),
    }
    rows = pd.RangeIndex(len(cells))
    return {name: pd.Series(own[cells], rows, object, copy=False) for name, own in labels.items()}
