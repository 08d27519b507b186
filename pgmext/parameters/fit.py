"""Learned CPDs, with the counts behind them and the steps between the two."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgmext.bridge import configuration_index
from pgmext.core import Captions, Entries, Floats, Network, PgmextError
from pgmext.core.dynamic import names_of
from pgmext.core.wording import conditional, count_of, listing
from pgmext.parameters.observed_counts import ObservedCounts, check_discrete
from pgmext.parameters.specification import Specification
from pgmext.report import Blocks, Figure, Heading, Report, Reportable, Table, format_probability
from pgmext.report.jsonable import jsonable
from pgmext.report.pictures import BLUE, GREY, Picture, new_figure

_MOST_ENTRIES = 60  # of one CPD, in a report on all of them
_MOST_NAMED = 12


@dataclass(frozen=True)
class EmRun:
    """EM from one start: the objective by iteration, and the last step's largest change."""

    history: tuple[float, ...] = ()
    converged: bool = True
    change: float = 0


@dataclass(frozen=True, eq=False)
class Fit(Reportable):
    """A network learned from data.

    Attributes
    ----------
    network : Network
        Its CPDs are `counts` plus `prior_counts`, normalised.
    counts, prior_counts : list of ndarray
        Shaped like the CPDs. Where values are missing, the counts are expected ones.
    runs : tuple of EmRun
        The best first. Counting has one, with no history.
    """

    network: Network
    counts: list[Floats]
    prior_counts: list[Floats]
    entries: Entries = field(repr=False)
    specification: Specification = field(repr=False)
    observed: ObservedCounts = field(repr=False)
    sample_weight: Any = field(repr=False)
    runs: tuple[EmRun, ...] = (EmRun(),)

    @classmethod
    def from_counts(
        cls, specification: Specification, observed: ObservedCounts, weights: Any, partial: bool
    ) -> Fit:
        """Add the pseudo-counts and normalise. `partial` says that more rows may follow."""
        check_discrete(observed.dag, observed.states, observed.undeclared_cells, partial)
        network, prior = specification.lay_out(observed)
        counts, entries = observed.over(network.states), Entries(cpd.shape for cpd in network.cpds)
        cpds = entries.split(entries.normalise(entries.join(counts) + entries.join(prior)))
        network = specification.learned(network, cpds)
        return cls(network, counts, prior, entries, specification, observed, copy(weights))

    @staticmethod
    def of(estimator: Any) -> Fit:
        """What a fitted estimator learned. A `Fit` passes through."""
        result = getattr(estimator, "result_", estimator)
        if not isinstance(result, Fit):
            raise PgmextError(
                "Expected a fitted PriorCountEstimator or MissingDataEM, which keeps the counts, "
                f"not this {type(estimator).__name__}. Get one by estimator.fit(model, data), "
                "as in MissingDataEM().fit(model, data)."
            )
        return result

    @property
    def rows(self) -> int:
        """Of sequences, each slice is a row."""
        return self.observed.rows

    @property
    def unshared(self) -> list[int]:
        """The variables, but for those of a dynamic network whose CPD repeats slice 0's."""
        return [v for v in range(len(self.network)) if v not in self.specification.repeats]

    @property
    def missing_cells(self) -> int:
        """The number of missing values, those of latent variables included."""
        return int(self.observed.missing[: self.specification.width].sum())

    @property
    def latents(self) -> list[Hashable]:
        """The variables that no row shows."""
        return self._names(self.network, self.observed.latents)

    @property
    def converged(self) -> bool:
        return self.runs[0].converged

    @property
    def history(self) -> tuple[float, ...]:
        """The objective by iteration, in the best EM run."""
        return self.runs[0].history

    @cached_property
    def incomplete_families(self) -> set[int]:
        """The variables that are missing in some row, or have a parent that is."""
        return self.families_with(self.observed.missing.nonzero()[0].tolist())

    @cached_property
    def direct_counts(self) -> Floats:
        """For each of `entries`, the rows that show it: nothing that EM filled in is counted."""
        return self.entries.join(self.observed.over(self.network.states))

    def families_with(self, variables: Iterable[int]) -> set[int]:
        """The variables whose CPDs involve any of `variables`: those and their children."""
        return {u for v in variables for u in (v, *self.network.children[v])}

    def entries_of(self, variables: Collection[int]) -> NDArray[np.bool_]:
        """Which of `entries` are in the CPDs of `variables`."""
        return np.repeat([v in variables for v in range(len(self.network))], self.entries.sizes)

    def _names(self, network: Network, variables: Iterable[int]) -> list[Hashable]:
        """The labels of `variables` in `network`; if it is dynamic, without their slices."""
        labels = network.labels(variables)
        return list(names_of(labels)) if self.specification.dynamic else labels

    def _unseen(self, network: Network) -> list[str]:
        """The distributions that no row shows, latent families aside, as `network` names them."""
        specification, entries = self.specification, self.entries
        exempt = self.families_with(self.observed.latents)
        exempt.update(specification.repeats, specification.unfitted.static)
        totals = entries.totals(self.direct_counts + self.entries_of(exempt))
        unseen = np.flatnonzero(totals == 0).tolist()
        return [network.describe_distribution(*entries.locate(x)) for x in unseen]

    @cached_property
    def labelled_counts(self) -> dict[Hashable, pd.DataFrame]:
        """By variable, a row for each state and a column for each configuration of the parents."""
        network, frames = self.network, {}
        for v in self.unshared:
            states, parents = configuration_index(network, [v]), network.parents[v]
            columns = configuration_index(network, parents) if parents else ["count"]
            values = self.counts[v].reshape(-1, network.cards[v]).T
            frames[network.variables[v]] = pd.DataFrame(values, states, columns, copy=True)
        return frames

    def verdict(self) -> str:
        """Whether EM converged, in a sentence."""
        iterations = count_of(len(self.history), "iteration")
        if self.converged:
            return f"EM converged after {iterations}."
        return (
            f"EM stopped after {iterations} without converging: its last step still changed a "
            f"probability by {self.runs[0].change:.2g}. Allow it more iterations."
        )

    def noisy_cpds_note(self) -> str:
        """A sentence on the noisy CPDs that became full ones, if there were any."""
        names = listing(map(Captions(self.network).variable, self.specification.unfitted.noisy))
        return names and (
            f"Link strengths are not learned, so a full CPD replaces the noisy one of {names}."
        )

    def summary(self) -> Report:
        """The method, what was missing, how EM ended, and the distributions with no data."""
        return self.report([])

    def report(self, variables: Any = None) -> Report:
        """The summary and each CPD's steps. Long CPDs are cut unless named in `variables`."""
        shown = self.network if self.specification.dynamic else Captions(self.network).relabelled()
        blocks = list(self._summary(shown))
        for v in self.unshared if variables is None else self.network.select(variables):
            most = _MOST_ENTRIES if variables is None else None
            blocks += self._steps(shown, self.specification.repeats.get(v, v), most)
        return Report(blocks)

    def plot(self) -> Picture:
        """The objective by iteration, for every EM run."""
        figure, best = new_figure(8, 3.4), self.runs[0]
        whole, close = figure.subplots(1, 2, sharex=True)
        for run in reversed(self.runs):  # the best goes on top
            history = np.array(run.history)
            steps, short = np.arange(len(history)) + 1, best.history[-1] - history
            style: dict[str, Any] = {"color": GREY, "linewidth": 0.8}
            if run is best:
                style = {"color": BLUE, "marker": "." * (len(history) <= 50)}
            whole.plot(steps, history, **style)
            close.plot(steps[short > 0], short[short > 0], **style)
        if len(self.runs) > 1:
            whole.legend(whole.lines[:-3:-1], ["best run", "other runs"], loc="lower right")
        figure.suptitle("EM converged" if self.converged else "EM stopped without converging")
        whole.set(xlabel="iteration", ylabel="objective")
        whole.locator_params(axis="x", integer=True, min_n_ticks=1)
        whole.ticklabel_format(axis="y", useOffset=False)
        close.set(xlabel="iteration", ylabel="distance below the last objective", yscale="log")
        close.yaxis.set_major_formatter("{x:g}")
        close.minorticks_off()
        return figure

    def to_dict(self) -> dict[str, Any]:
        """The summary and every CPD, with an axis for each parent and a last for the states."""
        network = self.network
        cpds = [
            {
                "variable": network.variables[v],
                "states": network.states[v],
                "parents": network.labels(network.parents[v]),
                "missing_cells": self.observed.missing[v],
                "counts": self.counts[v],
                "prior_counts": self.prior_counts[v],
                "probabilities": network.cpds[v],
            }
            for v in self.unshared
        ]
        facts = ("rows", "missing_cells", "latents", "converged", "history")
        return jsonable(
            {
                "method": "EM" if self.missing_cells else "counts",
                **{fact: getattr(self, fact) for fact in facts},
                "other_columns": self.observed.other_columns,
                "unseen_distributions": self._unseen(network),
                "cpds": cpds,
            }
        )

    def _summary(self, shown: Network) -> Blocks:
        yield Heading("CPDs learned from data")
        yield self._method(shown)
        if self.missing_cells:
            best_of = f", the best of {len(self.runs)} EM runs" * (len(self.runs) > 1)
            yield f"{self.verdict()} The objective is {self.history[-1]:,.3f}{best_of}."
        yield self.noisy_cpds_note()
        if static := self._names(shown, self.specification.unfitted.static):
            yield f"In one state for all slices, as in the model: {listing(static)}."
        if others := self.observed.other_columns:
            yield f"Not in the graph, so not used: {listing(others)}."
        if unseen := self._unseen(shown):
            named = "; ".join(unseen[:_MOST_NAMED])
            rest = f" and {len(unseen) - _MOST_NAMED:,} more" * (len(unseen) > _MOST_NAMED)
            data = "direct data" if self.missing_cells else "data"
            yield f"No {data} for {count_of(len(unseen), 'distribution')}: {named}{rest}."
        if len(self.history) > 1:
            yield Figure("The objective after each iteration of EM.", self.plot)

    def _method(self, shown: Network) -> str:
        row = "slice" if self.specification.dynamic else "row"
        rows = count_of(self.rows, row if self.sample_weight is None else f"weighted {row}")
        if not self.missing_cells:
            return f"Learned by counting {rows}: no cell is missing."
        latents = self._names(shown, self.observed.latents)
        hidden = len(latents) * self.rows
        missing, cells = self.missing_cells - hidden, self.rows * self.specification.width - hidden
        facts = []
        if missing:
            share = f"{missing / cells:.1%}" if 1000 * missing >= cells else "under 0.1%"
            facts += [f"{missing:,} of {cells:,} cells ({share}) {_verb(missing)} missing"]
        if latents:
            facts += [f"{listing(latents)} {_verb(len(latents))} never observed"]
        return f"Learned by EM from {rows}: {', and '.join(facts)}."

    def _steps(self, shown: Network, v: int, most: int | None) -> Blocks:
        """The CPD of `v` from counts to probabilities, with the labels of `shown`."""
        family, cpd = shown.family(v), self.network.cpds[v]
        *parents, name = shown.labels(family)
        shared = ", and so in every slice" * (v in self.specification.repeats.values())
        yield Heading(conditional(name, *parents) + shared, 2)
        counts, prior = self.counts[v], self.prior_counts[v]
        sums, rows = counts + prior, []
        totals = sums.sum(axis=-1)
        for entry in islice(np.ndindex(cpd.shape), most):
            states = [shown.states[u][s] for u, s in zip(family, entry, strict=True)]
            steps = [format_count(values[entry]) for values in (counts, prior, sums)]
            total = totals[entry[:-1]]
            fraction = f"{steps[-1]}/{format_count(total)}" if total else f"1/{shown.cards[v]}"
            rows.append([*states, *steps, fraction, format_probability(cpd[entry])])
        count = "expected count" if v in self.incomplete_families else "count"
        yield Table([*parents, name, count, "prior", "sum", "normalised", "P"], rows)
        if len(rows) < cpd.size:
            yield f"These are the first {len(rows)} of {cpd.size:,} entries."


def format_count(count: Any) -> str:
    """A count, with decimals only where it is not whole.

    >>> [format_count(x) for x in (12.0, 2.5, 1234.5678, 0.00125)]
    ['12', '2.5', '1234.57', '0.00125']
    """
    return f"{count:.3g}" if count < 1 else f"{count:.2f}".rstrip("0").rstrip(".")


def _verb(number: int) -> str:
    return "is" if number == 1 else "are"
