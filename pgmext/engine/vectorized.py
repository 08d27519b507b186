"""A batch through one plan, with the rows as one more variable.

A column with missing values becomes an indicator: a factor of zeros and ones over its variable and
the rows. A complete column picks its states out of the factors, as evidence does. The derivative by
an indicator is the probability of each state together with the row's other cells: Darwiche (2003),
"A differential approach to inference in Bayesian networks".
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from pgmext.core import MISSING, Floats, Integers, progress
from pgmext.engine import costs, dense
from pgmext.engine.dense import Tape
from pgmext.engine.engine import Engine
from pgmext.engine.evidence import EvidenceRows
from pgmext.engine.layout import ROWS, Scope
from pgmext.engine.model import FactorModel
from pgmext.engine.plan import Plan
from pgmext.engine.semirings import FLOOR, LOG_MAX, LOG_SUM, SUM, Semiring, log
from pgmext.engine.tracing import draw, trace


class ColumnRoles(NamedTuple):
    """All that a batch's plan depends on: the relevant factors, and how each column enters."""

    factors: Scope
    complete: frozenset[int]
    indicators: tuple[tuple[int, int], ...]  # each variable, and its indicator's key in the plan

    @classmethod
    def of(cls, model: FactorModel, rows: EvidenceRows, asked: Sequence[int] | None) -> Self:
        """The roles for the marginals of `asked` or, for None, with every factor."""
        complete = frozenset(np.flatnonzero(rows.codes.min(axis=1) != MISSING).tolist())
        complete = complete.difference(rows.likelihoods, rows.unsliced)
        seen = np.flatnonzero(rows.codes.max(axis=1) != MISSING).tolist()
        factors = model.relevant(None if asked is None else [*asked, *seen])
        indicated = sorted({*seen, *(asked or ())} - complete)
        return cls(tuple(factors), complete, tuple((v, len(model.scopes) + v) for v in indicated))

    def scopes(self, model: FactorModel) -> dict[int, Scope]:
        """Each factor's variables. A last one of ones makes sure that the result has rows."""
        scopes: dict[int, Scope] = {key: (v, ROWS) for v, key in self.indicators}
        for f in self.factors:
            free = tuple(v for v in model.scopes[f] if v not in self.complete)
            scopes[f] = free if free == model.scopes[f] else (*free, ROWS)
        return scopes | {len(model.scopes) + len(model.cards): (ROWS,)}


def row_bytes(plan: Plan) -> float:
    """The memory that each row of a chunk takes."""
    return plan.recorded_bytes / costs.WIDTH + 8


@dataclass(frozen=True)
class Vectorized:
    """The jobs of `Batch`, in chunks of rows."""

    engine: Engine
    rows: EvidenceRows
    roles: ColumnRoles
    plan: Plan

    def cost(self, asked: Sequence[int] | None, passes: int) -> float:
        """Rough nanoseconds a row, planning included."""
        planning = (costs.SEARCH + passes * costs.STEP) * len(self.plan.scopes)
        return planning / self.rows.size + passes * self.plan.cost / costs.WIDTH

    def marginals(self, variables: Sequence[int]) -> tuple[Floats, Floats]:
        logs, keys = np.empty(self.rows.size), dict(self.roles.indicators)
        posteriors, parts = self._no_posteriors(variables)
        wanted = [keys[v] for v in variables if v in keys]
        for rows, tape, seed in self._sums(logs, recorded=bool(wanted)):
            derivatives = tape.backward(seed, wanted) if wanted else {}
            for v, part in zip(variables, parts, strict=True):
                if v in keys:
                    values = tape.semiring.times(tape.factors[keys[v]], derivatives[keys[v]])
                    part[:, rows] = tape.semiring.to_probability(values)
                else:
                    part[:, rows] = self.rows.indicator(v, len(part), rows, SUM)
        return logs, posteriors

    def predictions(self, variables: Sequence[int]) -> Floats:
        keys = list(map(dict(self.roles.indicators).__getitem__, variables))
        posteriors, parts = self._no_posteriors(variables)
        for rows, tape, _ in self._sums(np.empty(self.rows.size)):
            # Not divided by P(row): an impossible row may be possible without one of its cells.
            derivatives = tape.backward(np.full(tape.value.shape, tape.semiring.one), keys)
            for key, part in zip(keys, parts, strict=True):
                part[:, rows] = tape.semiring.normalised(derivatives[key])
        return posteriors

    def expected_counts(self, weights: Floats) -> tuple[Floats, list[Floats]]:
        model, logs = self.engine.model, np.empty(self.rows.size)
        counts = [np.zeros(values.shape) for values in model.values[: model.given]]
        for rows, tape, seed in self._sums(logs):
            semiring = tape.semiring
            seed = semiring.times(seed, semiring.from_probability(weights[rows]))
            derivatives = tape.backward(seed, range(len(counts)))
            for f, total in enumerate(counts):
                expected = semiring.to_probability(semiring.times(tape.factors[f], derivatives[f]))
                view, index = self._pick(total, f, rows)
                if index:
                    np.add.at(view, index, expected)
                else:
                    view += expected
        return logs, counts

    def most_probable(self) -> tuple[Floats, Integers]:
        logs, completed = np.empty(self.rows.size), self.rows.codes.copy()
        for rows in self._chunks():
            tape = self._forward(LOG_MAX, rows)
            logs[rows] = tape.value + self._log_scales(rows)
            for v, states in trace(tape, lambda worth: worth.argmax(axis=-1)).items():
                completed[v, rows] = states
        return logs, completed

    def sample(self, rng: np.random.Generator) -> tuple[Floats, Integers]:
        logs, completed = np.empty(self.rows.size), self.rows.codes.copy()
        for rows, tape, _ in self._sums(logs):
            for v, states in draw(tape, rng).items():
                if v < len(completed):  # not auxiliary
                    completed[v, rows] = states
        return logs, completed

    def _no_posteriors(self, variables: Sequence[int]) -> tuple[Floats, list[Floats]]:
        """An array of shape (states, rows), and each variable's part of it."""
        cards = self.engine.model.shape(variables)
        posteriors = np.empty((sum(cards), self.rows.size))
        return posteriors, np.split(posteriors, np.cumsum(cards, dtype=int))[:-1]

    def _chunks(self) -> Iterator[slice]:
        budget = max(costs.CHUNK_BYTES, costs.STEP_BYTES * len(self.plan.steps))
        each = row_bytes(self.plan)
        room = self.engine.max_memory / 2 / each  # two chunks overlap
        width = int(min(max(budget / each, costs.LEAST_WIDTH), costs.MOST_WIDTH, room))
        for start in progress(range(0, self.rows.size, width), "Rows"):
            yield slice(start, start + width)

    def _sums(self, logs: Floats, recorded: bool = True) -> Iterator[tuple[Any, Tape, Floats]]:
        """Rows, their forward pass, and the seed that normalises it. Fills in `logs`."""
        for rows in self._chunks():
            tape = self._forward(SUM, rows, recorded)
            safe = tape.value > FLOOR
            logs[rows] = log(tape.value) + self._log_scales(rows)
            if safe.any():
                yield rows, tape, safe / np.maximum(tape.value, FLOOR)
            if not safe.all():
                again = rows.start + np.flatnonzero(~safe)
                tape = self._forward(LOG_SUM, again, recorded)
                logs[again] = tape.value + self._log_scales(again)
                yield again, tape, np.where(tape.value > -np.inf, -tape.value, -np.inf)

    def _forward(self, semiring: Semiring, rows: Any, recorded: bool = True) -> Tape:
        """The one place where a chunk meets its executor."""
        model = self.engine.model
        factors = {
            key: self.rows.indicator(v, model.cards[v], rows, semiring)
            for v, key in self.roles.indicators
        }
        for f in self.roles.factors:
            view, index = self._pick(model.values[f], f, rows)
            factors[f] = model.scaled(f, view[index], semiring)
        factors[max(self.plan.scopes)] = np.full(self.rows.codes[0, rows].shape, semiring.one)
        return dense.forward(self.plan, semiring, factors, recorded)

    def _log_scales(self, rows: Any) -> Any:
        return self.engine.model.log_scale + self.rows.log_scales(rows)

    def _pick(self, values: Floats, f: int, rows: Any) -> tuple[Floats, Any]:
        """A factor with the complete columns' axes last, and the rows' index into those axes."""
        scope, complete = self.engine.model.scopes[f], self.roles.complete
        if complete.isdisjoint(scope):
            return values, ()
        order = sorted(range(len(scope)), key=lambda axis: scope[axis] in complete)
        states = [self.rows.codes[v, rows] for v in scope if v in complete]
        return values.transpose(order), (..., *states)
