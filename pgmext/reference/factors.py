"""Factors: functions of a few variables, and the three things that inference does to them.

A factor holds either the *logarithms* of its numbers, which cannot underflow however many are
multiplied, or exact fractions.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pgmext.core import Network


@dataclass(frozen=True, eq=False)
class Factor:
    """An array with an axis for each variable in `scope`.

    Examples
    --------
    >>> box = Factor.of([0], [0.4, 0.6], exact=True)
    >>> fruit = Factor.of([0, 1], [[0.25, 0.75], [0.75, 0.25]], exact=True)
    >>> (box * fruit).sum_out(0).values
    array([Fraction(11, 20), Fraction(9, 20)], dtype=object)
    """

    scope: tuple[int, ...]
    values: NDArray[Any]

    @staticmethod
    def of(scope: Iterable[int], numbers: ArrayLike, exact: bool = False) -> "Factor":
        """The factor that stands for plain, non-negative `numbers`."""
        with np.errstate(divide="ignore"):
            values = np.frompyfunc(fraction, 1, 1)(numbers) if exact else np.log(numbers)
        return Factor(tuple(scope), np.asarray(values))

    @property
    def exact(self) -> bool:
        return self.values.dtype == object

    def observe(self, evidence: Mapping[int, int]) -> "Factor":
        """Keep the entries that agree with the evidence, and drop the observed axes."""
        if evidence.keys().isdisjoint(self.scope):
            return self
        index = tuple(evidence.get(v, slice(None)) for v in self.scope)
        return Factor(tuple(v for v in self.scope if v not in evidence), self.values[*index, ...])

    def over(self, scope: Sequence[int]) -> NDArray[Any]:
        """The values with their axes in the order of `scope`; length one where they have none."""
        if scope == self.scope:
            return self.values
        axes = [self.scope.index(v) for v in scope if v in self.scope]
        index = [slice(None) if v in self.scope else np.newaxis for v in scope]
        return self.values.transpose(axes)[*index, ...]

    def __mul__(self, other: "Factor") -> "Factor":
        """The product rule."""
        scope = tuple(dict.fromkeys(self.scope + other.scope))
        mine, theirs = self.over(scope), other.over(scope)
        return Factor(scope, np.asarray(mine * theirs if self.exact else mine + theirs))

    def sum_out(self, v: int) -> "Factor":
        """The sum rule."""
        return self._combine(v, np.add if self.exact else np.logaddexp)

    def max_out(self, v: int) -> "Factor":
        """The best that any state of `v` can do, for each state of the others."""
        return self._combine(v, np.maximum)

    def _combine(self, v: int, operation: np.ufunc) -> "Factor":
        values = operation.reduce(self.values, axis=self.scope.index(v))
        return Factor(tuple(u for u in self.scope if u != v), np.asarray(values))


def product(factors: Sequence[Factor]) -> Factor:
    """One or more factors multiplied, by halves so that rounding errors do not pile up.

    Examples
    --------
    >>> coin = Factor.of([0], [0.5, 0.5], exact=True)
    >>> product([coin] * 3).values
    array([Fraction(1, 8), Fraction(1, 8)], dtype=object)
    """
    half = len(factors) // 2
    return product(factors[:half]) * product(factors[half:]) if half else factors[0]


def fraction(number: float) -> Fraction:
    """The fraction that a float stands for: a simple one within rounding, or else its decimal.

    Examples
    --------
    >>> print(*map(fraction, [0.3, 2 / 3, 1 - 0.9, 1e-10]))
    3/10 2/3 1/10 1/10000000000
    """
    decimal = Fraction(str(number))
    simple = decimal.limit_denominator(10**6)
    return simple if simple and abs(simple - decimal) < 4e-16 else decimal


def table_factor(network: Network, v: int, exact: bool = False) -> Factor:
    """The CPD of `v`, over its parents and then `v`. Exact distributions sum to exactly one.

    Examples
    --------
    >>> die = Network(["Die"], ["abc"], [[]], [[0.33, 0.33, 0.33]])
    >>> print(*table_factor(die, 0, exact=True).values)
    1/3 1/3 1/3
    """
    if not exact:
        return Factor.of(network.family(v), network.cpds[v])
    given = Factor.of(network.family(v), network.given_cpds[v], exact=True)
    return Factor(given.scope, given.values / given.values.sum(axis=-1, keepdims=True))
