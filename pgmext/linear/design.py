"""The design matrix, kept well conditioned and small.

Powers of x are nearly collinear. Legendre polynomials are orthogonal on [-1, 1], to which each
input is mapped, and follow from Bonnet's recursion d P_d = (2d - 1) t P_(d-1) - (d - 1) P_(d-2).

If [X y] = QR with Q orthonormal, every sum of squares of X and y is the same sum of R. Stacking R
on the next rows and factoring again gives the R of them all, in constant memory, and never squares
the condition number as XᵀX does (Golub and Van Loan, *Matrix Computations*, chapters 5 and 6).
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dgeqrt

from pgmext.core import Floats, check_memory

EPSILON = float(np.finfo(float).eps)
RESOLUTION = 2.0**-36  # values closer than this share of their range are one value
_CACHED_NUMBERS = 2**17


def chunks(rows: int, width: int) -> list[slice]:
    """One or more runs of rows, which fit the processor's cache unless they are very wide."""
    step = max(_CACHED_NUMBERS // width, min(4 * width, 2**24 // width), 1)
    return [slice(start, min(start + step, rows)) for start in range(0, max(rows, 1), step)]


class Span:
    """The range of each column, which maps it to [-1, 1].

    A column that is constant, but for rounding, maps to about zero.

    Attributes
    ----------
    centre, half : ndarray
        The middle of the range, and half its length.
    rounding : ndarray
        How far rounding may have moved a value, after the mapping.
    """

    def __init__(self, values: Floats) -> None:
        low, high = _extremes(values) / 2
        size = np.maximum(np.abs(low), np.abs(high))
        varies = high - low > 4 * EPSILON * size
        self.centre = low + high
        self.half = np.where(varies, high - low, np.where(size > 0, size, 1.0))
        self.rounding = 2 * EPSILON * size / self.half

    def __call__(self, values: Floats) -> Floats:
        mapped = np.array(values, float, order="F")  # quicker for few columns
        mapped -= self.centre
        mapped /= self.half
        return mapped


def _extremes(values: Floats) -> Floats:
    """Each column's least and greatest, found in column order, where numpy is far quicker."""
    if values.ndim == 2 and not values.flags.f_contiguous:
        blocks = (np.asfortranarray(values[rows]) for rows in chunks(*values.shape))
        values = np.concatenate(list(map(_extremes, blocks)))
    return np.array([values.min(axis=0), values.max(axis=0)])


class LegendreBasis:
    """The constant, then each input's polynomial of degree 1, of degree 2, and so on.

    An input goes up to degree `highest`, or as far as its distinct values can tell.

    Attributes
    ----------
    terms : list of (int, int)
        The degree and the input of each column.
    below : list of int
        For each column, that of the same input and one degree less.
    sizes : list of int
        How many columns the model of each degree has.
    """

    def __init__(self, x: Floats, highest: int) -> None:
        self.span = Span(x)
        distinct = [self._count_distinct(x, source, highest + 1) for source in range(x.shape[1])]
        self.terms = [(0, 0)]
        for degree in range(1, highest + 1):
            self.terms += [(degree, source) for source, n in enumerate(distinct) if degree < n]
        columns = {term: column for column, term in enumerate(self.terms)}
        self.below = [columns.get((degree - 1, source), 0) for degree, source in self.terms]
        self.degrees = np.array([degree for degree, _ in self.terms])
        self.sizes: list[int] = np.bincount(self.degrees).cumsum().tolist()

    def __call__(self, x: Floats, size: int | None = None) -> Floats:
        """The design matrix, or its first `size` columns."""
        t = self.span(x)
        design = np.empty((len(x), size or len(self.terms)), order="F")
        design[:, 0] = 1
        for column, (degree, source) in enumerate(self.terms[1:size], 1):
            last = self.below[column]
            values = np.multiply(t[:, source], design[:, last], out=design[:, column])
            values += (1 - 1 / degree) * (values - design[:, self.below[last]])
        return design

    def to_powers(self, size: int) -> Floats:
        """With one input, the coefficients of 1, x, x² and so on in the first `size` columns."""
        matrix = np.eye(size)
        for degree in range(1, size):
            last, before = matrix[:, degree - 1], matrix[:, self.below[degree - 1]]
            times_t = (np.append(0, last[:-1]) - self.span.centre * last) / self.span.half
            matrix[:, degree] = times_t + (1 - 1 / degree) * (times_t - before)
        return matrix

    def _count_distinct(self, x: Floats, source: int, enough: int) -> int:
        """How many distinct values an input has; the count may stop once it has `enough`."""
        span, seen = self.span, np.empty(0)
        closest = max(RESOLUTION, 2 * span.rounding[source])
        for rows in chunks(len(x), 64):
            seen = np.union1d(seen, (x[rows, source] - span.centre[source]) / span.half[source])
            seen = seen[np.diff(seen, prepend=-np.inf) > closest]
            if len(seen) >= enough:
                break
        return len(seen)


class QR:
    """The R of the QR decomposition of a design matrix, with the responses as a last column.

    The first columns of R belong to the first columns of the design, so one factor serves every
    model that stops earlier.

    Parameters
    ----------
    block : callable
        From a slice of rows to their part of the design matrix and their responses.
    shape : (int, int)
        The design matrix's.
    row_weights : ndarray, optional
        How much each row counts. `rows` is their sum.
    """

    def __init__(
        self,
        block: Callable[[slice], tuple[Floats, Floats]],
        shape: tuple[int, int],
        row_weights: Floats | None = None,
    ) -> None:
        rows, width = shape[0], shape[1] + 1
        check_memory(48.0 * min(rows, width) * width, f"Fitting {width - 1:,} weights")
        self.rows = rows if row_weights is None else round(row_weights.sum())
        self.r = np.empty((0, width))
        for chunk in chunks(rows, width):
            stacked = np.empty((len(self.r) + chunk.stop - chunk.start, width), order="F")
            stacked[: len(self.r)] = self.r
            new = stacked[len(self.r) :]
            new[:, :-1], new[:, -1] = block(chunk)
            if row_weights is not None:
                new *= np.sqrt(row_weights[chunk, None])
            panel = min(*stacked.shape, max(4, width // 8), 64)
            self.r = np.triu(dgeqrt(panel, stacked, overwrite_a=True)[0][:width])

    @property
    def means(self) -> Floats:
        """The mean of each later column, if the first is the constant."""
        return self.r[0, 1:] / self.r[0, 0]

    def residual(self, size: int) -> float:
        """The sum of squares that least squares on the first `size` columns leaves."""
        tail = self.r[size:, -1]
        return float(tail @ tail)
