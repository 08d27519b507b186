"""A batch through one plan, with the rows as one more variable.

A column with missing values becomes an indicator: a factor of zeros and ones over its variable and
the rows. A complete column picks its states out of the factors, as evidence does. The derivative by
an indicator is the probability of each state together with the row's other cells: Darwiche (2003),
"A differential approach to inference in Bayesian networks".
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from pgmext.core import MISSING, Floats, Integers, progress
from pgmext.engine import costs, dense
from pgmext.engine.dense import Tape
from pgmext.engine.engine import Engine
from pgmext.engine.jobs import BatchJob
from pgmext.engine.plan import Plan
from pgmext.engine.query_plans import ColumnRoles
from pgmext.engine.semirings import FLOOR, LOG_MAX, LOG_SUM, SUM, Semiring, log
from pgmext.engine.tracing import draw, trace


def vectorize(engine: Engine, job: BatchJob, per_row: float) -> "Vectorized | None":
    """One plan for all the rows, if it fits and beats so many nanoseconds `per_row`."""
    complete = frozenset(np.flatnonzero(job.codes.min(axis=1) != MISSING).tolist())
    complete = complete.difference(job.likelihoods, job.labels)
    involved = {*job.asked, *np.flatnonzero(job.codes.max(axis=1) != MISSING).tolist()}
    factors = engine.model.relevant(None if job.whole else involved)
    searches = job.size * per_row / (costs.SEARCH * len(factors))  # in the same time
    if searches < 2 or (
        searches < costs.FELT
        and job.passes * engine.planner.cost(factors, complete) > costs.DENSE * per_row
    ):
        return None
    # glibc keeps only twice the largest block yet freed. Without this one, each pass over the rows
    # gets its pages from the system again, which doubles the time of EM.
    if engine.max_memory > 2**27:
        np.empty(2**20)
    roles = ColumnRoles(tuple(factors), complete, tuple(sorted(involved - complete)))
    # Rounded figures let similar batches share a plan.
    work, ceiling = _rounded(job.passes * job.size / costs.WIDTH), _rounded(job.size * per_row)
    plan = engine.planner.batch(roles, work, ceiling)
    if plan is None or costs.MARGIN * job.passes * plan.cost / costs.WIDTH > per_row:
        return None
    vectorized = Vectorized(engine, job, roles, plan)
    least = 1 if job.labels else costs.LEAST_WIDTH  # labels have no good way row by row
    return vectorized if vectorized.width >= least else None


class Vectorized:
    """The jobs of `Batch`, in chunks of `width` rows."""

    def __init__(self, engine: Engine, job: BatchJob, roles: ColumnRoles, plan: Plan) -> None:
        self.model, self.job, self.roles, self.plan = engine.model, job, roles, plan
        self.logs = np.empty(job.size)
        # Rough nanoseconds: to run all the rows, and for each row with the search for the plan.
        each_pass = costs.STEP * len(plan.scopes) + job.size * plan.cost / costs.WIDTH
        self.running = job.passes * each_pass
        self.cost = (self.running + costs.SEARCH * len(plan.scopes)) / job.size
        row_bytes = plan.recorded_bytes / costs.WIDTH + 8
        liked = max(costs.CHUNK_BYTES, costs.STEP_BYTES * len(plan.steps)) / row_bytes
        room = engine.max_memory / 2 / row_bytes  # two chunks overlap
        self.width = int(min(max(liked, costs.LEAST_WIDTH), costs.MOST_WIDTH, room))
        self._keys = {v: len(self.model.scopes) + v for v in roles.indicated}

    def marginals(self) -> tuple[Floats, Floats]:
        job, keys, cards = self.job, self._keys, self.model.shape(self.job.asked)
        posteriors = np.empty((sum(cards), job.size))
        parts = np.split(posteriors, np.cumsum(cards, dtype=int))[:-1]
        wanted = [keys[v] for v in job.asked if v in keys]
        for rows, tape, seed in self._sums(recorded=bool(wanted)):
            semiring = tape.semiring
            if job.labels:  # no division by P(row), which may be zero only for a label's sake
                seed = np.full(seed.shape, semiring.one)
            slopes = tape.backward(seed, wanted) if wanted else {}
            for v, part in zip(job.asked, parts, strict=True):
                if v not in keys:
                    part[:, rows] = job.where(rows).indicator(v, len(part), SUM)
                elif job.labels:
                    part[:, rows] = semiring.normalised(slopes[keys[v]])
                else:
                    part[:, rows] = semiring.plain_product(tape.factors[keys[v]], slopes[keys[v]])
        if not job.labels:
            posteriors[:, self.logs == -np.inf] = np.nan
        return self.logs, np.minimum(posteriors, 1, out=posteriors)  # whatever the rounding

    def expected_counts(self, weights: Floats) -> tuple[Floats, list[Floats]]:
        counts = self.model.zeros()
        for rows, tape, seed in self._sums():
            semiring, codes = tape.semiring, self.job.codes[:, rows]
            seed = semiring.times(seed, semiring.from_probability(weights[rows]))
            slopes = tape.backward(seed, range(len(counts)))
            for f, total in enumerate(counts):
                expected = semiring.plain_product(tape.factors[f], slopes[f])
                view, index = self._pick(total, f, codes)
                if index:
                    np.add.at(view, index, expected)
                else:
                    view += expected
        return self.logs, counts

    def most_probable(self) -> tuple[Floats, Integers]:
        best = partial(np.argmax, axis=-1)
        traces = ((rows, trace(self._forward(LOG_MAX, rows), best)) for rows in self._chunks())
        return self.logs, self._completed(traces)

    def sample(self, rng: np.random.Generator) -> Integers:
        return self._completed((rows, draw(tape, rng)) for rows, tape, _ in self._sums())

    def _completed(self, traces: Iterator[tuple[Any, dict[int, Any]]]) -> Integers:
        """The codes with the states traced for some rows at a time, but for impossible rows."""
        completed = self.job.codes.copy()
        for rows, states in traces:
            for v in states.keys() & self.model.variables:
                completed[v, rows] = states[v]
        return np.where(self.logs == -np.inf, self.job.codes, completed)

    def _chunks(self) -> Iterator[slice]:
        for start in progress(range(0, self.job.size, self.width), "Rows"):
            yield slice(start, start + self.width)

    def _sums(self, recorded: bool = True) -> Iterator[tuple[Any, Tape, Floats]]:
        """Rows, their forward pass, and the seed that normalises it."""
        for rows in self._chunks():
            tape = self._forward(SUM, rows, recorded)
            safe = tape.value > FLOOR
            if safe.any():
                yield rows, tape, safe / np.maximum(tape.value, FLOOR)
            if not safe.all():
                again = rows.start + np.flatnonzero(~safe)
                tape = self._forward(LOG_SUM, again, recorded)
                yield again, tape, np.where(tape.value > -np.inf, -tape.value, -np.inf)

    def _forward(self, semiring: Semiring, rows: Any, recorded: bool = True) -> Tape:
        """The one place where a chunk meets its executor. It fills in `logs`."""
        model, chunk = self.model, self.job.where(rows)
        factors = {
            key: chunk.indicator(v, model.cards[v], semiring) for v, key in self._keys.items()
        }
        for f in self.roles.factors:
            view, index = self._pick(model.values[f], f, chunk.codes)
            factors[f] = model.scaled(f, view[index], semiring)
        factors[max(self.plan.scopes)] = np.full(chunk.size, semiring.one)
        tape = dense.forward(self.plan, semiring, factors, recorded)
        logs = log(tape.value) if semiring is SUM else tape.value
        self.logs[rows] = logs + chunk.log_scale(model)
        return tape

    def _pick(self, values: Floats, f: int, codes: Integers) -> tuple[Floats, Any]:
        """A factor with the complete columns' axes last, and the rows' index into those axes."""
        scope, complete = self.model.scopes[f], self.roles.complete
        if complete.isdisjoint(scope):
            return values, ()
        order = sorted(range(len(scope)), key=lambda axis: scope[axis] in complete)
        return values.transpose(order), (..., *[codes[v] for v in scope if v in complete])


def _rounded(value: float) -> float:
    return 4.0 ** round(math.log(value, 4))
