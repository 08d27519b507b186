"""The expectation of a sum of utilities, in every configuration of some known variables.

A variable of which nothing downstream is known can be averaged straight into the utilities: that
is Shachter's removal of a chance node. It needs no plan, and on small diagrams planning is most of
the work. What is left, or would grow wide that way, goes to the engine. There one more variable,
the *selector*, turns expectations into a posterior: each of its states weights the distribution by
one utility's gains or losses, and the last by nothing.

References
----------
R. Shachter (1986), Evaluating influence diagrams.
G. Cooper (1988), A method for using belief networks as influence diagrams.
"""

from collections.abc import Sequence
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np

from pgmext.core import Evidence, Floats, Network, check_memory, observed_states
from pgmext.engine import CodedFactor, Engine, FactorModel

_NARROW = 2**12  # entries; past this, a planned order of elimination pays
_TOGETHER = 32  # utilities in one query, whose factors grow with the square of their number


class Utility(NamedTuple):
    """Gains and losses, kept apart on a last axis.

    The engine takes no negative numbers, and the sum of the two bounds the rounding error.
    """

    scope: Sequence[int]
    parts: Floats


class Expectations:
    """Takes expectations in a network, given some evidence."""

    def __init__(self, network: Network, evidence: Evidence, max_memory: float) -> None:
        self.network, self.evidence, self.max_memory = network, evidence, max_memory
        self._states = observed_states(evidence)
        self._rank = {v: rank for rank, v in enumerate(network.order)}

    def __call__(self, utilities: list[Utility], known: list[int], needed: set[int]) -> Floats:
        """The gain and loss by configuration of `known`, from the CPDs of the `needed` variables.

        NaN where those CPDs and the evidence rule the configuration out.
        """
        network, kept, anchored = self.network, [], set(known)
        for v in sorted(needed, key=self._rank.__getitem__, reverse=True):
            if v not in anchored and v not in self.evidence:
                family, cpd = self.given(network.family(v), network.cpds[v][..., None])
                holders = [utility for utility in utilities if v in utility.scope]
                scope = list(dict.fromkeys(chain([v], family, *(u.scope for u in holders))))
                if prod(network.shape(scope)) <= _NARROW:
                    total = sum(_spread(*utility, scope) for utility in holders)
                    utilities = [utility for utility in utilities if v not in utility.scope]
                    mean = (_spread(family, cpd, scope) * total).sum(axis=0)
                    utilities.append(Utility(scope[1:], mean))
                    continue
            kept.append(v)
            anchored.update(network.parents[v])
        total = np.zeros((*network.shape(known), 2))
        if not kept:
            return sum((_spread(*utility, known) for utility in utilities), total)
        for start in range(0, len(utilities), _TOGETHER):
            total += self._query(utilities[start : start + _TOGETHER], known, kept)
        return total

    def given(self, scope: Sequence[int], parts: Floats) -> Utility:
        """With the observed variables sliced out."""
        if self._states:
            parts = parts[tuple([self._states.get(v, slice(None)) for v in scope])]
        return Utility([v for v in scope if v not in self._states], parts)

    def _query(self, utilities: list[Utility], known: list[int], needed: list[int]) -> Floats:
        network, families = self.network, list(map(self.network.family, needed))
        variables = dict.fromkeys(chain(known, *families, *(u.scope for u in utilities)))
        place = {v: index for index, v in enumerate(variables)}.__getitem__
        factors = [
            CodedFactor(tuple(map(place, family)), network.cpds[v], place(v))
            for v, family in zip(needed, families, strict=True)
        ]
        selector, width = len(variables), 2 * len(utilities) + 1
        unit = max(utility.parts.max() for utility in utilities) or 1.0
        for index, (scope, parts) in enumerate(utilities):
            check_memory(4 * width * parts.size, "A utility", self.max_memory)
            weights = np.ones((*parts.shape[:-1], width))
            weights[..., 2 * index : 2 * index + 2] = parts / unit
            factors.append(CodedFactor((*map(place, scope), selector), weights))
        engine = Engine(FactorModel([*network.shape(variables), width], factors), self.max_memory)
        findings = {place(v): self.evidence[v] for v in variables if v in self.evidence}
        joint = engine.joint([*range(len(known)), selector], findings)
        sums = joint[..., :-1].reshape(*joint.shape[:-1], -1, 2).sum(axis=-2)
        with np.errstate(invalid="ignore"):
            return sums / joint[..., -1:] * unit


def _spread(axes: Sequence[int], parts: Floats, scope: list[int]) -> Floats:
    """`parts` with an axis for each variable in `scope`, and then its own last one."""
    moved = parts.transpose(*[axes.index(v) for v in scope if v in axes], -1)
    return moved[tuple([slice(None) if v in axes else None for v in scope])]
