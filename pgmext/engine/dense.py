"""The dense executor: runs a plan as products of numpy arrays.

The forward pass gives the sum of the product of the factors. The reverse pass gives that sum's
derivative by every entry of every factor, and marginals and expected counts are such derivatives:
Darwiche (2003), "A differential approach to inference in Bayesian networks". The two are the
collect and distribute passes of the junction tree algorithm.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from pgmext.core import Floats
from pgmext.engine.layout import Layout, Scope, inverse
from pgmext.engine.plan import Plan
from pgmext.engine.semirings import Semiring

Factors: TypeAlias = dict[int, Floats]


class Tape(NamedTuple):
    """A forward pass: its `value`, and each step's two stacks and their shapes for the way back."""

    plan: Plan
    semiring: Semiring
    factors: Factors
    operands: list[tuple[Floats, Floats, tuple[Scope, Scope]]]
    value: Floats

    def backward(self, seed: Floats, wanted: Collection[int]) -> Factors:
        """The derivative of ``sum(seed * value)`` by each of the `wanted` factors.

        The value has at most one axis.
        """
        semiring, steps = self.semiring, self.plan.steps
        derivatives = {self.plan.root: seed}
        way_back = zip(
            steps[::-1], self.operands[::-1], _branches(steps, wanted)[::-1], strict=True
        )
        for (left, right, layout), (a, b, shapes), (to_left, to_right) in way_back:
            if not (to_left or to_right):
                continue
            above = derivatives.pop(left).reshape(layout.result_stack)
            product, flip = (semiring.lane_product, 0) if layout.lanes else (semiring.product, 2)
            if to_left:
                below = product(above, b.swapaxes(1, flip)).reshape(shapes[0])
                derivatives[left] = below.transpose(inverse(layout.left_order))
            if to_right:
                below = product(a.swapaxes(1, flip), above).reshape(shapes[1])
                derivatives[right] = below.transpose(inverse(layout.right_order))
        return derivatives


def forward(plan: Plan, semiring: Semiring, factors: Factors, recorded: bool = True) -> Tape:
    """Multiply `factors`, which are already in the semiring's terms.

    Unless the pass is `recorded`, each product is freed once it is used, and there is no way back.
    """
    values = dict(factors)
    for key, shape in plan.units.items():
        values[key] = _unit(shape, semiring.one)
    operands = []
    for left, right, layout in plan.steps:
        a = values[left].transpose(layout.left_order)
        b = values.pop(right).transpose(layout.right_order)
        shapes = a.shape, b.shape
        a, b = a.reshape(layout.left_stack), b.reshape(layout.right_stack)
        product = semiring.lane_product if layout.lanes else semiring.product
        values[left] = product(a, b).reshape(layout.result_shape)
        if recorded:
            operands.append((a, b, shapes))
    return Tape(plan, semiring, factors, operands, values[plan.root].transpose(plan.order))


def _unit(shape: Scope, one: float) -> Floats:
    unit = np.empty(shape)
    unit.fill(one)  # several times quicker than np.full on small shapes
    return unit


def _branches(
    steps: list[tuple[int, int, Layout]], wanted: Iterable[int]
) -> list[tuple[bool, bool]]:
    """For each step, whether a wanted factor lies under its left and under its right operand."""
    under = set(wanted)
    sides = []
    for left, right, _ in steps:
        sides.append((left in under, right in under))
        if right in under:
            under.add(left)
    return sides
