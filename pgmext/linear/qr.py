"""All that a linear model needs to know of its rows: one small triangular matrix.

If [X y] = QR with Q orthonormal, every sum of squares of X and y is the same sum of R. Stacking R
on the next rows and factoring again gives the R of them all, in constant memory, and never squares
the condition number as XᵀX does (Golub and Van Loan, *Matrix Computations*, chapters 5 and 6).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.lapack import dgeqrt

from pgmext.core import Floats, check_memory

EPSILON = float(np.finfo(float).eps)
RESOLUTION = 2.0**-36  # values closer than this share of their range are one value
_CACHED_NUMBERS = 2**17


def chunks(rows: int, width: int) -> Iterator[slice]:
    """Runs of rows that fit the processor's cache, unless they are very wide."""
    step = max(_CACHED_NUMBERS // width, min(4 * width, 2**24 // width), 1)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


@dataclass(frozen=True, eq=False)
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

    centre: Floats
    half: Floats
    rounding: Floats

    @classmethod
    def of(cls, values: Floats) -> Self:
        low, high = values.min(axis=0) / 2, values.max(axis=0) / 2
        size = np.maximum(np.abs(low), np.abs(high))
        half = np.where(high - low > 4 * EPSILON * size, high - low, np.where(size > 0, size, 1.0))
        return cls(low + high, half, 2 * EPSILON * size / half)

    def __call__(self, values: Floats) -> Floats:
        return (values - self.centre) / self.half


@dataclass(frozen=True, eq=False)
class QR:
    """The R of the QR decomposition of a design matrix with the responses as its last column.

    The first columns of R belong to the first columns of the design, so one factor serves every
    model that stops earlier.
    """

    r: Floats
    rows: int

    @classmethod
    def of(
        cls, design: Callable[[slice], Floats], rows: int, width: int, weights: Floats | None
    ) -> Self:
        """Take `design`'s rows a chunk at a time. They count as the sum of any `weights`."""
        check_memory(48.0 * min(rows, width) * width, f"Fitting {width - 1:,} weights")
        r = np.empty((0, width))
        for chunk in chunks(rows, width):
            stacked = np.empty((len(r) + chunk.stop - chunk.start, width), order="F")
            stacked[: len(r)], stacked[len(r) :] = r, design(chunk)
            if weights is not None:
                stacked[len(r) :] *= np.sqrt(weights[chunk, None])
            block = min(*stacked.shape, max(4, width // 8), 64)
            r = np.triu(dgeqrt(block, stacked, overwrite_a=True)[0][:width])
        return cls(r, rows if weights is None else round(weights.sum()))

    def residual(self, columns: int) -> float:
        """The sum of squares that least squares on the first `columns` columns leaves."""
        tail = self.r[columns:, -1]
        return float(tail @ tail)
