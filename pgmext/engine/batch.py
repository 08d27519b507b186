"""Exact inference for many rows of evidence, in whichever way is estimated to be quicker.

Rows go through one plan together (`vectorized`), unless the model is so dense that slicing out each
row's own evidence saves more (`Rowwise`). Sums go to a circuit once that pays (`compiled`), and
only the rows that underflow there come back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from statistics import median
from typing import Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from pgmext.core import (
    MISSING,
    Evidence,
    Floats,
    ImpossibleEvidenceError,
    Integers,
    TooLargeError,
    code_type,
    progress,
)
from pgmext.engine import costs
from pgmext.engine.compiled import Compiled
from pgmext.engine.engine import Engine
from pgmext.engine.jobs import BatchJob, Job
from pgmext.engine.slicing import slice_plan
from pgmext.engine.vectorized import Vectorized, vectorize

T = TypeVar("T")
Strategy: TypeAlias = "Rowwise | Vectorized"


@dataclass(frozen=True)
class Batch:
    """Exact inference on `codes` of shape (variables, rows), where `MISSING` is unobserved.

    An impossible row has log probability minus infinity and NaN posteriors; nothing raises.

    Examples
    --------
    >>> from pgmext.core import Network
    >>> network = Network("AB", [(0, 1)] * 2, [(), (0,)], [[0.8, 0.2], [[0.9, 0.1], [0.1, 0.9]]])
    >>> codes = np.array([[-1, 1], [1, 1]])
    >>> np.exp(Batch(Engine(network)).log_probabilities(codes)).round(2)
    array([0.26, 0.18])
    """

    engine: Engine
    # EM counts in the same rows on every pass, so they are priced once, by their hash.
    _prices: dict[int, float] = field(default_factory=dict, repr=False, compare=False)

    def with_cpds(self, values: Sequence[Floats]) -> Self:
        """The same plans with other numbers in the factors, which are not checked."""
        return type(self)(self.engine.with_cpds(values), self._prices)

    def log_probabilities(self, codes: Integers) -> Floats:
        """log P(row) for each row."""
        return self._marginals(BatchJob(codes, costs.FORWARD))[0]

    def marginals(self, codes: Integers, variables: Sequence[int]) -> tuple[Floats, Floats]:
        """log P(row), and the posteriors of `variables` in an array of shape (states, rows)."""
        return self._marginals(BatchJob(codes, costs.BOTH_WAYS, variables))

    def subsets(
        self, evidence: Evidence, known: NDArray[np.bool_], target: int
    ) -> tuple[Floats, Floats]:
        """log P(subset), and the posteriors of `target` in an array of shape (states, subsets).

        ``known[i, j]`` says whether subset `i` has finding `j`, in the order of `evidence`.
        """
        model = self.engine.model
        every = Job(model, evidence)
        codes = np.full((len(model.variables), len(known)), MISSING, code_type(max(model.cards)))
        for v, switches in zip(evidence, known.T, strict=True):
            codes[v, switches] = every.states.get(v, 0)
        job = BatchJob(codes, costs.BOTH_WAYS, [target], likelihoods=every.likelihoods)
        return self._marginals(job)

    def predictions(self, codes: Integers, variables: Sequence[int]) -> Floats:
        """Each variable's posterior given the row's other cells, in an array (states, rows)."""
        if len(variables) == 1:
            codes = codes.copy()
            codes[variables[0]] = MISSING
        labels = frozenset(v for v in variables if (codes[v] != MISSING).any())
        return self._marginals(BatchJob(codes, costs.BOTH_WAYS, variables, labels=labels))[1]

    def expected_counts(
        self, codes: Integers, weights: Floats | None = None
    ) -> tuple[Floats, list[Floats]]:
        """log P(row), and how often each factor's entries are expected to occur among the rows."""
        job = BatchJob(codes, costs.BOTH_WAYS, whole=True)
        weights = np.ones(job.size) if weights is None else weights
        dense = cache(partial(self._strategy, job))
        if job.size and (rows := hash(codes.tobytes())) not in self._prices:
            self._prices[rows] = dense().running
        if not (compiled := self._compiled(job, lambda: self._prices[rows])):
            return dense().expected_counts(weights)
        logs, counts = compiled.expected_counts(job, weights)
        if (again := np.isnan(logs)).any():
            logs[again], more = self._strategy(job.where(again)).expected_counts(weights[again])
            counts = list(map(np.add, counts, more))
        return logs, counts

    def most_probable(self, codes: Integers) -> tuple[Floats, Integers]:
        """log P(completed row), and each row completed by its most probable explanation."""
        model, job = self.engine.model, BatchJob(codes, costs.BATCH_MAX_PRODUCT, whole=True)
        summed_first = len(model.variables) < len(model.cards)  # the auxiliary variables
        return (Rowwise(self.engine, job) if summed_first else self._strategy(job)).most_probable()

    def sample(self, codes: Integers, rng: np.random.Generator) -> Integers:
        """Each row completed by a draw from the posterior of its missing values."""
        return self._strategy(BatchJob(codes, costs.SAMPLING, whole=True)).sample(rng)

    def _marginals(self, job: BatchJob) -> tuple[Floats, Floats]:
        dense = cache(partial(self._for_marginals, job))
        if not (compiled := self._compiled(job, lambda: self._work(job, dense()))):
            return self._dense_marginals(job, dense())
        logs, posteriors = compiled.rows(job)
        if (again := np.isnan(logs)).any():
            job = job.where(again)
            logs[again], posteriors[:, again] = self._dense_marginals(job, self._for_marginals(job))
        return logs, posteriors

    def _dense_marginals(self, job: BatchJob, strategy: Strategy | None) -> tuple[Floats, Floats]:
        """With labels, the logarithms are not to be relied on."""
        if strategy:
            return strategy.marginals()
        one_by_one = [self.predictions(job.codes, [v]) for v in job.asked]
        return np.full(job.size, np.nan), np.concatenate(one_by_one)

    def _work(self, job: BatchJob, strategy: Strategy | None) -> float:
        """Rough nanoseconds for `_dense_marginals`."""
        if strategy:
            return strategy.running
        try:
            return len(job.asked) * self._strategy(job._replace(labels=frozenset())).running
        except TooLargeError:  # each label alone may still be easy, but no circuit is
            return 0

    def _compiled(self, job: BatchJob, work: Callable[[], float]) -> Compiled | None:
        """The compiled executor, if it beats the dense one's `work`, which takes planning."""
        if not job.size:
            return None
        model, choose = self.engine.model, self.engine.compiler.choose
        return choose(model, job.passes, job.size, job.whole, len(model.scopes), work)

    def _for_marginals(self, job: BatchJob) -> Strategy | None:
        """None where a pass for each label, the rest sliced out, is cheaper than one for all."""
        if not job.labels:
            return self._strategy(job)
        with suppress(TooLargeError):
            each = self._strategy(job._replace(labels=frozenset())).cost
            return vectorize(self.engine, job, len(job.asked) * each)
        return None

    def _strategy(self, job: BatchJob) -> Strategy:
        rowwise = Rowwise(self.engine, job)
        if job.size < costs.FEW_ROWS:
            return rowwise
        return vectorize(self.engine, job, rowwise.cost) or rowwise


class Rowwise:
    """A batch as single queries, each row with its own evidence sliced out."""

    def __init__(self, engine: Engine, job: BatchJob) -> None:
        self.engine, self.job = engine, job
        self.logs = np.full(job.size, -np.inf)

    @property
    def running(self) -> float:
        """Rough nanoseconds for all the rows."""
        return self.job.size * self.cost

    @cached_property
    def cost(self) -> float:
        """Rough nanoseconds a row: the median of three with a middling number of missing values."""
        engine, job, estimates = self.engine, self.job, []
        asked, limit = None if job.whole else job.asked, engine.max_memory
        by_missing = (job.codes[:, :1000] == MISSING).sum(axis=0).argsort(kind="stable")
        for row in by_missing[max(0, len(by_missing) // 2 - 1) :][:3]:
            single = Job(engine.model, job.evidence(row), asked, job.passes)
            _, _, plan, cost = engine.planner.query(single)
            fits = plan.fits(job.passes, limit)
            estimates.append(cost if fits else slice_plan(plan, job.passes, limit).cost())
        return median(estimates)

    def marginals(self) -> tuple[Floats, Floats]:
        asked = self.job.asked
        posteriors = np.full((self.job.size, sum(self.engine.model.shape(asked))), np.nan)
        for row, answer in self._each(partial(self.engine.marginals, variables=asked)):
            self.logs[row] = answer.log_probability
            posteriors[row] = [p for v in asked for p in answer.distributions[v]]
        return self.logs, posteriors.T

    def expected_counts(self, weights: Floats) -> tuple[Floats, list[Floats]]:
        counts = self.engine.model.zeros()
        for row, (log_probability, families) in self._each(self.engine.families):
            self.logs[row] = log_probability
            for total, family in zip(counts, families, strict=True):
                total += weights[row] * family
        return self.logs, counts

    def most_probable(self) -> tuple[Floats, Integers]:
        return self._complete(lambda evidence: next(self.engine.best_first(evidence)))

    def sample(self, rng: np.random.Generator) -> Integers:
        return self._complete(partial(self.engine.sample, rng=rng))[1]

    def _complete(
        self, fill: Callable[[Evidence], tuple[float, dict[int, int]]]
    ) -> tuple[Floats, Integers]:
        completed = self.job.codes.copy()
        for row, (log_probability, states) in self._each(fill):
            self.logs[row] = log_probability
            completed[list(states), row] = list(states.values())
        return self.logs, completed

    def _each(self, query: Callable[[Evidence], T]) -> Iterator[tuple[int, T]]:
        """The answer for each possible row."""
        for row in progress(range(self.job.size), "Rows"):
            with suppress(ImpossibleEvidenceError):
                yield row, query(self.job.evidence(row))
