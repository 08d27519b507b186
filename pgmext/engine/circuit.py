"""A plan written out as an arithmetic circuit: a list of ``value[out] += value[a] * value[b]``.

Evidence enters at an indicator for each state, so one circuit serves every query: Darwiche (2003),
"A differential approach to inference in Bayesian networks". It is made by running the plan once on
the numbers of slots instead of probabilities. Products with a zero are left out, and equal entries
and equal sums share a slot: Chavira and Darwiche (2007), "Compiling Bayesian networks using
variable elimination".
"""

from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, pairwise, starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Entries, Floats, Integers
from pgmext.engine import costs, dense
from pgmext.engine.model import FactorModel
from pgmext.engine.plan import Plan, Scope
from pgmext.engine.semirings import SUM

ZERO, ONE = 0, 1  # the slots that hold those numbers


class Reading(NamedTuple):
    """What the kernel needs in order to give the posteriors of some variables."""

    asked: Integers
    way_back: Integers  # the ranges of the products above their indicators, from the last
    places: list[tuple[int, slice]]  # of each posterior in the results, after P(evidence)
    size: int  # of the results


class Circuit:
    """The slots hold zero, one, the indicators, the entries, and then sums of products.

    The plan is over `circuit_scopes`. A `general` circuit has a slot for each entry, zero or not,
    so it serves any numbers and gives the derivative by each.

    Attributes
    ----------
    code : tuple
        The products (out, a and b, in the order to run), `starts`, the number of slots, the root.
    starts : ndarray
        Each variable's first indicator, and then the first entry.
    entries : Entries
        The model's factors as one vector.
    constants : ndarray or None
        The distinct entries, unless it is general.
    scratch : int
        The bytes that a thread needs to run it.
    """

    def __init__(self, plan: Plan, model: FactorModel, general: bool) -> None:
        self._model = model
        self._first, self._next = _route(plan)
        self.starts = starts = np.cumsum([2, *model.shape(model.variables)])
        self.entries = Entries(values.shape for values in model.values)
        entries = self.numbers(model)
        self.constants = constants = None if general else np.unique(entries)
        if constants is None:
            slots = starts[-1] + np.arange(len(entries))
        else:
            slots = starts[-1] + np.searchsorted(constants, entries)
            slots[entries == 0], slots[entries == 1] = ZERO, ONE
        leaves = [*self.entries.split(slots), *map(np.arange, starts[:-1], starts[1:])]
        recorder = _Recorder(starts[-1] + len(entries if constants is None else constants))
        steps, size, root = recorder.record(plan, dict(enumerate(leaves)))
        self._ends = np.cumsum([0, *map(len, steps)])
        self.code = np.concatenate(steps), starts, size, root
        self.scratch = 16 * costs.LANES * size
        self._passes = [float(passes * self._ends[-1] + size) for passes in range(4)]
        self.reading = lru_cache(maxsize=len(starts) + 8)(self._reading)

    def numbers(self, model: FactorModel) -> Floats:
        """Every factor's entries, as the passes take them."""
        return self.entries.join(model.scaled(f, x, SUM) for f, x in enumerate(model.values))

    def cost(self, passes: int, rows: int = 1) -> float:
        """Rough nanoseconds."""
        each = costs.PRODUCT if rows == 1 else max(rows, costs.LANES) * costs.LANE_PRODUCT
        return each * self._passes[passes]

    def _reading(self, variables: Scope | None, gradient: bool) -> Reading:
        """For None, of all the variables. A `gradient` takes the reverse pass to every entry."""
        model = self._model
        asked = model.variables if variables is None else variables
        keys = range(len(model.scopes)) if gradient else [len(model.scopes) + v for v in asked]
        taken = np.zeros(len(self._next) + 2, bool)  # with a false one at either end
        for step in map(self._first.__getitem__, keys):
            while step is not None and not taken[step + 1]:
                taken[step + 1], step = True, self._next[step]
        edges = np.flatnonzero(taken[1:] != taken[:-1])
        bounds = list(accumulate(model.shape(asked), initial=1))
        places = list(zip(asked, starmap(slice, pairwise(bounds)), strict=True))
        way_back = self._ends[edges].reshape(-1, 2)[::-1].copy()
        return Reading(np.array(asked, np.int64), way_back, places, bounds[-1])


def circuit_scopes(model: FactorModel) -> dict[int, Scope]:
    """The model's factors, and then each variable's indicators."""
    return dict(enumerate([*model.scopes, *zip(model.variables)]))


def _route(plan: Plan) -> tuple[dict[int, Any], list[int | None]]:
    """The step that takes each factor, and the step that takes each step's product."""
    taker: dict[int, Any] = {}
    following = []
    for step, (left, right, _) in reversed(list(enumerate(plan.steps))):
        following.append(taker.get(left))
        taker[left] = taker[right] = step
    return taker, following[::-1]


class _Recorder:
    """Multiplies stacks of matrices of slots, by writing down what there would be to do."""

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self.steps: list[NDArray[np.uint32]] = []

    def record(self, plan: Plan, leaves: dense.Factors) -> tuple[list[Any], int, int]:
        """Each step's products, the number of slots, and the slot of the result."""
        needed = np.ones(self.slots, bool)
        symbolic = replace(SUM, one=ONE, product=self.product)
        root = int(dense.forward(plan, symbolic, leaves, recorded=False).value)
        # A sum that only ever meets zeros is not needed either.
        needed = np.pad(needed, (0, self.slots - len(needed)))
        needed[root], kept = True, []
        for products in reversed(self.steps):
            kept.append(products[needed[products[:, 0]]])
            needed[kept[-1][:, 1:]] = True
        renumbered = needed.cumsum(dtype=np.uint32) - np.uint32(1)
        return [renumbered[step] for step in kept[::-1]], int(needed.sum()), int(renumbered[root])

    def product(self, left: Floats, right: Floats, lanes: bool) -> Floats:
        if lanes:
            left, right = left.transpose(2, 0, 1), right.transpose(2, 0, 1)
        a, b = left.astype(np.int64)[:, :, None], right.astype(np.int64).swapaxes(1, 2)[:, None]
        terms = np.bitwise_or(a << 32, b, order="C")
        terms *= (a != ZERO) & (b != ZERO)
        filled = terms.any(axis=-1)
        sums, positions = _distinct(terms[filled])
        a, b = sums >> 32, sums & 0xFFFFFFFF
        # A lone term times one needs no product.
        copied = (np.count_nonzero(sums, axis=1) == 1) & (np.minimum(a, b)[:, -1] == ONE)
        slots = np.where(copied, np.maximum(a, b)[:, -1], self.slots + np.arange(len(sums)))
        self.slots += len(sums)
        # Term by term, so that no addition waits for the one before it.
        term, row = np.nonzero((sums.T != 0) & ~copied)
        self.steps.append(np.stack([slots[row], a[row, term], b[row, term]], 1).astype(np.uint32))
        result = np.full(filled.shape, float(ZERO))
        result[filled] = slots[positions]
        return result.transpose(1, 2, 0) if lanes else result


def _distinct(sums: Integers) -> tuple[Integers, Integers]:
    """The rows that differ in more than the order of their terms, and which of them each row is."""
    sums.sort()
    keys = sums if sums.shape[1] == 1 else sums.view(f"V{8 * sums.shape[1]}")
    _, first, positions = np.unique(keys.ravel(), return_index=True, return_inverse=True)
    return sums[first], positions
