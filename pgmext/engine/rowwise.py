"""A batch as single queries, each row with its own evidence sliced out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from statistics import median
from typing import TypeVar

import numpy as np

from pgmext.core import (
    MISSING,
    Assignment,
    Evidence,
    Floats,
    ImpossibleEvidenceError,
    Integers,
    progress,
)
from pgmext.engine.engine import Engine
from pgmext.engine.evidence import EvidenceRows, split

T = TypeVar("T")


@dataclass(frozen=True)
class Rowwise:
    """The jobs of `Batch`, a row at a time."""

    engine: Engine
    rows: EvidenceRows

    def cost(self, asked: Sequence[int] | None, passes: int) -> float:
        """Rough nanoseconds a row: the median of three with a middling number of missing values."""
        by_missing = (self.rows.codes[:, :1000] == MISSING).sum(axis=0).argsort(kind="stable")
        planner, estimates = self.engine.planner, []
        for row in by_missing[max(0, len(by_missing) // 2 - 1) :][:3]:
            states, likelihoods = split(self.rows.evidence(int(row)))
            needed = None if asked is None else frozenset(asked).union(likelihoods)
            observed = frozenset(self.engine.model.entail(states))
            query = planner.plan(observed, needed, (), passes, True)
            fits = query.plan.fits(passes, self.engine.max_memory)
            estimates.append(query.cost() if fits else planner.slicing(query.plan, passes).cost())
        return median(estimates)

    def marginals(self, variables: Sequence[int]) -> tuple[Floats, Floats]:
        logs, posteriors = self._no_logs(), self._no_posteriors(variables)
        for row, answer in self._each(lambda given: self.engine.marginals(given, variables)):
            logs[row] = answer.log_probability
            posteriors[row] = list(chain.from_iterable(answer.distributions[v] for v in variables))
        return logs, posteriors.T

    def expected_counts(self, weights: Floats) -> tuple[Floats, list[Floats]]:
        model, logs = self.engine.model, self._no_logs()
        counts = [np.zeros(values.shape) for values in model.values[: model.given]]
        for row, (log_probability, families) in self._each(self.engine.families):
            logs[row] = log_probability
            for total, family in zip(counts, families, strict=True):
                total += weights[row] * family
        return logs, counts

    def most_probable(self) -> tuple[Floats, Integers]:
        return self._complete(lambda given: next(self.engine.best_first(given)))

    def sample(self, rng: np.random.Generator) -> tuple[Floats, Integers]:
        return self._complete(lambda given: self.engine.sample(given, rng))

    def _complete(
        self, fill: Callable[[Evidence], tuple[float, Assignment]]
    ) -> tuple[Floats, Integers]:
        logs, completed = self._no_logs(), self.rows.codes.copy()
        for row, (value, states) in self._each(fill):
            logs[row] = value
            completed[list(states), row] = list(states.values())
        return logs, completed

    def _each(self, query: Callable[[Evidence], T]) -> Iterator[tuple[int, T]]:
        """The answer for each possible row."""
        for row in progress(range(self.rows.size), "Rows"):
            with suppress(ImpossibleEvidenceError):
                yield row, query(self.rows.evidence(row))

    def _no_logs(self) -> Floats:
        return np.full(self.rows.size, -np.inf)

    def _no_posteriors(self, variables: Sequence[int]) -> Floats:
        return np.empty((self.rows.size, sum(self.engine.model.shape(variables))))
