"""Exact inference for every row of a table, in whichever way is quicker."""

import math
from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from typing import Any, Self

import numpy as np

from pgmext.core import Floats, Integers, Network, TooLargeError
from pgmext.engine.engine import Engine
from pgmext.engine.layout import ROWS
from pgmext.engine.planner import SEARCH_COST, Planner
from pgmext.engine.rowwise import RowsAlone
from pgmext.engine.vectorized import LEAST_WIDTH, WIDTH, Pattern, RowsTogether, Schedule

_FEW_ROWS = 8  # fewer never repay a plan of their own
_MARGIN = 1.2  # the wide tables of a close call outgrow the cache, and run slower than priced
_DENSE = 1.7  # where the network's own tree costs this many single rows, no batch plan wins
_FELT = 200  # planning is felt in a job that takes less time than this many searches
_MAX_PRODUCT_PASSES = 8  # what a max pass costs, in sum passes


class Batch:
    """Exact inference on `codes` of shape (variables, rows), where `MISSING` is unobserved.

    Rows go through one plan together, unless the network is so dense that slicing out each row's
    own evidence saves more. An impossible row has log probability minus infinity; nothing raises.

    Examples
    --------
    >>> network = Network("AB", [(0, 1)] * 2, [(), (0,)], [[0.8, 0.2], [[0.9, 0.1], [0.1, 0.9]]])
    >>> codes = np.array([[-1, 1], [1, 1]])
    >>> np.exp(Batch(Engine(network)).log_probabilities(codes)).round(2)
    array([0.26, 0.18])
    """

    def __init__(self, engine: Engine) -> None:
        self.engine, self.network = engine, engine.network
        self._scheduler = _Scheduler(engine.network)

    @property
    def cpds(self) -> Sequence[Floats]:
        return self.engine.cpds

    def with_cpds(self, tables: Sequence[Floats]) -> Self:
        """The same plans with other numbers, which are not checked."""
        other = copy(self)
        other.engine = self.engine.with_cpds(tables)
        return other

    def log_probabilities(self, codes: Integers) -> Floats:
        """log P(row) for each row."""
        return self._way(codes, (), 1).marginals(())[0]

    def marginals(self, codes: Integers, variables: Sequence[int]) -> tuple[Floats, Floats]:
        """log P(row), and the posteriors of `variables` in an array of shape (states, rows)."""
        logs, posteriors = self._way(codes, variables, 3).marginals(variables)
        posteriors[:, logs == -np.inf] = np.nan
        return logs, posteriors

    def expected_counts(
        self, codes: Integers, weights: Floats | None = None
    ) -> tuple[Floats, list[Floats]]:
        """log P(row), and how often each table cell is expected to occur among the rows."""
        weights = np.ones(codes.shape[1]) if weights is None else weights
        return self._way(codes, None, 3).expected_counts(weights)

    def most_probable(self, codes: Integers) -> tuple[Floats, Integers]:
        """log P(completed row), and each row with its gaps filled by their best joint states."""
        logs, completed = self._way(codes, None, _MAX_PRODUCT_PASSES).most_probable()
        return logs, np.where(logs == -np.inf, codes, completed)

    def sample(self, codes: Integers, rng: np.random.Generator) -> Integers:
        """Each row with its gaps filled by a draw from their posterior."""
        logs, completed = self._way(codes, None, 2).sample(rng)
        return np.where(logs == -np.inf, codes, completed)

    def _way(
        self, codes: Integers, asked: Sequence[int] | None, passes: int
    ) -> RowsAlone | RowsTogether:
        rows, alone = codes.shape[1], RowsAlone(self.engine, codes)
        if rows < _FEW_ROWS:
            return alone
        pattern = Pattern.of(self.network, codes, asked)
        per_row = alone.cost(asked, passes)
        searches = rows * per_row / (SEARCH_COST * max(1, len(pattern.tables)))  # in the same time
        if searches < 2:
            return alone
        if searches < _FELT:
            unsliced = passes * self.engine.router.cost(pattern.tables, pattern.complete)
            if unsliced > _DENSE * per_row:
                return alone
        # Rounded figures let similar tables share a plan.
        work, ceiling = _rounded(passes * rows / WIDTH), _rounded(rows * per_row)
        schedule = self._scheduler.schedule(pattern, work, ceiling)
        if (
            schedule is None
            or schedule.row_bytes * 2 * LEAST_WIDTH > self.engine.max_memory
            or _MARGIN * passes * schedule.plan.cost / WIDTH > per_row
        ):
            return alone
        return RowsTogether(self.engine, schedule, codes)


class _Scheduler:
    """Plans for patterns of columns, and remembers the recent ones."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._planner = Planner((*network.cards, WIDTH))
        self.schedule = lru_cache(maxsize=16)(self._schedule)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Scheduler, (self._network,)

    def _schedule(self, pattern: Pattern, passes: float, ceiling: float) -> Schedule | None:
        scopes = pattern.scopes(self._network)
        try:
            tree = self._planner.search(scopes, (ROWS,), passes, ceiling)
        except TooLargeError:
            return None
        return Schedule(pattern, self._planner.follow(tree, scopes, (ROWS,)))


def _rounded(value: float) -> float:
    return 4.0 ** round(math.log(value, 4))
