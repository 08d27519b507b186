"""Exact inference for many rows of evidence, in whichever way is estimated to be quicker.

Rows go through one plan together (`vectorized`), unless the model is so dense that slicing out each
row's own evidence saves more (`rowwise`). Sums go to a circuit once that pays (`compiled`), and
only the rows that underflow there come back.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pgmext.core import MISSING, Evidence, Floats, Integers, TooLargeError
from pgmext.engine import costs
from pgmext.engine.compiled import Compiled
from pgmext.engine.engine import Engine
from pgmext.engine.evidence import EvidenceRows, split
from pgmext.engine.layout import ROWS
from pgmext.engine.model import FactorModel
from pgmext.engine.plan import Plan
from pgmext.engine.planner import Planner
from pgmext.engine.rowwise import Rowwise
from pgmext.engine.vectorized import ColumnRoles, Vectorized, row_bytes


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

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._planner = _BatchPlanner(engine.model)

    def with_cpds(self, values: Sequence[Floats]) -> Self:
        """The same plans with other numbers in the factors, which are not checked."""
        other = copy(self)
        other.engine = self.engine.with_cpds(values)
        return other

    def log_probabilities(self, codes: Integers) -> Floats:
        """log P(row) for each row."""
        return self._marginals(EvidenceRows(codes), ())[0]

    def marginals(self, codes: Integers, variables: Sequence[int]) -> tuple[Floats, Floats]:
        """log P(row), and the posteriors of `variables` in an array of shape (states, rows)."""
        return self._marginals(EvidenceRows(codes), variables)

    def subsets(
        self, evidence: Evidence, known: NDArray[np.bool_], target: int | None = None
    ) -> tuple[Floats, Floats]:
        """log P(subset), and the posteriors of any `target` in an array of shape (states, subsets).

        ``known[i, j]`` says whether subset `i` has finding `j`, in the order of `evidence`.
        """
        model, (states, likelihoods) = self.engine.model, split(evidence)
        dtype = np.min_scalar_type(-max(model.cards))
        codes = np.full((len(model.variables), len(known)), MISSING, dtype)
        for v, switches in zip(evidence, known.T, strict=True):
            codes[v, switches] = states.get(v, 0)
        return self._marginals(EvidenceRows(codes, likelihoods), () if target is None else [target])

    def predictions(self, codes: Integers, variables: Sequence[int]) -> Floats:
        """Each variable's posterior given the row's other cells, in an array (states, rows)."""
        labelled = frozenset(v for v in variables if (codes[v] != MISSING).any())
        if not labelled:
            return self.marginals(codes, variables)[1]
        rows = EvidenceRows(codes, unsliced=labelled)
        if len(variables) > 1:
            with suppress(TooLargeError):
                if compiled := self._compiled(rows, variables, costs.BOTH_WAYS):
                    logs, posteriors = compiled.rows(rows, variables, leave_out=True)
                    if (again := np.isnan(logs)).any():
                        posteriors[:, again] = self._predictions(rows.where(again), variables)
                    return posteriors
        return self._predictions(rows, variables)

    def expected_counts(
        self, codes: Integers, weights: Floats | None = None
    ) -> tuple[Floats, list[Floats]]:
        """log P(row), and how often each factor's entries are expected to occur among the rows."""
        weights = np.ones(codes.shape[1]) if weights is None else weights
        rows, passes = EvidenceRows(codes), costs.BOTH_WAYS
        if not (compiled := self._compiled(rows, None, passes)):
            return self._strategy(rows, None, passes).expected_counts(weights)
        logs, counts = compiled.expected_counts(rows, weights)
        if (again := np.isnan(logs)).any():
            strategy = self._strategy(rows.where(again), None, passes)
            logs[again], more = strategy.expected_counts(weights[again])
            counts = list(map(np.add, counts, more))
        return logs, counts[: self.engine.model.given]

    def most_probable(self, codes: Integers) -> tuple[Floats, Integers]:
        """log P(completed row), and each row completed by its most probable explanation."""
        model, rows = self.engine.model, EvidenceRows(codes)
        if len(model.variables) < len(model.cards):  # auxiliary variables are summed out first
            return Rowwise(self.engine, rows).most_probable()
        logs, completed = self._strategy(rows, None, costs.BATCH_MAX_PRODUCT).most_probable()
        return logs, np.where(logs == -np.inf, codes, completed)

    def sample(self, codes: Integers, rng: np.random.Generator) -> Integers:
        """Each row completed by a draw from the posterior of its missing values."""
        logs, completed = self._strategy(EvidenceRows(codes), None, costs.SAMPLING).sample(rng)
        return np.where(logs == -np.inf, codes, completed)

    def _marginals(self, rows: EvidenceRows, variables: Sequence[int]) -> tuple[Floats, Floats]:
        passes = costs.BOTH_WAYS if len(variables) else costs.FORWARD
        if compiled := self._compiled(rows, variables, passes):
            logs, posteriors = compiled.rows(rows, variables)
            if (again := np.isnan(logs)).any():
                strategy = self._strategy(rows.where(again), variables, passes)
                logs[again], posteriors[:, again] = strategy.marginals(variables)
        else:
            logs, posteriors = self._strategy(rows, variables, passes).marginals(variables)
        posteriors[:, logs == -np.inf] = np.nan
        return logs, np.minimum(posteriors, 1, out=posteriors)  # whatever the rounding

    def _predictions(self, rows: EvidenceRows, variables: Sequence[int]) -> Floats:
        if len(variables) > 1 and (strategy := self._one_pass(rows, variables)):
            return strategy.predictions(variables)
        posteriors = []
        for v in variables:
            others = rows.codes.copy()
            others[v] = MISSING
            posteriors.append(self.marginals(others, [v])[1])
        return np.concatenate(posteriors)

    def _compiled(
        self, rows: EvidenceRows, asked: Sequence[int] | None, passes: int
    ) -> Compiled | None:
        """The compiled executor, if it is the better choice than a dense `_strategy`."""
        if not rows.size:
            return None
        model, general = self.engine.model, asked is None
        least = costs.QUERY + costs.FACTOR * len(model.scopes)
        work = partial(self._work, rows, asked, passes)
        return self.engine.compiler.choose(model, passes, rows.size, general, least, work)

    def _work(self, rows: EvidenceRows, asked: Sequence[int] | None, passes: int) -> float:
        """Rough nanoseconds for the dense executor, once it has its plan."""
        strategy: Rowwise | Vectorized | None
        if not (rows.unsliced and asked):
            strategy = self._strategy(rows, asked, passes)
        elif not (strategy := self._one_pass(rows, asked)):
            return len(asked) * self._work(EvidenceRows(rows.codes), asked, passes)
        planned = len(strategy.plan.scopes) if isinstance(strategy, Vectorized) else 0
        return rows.size * strategy.cost(asked, passes) - costs.SEARCH * planned

    def _one_pass(self, rows: EvidenceRows, asked: Sequence[int]) -> Vectorized | None:
        """One pass for all the labels, unless a pass for each, the rest sliced out, is cheaper."""
        passes = costs.BOTH_WAYS
        with suppress(TooLargeError):
            each = self._strategy(EvidenceRows(rows.codes), asked, passes).cost(asked, passes)
            return self._vectorized(rows, asked, passes, len(asked) * each)
        return None

    def _strategy(
        self, rows: EvidenceRows, asked: Sequence[int] | None, passes: int
    ) -> Rowwise | Vectorized:
        rowwise = Rowwise(self.engine, rows)
        if rows.size < costs.FEW_ROWS:
            return rowwise
        return self._vectorized(rows, asked, passes, rowwise.cost(asked, passes)) or rowwise

    def _vectorized(
        self, rows: EvidenceRows, asked: Sequence[int] | None, passes: int, per_row: float
    ) -> Vectorized | None:
        """One plan for all the rows, if it fits and beats so many nanoseconds `per_row`."""
        roles = ColumnRoles.of(self.engine.model, rows, asked)
        searches = rows.size * per_row / (costs.SEARCH * len(roles.factors))  # in the same time
        if searches < 2:
            return None
        if searches < costs.FELT:
            unsliced = passes * self.engine.planner.cost(roles.factors, roles.complete)
            if unsliced > costs.DENSE * per_row:
                return None
        # Rounded figures let similar batches share a plan.
        work, ceiling = _rounded(passes * rows.size / costs.WIDTH), _rounded(rows.size * per_row)
        plan = self._planner.plan(roles, work, ceiling)
        width = 1 if rows.unsliced else costs.LEAST_WIDTH  # labels have no good way row by row
        if (
            plan is None
            or row_bytes(plan) * 2 * width > self.engine.max_memory
            or costs.MARGIN * passes * plan.cost / costs.WIDTH > per_row
        ):
            return None
        return Vectorized(self.engine, rows, roles, plan)


class _BatchPlanner:
    """Plans the batches on a model, and remembers the recent plans."""

    def __init__(self, model: FactorModel) -> None:
        self._model = model
        self._planner = Planner((*model.cards, costs.WIDTH))
        self.plan = lru_cache(maxsize=16)(self._plan)

    def __reduce__(self) -> tuple[Any, ...]:
        return _BatchPlanner, (self._model,)

    def _plan(self, roles: ColumnRoles, passes: float, ceiling: float) -> Plan | None:
        scopes = roles.scopes(self._model)
        try:
            tree = self._planner.search(scopes, (ROWS,), passes, ceiling)
        except TooLargeError:
            return None
        return self._planner.follow(tree, scopes, (ROWS,))


def _rounded(value: float) -> float:
    return 4.0 ** round(math.log(value, 4))
