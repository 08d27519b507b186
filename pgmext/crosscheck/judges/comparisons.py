"""One value held against another, and how close is close enough."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from math import expm1, inf, isnan, log
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pgmext.core import Floats, Network

TOLERANCE = 1e-9


class Comparison(NamedTuple):
    """What was `found` for `subject`, and what is `right`.

    `variables` and `row` say where to look first for a smaller case.
    """

    subject: str
    found: Any
    right: Any
    error: float = inf
    tolerance: float = TOLERANCE
    variables: Sequence[Hashable] = ()
    row: int | None = None

    @property
    def agrees(self) -> bool:
        return self.error <= self.tolerance


Comparisons: TypeAlias = Iterator[Comparison]


def tolerance_of(network: Network) -> float:
    """1e-9, plus the most that columns which do not sum to one can move a probability.

    pgmpy computes with the numbers as given, and the reference engine normalises them. That scales
    each configuration by a product of column sums, one from each table.
    """
    spread = 0.0
    for given, table in zip(network.given_cpds, network.cpds, strict=True):
        if given is not table:
            sums = given.sum(axis=-1)
            spread += log(max(sums.max(), 1) / min(sums.min(), 1))
    return TOLERANCE + expm1(spread)


def equal(subject: str, found: Any, right: Any, variables: Sequence[Hashable] = ()) -> Comparison:
    return Comparison(subject, found, right, 0.0 if found == right else inf, variables=variables)


def close(subject: str, found: float, right: float, tolerance: float) -> Comparison:
    error = abs(float(found) - right)
    return Comparison(subject, float(found), right, inf if isnan(error) else error, tolerance)


def worst_cell(
    name: Callable[[Sequence[int]], str], found: Floats, right: Floats, tolerance: float
) -> Comparison:
    """The comparison of the cell that is furthest off. NaN is the furthest of all."""
    cell = tuple(map(int, np.unravel_index(np.abs(found - right).argmax(), right.shape)))
    return close(name(cell), found[cell], float(right[cell]), tolerance)
