"""Noisy linear measurements of an image, and scanners that make them on request.

A scanner measures Fourier lines. Line k is row k of ``numpy.fft.fft2(image, norm="ortho")``. The
image is real, so row -k is its mirror and comes free. Undoing the transform along the row, which
loses nothing, leaves a simpler measurement: every column of the image, weighed against a cosine and
a sine of frequency k.
"""

from collections import Counter
from collections.abc import Iterable
from numbers import Integral
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from pgmext.core import Floats, PgmextError, as_generator
from pgmext.imaging.images import as_image, as_noise, as_numbers, as_shape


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


class Measurements:
    """``values = operator @ image.ravel()``, plus independent Gaussian noise.

    Parameters
    ----------
    operator : LinearOperator, sparse matrix or ndarray
        A row for each value and a column for each pixel. It may be complex; the image is real.
        A ``LinearOperator`` needs both ``matvec`` and ``rmatvec``.
    values : array_like
        Flat, or shaped like the image if there is one for each pixel.
    shape : (int, int)
        The image's height and width, each at most 512.
    noise : float
        The standard deviation of a value's noise; if complex, of each of its two parts.

    See Also
    --------
    reconstruct : Recovers the image from them.

    Examples
    --------
    Every other pixel of a flat image:

    >>> from scipy.sparse import eye_array
    >>> Measurements(eye_array(64, format="csr")[::2], np.ones(32), (8, 8), noise=0.01)
    <Measurements: 32 values, 8 × 8 pixels, noise 0.01>
    """

    def __init__(self, operator: Any, values: Any, shape: tuple[int, int], noise: float) -> None:
        height, width = shape = as_shape(shape)
        if len(getattr(operator, "shape", ())) != 2:
            raise PgmextError(
                f"The operator must be a LinearOperator or a matrix, not {type(operator).__name__}."
            )
        operator = aslinearoperator(operator)
        rows, columns = operator.shape
        if columns != height * width:
            raise PgmextError(
                f"The operator takes {columns} pixels, "
                f"but an image of shape {shape} has {height * width}."
            )
        if isinstance(operator, FourierLines) and operator.image_shape != shape:
            raise PgmextError(f"The lines are of shape {operator.image_shape}, not {shape}.")
        values = as_numbers(values, "the values")
        if values.size != rows or values.shape not in {(rows,), (rows, 1), shape}:
            raise PgmextError(
                f"The operator gives {rows} values in a flat array, "
                f"but the values have shape {values.shape}."
            )
        if np.iscomplexobj(values) and not np.iscomplexobj(operator):
            raise PgmextError("The values are complex, but the operator and the image are real.")
        self.operator: LinearOperator = operator
        self.values: np.ndarray = values.ravel()
        self.shape, self.noise = shape, as_noise(noise)

    @classmethod
    def from_lines(
        cls, lines: Iterable[int], spectrum: Any, shape: tuple[int, int], noise: float
    ) -> Self:
        """Measurements from rows of an image's Fourier transform.

        Parameters
        ----------
        lines : iterable of int
            Frequencies from 0 to height/2.
        spectrum : array_like of shape (lines, width)
            ``numpy.fft.fft2(image, norm="ortho")[lines]``, with noise.
        shape : (int, int)
        noise : float
            The standard deviation that the noise would have in each pixel.

        Examples
        --------
        >>> spectrum = np.fft.fft2(np.ones((8, 6)), norm="ortho")
        >>> Measurements.from_lines([0, 2], spectrum[[0, 2]], (8, 6), noise=0.01).lines
        (0, 2)
        """
        operator = FourierLines(lines, shape)
        height, width = operator.image_shape
        spectrum = as_numbers(spectrum, "the spectrum")
        if spectrum.shape != (expected := (len(operator.lines), width)):
            raise PgmextError(
                f"The spectrum needs a row for each line: shape {expected}, not {spectrum.shape}."
            )
        sums = np.fft.ifft(spectrum, norm="ortho")
        present = waves(operator.lines, height).any(axis=2)
        values = np.stack([sums.real, sums.imag], axis=1) * np.sqrt(present.sum(1))[:, None, None]
        return cls(operator, values[present].ravel(), shape, noise)

    @property
    def lines(self) -> tuple[int, ...] | None:
        """The Fourier lines that were measured, or None for any other operator."""
        return self.operator.lines if isinstance(self.operator, FourierLines) else None

    @property
    def zero_filled(self) -> Floats:
        """The operator's adjoint applied to the values: unmeasured lines or pixels are zero."""
        return self.operator.rmatvec(self.values).real.reshape(self.shape)

    def __repr__(self) -> str:
        height, width = self.shape
        size = f"{len(self.values):,} values, {height} × {width} pixels"
        return f"<Measurements: {size}, noise {self.noise:g}>"


@runtime_checkable
class Scanner(Protocol):
    """Anything that measures Fourier lines on request. `Measurements.from_lines` wraps its data.

    Examples
    --------
    >>> isinstance(SimulatedScanner([[0, 1], [1, 0]]), Scanner)
    True
    """

    @property
    def shape(self) -> tuple[int, int]:
        """The image's height and width."""

    @property
    def noise(self) -> float:
        """The standard deviation that the noise would have in each pixel."""

    def measure(self, lines: list[int]) -> Measurements:
        """Measure these frequencies, each from 0 to height/2."""


class SimulatedScanner:
    """A scanner that measures a known image.

    The noise is drawn once, so a line has the same values in every scan that includes it, and
    designs are compared on equal terms.

    Parameters
    ----------
    image : array_like of shape (height, width)
        Real, and at most 512 pixels a side.
    noise : float
        The standard deviation of the noise in each pixel, in the image's own units.
    seed : int

    See Also
    --------
    design_scan : Chooses the lines to ask it for.
    Measurements.from_lines : Wraps the data of a real scanner.

    Examples
    --------
    >>> from pgmext.imaging import phantom
    >>> SimulatedScanner(phantom(16)).measure([0, 1, 2])
    <Measurements: 80 values, 16 × 16 pixels, noise 0.01>
    """

    def __init__(self, image: Any, noise: float = 0.01, seed: int = 0) -> None:
        image = as_image(image)
        self.shape: tuple[int, int] = image.shape
        self.noise = as_noise(noise)
        self._noisy = as_generator(seed).normal(image, self.noise)

    def measure(self, lines: Iterable[int]) -> Measurements:
        """Measure these frequencies, each from 0 to height/2 and standing for the pair ±k."""
        operator = FourierLines(lines, self.shape)
        return Measurements(operator, operator @ self._noisy.ravel(), self.shape, self.noise)
