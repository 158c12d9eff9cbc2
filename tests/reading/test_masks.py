import io
import re

import cv2
import numpy as np
import pytest
from PIL import Image

from lesionseg.imaging.border import Runs
from lesionseg.reading import read_mask, read_photo
from lesionseg.writing.png import mask_png
from tests.reading.forms import (
    GREY,
    MASK,
    PIXELS,
    SIZE,
    by_opencv,
    by_tifffile,
    deep,
    form,
    oriented,
    refusal,
    saved,
    with_unused_alpha,
)
from tests.support import decoded, jaccard, real_data

ONES = MASK // 255
WHITE = np.full_like(MASK, 255)
ROWS, COLUMNS = np.indices(MASK.shape)
LEFT = COLUMNS.mean() > COLUMNS
CORE = cv2.erode(ONES, np.ones((41, 41)))
BANDED = np.where(cv2.erode(ONES, np.ones((9, 9))), ONES, MASK)
AT_EDGE, IN_CORNER = np.hypot(ROWS - 200, COLUMNS - 40) < 110, np.hypot(ROWS - 40, COLUMNS - 40) < 110


def palette(indices, colours, **options):
    image = Image.frombytes("P", SIZE, indices.tobytes())
    image.putpalette(colours)
    return saved(image, "PNG", **options)


def painted(colour):
    return ONES[..., None] * np.array(colour, np.uint8)


FORMS = {
    "0/255": saved(MASK, "PNG"),
    "0/1": saved(ONES, "PNG"),
    "1-bit": saved(MASK > 0, "PNG"),
    "1-bit tiff": saved(MASK > 0, "TIFF", compression="group4"),
    "1-bit bmp": saved(MASK > 0, "BMP"),
    "16-bit": saved(deep(MASK), "PNG"),
    "16-bit 0/1": saved(ONES.astype(np.uint16), "PNG"),
    "16-bit tiff 0/1": saved(ONES.astype(np.uint16), "TIFF"),
    "float tiff": saved(ONES.astype(np.float32), "TIFF"),
    "gif": saved(MASK, "GIF"),
    "palette": palette(ONES, [0, 0, 0, 128, 0, 0]),
    "palette, white first": palette(1 - ONES, [255, 255, 255, 0, 0, 0]),
    "palette without colours": palette(ONES, [0] * 6),
    "palette, transparent ground": palette(ONES, [255, 255, 255, 0, 0, 255], transparency=0),
    "rgb": saved(painted([255] * 3), "PNG"),
    "rgb 0/1": saved(painted([1] * 3), "PNG"),
    "rgb blue": saved(painted([0, 0, 255]), "PNG"),
    "viridis": palette(ONES, [68, 1, 84, 253, 231, 37]),
    "rgba opaque": saved(np.dstack([MASK] * 3 + [WHITE]), "PNG"),
    "alpha alone": saved(np.dstack([WHITE] * 3 + [MASK]), "PNG"),
    "faint paint": saved(painted([255, 0, 0, 60]), "PNG"),
    "black paint": saved(painted([0, 0, 0, 255]), "PNG"),
    "turned by exif": saved(np.rot90(MASK), "PNG", exif=oriented(6)),
    "bool array": MASK > 0,
    "int array": ONES.astype(np.int64),
    "float array": MASK / 255,
    "rgba array": np.dstack([MASK] * 3 + [WHITE]),
}
FORMS |= {
    "16-bit rgb 0/1": by_opencv(painted([1] * 3).astype(np.uint16), ".png"),
    "16-bit rgb 0/255": by_opencv(painted([255] * 3).astype(np.uint16), ".png"),
    "16-bit rgba 0/1": by_opencv(np.dstack([ONES] * 3 + [deep(WHITE)]), ".png"),
    "16-bit paint 0/255": by_opencv(painted([255] * 4).astype(np.uint16), ".png"),
    "16-bit rgb tiff, lzw": by_opencv(painted([1] * 3).astype(np.uint16), ".tif"),
    **{f"{kind} tiff": by_tifffile(ONES.astype(kind)) for kind in ("i1", "i4", "i8", "u8", "f2", "f8")},
    **{f"{kind} tiff, deflated": by_tifffile(ONES.astype(kind), compression="zlib") for kind in ("i8", "f8")},
    **{f"{kind} array": MASK.astype(kind) for kind in ("i2", ">u2", "u4", "u8", "f2")},
    "array with one channel": ONES[..., None],
    "bool array in columns": np.asfortranarray(MASK > 0),
    "image": Image.fromarray(MASK > 0),
    "labels": ONES + CORE,
    "labels as floats": (ONES + CORE).astype(np.float32),
    "grey with a core": saved(85 * (ONES + CORE), "PNG"),
    "green with a yellow core": palette(ONES + CORE, [0, 0, 0, 0, 100, 0, 255, 255, 0]),
    "0/1 with white inside": ONES | 255 * CORE,
    "two bright greys": np.where(LEFT, MASK, 200 * ONES),
    "paint in two colours": np.where(LEFT[..., None], painted([0, 0, 90, 255]), painted([255, 255, 0, 255])),
    "black and red paint": np.where(LEFT[..., None], painted([0, 0, 0, 255]), painted([255, 0, 0, 255])),
    "overlapping strokes": saved(np.dstack([MASK, 0 * MASK, 0 * MASK, 60 * ONES + 120 * (LEFT & ONES)]), "PNG"),
    "a black sheet with a margin": np.dstack([MASK] * 3 + [np.pad(WHITE[5:-5, 5:-5], 5)]),
    "bmp unused alpha": with_unused_alpha(painted([255] * 3)),
}
NEGATIVES = {
    "boolean tiff": lambda mask: by_tifffile(mask),
    "white is zero 0/1": lambda mask: by_tifffile(mask.astype(np.uint8), photometric="miniswhite", compression="zlib"),
    "white is zero, shown white": lambda mask: by_tifffile(~mask * np.uint8(255), photometric="miniswhite"),
    "inverting palette": lambda mask: palette(mask * np.uint8(255), np.arange(255, -1, -1).repeat(3).tolist()),
    "inverting palette 0/1": lambda mask: palette(mask.view(np.uint8), np.arange(255, -1, -1).repeat(3).tolist()),
    "two colours, white first": lambda mask: palette(mask.view(np.uint8), [255, 255, 255, 0, 0, 0]),
    "image": lambda mask: Image.open(io.BytesIO(by_tifffile(mask))),
}
UNCLEAR = {
    "the photo": (form("jpeg"), "background|shades"),
    "the photo in grey": (GREY, "background|shades"),
    "inverted": (~MASK, "inverted"),
    "inverted, one dark corner pixel": (~MASK * (np.arange(MASK.size) > 0).reshape(MASK.shape), "inverted"),
    "inverted, at the edge": (~AT_EDGE, "inverted"),
    "inverted, in a corner": (~IN_CORNER, "inverted"),
    "inverted, in a dark frame": (np.pad(~MASK[1:-1, 1:-1], 1), "inverted"),
    "red on white": (saved(~painted([0, 255, 255]), "PNG"), "background"),
    "labels 1 and 2": (ONES + 1, "background"),
    "0/1 touched up in white": (np.where(LEFT, MASK, ONES), r"labels \(1 and 255"),
    "a band to ignore": (BANDED, r"labels \(1 and 255"),
    "a band to ignore, in a palette": (palette(BANDED, [0, 0, 0, 128, 0, 0, *[224, 224, 192] * 254]), "labels"),
    "an outline": (MASK - cv2.erode(MASK, np.ones((5, 5))), "outline"),
    "0/1 as a jpeg": (saved(ONES, "JPEG"), "JPEG"),
    "one dark colour": (palette(0 * ONES, [68, 1, 84]), "empty or full"),
    "a negative in a corner": (by_tifffile(IN_CORNER), "negative"),
    "probabilities": (np.linspace(0, 1, MASK.size).reshape(MASK.shape), "shades"),
    "not a number": (np.where(MASK, 1, np.nan), "missing"),
    "words": (MASK.astype(str), "booleans or numbers"),
    "dicom": (bytes(128) + b"DICM", "no Segmentation"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_mask(name):
    mask = read_mask(FORMS[name], SIZE)
    assert mask.dtype == bool and np.array_equal(mask, MASK > 0)


@pytest.mark.parametrize("pixels", [MASK, painted([255, 0, 0]), painted([128, 0, 0])])
def test_the_noise_of_a_jpeg_mask_is_not_lesion(pixels):
    assert jaccard(read_mask(saved(pixels, "JPEG", quality=70), SIZE), MASK) > 0.98


def test_a_soft_edge_is_cut_half_way():
    soft = Image.fromarray(MASK).reduce(4).resize(SIZE, Image.Resampling.BILINEAR)
    assert np.array_equal(read_mask(saved(soft, "PNG"), SIZE), np.asarray(soft) > 127)


@pytest.mark.parametrize("level", [0, 1, 255])
def test_a_mask_may_be_empty_or_full(level):
    assert (read_mask(saved(np.full_like(MASK, level), "PNG"), SIZE) == bool(level)).all()


@pytest.mark.parametrize("name", UNCLEAR)
def test_what_is_not_clearly_a_mask_is_refused(name):
    source, cause = UNCLEAR[name]
    error = refusal(read_mask, source, SIZE)
    assert error.code == "bad_mask" and re.search(cause, error.message)


def photo_of(mask):
    return read_photo(np.where(mask[..., None], np.uint8([120, 80, 60]), np.uint8([220, 180, 160])))


@pytest.mark.parametrize("name", NEGATIVES)
def test_a_file_shown_as_its_negative_gives_the_lesion_wherever_it_lies(name):
    for mask, photo in ((MASK > 0, SIZE), (AT_EDGE, SIZE), (IN_CORNER, photo_of(IN_CORNER))):
        assert np.array_equal(read_mask(NEGATIVES[name](mask), photo), mask)


def test_the_photo_tells_a_lesion_that_fills_the_frame_from_an_inverted_mask():
    assert np.array_equal(read_mask(~IN_CORNER, photo_of(~IN_CORNER)), ~IN_CORNER)
    assert np.array_equal(read_mask(~AT_EDGE, photo_of(~AT_EDGE)), ~AT_EDGE)
    assert "inverted" in refusal(read_mask, ~LEFT, photo_of(LEFT)).message


def test_a_mask_that_we_wrote_is_taken_as_it_is():
    ring = MASK - cv2.erode(MASK, np.ones((5, 5)))
    for mask in (~MASK, ring):
        assert np.array_equal(read_mask(mask_png(Runs.of_mask(mask)), SIZE, ours=True), mask > 0)


def test_an_empty_layer_or_boolean_tiff_is_empty():
    for source in (saved(np.dstack([WHITE] * 3 + [0 * MASK]), "PNG"), by_tifffile(MASK > 255)):
        assert not read_mask(source, SIZE).any()


def test_two_labels_survive_jpeg():
    assert jaccard(read_mask(saved(85 * (ONES + CORE), "JPEG"), SIZE), MASK) > 0.98


@pytest.mark.parametrize("sigma", [1, 4, 8])
def test_the_faint_end_of_a_blur_is_no_label(sigma):
    soft = cv2.GaussianBlur(MASK, (0, 0), sigma)
    assert np.array_equal(read_mask(soft, SIZE), soft > 127)


def test_a_mask_of_another_size_is_refused_with_both_sizes():
    error = refusal(read_mask, saved(MASK.T, "PNG"), SIZE)
    assert error.code == "mask_size_mismatch" and "389 x 517" in error.message and "517 x 389" in error.message


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_a_cut_off_mask_is_refused(format):
    data = saved(MASK, format)
    error = refusal(read_mask, data[: len(data) // 2] + b"\xff\xd9", SIZE)
    assert error.code == "truncated_file" and error.message.startswith("The mask")


def test_an_experts_mask_is_read_and_its_photo_is_no_mask():
    path = real_data("isic2017-originals") / "ISIC_0000011_segmentation.png"
    expected = decoded(path.read_bytes()) > 0
    assert np.array_equal(read_mask(path, expected.shape[::-1]), expected)
    assert refusal(read_mask, path.with_name("ISIC_0000011.jpg"), expected.shape[::-1]).code == "bad_mask"


@pytest.mark.parametrize("name", ["0/1", "1-bit", "palette", "rgb"])
def test_the_service_measures_a_mask_in_any_form(client, name):
    reply = client.post("/measure", files={"file": saved(PIXELS, "JPEG"), "mask": FORMS[name]})
    assert np.array_equal(decoded(reply.json()["mask_png"]), MASK)


def test_a_hollow_band_that_an_experts_flood_fill_left_is_read():
    band = cv2.circle(np.zeros((400, 400), np.uint8), (200, 200), 180, 255, 6)
    cv2.ellipse(band, (200, 200), (175, 175), 0, 0, 50, 255, 30)
    assert np.array_equal(read_mask(band, (400, 400)), band > 0)
