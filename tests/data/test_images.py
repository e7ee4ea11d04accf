import io
import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import lecturekit as lk

RGB = np.random.default_rng(0).integers(256, size=(6, 8, 3), dtype=np.uint8)
GREY = RGB[..., 0]
DEEP = np.random.default_rng(1).integers(65536, size=(6, 8), dtype=np.uint16)


def saved(picture, format="PNG", **options):
    file = io.BytesIO()
    file.name = "mine.img"
    picture = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    picture.save(file, format, **options)
    return file


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize(
    ("pixels", "white"), [(RGB, 255), (GREY, 255), (DEEP, 65535), (GREY > 99, 1)]
)
def test_lossless_files_give_their_pixels_every_time(pixels, white, format):
    file = saved(pixels, format)
    for _ in range(2):
        assert_allclose(lk.read_image(file), pixels / white, strict=True)


def test_big_endian_tiff():
    assert_allclose(lk.read_image(saved(DEEP.astype(">u2"), "TIFF")), DEEP / 65535)


def test_a_palette_gives_its_colours_and_its_clear_entry_is_white():
    picture = Image.fromarray(np.array([[0, 1, 2]], np.uint8))
    picture.putpalette([255, 0, 0, 0, 0, 255, 0, 0, 0])
    assert lk.read_image(saved(picture, transparency=2)).tolist() == [
        [[1, 0, 0], [0, 0, 1], [1, 1, 1]]
    ]


def test_transparency_is_laid_over_white():
    alpha = np.full(GREY.shape, 51, np.uint8)
    assert_allclose(lk.read_image(saved(np.dstack([RGB, alpha]))), 0.2 * RGB / 255 + 0.8)
    assert_allclose(lk.read_image(saved(np.dstack([GREY, alpha]))), 0.2 * GREY / 255 + 0.8)


def test_cmyk_jpeg_keeps_its_colour():
    picture = Image.new("RGB", (16, 16), (204, 51, 0)).convert("CMYK")
    assert_allclose(lk.read_image(saved(picture, "JPEG"))[8, 8], [0.8, 0.2, 0], atol=0.02)


def test_floats_are_stretched_only_when_outside_the_unit_range():
    values = np.array([[0.25, 0.5, 0.75]], np.float32)
    assert_allclose(lk.read_image(saved(values, "TIFF")), values)
    assert_allclose(lk.read_image(saved(values * 40 - 20, "TIFF")), [[0, 0.5, 1]])


@pytest.mark.parametrize("size", [None, 16])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, 1), (8, -1)])
def test_a_phone_photograph_comes_upright(orientation, turns, format, size):
    upright = np.kron(GREY[:2, :4], np.ones((32, 32), np.uint8))
    exif = Image.Exif()
    exif[0x0112] = orientation
    image = lk.read_image(saved(np.rot90(upright, turns), format, exif=exif), size)
    step = 1 if size is None else 8
    assert_allclose(image, upright[::step, ::step] / 255, atol=0.02)


@pytest.mark.parametrize(("pixels", "white"), [(GREY, 255), (DEEP, 65535)])
def test_shrinking_averages_and_never_enlarges(pixels, white):
    means = pixels.reshape(3, 2, 4, 2).mean(axis=(1, 3))
    assert_allclose(lk.read_image(saved(pixels), 4) * white, means, atol=1)
    assert lk.read_image(saved(pixels), 100).shape == (6, 8)


def test_grey_agrees_with_pillow():
    expected = np.asarray(Image.fromarray(RGB).convert("L"))
    assert_allclose(lk.read_image(saved(RGB), grey=True) * 255, expected, atol=0.51)


@pytest.mark.parametrize("side", [12_000, 50_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    png = saved(GREY).getvalue()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    file = io.BytesIO(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(ValueError, match="limit of 120 megapixels"):
        lk.read_image(file)


def test_a_picture_that_cannot_fit_is_refused_but_reads_at_a_smaller_size(monkeypatch):
    file = saved(Image.new("RGB", (4000, 3000)), "JPEG")
    monkeypatch.setenv("MEM_LIMIT", "1")
    with pytest.raises(ValueError, match="memory"):
        lk.read_image(file)
    assert lk.read_image(file, 200).shape == (150, 200, 3)


def test_unreadable_files_are_named():
    cut = saved(RGB)
    cut.truncate(100)
    with pytest.raises(ValueError, match=r"mine\.img: the image is damaged"):
        lk.read_image(cut)
    with pytest.raises(ValueError, match=r"mine\.img: it has nan at row 0, column 1"):
        lk.read_image(saved(np.array([[0, np.nan]], np.float32), "TIFF"))
    with pytest.raises(ValueError, match="not an image"):
        lk.read_image(io.BytesIO(b"x,y\n1,2\n"))
