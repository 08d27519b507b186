"""Sensitivity functions: how a posterior moves when one CPD entry does.

The other entries of its distribution keep their proportions (*proportional covariation*), or share
equally if they are all zero. Any joint probability is then a straight line in the entry, and one
reverse pass of the engine gives the slopes for all entries at once. A posterior is one such line
over another. A noisy gate's entries are its link strengths and its leak, of which the same holds.

References
----------
V. Coupé and L. van der Gaag (2002), Properties of sensitivity analysis of Bayesian belief networks.
A. Darwiche (2003), A differential approach to inference in Bayesian networks.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Entries, Floats, Integers, Query, likelihood
from pgmext.engine import Engine
from pgmext.graph import Conditioned

_ROUNDING = 1e-13
_NEGLIGIBLE = 1e-200  # one over a smaller probability may overflow
STEP = 0.01


class SensitivityFunctions:
    """The lines P(target's state, evidence) against every entry, in units of today's P(evidence).

    Arrays run over `entries`.

    Attributes
    ----------
    posterior : ndarray
        Where the lines stand now, by state.
    state, best : int
        The state that was asked about, and the most probable one.
    values : ndarray
        The entries as they are.
    steps : ndarray
        A comparable move for each: `STEP`, or its distance from 0 or 1 if that is less.
    """

    def __init__(self, engine: Engine, query: Query) -> None:
        self.engine, self.target, self.evidence = engine, query.target, query.evidence
        self.state, self.do = query.event[self.target], query.do
        self.network = network = engine.network
        self.entries = entries = Entries(cpd.shape for cpd in network.parameters)
        # Gates that cannot matter are cut off, or they would tie all their causes together.
        self._barren = network.gates.keys() - network.ancestors([self.target, *self.evidence])
        if leaks := {v: network.gates[v].draws[-1] for v in self._barren}:
            self.engine = engine = Engine(network.intervene(leaks), engine.max_memory)
        _, gradient = engine.gradient(self.evidence)
        family = engine.model.values[self.target] * gradient[self.target]
        self.posterior = family.reshape(-1, network.cards[self.target]).sum(axis=0) / family.sum()
        self.best = int(self.posterior.argmax())
        self.values = entries.join(network.parameters)
        self.movable = (entries.lengths > 1).repeat(entries.lengths)
        for v, gate in network.gates.items():  # a state that produces nothing is no link
            entries.split(self.movable)[v][:-1][gate.draws[:-1, gate.weakest] == 1] = False
        for v in self.do:
            entries.split(self.movable)[v][:] = False
        self._dominant = self.values > 0.75
        self._rest = self._others(self.values)
        margins = np.minimum(self.values, self._rest)
        self.steps = np.where(margins < STEP - _ROUNDING, margins, STEP)
        self._total = self._covary(gradient)
        self._asked, self._unasked = self._split(self.state)

    @cached_property
    def derivatives(self) -> Floats:
        """The derivative of P(state | evidence) by each entry."""
        p, q = self.posterior[self.state], np.delete(self.posterior, self.state).sum()
        return rounded(np.where(self.matters, difference(q * self._asked, p * self._unasked), 0.0))

    def coefficients(self, index: int | Integers) -> Floats:
        """For some entries t, the α, β, γ and δ of P(state | evidence) = (αt + β) / (γt + δ)."""
        alpha, gamma, values = self._asked[index], self._total[index], self.values[index]
        beta = difference(self.posterior[self.state], alpha * values)
        return np.array([alpha, beta, gamma, difference(np.ones(()), gamma * values)])

    @cached_property
    def stable_ranges(self) -> tuple[Floats, Floats]:
        """The least and greatest value of each entry at which no state overtakes the best."""
        low, high = np.zeros_like(self.values), np.ones_like(self.values)
        leading = self._slopes(self.best)
        for state in set(range(len(self.posterior))) - {self.best}:
            lead = difference(self.posterior[self.best], self.posterior[state])
            gain = difference(leading, self._slopes(state))
            gain[~self.matters] = 0
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                crossing = difference(self.values, lead / gain)
            np.maximum(low, crossing, out=low, where=gain > 0)
            np.minimum(high, crossing, out=high, where=gain < 0)
        high[high > 1 - _ROUNDING] = 1
        return low, high

    @cached_property
    def matters(self) -> NDArray[np.bool_]:
        """Whether the graph lets each entry's CPD affect the posterior, and the entry can move."""
        network, evidence = self.network, self.evidence
        ancestors = network.ancestors([self.target, *evidence])
        graph = Conditioned.on(network, evidence, self.do)
        reached = graph.reach([self.target]) - graph.given
        requisite = [
            v in ancestors and not reached.isdisjoint(network.family(v))
            for v in range(len(network))
        ]
        return np.repeat(requisite, self.entries.sizes) & self.movable

    def _slopes(self, state: int) -> Floats:
        """Of P(state, evidence). Only the asked state's are kept: a target may have hundreds."""
        if state == self.state:
            return self._asked
        return self._unasked if len(self.posterior) == 2 else self._split(state)[0]

    def _split(self, state: int) -> tuple[Floats, Floats]:
        """The slopes of P(state, evidence) and of P(any other state, evidence), in one pass."""
        named = np.arange(len(self.posterior)) == state
        mass, rest = self.posterior[named].sum(), self.posterior[~named].sum()
        # Of two complementary events, the less likely gets the pass, and so keeps its digits.
        # An impossible one has no logarithm to differentiate, and yet it has a slope.
        direct = rest <= _NEGLIGIBLE or _NEGLIGIBLE < mass <= rest
        weights = self.evidence.get(self.target, np.ones(len(named)))
        weights = likelihood(self.network, self.target, weights) * (named == direct)
        _, gradient = self.engine.gradient({**self.evidence, self.target: weights})
        slopes = (mass if direct else rest) * self._covary(gradient)
        complement = difference(self._total, slopes)
        return (slopes, complement) if direct else (complement, slopes)

    def _covary(self, by_factor: list[Floats]) -> Floats:
        """Slopes, from the derivatives with all other entries held still."""
        entries = self.entries
        by_cpd = self.engine.model.by_parameter(self.engine.network, by_factor)
        for v in self._barren:
            by_cpd[v] = np.zeros(entries.shapes[v])
        gradient = entries.join(by_cpd)
        mean = gradient.copy()  # of the other entries' derivatives, weighted by their shares
        np.divide(self._others(self.values * gradient), self._rest, out=mean, where=self._rest > 0)
        if (ones := self.movable & (self._rest == 0)).any():
            zeros = entries.totals(np.where(self._dominant, 0, gradient))
            mean[ones] = entries.spread(zeros / np.maximum(entries.lengths - 1, 1))[ones]
        return difference(gradient, mean)

    def _others(self, terms: Floats) -> Floats:
        """For each entry, the sum of `terms` over the other entries of its distribution."""
        # Taking a dominant entry back out of the total would leave only rounding error.
        minor = np.where(self._dominant, 0, terms)
        major = terms - minor
        minors, majors = (self.entries.spread(self.entries.totals(x)) for x in (minor, major))
        return (minors - minor) + (majors - major)


def difference(a: Floats, b: Floats) -> Floats:
    """``a - b``, and exactly zero where they differ only by rounding."""
    gap = a - b
    return np.where(np.abs(gap) <= _ROUNDING * np.abs(a), 0.0, gap)


def rounded(numbers: Floats) -> Floats:
    """To twelve digits, so that rounding errors break no tie."""
    mantissas, exponents = np.frexp(numbers)
    return np.ldexp(mantissas.round(12), exponents)
