"""Learned tables, with the counts behind them and the steps between the two."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pgmext.core import Entries, Floats, Network, PgmextError, count_of, listing
from pgmext.parameters.problem import Problem
from pgmext.parameters.tally import Tally
from pgmext.report import (
    Block,
    Figure,
    Heading,
    Report,
    Reportable,
    Sentence,
    Table,
    format_probability,
    new_figure,
)
from pgmext.report.jsonable import jsonable
from pgmext.report.pictures import BLUE, GREY

if TYPE_CHECKING:
    import matplotlib.figure

_MOST_CELLS = 60  # of one table, in a report on all of them
_MOST_NAMED = 12
_NO_DATA = 1e-10  # EM leaves such a share of the rows in a column that none reaches


@dataclass(frozen=True)
class Climb:
    """EM from one start: the objective by iteration, and the last step's largest change."""

    history: tuple[float, ...]
    converged: bool
    change: float


@dataclass(frozen=True, eq=False)
class Fit(Reportable):
    """A network learned from data.

    Attributes
    ----------
    network : Network
        Its tables are `counts` plus `prior_counts`, normalised.
    counts, prior_counts : list of ndarray
        Shaped like the network's tables. Where the data has gaps, the counts are expected ones.
    climbs : tuple of Climb
        One for each start of EM, the best first.
    """

    network: Network
    counts: list[Floats]
    prior_counts: list[Floats]
    problem: Problem = field(repr=False)
    tally: Tally = field(repr=False)
    sample_weight: Any = field(repr=False)
    climbs: tuple[Climb, ...] = ()

    @classmethod
    def from_counts(
        cls,
        network: Network,
        counts: list[Floats],
        prior_counts: list[Floats],
        problem: Problem,
        tally: Tally,
        sample_weight: Any,
    ) -> Fit:
        """Add the prior and normalise."""
        cells = Entries(table.shape for table in counts)
        tables = cells.split(cells.normalise(cells.join(counts) + cells.join(prior_counts)))
        learned = network.with_cpds(tables)
        return cls(learned, counts, prior_counts, problem, tally, copy(sample_weight))

    @staticmethod
    def of(estimator: Any) -> Fit:
        """What a fitted estimator learned. A `Fit` passes through."""
        result = getattr(estimator, "result_", estimator)
        if not isinstance(result, Fit):
            raise PgmextError(
                "Expected a fitted PriorCountEstimator or MissingDataEM, "
                f"not this {type(estimator).__name__}. Call model.fit(data, estimator=...) first."
            )
        return result

    @property
    def rows(self) -> int:
        return self.tally.rows

    @property
    def missing_cells(self) -> int:
        """The number of gaps, those of latent variables included."""
        return int(self.tally.gaps.sum())

    @property
    def latents(self) -> list[Hashable]:
        """The variables that no row shows."""
        return [self.network.variables[v] for v in self.tally.latents]

    @property
    def history(self) -> tuple[float, ...]:
        """EM's objective by iteration, from the best start."""
        return self._best.history

    @property
    def converged(self) -> bool:
        return self._best.converged

    @property
    def _best(self) -> Climb:
        return self.climbs[0] if self.climbs else Climb((), True, 0)

    def empty_columns(self) -> Iterator[str]:
        """The names of the table columns that no row reaches."""
        for v, empty in enumerate(self._empty()):
            for column in np.argwhere(empty):
                yield self.network.describe_distribution(v, column)

    def _empty(self) -> list[Any]:
        trace = _NO_DATA if self.missing_cells else 0
        return [counts.sum(axis=-1) <= trace * counts.sum() for counts in self.counts]

    @cached_property
    def labelled_counts(self) -> dict[Hashable, pd.DataFrame]:
        """By variable, a row for each state and a column for each configuration of the parents."""
        network, frames = self.network, {}
        axes = [
            pd.Index(list(states), name=name, tupleize_cols=False)
            for name, states in zip(network.variables, network.states, strict=True)
        ]
        for v, counts in enumerate(self.counts):
            parents = [axes[u] for u in network.parents[v]]
            columns = (
                pd.MultiIndex.from_product(parents) if parents[1:] else (*parents, ["count"])[0]
            )
            values = counts.reshape(-1, network.cards[v]).T
            frames[network.variables[v]] = pd.DataFrame(values, axes[v], columns, copy=True)
        return frames

    def verdict(self) -> str:
        """Whether EM converged, in a sentence."""
        iterations = count_of(len(self.history), "iteration")
        if self.converged:
            return f"EM converged after {iterations}."
        return (
            f"EM stopped after {iterations} without converging: its last step still changed a "
            f"probability by {self._best.change:.2g}. Allow it more iterations."
        )

    def summary(self) -> Report:
        """The method, the gaps, how EM ended, and the columns with no data."""
        sentences = [self._method()]
        if self.missing_cells:
            starts = len(self.climbs)
            best_of = f", the best of {starts} starts" if starts > 1 else ""
            sentences += [f"{self.verdict()} The objective is {self.history[-1]:,.3f}{best_of}."]
        if others := self.tally.other_columns:
            sentences += [f"Not in the graph, so not used: {listing(others)}."]
        if empty := sum(map(np.count_nonzero, self._empty())):
            shown = "; ".join(islice(self.empty_columns(), _MOST_NAMED))
            rest = f" and {empty - _MOST_NAMED:,} more" * bool(empty > _MOST_NAMED)
            sentences += [f"No data for {count_of(int(empty), 'table column')}: {shown}{rest}."]
        blocks: list[Block] = [Heading("Tables learned from data"), *map(Sentence, sentences)]
        if len(self.history) > 1:
            blocks += [Figure("The objective after each iteration of EM.", self.plot)]
        return Report(blocks)

    def report(self, variables: Any = None) -> Report:
        """The summary and each table's steps. Long tables are cut unless named in `variables`."""
        blocks = list(self.summary().blocks)
        for v in range(len(self.network)) if variables is None else self.network.select(variables):
            blocks += self._steps(v, _MOST_CELLS if variables is None else None)
        return Report(blocks)

    def plot(self) -> matplotlib.figure.Figure:
        """The objective by iteration, for every start of EM."""
        figure, best = new_figure(8, 3.4), self._best
        whole, close = figure.subplots(1, 2, sharex=True)
        for climb in reversed(self.climbs):  # the best goes on top
            history = np.array(climb.history)
            steps, short = np.arange(len(history)) + 1, best.history[-1] - history
            style: dict[str, Any] = {"color": GREY, "linewidth": 0.8}
            if climb is best:
                style = {"color": BLUE, "marker": "." * (len(history) <= 50)}
            whole.plot(steps, history, **style)
            close.plot(steps[short > 0], short[short > 0], **style)
        if len(self.climbs) > 1:
            whole.legend(whole.lines[:-3:-1], ["best start", "other starts"], loc="lower right")
        figure.suptitle("EM converged" if self.converged else "EM stopped without converging")
        whole.set(xlabel="iteration", ylabel="objective")
        whole.locator_params(axis="x", integer=True, min_n_ticks=1)
        whole.ticklabel_format(axis="y", useOffset=False)
        close.set(xlabel="iteration", ylabel="distance below the last objective", yscale="log")
        close.yaxis.set_major_formatter("{x:g}")
        close.minorticks_off()
        return figure

    def to_dict(self) -> dict[str, Any]:
        """The summary and every table, with an axis for each parent and a last for the states."""
        network = self.network
        tables = [
            {
                "variable": name,
                "states": network.states[v],
                "parents": [network.variables[u] for u in network.parents[v]],
                "missing_cells": self.tally.gaps[v],
                "counts": self.counts[v],
                "prior_counts": self.prior_counts[v],
                "probabilities": network.cpds[v],
            }
            for v, name in enumerate(network.variables)
        ]
        facts = ("rows", "missing_cells", "latents", "converged", "history")
        return jsonable(
            {
                "method": "EM" if self.missing_cells else "counts",
                **{fact: getattr(self, fact) for fact in facts},
                "other_columns": self.tally.other_columns,
                "empty_columns": list(self.empty_columns()),
                "tables": tables,
            }
        )

    def _method(self) -> str:
        rows = count_of(self.rows, "row" if self.sample_weight is None else "weighted row")
        if not self.missing_cells:
            return f"Learned by counting {rows}: no cell is missing."
        hidden = len(self.latents) * self.rows
        gaps, cells = self.missing_cells - hidden, self.rows * len(self.network) - hidden
        facts = []
        if gaps:
            share = f"{gaps / cells:.1%}" if 1000 * gaps >= cells else "under 0.1%"
            facts += [f"{gaps:,} of {cells:,} cells ({share}) {_verb(gaps)} missing"]
        if latents := self.latents:
            facts += [f"{listing(latents)} {_verb(len(latents))} never observed"]
        return f"Learned by EM from {rows}: {', and '.join(facts)}."

    def _steps(self, v: int, most: int | None) -> Iterator[Block]:
        network, family, table = self.network, self.network.family(v), self.network.cpds[v]
        *parents, name = (str(network.variables[u]) for u in family)
        yield Heading(f"P({name} | {', '.join(parents)})" if parents else f"P({name})", 2)
        counts, prior = self.counts[v], self.prior_counts[v]
        sums, rows = counts + prior, []
        totals = sums.sum(axis=-1)
        for cell in islice(np.ndindex(table.shape), most):
            states = [str(network.states[u][s]) for u, s in zip(family, cell, strict=True)]
            steps = [format_count(values[cell]) for values in (counts, prior, sums)]
            total = totals[cell[:-1]]
            fraction = f"{steps[-1]}/{format_count(total)}" if total else f"1/{network.cards[v]}"
            rows.append([*states, *steps, fraction, format_probability(table[cell])])
        count = "expected count" if self.tally.gaps[list(family)].any() else "count"
        yield Table([*parents, name, count, "prior", "sum", "normalised", "P"], rows)
        if len(rows) < table.size:
            yield Sentence(f"These are the first {len(rows)} of {table.size:,} cells.")


def format_count(count: Any) -> str:
    """A count, with decimals only where it is not whole.

    >>> [format_count(x) for x in (12.0, 2.5, 1234.5678, 0.00125)]
    ['12', '2.5', '1234.57', '0.00125']
    """
    return f"{count:.3g}" if count < 1 else f"{count:.2f}".rstrip("0").rstrip(".")


def _verb(number: int) -> str:
    return "is" if number == 1 else "are"
