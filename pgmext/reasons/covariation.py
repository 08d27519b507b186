"""How probabilities move when one table cell does.

The other cells of its column keep their proportions, or share equally if they are all zero. Any
joint probability is then a straight line in the cell, and one reverse pass of the engine gives the
slopes for all cells at once. A posterior is one such line over another.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Evidence, Floats
from pgmext.engine import Engine
from pgmext.graph import d_connected

_ROUNDING = 1e-13
_NEGLIGIBLE = 1e-200  # one over a smaller probability may overflow


class Covariation:
    """The lines P(target's state, evidence) against every cell, in units of today's P(evidence).

    Arrays run over the cells of all tables, end to end.

    Attributes
    ----------
    posterior : ndarray
        Where the lines stand now, by state.
    values : ndarray
        The cells.
    starts : ndarray
        Where each variable's table starts.
    """

    def __init__(self, engine: Engine, target: int, evidence: Evidence) -> None:
        self.engine, self.target, self.evidence = engine, target, evidence
        self.network = network = engine.network
        gradient = engine.gradient(evidence).tables
        family = network.cpds[target] * gradient[target]
        self.posterior = family.reshape(-1, network.cards[target]).sum(axis=0) / family.sum()
        self.best = int(self.posterior.argmax())
        self.values = np.concatenate(network.cpds, axis=None)
        self.sizes = np.array([table.size for table in network.cpds])
        self.starts = self.sizes.cumsum() - self.sizes
        cards = np.array(network.cards)
        self.heights = cards.repeat(self.sizes // cards)  # of each column
        self._tops = self.heights.cumsum() - self.heights
        self.movable = (self.heights > 1).repeat(self.heights)
        self._dominant = self.values > 0.75
        self._rest = self._others(self.values)
        self._total = self._covary(gradient)
        self._slopes: dict[bytes, Floats] = {}

    def slopes(self, states: NDArray[np.bool_]) -> Floats:
        """The slope of P(the target is in `states`, evidence) against each cell."""
        if (key := states.tobytes()) not in self._slopes:
            mass, rest = self.posterior[states].sum(), self.posterior[~states].sum()
            # Of two complementary events, the less likely gets the pass, and so keeps its digits.
            # An impossible one has no logarithm to differentiate, and yet it has a slope.
            if rest <= _NEGLIGIBLE or _NEGLIGIBLE < mass <= rest:
                gradient = self.engine.gradient(self.evidence, {self.target: states.astype(float)})
                self._slopes[key] = mass * self._covary(gradient.tables)
            else:
                self._slopes[key] = difference(self._total, self.slopes(~states))
        return self._slopes[key]

    def only(self, state: int) -> NDArray[np.bool_]:
        return np.arange(len(self.posterior)) == state

    def derivatives(self, state: int) -> Floats:
        """The derivative of P(state | evidence) by each cell."""
        own = self.only(state)
        p, q = self.posterior[state], self.posterior[~own].sum()
        return np.where(self.matters, difference(q * self.slopes(own), p * self.slopes(~own)), 0.0)

    def coefficients(self, state: int) -> tuple[Floats, Floats, Floats, Floats]:
        """For each cell t, the α, β, γ and δ of P(state | evidence) = (αt + β) / (γt + δ)."""
        own = self.only(state)
        alpha, gamma = self.slopes(own), self._total
        beta = difference(self.posterior[state], alpha * self.values)
        return alpha, beta, gamma, difference(np.ones(()), gamma * self.values)

    @cached_property
    def stable_ranges(self) -> tuple[Floats, Floats]:
        """The least and greatest value of each cell at which no state overtakes the best."""
        low, high = np.zeros_like(self.values), np.ones_like(self.values)
        for state, probability in enumerate(self.posterior):
            lead = difference(self.posterior[self.best], probability)
            gain = difference(self.slopes(self.only(self.best)), self.slopes(self.only(state)))
            gain[~self.matters] = 0
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                crossing = difference(self.values, lead / gain)
            np.maximum(low, crossing, out=low, where=gain > 0)
            np.minimum(high, crossing, out=high, where=gain < 0)
        high[high > 1 - _ROUNDING] = 1
        return low, high

    @cached_property
    def matters(self) -> NDArray[np.bool_]:
        """Whether the graph lets each cell's table affect the posterior."""
        network, evidence = self.network, self.evidence
        ancestors = network.ancestors([self.target, *evidence])
        reached = d_connected(network, [self.target], evidence).difference(evidence)
        tables = [
            v in ancestors and not reached.isdisjoint(network.family(v))
            for v in range(len(network))
        ]
        return np.repeat(tables, self.sizes)

    def _covary(self, tables: list[Floats]) -> Floats:
        """Slopes, from the derivatives with all other cells held still."""
        gradient = np.concatenate(tables, axis=None)
        mean = gradient.copy()  # of the other cells' derivatives, weighted by their shares
        np.divide(self._others(self.values * gradient), self._rest, out=mean, where=self._rest > 0)
        if len(ones := np.flatnonzero(self.movable & (self._rest == 0))):
            columns = self._tops.searchsorted(ones, "right") - 1
            zeros = np.add.reduceat(np.where(self._dominant, 0, gradient), self._tops)
            mean[ones] = zeros[columns] / (self.heights[columns] - 1)
        return difference(gradient, mean)

    def _others(self, terms: Floats) -> Floats:
        """For each cell, the sum of `terms` over the other cells of its column."""
        # Taking a dominant cell back out of its column's total would leave only rounding error.
        minor = np.where(self._dominant, 0, terms)
        major = terms - minor
        minors = np.add.reduceat(minor, self._tops).repeat(self.heights)
        majors = np.add.reduceat(major, self._tops).repeat(self.heights)
        return (minors - minor) + (majors - major)


def difference(a: Floats, b: Floats) -> Floats:
    """``a - b``, and exactly zero where they differ only by rounding."""
    gap = a - b
    return np.where(np.abs(gap) <= _ROUNDING * np.abs(a), 0.0, gap)
