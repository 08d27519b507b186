"""The expectation of a sum of utilities, in every configuration of some known variables.

The engine sums products, so the sum of the utilities is written as a product. A *tally* variable
passes along them, in one of three states: nothing taken yet, a gain taken, or a loss taken. Each
utility's factor either hands the tally on, or takes its own gain or loss if nothing is taken yet.
Every term of the product thus holds at most one utility. The last tally's states then weigh the
probability, the expected gain and the expected loss, all from one plan.

Gains and losses are kept apart because logarithms take no negative numbers, and because the sum of
the two bounds the rounding error.

References
----------
J. Eisner (2002), Parameter estimation for probabilistic finite-state transducers.
"""

from collections.abc import Sequence

import numpy as np

from pgmext.core import Evidence, Floats, Network, check_memory, likelihood, observed_states
from pgmext.engine import CodedFactor
from pgmext.engine.costs import FORWARD
from pgmext.engine.plan import Plan, Tree
from pgmext.engine.planner import Planner
from pgmext.engine.semirings import FLOOR, LOG_SUM, SUM
from pgmext.engine.slicing import run_within

_HAND_ON = np.eye(3)


class Expectations:
    """Takes expectations in a network, given some evidence.

    A utility here is a factor with a further, last axis: its gain and its loss.
    """

    def __init__(self, network: Network, evidence: Evidence, max_memory: float) -> None:
        self._network, self._max_memory = network, max_memory
        self._states = observed_states(evidence)
        uncertain = evidence.keys() - self._states
        self._likelihoods = {v: likelihood(network, v, evidence[v]) for v in uncertain}

    def given(self, scope: Sequence[int], values: Floats) -> CodedFactor:
        """A factor with the observed variables sliced out."""
        if self._states:
            values = values[tuple([self._states.get(v, slice(None)) for v in scope])]
        return CodedFactor(tuple([v for v in scope if v not in self._states]), values)

    def __call__(self, utilities: list[CodedFactor], known: list[int], needed: set[int]) -> Floats:
        """The gain and loss by configuration of `known`, from the CPDs of the `needed` variables.

        NaN where those CPDs and the evidence rule the configuration out.
        """
        network, weights = self._network, self._likelihoods
        if not utilities:
            return np.zeros((*network.shape(known), 2))
        factors = utilities + [self.given(network.family(v), network.cpds[v]) for v in needed]
        held = {v for factor in factors for v in factor.scope}
        place = {v: position for position, v in enumerate([*known, *held.difference(known)])}
        factors += [CodedFactor((v,), np.ones(network.cards[v])) for v in known if v not in held]
        factors += [CodedFactor((v,), weights[v]) for v in place if v in weights]
        scopes = {f: tuple([place[v] for v in factor.scope]) for f, factor in enumerate(factors)}
        values = {f: factor.values for f, factor in enumerate(factors)}
        planner = Planner([*network.shape(place), *[3] * len(utilities)])
        keep = tuple(range(len(known)))
        tree = planner.search_once(scopes, keep, FORWARD)

        # In the order of the tree's leaves, no subtree's product holds more than two tallies.
        before: tuple[int, ...] = ()
        for tally, f in enumerate(_leaves(tree, len(utilities)), len(place)):
            check_memory(36 * values[f].size, "A utility", self._max_memory)
            step = np.empty((*values[f].shape[:-1], 3, 3))
            step[...] = _HAND_ON
            step[..., 0, 1:] = values[f]
            values[f] = step if before else step[..., 0, :]
            scopes[f] += (*before, tally)
            before = (tally,)
        return self._run(planner.follow(tree, scopes, keep + before), values)

    def _run(self, plan: Plan, values: dict[int, Floats]) -> Floats:
        """The last tally's gain and loss over its probability; in logarithms, if need be."""
        sums = run_within(self._max_memory, plan, SUM, values, FORWARD).value
        probability, parts = sums[..., :1], sums[..., 1:]
        with np.errstate(invalid="ignore"):
            if min(probability.max(), parts.max()) > FLOOR:
                return parts / probability
            logs = {f: LOG_SUM.from_probability(x) for f, x in values.items()}
            sums = run_within(self._max_memory, plan, LOG_SUM, logs, FORWARD).value
            return np.exp(sums[..., 1:] - sums[..., :1])


def _leaves(tree: Tree, count: int) -> list[int]:
    """The first `count` factors, as they hang in `tree` from left to right."""
    under = {f: [f] for f in range(count)}
    for left, right, result in tree:
        under[result] = under.pop(left, []) + under.pop(right, [])
    (leaves,) = under.values()
    return leaves
