"""Image files as grey arrays."""

import os
import re
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np

from pgmext.core import Floats, ParseError, PgmextError, require
from pgmext.imaging.images import as_numbers

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP")
_LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601
_FEWEST_LEVELS = 64  # rounding to these adds less than half the default noise
_BITS, _PHOTOMETRIC, _PLANAR, _SAMPLE_FORMAT = 258, 262, 284, 339  # TIFF tags


def read_image(path: str | os.PathLike[str]) -> Floats:
    """Read a picture as a grey array, with its darkest pixel at 0 and its brightest at 1.

    Colour becomes brightness, transparency is laid over white, and a photograph is turned upright.
    A blank picture is refused, and so is one whose contrast would be lost in reading it.

    Parameters
    ----------
    path : str or path
        A PNG, JPEG, TIFF, BMP, GIF or WebP file, or an array saved as ``.npy``.

    See Also
    --------
    shrink : Brings a large picture down to a size that can be scanned.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     np.save(f"{folder}/ramp.npy", [[10, 20], [30, 50]])
    ...     read_image(f"{folder}/ramp.npy").tolist()
    [[0.0, 0.25], [0.5, 1.0]]
    """
    is_array = Path(path).suffix.lower() == ".npy"
    pillow = require("PIL.Image", "plot")
    with Path(path).open("rb") as file:
        try:
            image = _grey(np.lib.format.read_array(file) if is_array else _decode(file))
        except pillow.UnidentifiedImageError as error:
            kinds = ", ".join(_FORMATS)
            raise ParseError(f"not a picture that can be read ({kinds} or .npy)", path) from error
        except (OSError, ValueError, SyntaxError, pillow.DecompressionBombError) as error:
            raise ParseError(str(error), path) from error
    if not np.ptp(image):
        raise ParseError("it is blank: every pixel is equally bright", path)
    return (image - image.min()) / np.ptp(image)


def shrink(image: Floats, size: int) -> Floats:
    """Average `image` down, if need be, until its longer side is `size` pixels.

    See Also
    --------
    read_image : Reads the picture.

    Examples
    --------
    >>> shrink(np.ones((300, 400)), 128).shape
    (96, 128)
    """
    if size < 2:
        raise PgmextError(f"The size must be at least 2 pixels, not {size}.")
    if max(image.shape) <= size:
        return image
    pillow = require("PIL.Image", "plot")
    height, width = (max(round(side * size / max(image.shape)), 2) for side in image.shape)
    picture = pillow.fromarray(image.astype(np.float32))
    return np.array(picture.resize((width, height), pillow.Resampling.BILINEAR), float)


def _decode(file: BinaryIO) -> np.ndarray:
    from PIL import Image, ImageOps

    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        opened = Image.open(file, formats=_FORMATS)
    # A phone's JPEG opens as MPO, whose later frames are previews and depth maps.
    if (frames := getattr(opened, "n_frames", 1)) > 1 and opened.format != "MPO":
        raise PgmextError(f"it holds {frames} pictures; save the one you want by itself")
    tags = dict(getattr(opened, "tag_v2", {}))
    deep = re.search(";16[BLN]", str(opened.tile)) or max(tags.get(_BITS, [8])) > 8
    picture = ImageOps.exif_transpose(opened)
    if picture.mode.startswith(("I", "F")):  # grey of more than 8 bits, which convert would clip
        pixels = np.asarray(picture)
        if pixels.dtype == np.int32 and tags and tags.get(_SAMPLE_FORMAT, (1,)) == (1,):
            pixels = pixels.view(np.uint32)  # Pillow has no unsigned mode of 32 bits
        if "transparency" in picture.info:
            pixels = np.where(pixels == picture.info["transparency"], 2**16 - 1, pixels)
        return -pixels.astype(float) if tags.get(_PHOTOMETRIC) == 0 else pixels  # 0 is white
    pixels = np.asarray(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))
    if tags.get(_SAMPLE_FORMAT) == (2,):  # signed bytes
        return pixels.view(np.int8)
    # Of deep colour, Pillow keeps each value's high byte, and it misreads separate planes.
    if deep and (tags.get(_PLANAR) == 2 or np.ptp(_grey(pixels)) < _FEWEST_LEVELS):
        raise PgmextError(
            "its 16-bit channels would lose their contrast when read at 8 bits; "
            "save it as 16-bit grey with no transparency, or as .npy"
        )
    return pixels


def _grey(pixels: np.ndarray) -> Floats:
    if pixels.dtype.kind not in "buif":
        raise PgmextError(f"expected real numbers, not {pixels.dtype}")
    match pixels.shape if pixels.size else ():
        case (_, _):
            grey = pixels
        case (_, _, 1):
            grey = pixels[..., 0]
        case (_, _, 3 | 4 as channels):
            grey = np.einsum("ijc,c", pixels[..., :3], _LUMA)
            if channels == 4:
                white = {"uint8": 255, "uint16": 65535}.get(pixels.dtype.name, max(pixels.max(), 1))
                grey = white + (grey - white) * (pixels[..., 3] / white)
        case _:
            raise PgmextError(f"expected one grey or colour image, not shape {pixels.shape}")
    return as_numbers(grey, "the image")
