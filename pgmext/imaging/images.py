"""Images as arrays: checks on what users hand in, a test picture, and the error of an estimate."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from pgmext.core import Floats, PgmextError, TooLargeError

MAX_SIDE = 512  # the exact posterior keeps height² × width numbers: 1 GiB at this size

# Shepp and Logan's ellipses with Toft's higher contrast, on a square from -1 to 1:
# added brightness, half-width, half-height, centre x, centre y, degrees anticlockwise.
_ELLIPSES = (
    (1.0, 0.69, 0.92, 0, 0, 0),
    (-0.8, 0.6624, 0.874, 0, -0.0184, 0),
    (-0.2, 0.11, 0.31, 0.22, 0, -18),
    (-0.2, 0.16, 0.41, -0.22, 0, 18),
    (0.1, 0.21, 0.25, 0, 0.35, 0),
    (0.1, 0.046, 0.046, 0, 0.1, 0),
    (0.1, 0.046, 0.046, 0, -0.1, 0),
    (0.1, 0.046, 0.023, -0.08, -0.605, 0),
    (0.1, 0.023, 0.023, 0, -0.606, 0),
    (0.1, 0.023, 0.046, 0.06, -0.605, 0),
)


def as_shape(shape: Any) -> tuple[int, int]:
    """`shape` as (height, width)."""
    sides = tuple(shape) if np.iterable(shape) else ()
    if len(sides) != 2 or not all(isinstance(side, Integral) and int(side) >= 2 for side in sides):
        raise PgmextError(
            f"An image must be grey, of shape (height, width) and at least 2 × 2, not {shape!r}."
        )
    height, width = map(int, sides)
    if max(height, width) > MAX_SIDE:
        raise TooLargeError(
            f"The image is {height} × {width}; the limit is {MAX_SIDE} pixels a side."
        )
    return height, width


def as_noise(noise: Any) -> float:
    """`noise` as a standard deviation."""
    if not (isinstance(noise, Real) and 0 < float(noise) < math.inf):
        raise PgmextError(f"The noise level must be a positive number, not {noise}.")
    return float(noise)


def as_numbers(values: Any, name: str) -> np.ndarray:
    """A copy of `values` in double precision, real or complex, all finite."""
    if np.ma.is_masked(values):
        raise PgmextError(f"There are masked entries in {name}.")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise PgmextError(f"Expected an array of numbers for {name}, with equal rows.") from error
    if array.dtype.kind not in "buifc":
        raise PgmextError(f"Expected an array of numbers for {name}, not {type(values).__name__}.")
    if bad := np.count_nonzero(~np.isfinite(array)):
        raise PgmextError(f"Found NaN or infinity in {name}: {bad} of {array.size} entries.")
    return array.astype(complex if array.dtype.kind == "c" else float, order="C")


def as_image(image: Any) -> Floats:
    """A copy of a real, grey `image`."""
    pixels = as_numbers(image, "the image")
    as_shape(pixels.shape)
    if np.iscomplexobj(pixels):
        raise PgmextError("The image must be real. Pass its magnitude, abs(image).")
    return pixels


def phantom(shape: int | tuple[int, int] = 128) -> Floats:
    """The Shepp-Logan head phantom: ten ellipses, with values from 0 to 1.

    Parameters
    ----------
    shape : int or (int, int)
        The side of a square, or height and width.

    See Also
    --------
    SimulatedScanner : Measures it.

    Examples
    --------
    >>> head = phantom(64)
    >>> head.shape, float(head.max())
    ((64, 64), 1.0)
    """
    height, width = as_shape(shape if np.iterable(shape) else (shape, shape))
    x = (2 * np.arange(width) + 1) / width - 1
    y = 1 - (2 * np.arange(height)[:, None] + 1) / height
    image = np.zeros((height, width))
    for brightness, half_width, half_height, centre_x, centre_y, degrees in _ELLIPSES:
        point = (x - centre_x + 1j * (y - centre_y)) * np.exp(-1j * np.radians(degrees))
        image += brightness * (np.hypot(point.real / half_width, point.imag / half_height) <= 1)
    return np.abs(image.round(1))  # 1 - 0.8 - 0.2 is not quite zero


def psnr(estimate: Any, truth: Any, peak: float | None = None) -> float:
    """The peak signal-to-noise ratio in decibels: 20 more means a tenth of the error.

    Parameters
    ----------
    estimate, truth : array_like of shape (height, width)
    peak : float, optional
        The range from black to white. By default 1 if the truth lies within 0 to 1 or is flat,
        and otherwise the truth's own range.

    See Also
    --------
    reconstruct : Makes the estimates.

    Examples
    --------
    >>> round(psnr(np.full((4, 4), 0.01), np.zeros((4, 4))))
    40
    """
    estimate, truth = as_image(estimate), as_image(truth)
    if estimate.shape != truth.shape:
        raise PgmextError(f"The truth has shape {truth.shape}, and the estimate {estimate.shape}.")
    if peak is None:
        low, high = truth.min(), truth.max()
        peak = high - low if low < high and (low < 0 or high > 1) else 1.0
    if not peak > 0:
        raise PgmextError(f"The peak must be positive, not {peak}.")
    error = np.mean(((estimate - truth) / peak) ** 2)
    return -10 * math.log10(error) if error else math.inf
