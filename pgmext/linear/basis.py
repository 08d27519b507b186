"""Legendre polynomials of the inputs, which stay far from collinear where powers do not.

They are orthogonal on [-1, 1], to which each input is mapped, and follow from Bonnet's recursion
d P_d = (2d - 1) t P_(d-1) - (d - 1) P_(d-2) (Abramowitz and Stegun, chapter 22).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pgmext.core import Floats
from pgmext.linear.qr import RESOLUTION, Span, chunks


@dataclass(frozen=True, eq=False)
class Basis:
    """The constant, then each input's polynomial of degree 1, of degree 2, and so on.

    Attributes
    ----------
    span : Span
    terms : list of (int, int)
        The degree and the input of each column after the constant.
    """

    span: Span
    terms: list[tuple[int, int]]

    @classmethod
    def of(cls, x: Floats, highest: int) -> Self:
        """Go up to degree `highest`, or as far as each column's distinct values can tell."""
        span = Span.of(x)
        caps = [
            _distinct(x[:, source], span, source, highest + 1) - 1 for source in range(x.shape[1])
        ]
        degrees = range(1, highest + 1)
        return cls(
            span, [(d, source) for d in degrees for source, cap in enumerate(caps) if d <= cap]
        )

    @cached_property
    def degrees(self) -> NDArray[np.int_]:
        """The degree of each column."""
        return np.array([0, *(degree for degree, _ in self.terms)])

    @cached_property
    def sizes(self) -> list[int]:
        """How many columns the model of each degree has."""
        return np.bincount(self.degrees).cumsum().tolist()

    @cached_property
    def below(self) -> list[int]:
        """For each column, that of the same input and one degree less."""
        columns = {term: column for column, term in enumerate(self.terms, 1)}
        return [0, *(columns.get((degree - 1, source), 0) for degree, source in self.terms)]

    def __call__(self, x: Floats, spare: int = 0) -> Floats:
        """The design matrix, with `spare` unset columns after it."""
        t = np.asfortranarray(self.span(x))
        design = np.empty((len(x), len(self.degrees) + spare), order="F")
        design[:, 0] = 1
        for column, (degree, source) in enumerate(self.terms, 1):
            last = self.below[column]
            values = np.multiply(t[:, source], design[:, last], out=design[:, column])
            values += (1 - 1 / degree) * (values - design[:, self.below[last]])
        return design

    def powers(self) -> Floats:
        """The matrix that turns weights of these columns into weights of plain powers."""
        matrix = np.eye(len(self.degrees))
        with np.errstate(over="ignore", invalid="ignore"):  # only where a float cannot hold them
            for column, (degree, source) in enumerate(self.terms, 1):
                last, chain = self.below[column], self._chain(column)
                product = -self.span.centre[source] * matrix[:, last]
                product[chain[1:]] += matrix[chain[:-1], last]
                product /= self.span.half[source]
                matrix[:, column] = product + (1 - 1 / degree) * (
                    product - matrix[:, self.below[last]]
                )
        return matrix

    def from_powers(self, number: type) -> NDArray[Any]:
        """The inverse of `powers`, in the arithmetic of `number`."""
        matrix = np.full((len(self.degrees),) * 2, number(0))
        matrix[0, 0] = number(1)
        for column, (_, source) in enumerate(self.terms, 1):
            last, chain = self.below[column], self._chain(column)
            matrix[:, column] = number(self.span.centre[source]) * matrix[:, last]
            for degree, row in enumerate(chain[:-1]):
                step = number(self.span.half[source]) * matrix[row, last] / (2 * degree + 1)
                matrix[chain[degree + 1], column] += (degree + 1) * step
                matrix[self.below[row], column] += degree * step
        return matrix

    def _chain(self, column: int) -> list[int]:
        """The columns of one input, from the constant up to `column`."""
        return [*self._chain(self.below[column]), column] if column else [0]


def _distinct(values: Floats, span: Span, source: int, enough: int) -> int:
    seen = np.empty(0)
    closest = max(RESOLUTION, 2 * span.rounding[source])
    for rows in chunks(len(values), 64):
        seen = np.union1d(seen, (values[rows] - span.centre[source]) / span.half[source])
        seen = seen[np.diff(seen, prepend=-np.inf) > closest]
        if len(seen) >= enough:
            break
    return min(len(seen), enough)
