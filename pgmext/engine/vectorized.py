"""A table's rows through one plan, as one more variable.

A column with gaps becomes a factor of zeros and ones over its variable and the rows. A complete
column picks its states out of the tables, as evidence does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from pgmext.core import MISSING, Floats, Integers, Network, progress
from pgmext.engine.engine import Engine
from pgmext.engine.layout import ROWS, Scope
from pgmext.engine.plan import Plan, Tape
from pgmext.engine.semirings import FLOOR, LOG_MAX, LOG_SUM, SUM, Semiring, log
from pgmext.engine.tracing import draw, trace

WIDTH = 256  # rows that plans are priced for
LEAST_WIDTH = 64  # narrower chunks would spend their time in the interpreter
_CHUNK_BYTES = 2**25


class Pattern(NamedTuple):
    """What a plan depends on. Table v has the key v, and its column ``len(network) + v``."""

    tables: Scope
    complete: frozenset[int]
    indicated: Scope

    @classmethod
    def of(cls, network: Network, codes: Integers, asked: Sequence[int] | None) -> Self:
        """The pattern for the marginals of `asked`, or for None one with every table."""
        complete = frozenset(np.flatnonzero(codes.min(axis=1) != MISSING).tolist())
        seen = np.flatnonzero(codes.max(axis=1) != MISSING).tolist()
        tables = range(len(network)) if asked is None else network.ancestors([*asked, *seen])
        return cls(
            tuple(sorted(tables)), complete, tuple(sorted({*seen, *(asked or ())} - complete))
        )

    def scopes(self, network: Network) -> dict[int, Scope]:
        """Each factor's variables. A last one of ones makes sure that the result has rows."""
        scopes: dict[int, Scope] = {len(network) + v: (v, ROWS) for v in self.indicated}
        for v in self.tables:
            free = tuple(u for u in network.family(v) if u not in self.complete)
            scopes[v] = free if free == network.family(v) else (*free, ROWS)
        return scopes | {2 * len(network): (ROWS,)}


class Schedule(NamedTuple):
    pattern: Pattern
    plan: Plan

    @property
    def row_bytes(self) -> float:
        return self.plan.memory / WIDTH + 8


@dataclass(frozen=True)
class RowsTogether:
    """The jobs of `Batch`, in chunks of rows that fit the processor's cache."""

    engine: Engine
    schedule: Schedule
    codes: Integers

    def marginals(self, variables: Sequence[int]) -> tuple[Floats, Floats]:
        network, logs = self.engine.network, np.empty(self.codes.shape[1])
        posteriors = np.empty((sum(network.shape(variables)), len(logs)))
        for rows, tape, seed in self._sums(logs):
            semiring, end = tape.semiring, 0
            derivatives = tape.backward(seed, [len(network) + v for v in variables])
            for v in variables:
                start, end, key = end, end + network.cards[v], len(network) + v
                if key in derivatives:
                    values = semiring.times(tape.factors[key], derivatives[key])
                    posteriors[start:end, rows] = semiring.to_probability(values)
                else:
                    posteriors[start:end, rows] = self._indicator(v, rows)
        return logs, posteriors

    def expected_counts(self, weights: Floats) -> tuple[Floats, list[Floats]]:
        logs = np.empty(self.codes.shape[1])
        counts = [np.zeros(table.shape) for table in self.engine.cpds]
        for rows, tape, seed in self._sums(logs):
            semiring = tape.semiring
            seed = semiring.times(seed, semiring.from_probability(weights[rows]))
            derivatives = tape.backward(seed, range(len(counts)))
            for v, total in enumerate(counts):
                cells = semiring.to_probability(semiring.times(tape.factors[v], derivatives[v]))
                view, index = self._pick(total, v, rows)
                if index:
                    np.add.at(view, index, cells)
                else:
                    view += cells
        return logs, counts

    def most_probable(self) -> tuple[Floats, Integers]:
        logs, completed = np.empty(self.codes.shape[1]), self.codes.copy()
        for rows in self._chunks():
            tape = self._forward(LOG_MAX, rows)
            logs[rows] = tape.value
            for v, states in trace(tape, lambda worth: worth.argmax(axis=-1)).items():
                completed[v, rows] = states
        return logs, completed

    def sample(self, rng: np.random.Generator) -> tuple[Floats, Integers]:
        logs, completed = np.empty(self.codes.shape[1]), self.codes.copy()
        for rows, tape, _ in self._sums(logs):
            for v, states in draw(tape, rng).items():
                completed[v, rows] = states
        return logs, completed

    def _chunks(self) -> Iterator[slice]:
        budget = min(_CHUNK_BYTES, self.engine.max_memory / 2)  # two chunks overlap
        width = int(np.clip(budget / self.schedule.row_bytes, LEAST_WIDTH, 8192))
        for start in progress(range(0, self.codes.shape[1], width), "Rows"):
            yield slice(start, start + width)

    def _sums(self, logs: Floats) -> Iterator[tuple[Any, Tape, Floats]]:
        """Rows, their forward pass, and the seed that normalises it. Fills in `logs`."""
        for rows in self._chunks():
            tape = self._forward(SUM, rows)
            safe = tape.value > FLOOR
            logs[rows] = log(tape.value)
            yield rows, tape, safe / np.maximum(tape.value, FLOOR)
            if not safe.all():
                again = rows.start + np.flatnonzero(~safe)
                tape = self._forward(LOG_SUM, again)
                logs[again] = tape.value
                yield again, tape, np.where(tape.value > -np.inf, -tape.value, -np.inf)

    def _forward(self, semiring: Semiring, rows: Any) -> Tape:
        size, pattern = len(self.engine.network), self.schedule.pattern
        factors = {size + v: self._indicator(v, rows) for v in pattern.indicated}
        for v in pattern.tables:
            view, index = self._pick(self.engine.cpds[v], v, rows)
            factors[v] = view[index]
        factors[2 * size] = np.ones(self.codes[0, rows].shape)
        factors = {key: semiring.from_probability(factor) for key, factor in factors.items()}
        return self.schedule.plan.forward(semiring, factors)

    def _indicator(self, v: int, rows: Any) -> Floats:
        """For each state and row, one if the row allows that state."""
        cells = self.codes[v, rows]
        states = np.arange(self.engine.network.cards[v], dtype=cells.dtype)
        return ((states[:, None] == cells) | (cells == MISSING)).astype(np.float64)

    def _pick(self, table: Floats, v: int, rows: Any) -> tuple[Floats, Any]:
        """The table with the complete columns' axes last, and the rows' index into those axes."""
        family, complete = self.engine.network.family(v), self.schedule.pattern.complete
        if complete.isdisjoint(family):
            return table, ()
        order = sorted(range(len(family)), key=lambda axis: family[axis] in complete)
        states = [self.codes[u, rows] for u in family if u in complete]
        return table.transpose(order), (..., *states)
