"""One-way sensitivity analysis: which CPD entries an answer depends on, and how much.

`sensitivity_functions` has the mathematics. This module ranks the entries, labels them and reports.
"""

from collections.abc import Hashable, Mapping
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmext.core import Captions, Floats, Integers, Network, PgmextError, Query, check_memory
from pgmext.core.terminal import printable
from pgmext.core.wording import conditional, listing, shortened
from pgmext.engine import ModelOrEngine, prepare
from pgmext.engine.conflicts import narrowing
from pgmext.reasons.reporting import Findings, Summarised, about, spell_given
from pgmext.reasons.sensitivity_functions import STEP, SensitivityFunctions, difference, rounded
from pgmext.report import Blocks, Figure, Heading, Picture, Table, new_figure, pictures
from pgmext.report.numbers import contrast, format_number, format_probability

_SHOWN = 10
_KEY = {
    "derivative": "the change in the answer for each unit of change in the entry",
    "stays most probable for": "the values that the entry can take while that state still leads",
}
# What the arrays and the labelled result take together, measured with tracemalloc.
_ENTRY_BYTES, _DISTRIBUTION_BYTES, _PARENT_BYTES = 230, 200, 40


@dataclass(frozen=True)
class SensitivityCurve:
    """An answer as a function of one CPD entry t: (αt + β) / (γt + δ).

    Calling it gives NaN where t would make the evidence impossible.

    Examples
    --------
    >>> SensitivityCurve(alpha=1, beta=0, gamma=1, delta=1)([0, 1])
    array([0. , 0.5])
    """

    alpha: float
    beta: float
    gamma: float
    delta: float

    def __call__(self, t: ArrayLike) -> Floats:
        return _curve(np.asarray(t, float), np.array(astuple(self)))


def _curve(t: Floats, coefficients: Floats) -> Floats:
    alpha, beta, gamma, delta = coefficients
    evidence = difference(gamma * t, -delta)
    return (alpha * t + beta) / np.where(evidence > 0, evidence, np.nan)


@dataclass(frozen=True, eq=False)
class Sensitivity(Summarised):
    """How an answer depends on each CPD entry.

    Attributes
    ----------
    query, evidence, do : dict
    probability : float
        The answer.
    most_probable : hashable
        The most probable state of the query's variable.
    table : DataFrame
        A row for each entry, with the columns ``variable``, ``state``, ``given`` (the parents'
        states), ``value``, ``derivative`` and ``effect``. The largest effect comes first. It is the
        derivative times 0.01, or times the entry's distance from 0 or 1 if that is less. A variable
        that is set or has one state has no row. A noisy CPD's entries are its link strengths, each
        ``given`` one parent's state, and its leak, ``given`` nothing.
    """

    query: Findings
    evidence: Findings
    do: Findings
    probability: float
    most_probable: Hashable
    table: pd.DataFrame
    _lines: SensitivityFunctions
    _ranked: Integers  # each row's place in the arrays of `_lines`
    _query: Query

    def curve(
        self, variable: Hashable, state: Hashable, given: Mapping[Any, Any] | None = None
    ) -> SensitivityCurve:
        """The exact answer as a function of the entry P(variable=state | given)."""
        entry = self._find(variable, state, given)
        return SensitivityCurve(*self._lines.coefficients(entry).tolist())

    def stable_range(
        self, variable: Hashable, state: Hashable, given: Mapping[Any, Any] | None = None
    ) -> tuple[float, float]:
        """The values of P(variable=state | given) between which `most_probable` stays the same."""
        entry, (low, high) = self._find(variable, state, given), self._lines.stable_ranges
        return float(low[entry]), float(high[entry])

    def stable_ranges(self) -> pd.DataFrame:
        """`table` with the ends of each entry's `stable_range` as columns ``low`` and ``high``."""
        low, high = self._lines.stable_ranges
        return self.table.assign(low=low[self._ranked], high=high[self._ranked])

    def _facts(self) -> dict[str, object]:
        return {"table": self.stable_ranges()}

    def _blocks(self) -> Blocks:
        return [*self._summary(), *about(self._query.network, self._query, _KEY)]

    def _summary(self) -> Blocks:
        lines, listed = self._lines, self._headline
        moving = self._ranked[lines.derivatives[self._ranked] != 0]
        shown = listed[lines.derivatives[listed] != 0][:_SHOWN].tolist()
        tiny = (lines.matters & (lines.steps < STEP))[listed].any()
        yield Heading(f"Sensitivity of {self._question} = {format_probability(self.probability)}")
        if shown:
            header = ["entry", "value", "derivative", "effect"]
            cells = [[*header, f"{self._best} stays most probable for"], *map(self._row, shown)]
            header, *rows = cells if tiny else [row[:3] + row[4:] for row in cells]
            yield Table(header, rows)
        kinds = "CPD entries, link strengths and leaks" if lines.network.gates else "CPD entries"
        text = f"The answer moves with {len(moving):,} of the {len(self._ranked):,} {kinds}."
        if structural := np.count_nonzero(lines.steps[moving] == 0):
            text += f" Zeros and ones, {structural:,} of those, are left out as structural."
        text += " As an entry moves, the rest of its distribution keeps its proportions."
        if tiny:
            text += f" Its effect is its derivative times a step of {STEP},"
            text += " or of its distance from 0 or 1 if that is less."
        yield text
        yield self._nearest_change()
        yield Figure("The answer as each entry moves either way.", self.plot) if shown else ""

    def _row(self, entry: int) -> list[str]:
        low, high = (ends[entry] for ends in self._lines.stable_ranges)
        stable = "any value" if (low, high) == (0, 1) else " to ".join(contrast(low, high))
        numbers = self._lines.derivatives[entry] * np.array([1, self._lines.steps[entry]])
        signed = ["+" * bool(number > 0) + format_number(number) for number in numbers]
        return [self._name(entry), format_probability(self._lines.values[entry]), *signed, stable]

    def plot(self, change: float = 0.1) -> Picture:
        """A tornado plot of the entries that move the answer most when they move by `change`.

        An entry within 0.01 of 0 or 1 moves by no more than that distance.
        """
        if not change > 0:
            raise PgmextError(f"change must be positive, not {change}.")
        ranked = self._headline[self._lines.matters[self._headline]]
        steps = self._lines.steps[ranked]
        moves = np.where(steps < STEP, steps.clip(max=change), change)
        moved = np.clip(self._lines.values[ranked] + [-moves, moves], 0, 1)
        answers = _curve(moved, self._lines.coefficients(ranked))
        # An entry that can make the evidence impossible scales both lines alike on the way there.
        shifts = np.nan_to_num(answers - self.probability)
        widest = np.argsort(-np.abs(shifts).sum(axis=0), kind="stable")[:_SHOWN][::-1]

        figure = new_figure(8, 1.5 + 0.32 * len(widest))
        axes = figure.subplots()
        sides = [("lowered", pictures.ORANGE), ("raised", pictures.BLUE)]
        for shift, (verb, colour) in zip(shifts[:, widest], sides, strict=True):
            name = f"entry {verb} by {change:g}"
            axes.barh(range(len(shift)), shift, left=self.probability, color=colour, label=name)
        names = [printable(shortened(self._name(entry), 60)) for entry in ranked[widest]]
        axes.set_yticks(range(len(names)), names)
        axes.axvline(self.probability, color=pictures.INK, linewidth=1)
        axes.use_sticky_edges = False
        figure.supxlabel(printable(shortened(self._question, 90)), fontsize="medium")
        tiny = (moves[widest] < change).any()
        note = "A tiny entry moves only by its own size." if tiny else None
        figure.legend(loc="outside upper right", ncols=2, frameon=False, title=note)
        return figure

    @cached_property
    def _headline(self) -> Integers:
        """The ranked entries but zeros, ones, and one of each two that mirror each other."""
        entries, values = self._lines.entries, self._lines.values
        distinct, firsts = np.ones(len(values), bool), entries.starts[entries.lengths == 2]
        distinct[firsts + (values[firsts + 1] >= STEP)] = False  # a tiny entry has the digits
        for v, gate in self._lines.network.gates.items():
            if gate.shape[-1] == 2:  # a strength is the probability of the stronger state
                entries.split(distinct)[v][:] = np.arange(2) != gate.weakest
        return self._ranked[(distinct & (self._lines.steps > 0))[self._ranked]]

    @property
    def _question(self) -> str:
        given = spell_given(self._query.network, self.evidence, self.do)
        return conditional(self._describe(self._query.event), given)

    @property
    def _best(self) -> str:
        return self._describe({self._lines.target: self._lines.best})

    def _describe(self, states: Mapping[int, int]) -> str:
        network = self._query.network
        return Captions(network).spell(network.decode(states), len(states))

    def _nearest_change(self) -> str:
        lines, (low, high) = self._lines, self._lines.stable_ranges
        ends = np.stack([np.where(low > 0, low, np.inf), np.where(high < 1, high, np.inf)], axis=1)
        decisive = np.isfinite(ends).any(axis=1)
        aside = ", zeros and ones aside," * bool((decisive & (lines.steps == 0)).any())
        entries = np.sort(self._headline[decisive[self._headline]])
        if not len(entries):
            return f"No one entry{aside} can stop {self._best} being the most probable state."
        if not difference(*np.sort(lines.posterior)[-2:]):
            return f"{self._best} is tied for most probable, and the least move breaks the tie."
        distances = np.abs(ends[entries] - lines.values[entries, None]) / lines.steps[entries, None]
        row, side = np.unravel_index(rounded(distances).argmin(), distances.shape)
        start, end = contrast(lines.values[entries[row]], ends[entries[row], side])
        measure = " in such steps" * bool((lines.steps[entries] < STEP).any())
        return (
            f"The smallest move{measure}{aside} that stops {self._best} being the most probable "
            f"state takes {self._name(entries[row])} from {start} to {end}."
        )

    def _name(self, entry: int) -> str:
        network, entries = self._lines.network, self._lines.entries
        distribution = int(entries.starts.searchsorted(entry, "right")) - 1
        v, given = entries.locate(distribution)
        event = self._describe({v: int(entry - entries.starts[distribution])})
        if v in network.gates:
            cause = self._describe(_causes(network, v)[given[0]])
            return f"link {cause} → {event}" if cause else f"leak → {event}"
        return conditional(event, self._describe(dict(zip(network.parents[v], given, strict=True))))

    def _find(self, variable: Hashable, state: Hashable, given: Mapping[Any, Any] | None) -> int:
        network = self._lines.network
        v, states = network.variable(variable), network.encode(given)
        if v in self._lines.do:
            raise PgmextError(f"{variable!r} is set by the intervention, so its CPD plays no part.")
        first = sum(self._lines.entries.sizes[:v])
        if v in network.gates:
            if len(states) > 1 or states not in (causes := _causes(network, v)):
                raise PgmextError(
                    f"{variable!r} has a noisy CPD: give one parent's state for a link strength, "
                    "or none for the leak."
                )
            return first + causes.index(states) * network.cards[v] + network.state(v, state)
        if states.keys() != set(network.parents[v]):
            parents = listing(network.labels(network.parents[v])) or "it has none"
            raise PgmextError(f"Give a state for exactly the parents of {variable!r}: {parents}.")
        place = [*(states[u] for u in network.parents[v]), network.state(v, state)]
        return first + int(np.ravel_multi_index(place, network.parameters[v].shape))


def _causes(network: Network, v: int) -> list[dict[int, int]]:
    """What makes each of a gate's draws: a parent in a state or, for the leak, nothing."""
    return [*({u: state} for u in network.parents[v] for state in range(network.cards[u])), {}]


def sensitivity(
    model: ModelOrEngine,
    query: Mapping[Any, Any],
    evidence: Mapping[Any, Any] | None = None,
    *,
    do: Mapping[Any, Any] | None = None,
    max_memory: float | None = None,
) -> Sensitivity:
    """The derivative of P(query | evidence) by every CPD entry.

    When an entry moves, the other entries of its distribution keep their proportions. If they
    are all zero, they share the remainder equally.

    Parameters
    ----------
    model : DiscreteBayesianNetwork or ExactInference
        An `ExactInference` saves planning the computation again on each call.
    query : mapping
        One variable and its state.
    evidence : mapping, optional
    do : mapping, optional
        States set by intervention.
    max_memory : float
        In bytes.

    Returns
    -------
    Sensitivity

    See Also
    --------
    credible_interval : How unsure the answer is, for CPDs learned from data.
    explain : What the findings, not the CPDs, did to it.

    Examples
    --------
    >>> import pgmext as px
    >>> result = px.sensitivity(px.example_network("gene"), {"A": "active"}, {"C": "active"})
    >>> result.table.iloc[0, :5].to_dict()
    {'variable': 'A', 'state': 'active', 'given': {}, 'value': 0.3, 'derivative': 1.189...}
    >>> print(result.curve("A", "active")(0.5).round(3))
    0.711
    >>> result.stable_range("A", "active")
    (0.288..., 1.0)
    """
    engine, asked = prepare(model, query, evidence, do, max_memory)
    network = engine.network
    memory = sum(
        cpd.size * (_ENTRY_BYTES + (_DISTRIBUTION_BYTES + _PARENT_BYTES * cpd.ndim) / cpd.shape[-1])
        for cpd in network.parameters
    )
    check_memory(memory, "The derivative by every CPD entry", engine.max_memory)

    with narrowing(engine, asked):
        lines = SensitivityFunctions(engine, asked)
    effects = lines.derivatives * rounded(lines.steps)
    ranked = np.lexsort((-np.abs(lines.derivatives), -np.abs(effects)))
    ranked = ranked[lines.movable[ranked]]
    columns = {"value": lines.values, "derivative": lines.derivatives, "effect": effects}
    numbers = {name: column[ranked] for name, column in columns.items()}
    return Sensitivity(
        network.decode(asked.event),
        asked.findings,
        asked.settings,
        float(lines.posterior[lines.state]),
        network.states[lines.target][lines.best],
        pd.DataFrame(_labels(lines, ranked) | numbers, copy=False),
        lines,
        ranked,
        asked,
    )


def _labels(lines: SensitivityFunctions, ranked: Integers) -> dict[str, Any]:
    network = lines.network
    states: list[Hashable] = []
    givens: list[dict[Hashable, Hashable]] = []
    for v, parents in enumerate(network.parents):
        names = network.labels(parents)
        settings = product(*[network.states[u] for u in parents])
        if v in network.gates:
            givens += map(network.decode, _causes(network, v))
        else:
            givens += [dict(zip(names, setting, strict=False)) for setting in settings]
        states += network.states[v] * (network.parameters[v].size // network.cards[v])
    labels = {
        "variable": np.fromiter(network.variables, object).repeat(lines.entries.sizes),
        "state": np.fromiter(states, object),
        "given": np.fromiter(givens, object).repeat(lines.entries.lengths),
    }
    rows = pd.RangeIndex(len(ranked))
    return {
        name: pd.Series(column[ranked], rows, object, copy=False) for name, column in labels.items()
    }
