"""The posterior distribution over DAGs, by exact sums over all of them.

A DAG's weight is the product of its families' weights. Let A_j(U) be the summed weight of
variable j's parent sets inside U, and G(U) the summed weight of all acyclic ways to give parents
to the variables outside U. One of those variables has all its parents inside U, so by inclusion
and exclusion over the sets T of such variables (Tian and He, 2009)

    G(U) = Σ_T (−1)^(|T|+1) G(U ∪ T) Π_{j in T} A_j(U).

G(∅) is the sum over all DAGs. A second pass through the same 3^n terms, upwards from ∅, gives the
probability that U is *closed*, which is that it holds all its members' parents, and from that the
probability of every parent set.

Weights span thousands of orders of magnitude, so the arrays hold logs and each signed sum is
scaled by its largest term. For speed, a set is split into its *low* variables and its *high* ones:
the terms of all sets with the same high part are then made of whole rows of one small array.

The same sums give exact draws. A DAG splits into layers: its roots, the roots of what is left, and
so on. The layers are drawn one after another, and then each variable's parents, which lie in
earlier layers with at least one in the layer just before (Talvitie, Vuoksenmaa and Koivisto, 2019).
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from pgmext.core import Floats, Integers, progress
from pgmext.structure.bitsets import by_size, halves, memberships, signs

LOW = 9


class DagPosterior:
    """A distribution over DAGs that is a product of one weight for each variable's parents.

    Parameters
    ----------
    masks : sequence of ndarray of int
        Each variable's possible parent sets. They may repeat, and some choice must be acyclic.
    log_weights : sequence of ndarray

    Attributes
    ----------
    log_a : ndarray of shape (subsets, variables)
    log_g : ndarray of shape (subsets,)
        Both are for weights scaled so that each variable's largest is one.
    log_total : float
        The log of the summed weight of all DAGs.

    Examples
    --------
    Two variables have three DAGs:

    >>> posterior = DagPosterior([np.array([0, 2]), np.array([0, 1])], [np.zeros(2)] * 2)
    >>> posterior.parent_probabilities()[0].round(3)
    array([0.667, 0.333])
    """

    def __init__(self, masks: Sequence[Integers], log_weights: Sequence[Floats]) -> None:
        self.size, self.masks = len(masks), masks
        self.low = min(LOW, self.size)
        self.log_weights = [weights - weights.max() for weights in log_weights]
        self.log_a = np.full((1 << self.size, self.size), -np.inf)
        # Where a parent is required, a weight too small to matter keeps every log finite.
        self.log_a[0] = sum(weights.min() for weights in self.log_weights) - 100 - self.size**2
        for v, (sets, weights) in enumerate(zip(masks, self.log_weights, strict=True)):
            np.logaddexp.at(self.log_a[:, v], sets, weights)
        for without, with_ in halves(self.log_a):
            np.logaddexp(with_, without, out=with_)
        self.log_g = np.full(1 << self.size, -np.inf)
        self.log_g[-1] = 0
        for slab in self._slabs("Summing over graphs", upwards=False):
            for level in reversed(slab.levels):
                scale = slab.largest_terms(level)
                low, block, high = slab.terms(level, scale)
                total = -np.vecdot(low, (block @ high[:, :, None])[:, :, 0])
                slab.set_log_g(level.sets, np.log(total) + scale)
        self.log_total = self.log_g[0] + sum(weights.max() for weights in log_weights)

    def parent_probabilities(self) -> list[Floats]:
        """The probability of each of each variable's parent sets."""
        logs = self._non_descendants()
        with np.errstate(divide="ignore"):
            np.log(logs.clip(0, out=logs), out=logs)
        logs -= self.log_a
        for without, with_ in halves(logs):
            np.logaddexp(without, with_, out=without)
        chances = [np.exp(logs[self.masks[v], v] + self.log_weights[v]) for v in range(self.size)]
        if not all(abs(p.sum() - 1) < 1e-6 for p in chances):
            raise FloatingPointError("Rounding error has spoiled the sum over graphs.")
        return chances

    def _non_descendants(self) -> Floats:
        """At [U, j], the probability that U is exactly the variables not descending from j."""
        closed = np.zeros((1 << self.size - self.low, 1 << self.low))
        closed[0, 0] = 1
        shares = np.zeros((*closed.shape, self.size))
        for slab in self._slabs("Weighing edges", upwards=True):
            inflow = np.zeros((1 << self.low, len(slab.uppers)))
            for level in slab.levels:
                sets = level.sets
                low, flow, high = slab.terms(level, slab.log_g[sets])
                low *= -(closed[slab.upper, sets] + inflow[sets, 0])[:, None]
                flow *= high[:, None, :]
                by_low = low * (flow @ np.ones(flow.shape[2])) @ memberships(low.shape[1]).T
                by_high = (low[:, None, :] @ flow)[:, 0] @ memberships(high.shape[1]).T
                shares[slab.upper, sets[:, None], level.outside] = by_low
                shares[slab.upper, sets[:, None], slab.outside] = by_high
                flow *= low[:, :, None]
                inflow += level.gather @ flow.reshape(-1, flow.shape[2])
            closed[slab.uppers] += inflow.T
        return shares.reshape(-1, self.size)

    def _slabs(self, description: str, upwards: bool) -> Iterable["_Slab"]:
        uppers = range(1 << self.size - self.low)[:: 1 if upwards else -1]
        shown = progress(uppers, description) if len(uppers) > 16 else uppers
        # One room serves every block, because fresh pages of memory cost more than the arithmetic.
        most = max(level.unions.size for level in _levels(self.low)) * len(uppers)
        room = _WideFloats(np.empty(most), np.empty(most, np.int32))
        return (_Slab(self, upper, room) for upper in shown)


class _Level(NamedTuple):
    """The subsets of the low variables that have one size."""

    sets: Integers
    outside: Integers  # (sets, low variables outside)
    unions: Integers  # (sets, subsets of those)
    gather: csc_array  # sums values shaped like `unions` by union


@cache
def _levels(low: int) -> list[_Level]:
    levels = []
    for sets in by_size(low):
        outside = (~sets[:, None] >> np.arange(low) & 1).nonzero()[1].reshape(len(sets), -1)
        unions = sets[:, None] + (2**outside @ memberships(1 << outside.shape[1])).astype(int)
        entries = np.ones(unions.size), unions.ravel(), np.arange(unions.size + 1)
        levels.append(_Level(sets, outside, unions, csc_array(entries, (1 << low, unions.size))))
    return levels


class _Slab:
    """The terms of every U whose high part is `upper`."""

    def __init__(self, posterior: DagPosterior, upper: int, room: "_WideFloats") -> None:
        low, size = posterior.low, posterior.size
        free = np.flatnonzero(~upper >> np.arange(size - low) & 1)
        self.upper, self.outside, self._room = upper, low + free, room
        self.uppers = upper + _over_subsets(np.add, 1 << free)
        self.levels = _levels(low) if len(free) else _levels(low)[:-1]
        self.log_a = posterior.log_a[upper << low : upper + 1 << low]
        by_upper = posterior.log_g.reshape(-1, 1 << low)
        self.log_g = by_upper[upper]
        self._singles = self.log_a[:, self.outside] + by_upper[upper + 2**free].T
        self._g = _WideFloats.exp(np.ascontiguousarray(by_upper[self.uppers].T))
        self._high = _WideFloats.exp(self.log_a[:, self.outside] @ memberships(len(self.uppers)))
        self._high.fraction[...] *= signs(len(self.uppers))

    def set_log_g(self, sets: Integers, logs: Floats) -> None:
        self.log_g[sets] = logs
        self._g.fraction[sets, 0], self._g.exponent[sets, 0] = _WideFloats.exp(logs)

    def largest_terms(self, level: _Level) -> Floats:
        """The log of each set's largest term, in which T is a single variable."""
        sets = level.sets[:, None]
        low = self.log_a[sets, level.outside] + self.log_g[sets + (1 << level.outside)]
        return np.concatenate([low, self._singles[level.sets]], axis=1).max(axis=1)

    def terms(self, level: _Level, log_scale: Floats) -> tuple[Floats, Floats, Floats]:
        """Three factors of (−1)^|T| G(U ∪ T) Π A_j(U) / scale, on the axes (U, low T, high T)."""
        sets, outside, unions, _ = level
        logs = self.log_a[sets[:, None], outside] @ memberships(unions.shape[1])
        low = _WideFloats.exp(logs - log_scale[:, None])
        count, shape = unions.size * len(self.uppers), (*unions.shape, -1)
        block = self._room.fraction[:count].reshape(shape)
        exponent = self._room.exponent[:count].reshape(shape)
        self._g.exponent.take(unions, 0, exponent, "clip")  # the default mode would copy
        exponent += self._high.exponent[sets, None, :]
        exponent += low.exponent[:, :, None] + 127
        # With that bias and this shift, the bits are the power of two as a float32, or zero.
        np.maximum(exponent, 0, out=exponent)
        exponent <<= 23
        self._g.fraction.take(unions, 0, block, "clip")
        block *= exponent.view(np.float32)
        return low.fraction * signs(unions.shape[1]), block, self._high.fraction[sets]


class _WideFloats(NamedTuple):
    """Numbers of any size as fraction × 2^exponent. Their products need no call of exp."""

    fraction: Floats
    exponent: Integers

    @classmethod
    def exp(cls, logs: Floats) -> "_WideFloats":
        binary = np.maximum(logs / np.log(2), -(2**29))
        whole = np.floor(binary)
        return cls(np.exp2(binary - whole), whole.astype(np.int32))


def draw_graphs(posterior: DagPosterior, draws: int, rng: np.random.Generator) -> Integers:
    """Independent DAGs, as positions in the posterior's `masks`: shape (draws, variables)."""
    earlier, placed = _draw_layers(posterior, draws, rng)
    chosen = np.empty((draws, posterior.size), int)
    for v, (masks, logs) in enumerate(zip(posterior.masks, posterior.log_weights, strict=True)):
        step = max(1, 2**15 // len(masks))
        for start in range(0, draws, step):
            part = slice(start, start + step)
            before, within = earlier[part, v, None], placed[part, v, None]
            fits = (masks & ~within == 0) & ((masks & ~before != 0) | (within == 0))
            fitting = np.where(fits, logs, -np.inf)
            totals = np.exp(fitting - fitting.max(axis=1, keepdims=True)).cumsum(axis=1)
            thresholds = rng.random((len(fitting), 1)) * totals[:, -1:]
            chosen[part, v] = (totals > thresholds).argmax(axis=1)
    return chosen


def _draw_layers(
    posterior: DagPosterior, draws: int, rng: np.random.Generator
) -> tuple[Integers, Integers]:
    """For each draw and variable, the layers before its own: without the last, and with it."""
    earlier, placed = np.zeros((2, draws, posterior.size), int)
    # Draws that have placed the same variables share the work on their next layer.
    waiting: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    waiting[0][0] = list(range(draws))
    while (current := min(waiting)) < (1 << posterior.size) - 1:
        outside = np.flatnonzero(~current >> np.arange(posterior.size) & 1)
        unions = current + _over_subsets(np.add, 1 << outside)
        roots = _root_probabilities(posterior, outside, unions)
        for previous, group in waiting.pop(current).items():
            weights = roots
            if current:  # each root needs a parent in the last layer
                lost = posterior.log_a[previous, outside] - posterior.log_a[current, outside]
                weights = roots * _over_subsets(np.multiply, np.maximum(-np.expm1(lost), 0))
            totals = weights.cumsum()
            picks = totals.searchsorted(rng.random(len(group)) * totals[-1], "right")
            # Every variable still outside is written, and the last write stands.
            cells = np.array(group)[:, None], outside
            earlier[cells], placed[cells] = previous, current
            for draw, union in zip(group, unions[picks].tolist(), strict=True):
                waiting[union][current].append(draw)
    return earlier, placed


def _root_probabilities(posterior: DagPosterior, outside: Integers, unions: Integers) -> Floats:
    """The probability that exactly each subset of `outside` has no parent in `outside`."""
    logs = _over_subsets(np.add, posterior.log_a[unions[0], outside]) + posterior.log_g[unions]
    roots = np.exp(logs - logs[0]) * signs(len(unions))  # at least that subset, so far
    for without, with_ in halves(roots):
        without += with_
    roots[0] = 0
    return np.maximum(roots * signs(len(unions)), 0)


def _over_subsets(operation: np.ufunc, values: np.ndarray) -> np.ndarray:
    """The sum or the product of every subset of `values`."""
    results = np.full(1 << len(values), operation.identity, values.dtype)
    for v, value in enumerate(values):
        operation(results[: 1 << v], value, out=results[1 << v : 2 << v])
    return results
