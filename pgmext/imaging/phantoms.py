"""The Shepp-Logan head phantom."""

import numpy as np

from pgmext.core import Floats
from pgmext.imaging.images import as_shape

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
