"""Loopy belief propagation.

Each factor tells each of its variables what the rest of the model, seen through that factor, makes
of the variable's states. On a tree these messages are exact. With loops they are a guess, and here
they only steer a sampler, so they need not converge. See Murphy, Weiss and Jordan (1999), "Loopy
belief propagation for approximate inference: an empirical study".
"""

from collections.abc import Collection, Sequence

import numpy as np

from pgmext.core import Floats
from pgmext.engine import CodedFactor

_FLOOR = 1e-30  # no message rules a state out, so that rounding never does


class Messages:
    """The messages among `factors`, which come parents first."""

    def __init__(self, cards: Sequence[int], factors: Sequence[CodedFactor]) -> None:
        self.factors = factors
        self._logs = [[np.zeros(cards[v]) for v in factor.scope] for factor in factors]
        self._totals = [np.zeros(card) for card in cards]

    def sweep(self) -> None:
        """Send every message once: down to the children, and then up to the parents."""
        for f in range(len(self.factors)):
            self._send(f, to_child=True)
        for f in reversed(range(len(self.factors))):
            self._send(f, to_child=False)

    def summed(self, f: int, keep: Collection[int]) -> Floats:
        """Factor `f` with its variables not in `keep` summed out, weighted by their messages."""
        scope, values, _ = self.factors[f]
        for axis in reversed(range(len(scope))):
            if scope[axis] not in keep:
                logs = self._totals[scope[axis]] - self._logs[f][axis]
                incoming = np.exp(logs - max(logs.tolist())) + _FLOOR
                last = values.transpose(*range(axis), *range(axis + 1, values.ndim), axis)
                values = last @ (incoming / sum(incoming.tolist()))
        return values

    def _send(self, f: int, to_child: bool) -> None:
        scope, _, child = self.factors[f]
        for axis, v in enumerate(scope):
            if (v == child) == to_child:
                message = self.summed(f, (v,))
                logs = np.log(message / (max(message.tolist()) or 1) + _FLOOR)
                self._totals[v] += logs - self._logs[f][axis]
                self._logs[f][axis] = logs
