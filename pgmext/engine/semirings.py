"""The three arithmetics that a plan can run in.

Summing out and maximising are one algorithm with another plus: Aji and McEliece (2000), "The
generalized distributive law".

Each multiplies stacks of matrices, (B, M, K) by (B, K, N), with its own plus and times. In
lanes they are (M, K, B) by (K, N, B), which is quicker for many small matrices.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pgmext.core import Floats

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
    product: Callable[[Floats, Floats, bool], Floats]  # of two stacks, in lanes or not

    def plain_product(self, a: Floats, b: Floats) -> Floats:
        """``a * b`` entry by entry, as plain numbers."""
        return self.to_probability(self.times(a, b))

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


def _sum_product(left: Floats, right: Floats, lanes: bool) -> Floats:
    if left.shape[1 if lanes else 2] == 1:
        return left * right
    return np.einsum("mkb,knb->mnb", left, right) if lanes else left @ right


def _term_by_term(plus: np.ufunc, left: Floats, right: Floats, lanes: bool) -> Floats:
    """A product in logarithms, a few of the K terms at a time."""
    if lanes:
        a, b = left.swapaxes(0, 1)[:, :, None], right[:, None]
    else:
        a, b = left.transpose(2, 0, 1)[..., None], right.swapaxes(0, 1)[:, :, None]
    stride = max(1, _SCRATCH * len(a) // (a.size * right.shape[1 if lanes else 2]))
    if len(a) <= stride:
        return _total(plus, a, b)
    result = _total(plus, a[:stride], b[:stride])
    for start in range(stride, len(a), stride):
        plus(result, _total(plus, a[start : start + stride], b[start : start + stride]), out=result)
    return result


def _total(plus: np.ufunc, a: Floats, b: Floats) -> Floats:
    terms = np.add(a, b, order="C")
    return terms[0] if len(terms) == 1 else plus.reduce(terms)


def _log_sum_product(left: Floats, right: Floats, lanes: bool) -> Floats:
    """At the speed of plain numbers, by the log-sum-exp trick, where that loses no term."""
    inner = 1 if lanes else 2
    if left.shape[inner] == 1 or left.size + right.size < _FEW:
        return _term_by_term(np.logaddexp, left, right, lanes)
    operands, shifts = [], []
    for logs, axis in ((left, inner), (right, inner - 1)):
        shifts.append(shift := logs.max(axis, keepdims=True, initial=-1e300))
        operands.append(values := logs - shift)
        np.exp(values, out=values)
        if values.min() < _SPREAD and values.min(where=logs > -np.inf, initial=1) < _SPREAD:
            return _term_by_term(np.logaddexp, left, right, lanes)
    result = log(_sum_product(operands[0], operands[1], lanes))
    for shift in shifts:
        result += shift
    return result


SUM = Semiring(0.0, 1.0, np.asarray, np.asarray, np.add, np.multiply, np.divide, _sum_product)
LOG_SUM = Semiring(-np.inf, 0.0, log, np.exp, np.logaddexp, np.add, np.subtract, _log_sum_product)
LOG_MAX = replace(LOG_SUM, plus=np.maximum, product=partial(_term_by_term, np.maximum))
