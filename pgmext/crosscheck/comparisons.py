"""One value held against another, and how close is close enough."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from math import inf, isnan
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pgmext.core import conditional, listing

TOLERANCE = 1e-9


class Comparison(NamedTuple):
    """What was `found` for `subject`, and what is `right`.

    The rest help with a failure. `variables` are where to look first for a smaller case, `instance`
    is the call to report in place of the whole one, and `suspects` are the inner calls behind it.
    """

    subject: str
    found: Any
    right: Any
    error: float = inf
    tolerance: float = 0.0
    variables: Sequence[Hashable] = ()
    instance: Any = None
    suspects: Sequence[Any] = ()

    @property
    def agrees(self) -> bool:
        return self.error <= self.tolerance


Comparisons: TypeAlias = Iterator[Comparison]


def phrase(what: str, names: Iterable[Any], given: Iterable[Any] = ()) -> str:
    """A subject such as ``independent (X, Y | Z)``."""
    return f"{what} {conditional(listing(names, 6) or 'all', listing(given, 6)).removeprefix('P')}"


def holds(subject: str, actual: Any, right: Any, is_right: Any, **hints: Any) -> Comparison:
    """For an answer that is held against a condition, which `right` may put in words."""
    return Comparison(subject, actual, right, 0.0 if is_right else inf, **hints)


def equal(subject: str, actual: Any, right: Any, **hints: Any) -> Comparison:
    return holds(subject, actual, right, actual == right, **hints)


def close(subject: str, actual: Any, right: Any, tolerance: float = TOLERANCE) -> Comparison:
    actual, right = float(actual), float(right)
    error = 0.0 if actual == right else abs(actual - right)
    return Comparison(subject, actual, right, inf if isnan(error) else error, tolerance)


def worst_entry(
    name: Callable[[Sequence[int]], str], actual: Any, right: Any, tolerance: Any = TOLERANCE
) -> Comparison:
    """Compare the entry that is furthest off. Where the right value is NaN, any will do."""
    actual, right, tolerance = np.broadcast_arrays(actual, right, tolerance)
    excess = np.where(np.isnan(right) | (actual == right), -inf, np.abs(actual - right) - tolerance)
    index = tuple(map(int, np.unravel_index(excess.argmax(), right.shape)))
    if excess[index] == -inf:  # every entry is exact, or may be anything
        return close(name(index), 0, 0, np.fmin(tolerance[index], TOLERANCE))
    return close(name(index), actual[index], right[index], float(tolerance[index]))


def any_of(readings: Iterable[Comparison]) -> Comparison:
    """Where several conventions are accepted: the first that agrees, or else the very first."""
    failed = []
    for comparison in readings:
        if comparison.agrees:
            return comparison
        failed.append(comparison)
    return failed[0]
