"""The dense executor: runs a plan as products of numpy arrays.

The forward pass gives the sum of the product of the factors. The reverse pass gives that sum's
derivative by every entry of every factor, and marginals and expected counts are such derivatives:
Darwiche (2003), "A differential approach to inference in Bayesian networks". The two are the
collect and distribute passes of the junction tree algorithm.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from pgmext.core import Floats
from pgmext.engine.plan import Layout, Plan, Scope
from pgmext.engine.semirings import Semiring

Factors: TypeAlias = dict[int, Floats]
Operands: TypeAlias = tuple[Floats, Floats, tuple[Scope, Scope]]


class Tape(NamedTuple):
    """A forward pass: its `value`, and each step's two stacks and their shapes for the way back."""

    plan: Plan
    semiring: Semiring
    factors: Factors
    operands: "list[Operands] | Replay"
    value: Floats

    def backward(self, seed: Floats, wanted: Collection[int]) -> Factors:
        """The derivative of ``sum(seed * value)`` by each of the `wanted` factors.

        The value has at most one axis.
        """
        under, sides = set(wanted), []  # whether a wanted factor lies under each step's operands
        for left, right, _ in self.plan.steps:
            sides.append((left in under, right in under))
            if right in under:
                under.add(left)
        product, derivatives = self.semiring.product, {self.plan.root: seed}
        way_back = zip(self.plan.steps[::-1], reversed(self.operands), sides[::-1], strict=True)
        for (left, right, layout), (a, b, shapes), (to_left, to_right) in way_back:
            if not (to_left or to_right):
                continue
            above, flip = derivatives.pop(left).reshape(layout.stacks[2]), 0 if layout.lanes else 2
            if to_left:
                below = product(above, b.swapaxes(1, flip), layout.lanes).reshape(shapes[0])
                derivatives[left] = below.transpose(_inverse(layout.orders[0]))
            if to_right:
                below = product(a.swapaxes(1, flip), above, layout.lanes).reshape(shapes[1])
                derivatives[right] = below.transpose(_inverse(layout.orders[1]))
        return derivatives


def forward(plan: Plan, semiring: Semiring, factors: Factors, recorded: bool = True) -> Tape:
    """Multiply `factors`, which are already in the semiring's terms.

    Unless the pass is `recorded`, each product is freed once it is used, and there is no way back.
    """
    values = _with_units(plan, semiring, factors)
    operands = _advance(values, plan.steps, semiring, recorded)
    return Tape(plan, semiring, factors, operands, values[plan.root].transpose(plan.order))


class Replay:
    """A forward pass's operands, computed again a segment at a time as the way back needs them.

    `cuts` are the steps where the segments start, and the end. Halving them keeps only a
    logarithmic number of checkpoints: Griewank (1992), "Achieving logarithmic growth of temporal
    and spatial complexity in reverse automatic differentiation".
    """

    def __init__(self, plan: Plan, semiring: Semiring, factors: Factors, cuts: list[int]) -> None:
        self._plan, self._semiring, self._factors, self._cuts = plan, semiring, factors, cuts

    def __reversed__(self) -> Iterator[Operands]:
        steps, semiring = self._plan.steps, self._semiring
        checkpoints = [(_with_units(self._plan, semiring, self._factors), self._cuts)]
        while checkpoints:
            values, cuts = checkpoints.pop()
            while half := (len(cuts) - 1) // 2:
                checkpoints.append((dict(values), cuts[: half + 1]))
                _advance(values, steps[cuts[0] : cuts[half]], semiring, False)
                cuts = cuts[half:]
            yield from reversed(_advance(values, steps[cuts[0] : cuts[1]], semiring, True))


def _advance(
    values: Factors, steps: Sequence[tuple[int, int, Layout]], semiring: Semiring, recorded: bool
) -> list[Operands]:
    operands = []
    for left, right, layout in steps:
        a = values[left].transpose(layout.orders[0])
        b = values.pop(right).transpose(layout.orders[1])
        shapes = a.shape, b.shape
        a, b = a.reshape(layout.stacks[0]), b.reshape(layout.stacks[1])
        values[left] = semiring.product(a, b, layout.lanes).reshape(layout.shape)
        if recorded:
            operands.append((a, b, shapes))
    return operands


def _with_units(plan: Plan, semiring: Semiring, factors: Factors) -> Factors:
    values = dict(factors)
    for key, shape in plan.units.items():
        values[key] = np.empty(shape)
        values[key].fill(semiring.one)  # several times quicker than np.full on small shapes
    return values


@lru_cache(maxsize=2**14)
def _inverse(order: Scope) -> Scope:
    """The transposition that undoes `order`."""
    return tuple(map(order.index, range(len(order))))
