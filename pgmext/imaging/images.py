"""Images as arrays: checks on what users hand in, and how near one image is to another."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from pgmext.core import Floats, PgmextError, TooLargeError

MAX_SIDE = 512  # the exact posterior keeps height² × width numbers: 1 GiB at this size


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
