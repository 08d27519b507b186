"""A table's rows as single queries, each with its own evidence sliced out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from statistics import median
from typing import TypeVar

import numpy as np

from pgmext.core import MISSING, Evidence, Floats, ImpossibleEvidenceError, Integers, progress
from pgmext.engine.engine import Engine

T = TypeVar("T")


@dataclass(frozen=True)
class RowsAlone:
    """The jobs of `Batch`, a row at a time."""

    engine: Engine
    codes: Integers

    def cost(self, asked: Sequence[int] | None, passes: int) -> float:
        """Rough nanoseconds a row: the median of three rows with a middling number of gaps."""
        by_gaps = (self.codes[:, :1000] == MISSING).sum(axis=0).argsort(kind="stable").tolist()
        needed, costs = None if asked is None else frozenset(asked), []
        for row in by_gaps[max(0, len(by_gaps) // 2 - 1) :][:3]:
            route = self.engine.router.route(frozenset(self._evidence(row)), needed, (), passes)
            costs.append((30_000 + route.overhead) * (1 + passes) / 2 + passes * route.plan.cost)
        return median(costs)

    def marginals(self, variables: Sequence[int]) -> tuple[Floats, Floats]:
        logs = self._no_logs()
        posteriors = np.empty((len(logs), sum(self.engine.network.shape(variables))))
        for row, found in self._each(lambda given: self.engine.marginals(given, None, variables)):
            logs[row] = found.log_probability
            posteriors[row] = list(chain.from_iterable(found.distributions[v] for v in variables))
        return logs, posteriors.T

    def expected_counts(self, weights: Floats) -> tuple[Floats, list[Floats]]:
        logs, counts = self._no_logs(), [np.zeros(table.shape) for table in self.engine.cpds]
        for row, found in self._each(self.engine.families):
            logs[row] = found.log_probability
            for total, family in zip(counts, found.tables, strict=True):
                total += weights[row] * family
        return logs, counts

    def most_probable(self) -> tuple[Floats, Integers]:
        return self._complete(lambda given: next(self.engine.best_first(given)))

    def sample(self, rng: np.random.Generator) -> tuple[Floats, Integers]:
        return self._complete(lambda given: self.engine.sample(given, rng))

    def _complete(
        self, fill: Callable[[Evidence], tuple[float, Evidence]]
    ) -> tuple[Floats, Integers]:
        logs, completed = self._no_logs(), self.codes.copy()
        for row, (value, states) in self._each(fill):
            logs[row] = value
            completed[list(states), row] = list(states.values())
        return logs, completed

    def _each(self, query: Callable[[Evidence], T]) -> Iterator[tuple[int, T]]:
        """The answer for each possible row."""
        for row in progress(range(self.codes.shape[1]), "Rows"):
            with suppress(ImpossibleEvidenceError):
                yield row, query(self._evidence(row))

    def _evidence(self, row: int) -> Evidence:
        return {v: state for v, state in enumerate(self.codes[:, row].tolist()) if state != MISSING}

    def _no_logs(self) -> Floats:
        return np.full(self.codes.shape[1], -np.inf)
