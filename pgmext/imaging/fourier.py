"""Fourier lines: whole rows of an image's two-dimensional Fourier transform.

Line k is row k of ``numpy.fft.fft2(image, norm="ortho")``. The image is real, so row -k is its
mirror and comes free. Undoing the transform along the row, which loses nothing, leaves a simpler
measurement: every column of the image, weighed against a cosine and a sine of frequency k.
"""

from collections import Counter
from collections.abc import Iterable
from numbers import Integral

import numpy as np
from scipy.sparse.linalg import LinearOperator

from pgmext.core import Floats, PgmextError
from pgmext.imaging.images import as_shape


def as_lines(lines: Iterable[int], height: int) -> tuple[int, ...]:
    """`lines` as distinct frequencies of an image with `height` rows."""
    rule = f"lines are whole frequencies from 0 to {height // 2} in an image of {height} rows"
    if not np.iterable(lines) or not (listed := list(lines)):
        raise PgmextError(f"Expected a list of lines, not {lines!r}: {rule}.")
    for line in listed:
        if isinstance(line, bool) or not isinstance(line, Integral) or not 0 <= line <= height // 2:
            shown = repr(line) if isinstance(line, str) else line
            raise PgmextError(f"There is no line {shown}: {rule}, and each stands for the pair ±k.")
    line, times = Counter(listed).most_common(1)[0]
    if times > 1:
        raise PgmextError(f"Line {line} is listed {times} times; each is measured once.")
    return tuple(map(int, listed))


def waves(lines: Iterable[int], height: int) -> Floats:
    """A cosine and a sine of unit length for each line, of shape (lines, 2, height).

    Frequencies 0 and height/2 are their own mirrors. They have no sine, and zeros stand for it.
    """
    frequencies = np.fromiter(lines, int)[:, None]
    angles = 2 * np.pi * frequencies * np.arange(height) / height
    paired = 2 * frequencies % height != 0
    pairs = np.stack([np.cos(angles), -np.sin(angles) * paired], axis=1)
    return pairs * np.sqrt((1 + paired[:, None]) / height)


class FourierLines(LinearOperator):
    """The operator that measures some Fourier lines, as real numbers.

    Parameters
    ----------
    lines : iterable of int
        Frequencies from 0 to height/2.
    image_shape : (int, int)

    Attributes
    ----------
    basis : ndarray of shape (waves, height)
        Orthonormal rows. The operator takes an image to ``basis @ image``, flattened.

    Examples
    --------
    >>> FourierLines([0, 1, 5], (16, 10)).basis.shape
    (5, 16)
    """

    def __init__(self, lines: Iterable[int], image_shape: tuple[int, int]) -> None:
        height, width = self.image_shape = as_shape(image_shape)
        self.lines = as_lines(lines, height)
        rows = waves(self.lines, height).reshape(-1, height)
        self.basis = rows[rows.any(axis=1)]
        super().__init__(float, (len(self.basis) * width, height * width))

    def _matvec(self, image: Floats) -> Floats:
        return (self.basis @ image.reshape(self.image_shape)).ravel()

    def _rmatvec(self, values: Floats) -> Floats:
        return (self.basis.T @ values.reshape(len(self.basis), -1)).ravel()
