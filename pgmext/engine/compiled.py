"""The compiled executor, and when to use it.

A circuit is many times quicker than the dense executor on small steps and on factors with zeros,
but it must be compiled, and numba must be loaded. Nobody knows how many queries will follow, so
each of those is paid for once the dense executor has been asked for as much work as it costs. This
is the ski rental rule: as far as the estimates hold, it takes at most twice as long as the best
choice in hindsight. No clock or cache folder is consulted, so the same queries in the same order
give the same digits on every run.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from importlib import import_module
from threading import Lock
from typing import Any

import numpy as np

from pgmext.core import MISSING, Floats, progress
from pgmext.engine import costs
from pgmext.engine.circuit import Circuit, circuit_scopes
from pgmext.engine.jobs import BatchJob, Job, Likelihoods, scaled
from pgmext.engine.model import FactorModel
from pgmext.engine.plan import Plan
from pgmext.engine.planner import Planner
from pgmext.engine.semirings import FLOOR, SUM, log

_NONE = np.empty(0)


class Compiled:
    """A circuit with a model's numbers in it.

    It does not work in logarithms. What underflows, or is impossible, is for the dense executor.
    """

    def __init__(self, circuit: Circuit, model: FactorModel, max_memory: float) -> None:
        self.circuit, self.model, self._max_memory = circuit, model, max_memory
        self._run = partial(_kernel().run, *circuit.code)
        self._entries = circuit.numbers(model) if circuit.constants is None else circuit.constants
        self._leaves = np.concatenate([[0, 1], np.full(circuit.starts[-1] - 2, -1), self._entries])
        self._unobserved = np.full((len(model.cards), 1), MISSING, np.int32)

    def query(self, job: Job, gradient: Floats = _NONE) -> tuple[float, dict[int, list[float]]]:
        """The scaled P(evidence), and the posteriors asked or else the `gradient`."""
        codes, leaves = self._unobserved.copy(), self._leaves
        for v, state in job.states.items():
            codes[v, 0] = state
        if job.likelihoods:
            codes[list(job.likelihoods)], leaves = 0, self._weighted(job.likelihoods)
        if gradient is _NONE:
            seed, variables = _NONE, None if job.asked is None else tuple(job.asked)
        else:
            seed, variables = np.ones(1), ()
        asked, way_back, places, size = self.circuit.reading(variables, gradient is not _NONE)
        results = np.empty((size, 1))
        self._run(leaves, codes, asked, way_back, False, seed, results, gradient)
        answer = results.ravel().tolist()
        return answer[0], {v: answer[place] for v, place in places}

    def rows(
        self, job: BatchJob, weights: Floats = _NONE, gradient: Floats = _NONE
    ) -> tuple[Floats, Floats]:
        """log P(row), NaN where it cannot be trusted, and posteriors of shape (states, rows).

        The chunks and the order in which they are added up do not depend on the number of threads.
        """
        from concurrent.futures import ThreadPoolExecutor  # or every command would wait for it

        asked, way_back, _, size = self.circuit.reading(tuple(job.asked), job.whole)
        leaves, results = self._weighted(job.likelihoods), np.empty((size, job.size))
        row_bytes = 4 * len(job.codes) + 8 * len(results)
        width = min(costs.CHUNK / self.circuit.cost(1), self._max_memory / 8 / row_bytes)
        width = costs.LANES * int(np.clip(width / costs.LANES, 4, 250))

        def run(start: int) -> Floats:
            chunk = slice(start, start + width)
            codes = np.array(job.codes[:, chunk], np.int32, order="C")
            part, slopes = np.empty((len(results), codes.shape[1])), np.zeros(len(gradient))
            seeds = np.array(weights[chunk], np.float64)
            self._run(leaves, codes, asked, way_back, bool(job.labels), seeds, part, slopes)
            results[:, chunk] = part
            return slopes

        starts = range(0, job.size, width)
        room = self._max_memory / 2 / (self.circuit.scratch + width * row_bytes)
        threads = int(min(_kernel().THREADS, len(starts) / 2, room))
        pool = ThreadPoolExecutor(max(threads, 1))
        each = pool.map if threads > 1 else map
        try:
            for slopes in progress(each(run, starts), "Rows", len(starts)):
                gradient += slopes
        finally:
            pool.shutdown(cancel_futures=True)  # Ctrl-C must not wait for the other chunks
        logs = log(results[0]) + job.log_scale(self.model)
        return np.where(results[0] > FLOOR, logs, np.nan), results[1:]

    def gradient(self, job: Job, by_logs: bool) -> tuple[float, list[Floats]]:
        """The scaled P(evidence), and its logarithm's derivatives as in `Engine._derivatives`."""
        gradient = np.zeros(len(self._entries))
        total, _ = self.query(job, gradient)
        return total, self._by_factor(gradient, by_logs)

    def expected_counts(self, job: BatchJob, weights: Floats) -> tuple[Floats, list[Floats]]:
        """The logarithms of `rows`, and the expected counts in those that can be trusted."""
        gradient = np.zeros(len(self._entries))
        logs, _ = self.rows(job, weights, gradient)
        return logs, self._by_factor(gradient, by_logs=True)

    def _by_factor(self, gradient: Floats, by_logs: bool) -> list[Floats]:
        slopes = self.circuit.entries.split(gradient * self._entries if by_logs else gradient)
        if not by_logs:
            for f, divisor in self.model.divisors.items():
                slopes[f] /= divisor
        return slopes[: self.model.given]

    def _weighted(self, likelihoods: Likelihoods) -> Floats:
        leaves, starts = self._leaves.copy(), self.circuit.starts
        for v, weights in likelihoods.items():
            leaves[starts[v] : starts[v + 1]] = scaled(weights, SUM)
        return leaves


class Compiler:
    """Keeps the account of a model's work, and compiles its circuits when they are paid for.

    There are at most two: one with the model's numbers built in, and a general one.
    """

    towards_numba = 0.0
    """Nanoseconds of work in this process that a circuit might have done."""

    def __init__(self, model: FactorModel, max_memory: float) -> None:
        self._model, self._max_memory, self._lock = model, max_memory, Lock()
        self._work = [0.0, 0.0]
        self._circuits: list[Circuit | None] = [None, None]
        self._ready: list[Compiled | None] = [None, None]

    def __reduce__(self) -> tuple[Any, ...]:
        return Compiler, (self._model, self._max_memory)

    def choose(
        self,
        model: FactorModel,
        passes: int,
        rows: int,
        general: bool,
        factors: int,
        estimate: Callable[[], float],
    ) -> Compiled | None:
        """The compiled executor for a job, or None where the dense one is the better choice.

        That would multiply about so many `factors`. Its `estimate` of time takes planning to find.
        """
        general = general or model is not self._model
        circuit = self._circuits[general]
        if circuit is None or circuit.cost(passes, rows) > costs.QUERY + costs.FACTOR * factors:
            work = estimate() / costs.CAUTION
            circuit = circuit or self._pay(general, work, passes * rows)
            if circuit is None or circuit.cost(passes, rows) > work:
                return None
        if rows > 1 and 2 * circuit.scratch > self._max_memory:
            return None
        compiled = self._ready[general]
        if (compiled is None or compiled.model is not model) and _kernel():
            self._ready[general] = compiled = Compiled(circuit, model, self._max_memory)
        return compiled

    def _pay(self, general: bool, work: float, passes: int) -> Circuit | None:
        self._work[general] += work
        paid = self._work[general] - costs.COMPILE_FACTOR * len(self._model.scopes)
        if paid < 0:
            return None
        Compiler.towards_numba += work
        if Compiler.towards_numba < costs.NUMBA:
            return None
        with self._lock:
            plan, operations = self._plan
            # With no zeros left out, the size is known beforehand.
            slower = general and passes * operations * costs.LANE_PRODUCT > work
            due = paid >= costs.COMPILE * operations and not self._circuits[general]
            if plan and due and not slower:
                self._circuits[general] = Circuit(plan, self._model, general)
        return self._circuits[general]

    @cached_property
    def _plan(self) -> tuple[Plan | None, int]:
        planner = Planner(self._model.cards, self._model.sweep, costs.products)
        plan = planner.plan(circuit_scopes(self._model), (), costs.REUSE)
        most = min(costs.MOST_PRODUCTS, self._max_memory / costs.COMPILE_BYTES)
        return (plan, operations) if plan and (operations := plan.operations) <= most else (None, 0)


@cache
def _kernel() -> Any:
    """None where numba is switched off or will not load, so the dense executor carries on."""
    with suppress(ImportError):
        return import_module("pgmext.engine.kernel")
