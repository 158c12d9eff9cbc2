import numpy as np
import pytest
from PIL import Image

from lesionseg.reading import read_mask
from tests.reading.forms import GREY, MASK, PIXELS, SIZE, by_opencv, deep, form, oriented, refusal, saved
from tests.support import decoded, jaccard, real_data

ONES = MASK // 255
WHITE = np.full_like(MASK, 255)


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
UNCLEAR = {
    "the photo": form("jpeg"),
    "the photo in grey": GREY,
    "16-bit rgb 0/255": by_opencv(painted([255] * 3).astype(np.uint16), ".png"),
    "inverted": ~MASK,
    "red on white": saved(~painted([0, 255, 255]), "PNG"),
    "labels 1 and 2": ONES + 1,
    "probabilities": np.linspace(0, 1, MASK.size).reshape(MASK.shape),
    "not a number": np.where(MASK, 1, np.nan),
    "dicom": bytes(128) + b"DICM",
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
    assert refusal(read_mask, UNCLEAR[name], SIZE).code == "bad_mask"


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
