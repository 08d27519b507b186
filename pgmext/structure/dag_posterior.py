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
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from pgmext.core import Floats, Integers, progress
from pgmext.structure.subsets import by_size, halves, memberships, signs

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
            for layer in reversed(slab.layers):
                scale = slab.largest_terms(layer)
                low, block, high = slab.terms(layer, scale)
                total = -np.vecdot(low, (block @ high[:, :, None])[:, :, 0])
                slab.set_log_g(layer.sets, np.log(total) + scale)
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
            for layer in slab.layers:
                sets = layer.sets
                low, flow, high = slab.terms(layer, slab.log_g[sets])
                low *= -(closed[slab.upper, sets] + inflow[sets, 0])[:, None]
                flow *= high[:, None, :]
                by_low = low * (flow @ np.ones(flow.shape[2])) @ memberships(low.shape[1]).T
                by_high = (low[:, None, :] @ flow)[:, 0] @ memberships(high.shape[1]).T
                shares[slab.upper, sets[:, None], layer.outside] = by_low
                shares[slab.upper, sets[:, None], slab.outside] = by_high
                flow *= low[:, :, None]
                inflow += layer.gather @ flow.reshape(-1, flow.shape[2])
            closed[slab.uppers] += inflow.T
        return shares.reshape(-1, self.size)

    def _slabs(self, description: str, upwards: bool) -> Iterable["_Slab"]:
        uppers = range(1 << self.size - self.low)[:: 1 if upwards else -1]
        shown = progress(uppers, description) if len(uppers) > 16 else uppers
        # One room serves every block, because fresh pages of memory cost more than the arithmetic.
        most = max(layer.unions.size for layer in _layers(self.low)) * len(uppers)
        room = _WideFloats(np.empty(most), np.empty(most, np.int32))
        return (_Slab(self, upper, room) for upper in shown)


class _SubsetLayer(NamedTuple):
    """The subsets of the low variables that have one size."""

    sets: Integers
    outside: Integers  # (sets, low variables outside)
    unions: Integers  # (sets, subsets of those)
    gather: csc_array  # sums values shaped like `unions` by union


@cache
def _layers(low: int) -> list[_SubsetLayer]:
    layers = []
    for sets in by_size(low):
        outside = (~sets[:, None] >> np.arange(low) & 1).nonzero()[1].reshape(len(sets), -1)
        unions = sets[:, None] + (2**outside @ memberships(1 << outside.shape[1])).astype(int)
        entries = np.ones(unions.size), unions.ravel(), np.arange(unions.size + 1)
        layers.append(
            _SubsetLayer(sets, outside, unions, csc_array(entries, (1 << low, unions.size)))
        )
    return layers


class _Slab:
    """The terms of every U whose high part is `upper`."""

    def __init__(self, posterior: DagPosterior, upper: int, room: "_WideFloats") -> None:
        low, size = posterior.low, posterior.size
        free = np.flatnonzero(~upper >> np.arange(size - low) & 1)
        self.upper, self.outside, self._room = upper, low + free, room
        self.uppers = upper + (2**free @ memberships(1 << len(free))).astype(int)
        self.layers = _layers(low) if len(free) else _layers(low)[:-1]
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

    def largest_terms(self, layer: _SubsetLayer) -> Floats:
        """The log of each set's largest term, in which T is a single variable."""
        sets = layer.sets[:, None]
        low = self.log_a[sets, layer.outside] + self.log_g[sets + (1 << layer.outside)]
        return np.concatenate([low, self._singles[layer.sets]], axis=1).max(axis=1)

    def terms(self, layer: _SubsetLayer, log_scale: Floats) -> tuple[Floats, Floats, Floats]:
        """Three factors of (−1)^|T| G(U ∪ T) Π A_j(U) / scale, on the axes (U, low T, high T)."""
        sets, outside, unions, _ = layer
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
