"""The problem that every algorithm here solves: measurements, and a prior on the image's gradient.

The gradient is the differences between neighbouring pixels. Nothing wraps round: the last row has
no difference downwards and the last column none to the right, and zeros stand in their place.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pgmext.core import Floats, PgmextError
from pgmext.imaging.measurements import Measurements

# Precisions go as the square of this, and double precision cannot invert a wider spread of them.
_LEAST_NOISE = 1e-5


def gradient(image: np.ndarray) -> np.ndarray:
    """The differences down and to the right, on a new first axis; images are the last two."""
    slopes = np.zeros((2, *image.shape), image.dtype)
    np.subtract(image[..., 1:, :], image[..., :-1, :], out=slopes[0, ..., :-1, :])
    np.subtract(image[..., 1:], image[..., :-1], out=slopes[1, ..., :-1])
    return slopes


def gradient_adjoint(slopes: np.ndarray) -> np.ndarray:
    """The transpose of `gradient`, for `slopes` that keep its zeros."""
    down, right = slopes
    image = -(down + right)
    image[..., 1:, :] += down[..., :-1, :]
    image[..., 1:] += right[..., :-1]
    return image


class ImageMoments(NamedTuple):
    """What a Gaussian over images says of pixels and of their differences."""

    mean: Floats  # (height, width)
    variance: Floats  # (height, width)
    gradient_variance: Floats  # (2, height, width)


class InverseProblem(ABC):
    """Measurements rescaled to unit noise and unit `gain`, with the mean brightness taken out.

    No constant in the algorithms then depends on the image's scale or offset. An image found
    here is ``offset + unit * image`` to the user.
    """

    exposure: Floats | float = 1.0  # how well each square of four pixels is measured; 1 on average

    def __init__(self, measurements: Measurements, gain: float = 1.0) -> None:
        self.shape, self.operator, self._gain = measurements.shape, measurements.operator, gain
        flat = self.forward(np.ones(self.shape))
        if np.linalg.norm(flat) < 1e-6:
            raise PgmextError(
                "Nothing measures the image's mean brightness, and a prior on gradients leaves it "
                "open. Add line 0, or a row that sums the pixels."
            )
        values = measurements.values / gain
        self.offset = np.vdot(flat, values).real / np.vdot(flat, flat).real
        values -= self.offset * flat
        self.unit = max(measurements.noise / gain, _LEAST_NOISE * np.abs(values).mean())
        self.backprojection = self.adjoint(values / self.unit)

    def forward(self, image: Floats) -> np.ndarray:
        """The values that `image` would give."""
        return self.operator.matvec(image.ravel()) / self._gain

    def adjoint(self, values: np.ndarray) -> Floats:
        """The transpose of `forward`."""
        return self.operator.rmatvec(values).real.reshape(self.shape) / self._gain

    @abstractmethod
    def moments(self, weights: Floats) -> ImageMoments:
        """The posterior when each difference has a Gaussian prior with its weight as precision."""

    def final_moments(self, weights: Floats, latest: ImageMoments) -> ImageMoments:
        """The moments to report, where `latest` were good enough to find the `weights`."""
        return latest

    @abstractmethod
    def smoother(self, weight: float) -> Callable[[Floats], Floats]:
        """From slopes to the image of least |forward - values|² + weight × |gradient - slopes|²."""
