import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from pgmext import ParseError
from pgmext.imaging import read_image, shrink

RAMP = np.linspace(0, 1, 16 * 16).reshape(8, 32)
BYTES = (RAMP * 255).round().astype(np.uint8)


def write(path, pixels, **options):
    if path.suffix == ".npy":
        np.save(path, pixels)
    else:
        Image.fromarray(pixels).save(path, **options)
    return path


@pytest.mark.parametrize("name", ["a.png", "A.TIF", "a.bmp", "a.gif", "a.npy"])
@pytest.mark.parametrize("channels", [1, 3])
def test_grey_and_colour_files_read_alike(tmp_path, name, channels):
    pixels = np.dstack([BYTES] * channels).squeeze()
    assert_allclose(read_image(write(tmp_path / name, pixels)), RAMP, atol=1e-9)


def test_a_jpeg_reads_to_within_its_compression(tmp_path):
    assert_allclose(read_image(write(tmp_path / "a.jpg", BYTES, quality=95)), RAMP, atol=0.02)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("a.png", "<u2"), ("a.tif", "<u2"), ("a.tif", ">u2"), ("a.tif", "i4"), ("a.tif", "f4")],
)
def test_deep_grey_is_not_clipped(tmp_path, name, dtype):
    pixels = (1000 + 16 * BYTES.astype(int)).astype(dtype)
    assert_allclose(read_image(write(tmp_path / name, pixels)), RAMP, atol=1e-9)


def deep_png(path, pixels):
    """A PNG of 16-bit channels, which Pillow cannot write."""
    height, width, channels = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 16, {2: 4, 3: 2, 4: 6}[channels], 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    return path


def tiff(path, pixels, **options):
    pytest.importorskip("tifffile").imwrite(path, pixels, **options)
    return path


@pytest.mark.parametrize("brightest", [200, 4095])
@pytest.mark.parametrize(("colours", "alphas"), [(3, 0), (3, 1), (1, 1)])
def test_a_dim_png_of_deep_channels_is_refused(tmp_path, brightest, colours, alphas):
    pixels = np.dstack([brightest * RAMP] * colours + [np.full(RAMP.shape, 65535)] * alphas)
    with pytest.raises(ParseError, match="16-bit grey"):
        read_image(deep_png(tmp_path / "a.png", pixels))


def test_a_bright_png_of_deep_colour_is_read(tmp_path):
    path = deep_png(tmp_path / "a.png", np.dstack([65535 * RAMP] * 3))
    assert_allclose(read_image(path), RAMP, atol=1 / 255)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(("stack", "brightest"), [(np.dstack, 4095), (np.stack, 65535)])
def test_a_dim_or_planar_tiff_of_deep_colour_is_refused(tmp_path, stack, brightest, compression):
    pixels = stack([brightest * RAMP] * 3).astype("u2")
    path = tiff(tmp_path / "a.tif", pixels, photometric="rgb", compression=compression)
    with pytest.raises(ParseError, match="16-bit grey"):
        read_image(path)


@pytest.mark.parametrize("dtype", ["i1", "i2", "u2", "i4", "u4"])
def test_a_tiffs_whole_range_keeps_its_order(tmp_path, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    pixels = (low + (high - low) * RAMP).round().astype(dtype)
    assert_allclose(read_image(tiff(tmp_path / "a.tif", pixels)), RAMP, atol=1e-6)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_a_tiff_in_which_zero_is_white_is_not_read_as_its_negative(tmp_path, dtype):
    path = tiff(tmp_path / "a.tif", BYTES.astype(dtype), photometric="miniswhite")
    assert_allclose(read_image(path), 1 - RAMP, atol=1e-9)


@pytest.mark.parametrize("mode", ["CMYK", "P", "LA", "YCbCr", "LAB"])
def test_other_modes_give_their_brightness(tmp_path, mode):
    Image.fromarray(BYTES).convert("RGB" if mode == "LAB" else "L").convert(mode).save(
        tmp_path / "a.tif", compression="tiff_lzw"
    )
    assert_allclose(read_image(tmp_path / "a.tif"), RAMP, atol=0.01)


def test_the_transparent_value_of_deep_grey_is_white(tmp_path):
    path = write(tmp_path / "a.png", np.array([[0, 7], [13107, 0]], "u2"), transparency=7)
    assert_allclose(read_image(path), [[0, 1], [0.2, 0]])


def test_a_blank_picture_is_refused(tmp_path):
    with pytest.raises(ParseError, match="blank"):
        read_image(write(tmp_path / "a.png", 0 * BYTES))


def test_colour_becomes_luma(tmp_path):
    pixels = np.array([[[0, 0, 0], [255, 255, 255]], [[255, 0, 0], [0, 255, 0]]], np.uint8)
    assert_allclose(read_image(write(tmp_path / "a.png", pixels)), [[0, 1], [0.299, 0.587]])


@pytest.mark.parametrize(("name", "channels"), [("a.png", 1), ("a.png", 3), ("a.npy", 3)])
def test_black_ink_on_nothing_is_laid_over_white(tmp_path, name, channels):
    pixels = np.dstack([0 * BYTES] * channels + [BYTES])
    assert_allclose(read_image(write(tmp_path / name, pixels)), 1 - RAMP, atol=1e-9)


def test_a_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # orientation: turn clockwise
    image = read_image(write(tmp_path / "a.png", BYTES, exif=exif))
    assert_allclose(image, np.rot90(RAMP, -1), atol=1e-9)


@pytest.mark.parametrize(("size", "shape"), [(16, (4, 16)), (100, (8, 32))])
def test_size_only_shrinks_and_keeps_proportions(size, shape):
    assert shrink(RAMP, size).shape == shape


def test_shrinking_averages_fine_stripes_away():
    assert_allclose(shrink(np.tile([0, 1], (30, 15)), 10), 0.5, atol=0.07)


def test_a_stack_of_pictures_is_refused(tmp_path):
    path = write(tmp_path / "a.tif", BYTES, save_all=True, append_images=[Image.fromarray(BYTES)])
    with pytest.raises(ParseError, match=r"a\.tif: it holds 2 pictures"):
        read_image(path)


@pytest.mark.parametrize(
    ("pixels", "message"),
    [
        (np.ones((5, 6, 7)), r"not shape \(5, 6, 7\)"),
        (np.ones((0, 3)), r"not shape \(0, 3\)"),
        (np.eye(3) * 1j, "real numbers"),
        (np.full((3, 3), np.nan), "NaN"),
        (np.array([[{}]]), "allow_pickle"),
    ],
)
def test_an_array_that_is_no_image_is_refused(tmp_path, pixels, message):
    with pytest.raises(ParseError, match=message):
        read_image(write(tmp_path / "a.npy", pixels))


@pytest.mark.parametrize("name", ["a.png", "a.npy"])
@pytest.mark.parametrize("kept", [0, 20, 50])
def test_a_file_cut_short_is_refused_by_name(tmp_path, name, kept):
    path = write(tmp_path / name, BYTES)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ParseError, match=name):
        read_image(path)
