"""The three arithmetics that a plan can run in.

Summing out and maximising are one algorithm with another plus: Aji and McEliece (2000), "The
generalized distributive law".

Each multiplies stacks of matrices, (B, M, K) by (B, K, N), with its own plus and times.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from pgmext.core import Floats

Product: TypeAlias = Callable[[Floats, Floats], Floats]

FLOOR = 1e-250
"""The smallest probability that `SUM` can be trusted with.

Every number in either pass is at most one (see `model`), so an underflow moves the result by less
than 1e-307. Above this floor that is nothing, and no rescaling is needed. Below it, the plan is
run again in `LOG_SUM`.
"""

_SCRATCH = 2**16  # entries of scratch space in a log-space product
_FEW = 500  # entries; smaller operands are quicker added up in logarithms than taken out of them
_SPREAD = 1e-150  # two numbers above this have a product that does not underflow


@dataclass(frozen=True, eq=False)
class Semiring:
    """An arithmetic, and how plain non-negative numbers enter and leave it."""

    zero: float
    one: float
    from_probability: Callable[[Floats], Floats]
    to_probability: Callable[[Floats], Floats]
    plus: np.ufunc
    times: np.ufunc
    over: np.ufunc
    product: Product
    lane_product: Product
    """The same for (M, K, B) by (K, N, B), which is quicker for many small matrices."""

    def ratio(self, values: Floats, divisor: float) -> Floats:
        """``values / divisor`` in this arithmetic, where logarithms keep what would underflow."""
        return self.over(self.from_probability(values), self.from_probability(np.array(divisor)))

    def normalised(self, values: Floats) -> Floats:
        """Probabilities in proportion to `values` along the first axis; NaN where all are zero."""
        with np.errstate(invalid="ignore"):
            weights = self.to_probability(self.over(values, values.max(axis=0)))
        return weights / weights.sum(axis=0)


def log(values: Floats) -> Floats:
    """The natural logarithm, with no warning about zeros."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def _product(left: Floats, right: Floats) -> Floats:
    return left * right if left.shape[2] == 1 else left @ right


def _lane_product(left: Floats, right: Floats) -> Floats:
    return left * right if left.shape[1] == 1 else np.einsum("mkb,knb->mnb", left, right)


def _shifted(plain: Product, in_logs: Product, left_axis: int, right_axis: int) -> Product:
    """`in_logs` at the speed of `plain`, by the log-sum-exp trick, where that loses no term."""

    def product(left: Floats, right: Floats) -> Floats:
        if left.shape[left_axis] == 1 or left.size + right.size < _FEW:
            return in_logs(left, right)
        operands, shifts = [], []
        for logs, axis in ((left, left_axis), (right, right_axis)):
            shifts.append(shift := logs.max(axis, keepdims=True, initial=-1e300))
            operands.append(values := logs - shift)
            np.exp(values, out=values)
            if values.min() < _SPREAD and values.min(where=logs > -np.inf, initial=1) < _SPREAD:
                return in_logs(left, right)
        result = log(plain(*operands))
        for shift in shifts:
            result += shift
        return result

    return product


def _in_logs(plus: np.ufunc) -> Semiring:
    def total(left: Floats, right: Floats, columns: int) -> Floats:
        """``left + right`` reduced along the first axis, a few terms at a time."""
        terms = len(left)
        stride = max(1, _SCRATCH * terms // (left.size * columns))

        def part(start: int) -> Floats:
            block = np.add(left[start : start + stride], right[start : start + stride], order="C")
            return block[0] if len(block) == 1 else plus.reduce(block)

        result = part(0)
        for start in range(stride, terms, stride):
            plus(result, part(start), out=result)
        return result

    def product(left: Floats, right: Floats) -> Floats:
        by_term = left.transpose(2, 0, 1)[..., None], right.swapaxes(0, 1)[:, :, None]
        return total(*by_term, right.shape[2])

    def lane_product(left: Floats, right: Floats) -> Floats:
        return total(left.swapaxes(0, 1)[:, :, None], right[:, None], right.shape[1])

    return Semiring(-np.inf, 0.0, log, np.exp, plus, np.add, np.subtract, product, lane_product)


SUM = Semiring(
    0.0, 1.0, np.asarray, np.asarray, np.add, np.multiply, np.divide, _product, _lane_product
)
_LOG_ADD = _in_logs(np.logaddexp)
LOG_SUM = replace(
    _LOG_ADD,
    product=_shifted(_product, _LOG_ADD.product, 2, 1),
    lane_product=_shifted(_lane_product, _LOG_ADD.lane_product, 1, 0),
)
LOG_MAX = _in_logs(np.maximum)
