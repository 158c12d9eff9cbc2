"""The same photo gives the same border however it was saved."""

import numpy as np
import pytest
from PIL import Image

import lesionseg
from lesionseg.reading import read_photo
from lesionseg.reading.synthetic import synthetic_photo
from tests.reading.forms import (
    GREY,
    GREYS,
    LOSSLESS,
    LOSSY,
    MASK,
    METHODS,
    PIXELS,
    SIZE,
    by_opencv,
    by_tifffile,
    clean_mask,
    deep,
    difference,
    form,
    mpo,
    oriented,
    saved,
)
from tests.support import decoded, jaccard, real_data

STORED = {  # how a camera stores an upright picture, from EXIF's definition of each orientation
    1: lambda p: p,
    2: lambda p: p[:, ::-1],
    3: lambda p: p[::-1, ::-1],
    4: lambda p: p[::-1],
    5: lambda p: p.swapaxes(0, 1),
    6: lambda p: np.rot90(p),
    7: lambda p: p[::-1, ::-1].swapaxes(0, 1),
    8: lambda p: np.rot90(p, -1),
}
OFF_CENTRE, OFF_CENTRE_MASK = (array[40:, 80:] for array in synthetic_photo(3, (320, 232)))


@pytest.mark.parametrize("name", LOSSLESS)
def test_a_lossless_form_gives_the_very_same_pixels(name):
    photo = read_photo(form(name))
    assert photo.size == SIZE
    assert np.array_equal(photo.larger(), PIXELS)
    assert difference(form(name)) <= (0.5 if "cmyk" in name else 0)  # inks are averaged, and round the other way


@pytest.mark.parametrize("name", LOSSY)
def test_a_lossy_form_gives_the_same_colours_and_border(name):
    assert difference(form(name)) < 2
    for method in METHODS:
        assert jaccard(lesionseg.segment(form(name), method).mask, clean_mask(method)) >= 0.9


@pytest.mark.parametrize("name", ["jpeg", "jpeg progressive", "jpeg restart markers", "jpeg cmyk subsampled"])
@pytest.mark.parametrize("trailer", [b"", bytes(5000), b"Saved by a camera" * 99, b"\x01\xff\xd8\xff\xc3\x00" * 99])
def test_a_whole_jpeg_needs_no_end_marker(name, trailer):
    assert difference(form(name)[:-2] + trailer, form(name)) == 0


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"JFIF\0\1", b"JFIF\0\7"),
        (b"\x03\x11\0\x3f\0", b"\x03\x11\0\0\0"),
        (b"\xff\xd9", b"padding " * 3 + b"\xff\xd9"),
        (b"\xff\xd3", b"padding " * 3 + b"\xff\xd3"),
    ],
    ids=["unknown version", "scan parameters left 0", "bytes before the end", "bytes before a restart"],
)
def test_harmless_oddities_of_a_jpeg_change_nothing(old, new):
    data = form("jpeg restart markers")
    assert old in data and difference(data.replace(old, new, 1), data) == 0


def test_a_heic_with_a_second_view_gives_its_primary_picture():
    data = saved(~PIXELS, "HEIF", save_all=True, append_images=[Image.fromarray(PIXELS)], primary_index=1)
    assert difference(data) < 2


@pytest.mark.parametrize("bits", range(8, 17))
@pytest.mark.parametrize(
    "save", [lambda p: by_opencv(p, ".png"), by_tifffile, lambda p: p], ids=["png", "tiff", "array"]
)
def test_a_sensors_bits_in_a_16_bit_file_give_the_same_colours(save, bits):
    assert difference(save(np.rint(PIXELS / 255 * (2**bits - 1)).astype(np.uint16))) < 0.6


def test_a_dark_photo_widened_to_16_bits_stays_dark():
    assert difference(by_opencv(deep(PIXELS // 3), ".png"), PIXELS // 3) == 0


@pytest.mark.parametrize("size", [(1607, 1213), (2500, 2001)])
@pytest.mark.parametrize("format", ["TIFF", "BMP", "PNG"])
def test_an_array_is_reduced_to_the_very_pixels_that_pillow_gives(format, size):
    image = Image.fromarray(PIXELS).resize(size, Image.Resampling.NEAREST)
    assert difference(saved(image, format), image) == 0


@pytest.mark.parametrize("name", GREYS)
def test_a_grey_file_reads_like_a_png_of_the_same_greys(name):
    assert difference(GREYS[name](GREY), saved(GREY, "PNG")) <= (1 if name == "jpeg" else 0)


@pytest.mark.parametrize("name", ["jpeg", "jpeg cmyk", "webp"])
def test_a_real_photo_gives_the_same_border_in_a_lossy_form(name):
    pixels = np.asarray(Image.open(real_data("isic2017-originals") / "ISIC_0000011.jpg").convert("RGB"))
    for method in METHODS:
        masks = [lesionseg.segment(source, method).mask for source in (pixels, LOSSY[name](pixels))]
        assert jaccard(*masks) >= 0.9


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("format", ["JPEG", "MPO", "PNG", "TIFF", "LZW", "WEBP", "AVIF", "HEIF"])
def test_every_orientation_is_read_upright(format, orientation):
    stored, exif = STORED[orientation](OFF_CENTRE), oriented(orientation)
    if format == "MPO":
        data = mpo(stored, exif=exif)
    elif format == "LZW":
        data = saved(stored, "TIFF", exif=exif, compression="tiff_lzw")
    else:
        data = saved(stored, format, exif=exif)
    photo = read_photo(data)
    assert photo.size == OFF_CENTRE.shape[1::-1]
    assert photo.orientation == (1 if format in ("WEBP", "AVIF", "HEIF") else orientation)
    assert np.abs(photo.grey().astype(int) - Image.fromarray(OFF_CENTRE).convert("L")).mean() < 3
    assert np.abs(photo.cropped((30, 10, 100, 140)).larger().astype(int) - OFF_CENTRE[10:150, 30:130]).mean() < 3
    assert difference(data, OFF_CENTRE) <= (0 if format in ("PNG", "TIFF", "LZW") else 3)
    assert np.abs(photo.larger().astype(int) - OFF_CENTRE).mean() < 3


@pytest.mark.parametrize("orientation", STORED)
def test_mask_outline_and_overlay_are_upright(orientation):
    upright = lesionseg.segment(OFF_CENTRE, "clustering")
    data = saved(STORED[orientation](OFF_CENTRE), "JPEG", exif=oriented(orientation))
    result = lesionseg.segment(data, "clustering")
    assert (result.image.height, result.image.width) == OFF_CENTRE_MASK.shape
    assert jaccard(decoded(result.mask_png), upright.mask) > 0.95
    assert jaccard(lesionseg.measure(OFF_CENTRE, outlines=result.outlines).mask, upright.mask) > 0.95
    overlays = [decoded(lesionseg.export(each, "overlay")).astype(int) for each in (result, upright)]
    assert np.abs(overlays[0] - overlays[1]).mean() < 3


@pytest.mark.parametrize("size", [(128, 128), (128, 64), (96, 128), (700, 1501), (4001, 300), (65000, 64)])
@pytest.mark.parametrize("format", ["JPEG", "BMP"])
def test_every_shape_keeps_its_size_and_its_geometry(format, size):
    photo = read_photo(saved(Image.fromarray(PIXELS).resize(size), format))
    expected = Image.fromarray(PIXELS).resize(photo.pixels.shape[1::-1], Image.Resampling.BOX)
    assert photo.size == size
    assert np.abs(photo.pixels.astype(int) - expected).mean() < 3


@pytest.mark.parametrize("size", [(128, 128), (600, 900), (2400, 600)])
@pytest.mark.parametrize("method", METHODS)
def test_the_lesion_is_found_in_small_portrait_and_wide_frames(method, size):
    pixels, mask = synthetic_photo(1, size)
    assert jaccard(lesionseg.segment(saved(pixels, "JPEG"), method).mask, mask) > 0.6


@pytest.mark.filterwarnings("error")
def test_a_phones_two_hundred_megapixels_are_segmented():
    size = (16320, 12240)
    data = saved(Image.fromarray(GREY).resize(size, Image.Resampling.NEAREST), "JPEG")
    mask = lesionseg.segment(data, "clustering").mask
    assert mask.shape[::-1] == size
    small = np.asarray(Image.fromarray(mask).resize(SIZE, Image.Resampling.NEAREST))
    assert jaccard(small, lesionseg.segment(GREY, "clustering").mask) > 0.9


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP", "JPEG2000"])
def test_the_hidden_colours_of_transparent_pixels_change_nothing(format):
    alpha = np.full_like(GREY, 255)
    alpha[:, :75] = 0
    painted = np.where(alpha[..., None], PIXELS, np.array([60, 30, 20], np.uint8))
    files = [saved(np.dstack([p, alpha]), format, lossless=True, exact=True) for p in (PIXELS, painted)]
    assert difference(*files) == 0


@pytest.mark.parametrize("method", METHODS)
def test_transparent_pixels_are_never_lesion(method):
    alpha = np.full_like(GREY, 255)
    alpha[:, : SIZE[0] // 2] = 0
    mask = lesionseg.segment(saved(np.dstack([PIXELS, alpha]), "PNG"), method).mask
    assert not mask[alpha == 0].any()
    assert jaccard(mask, MASK & alpha) > 0.5
    assert not lesionseg.segment(saved(np.dstack([PIXELS, 0 * alpha]), "PNG"), method).mask.any()


def test_a_transparent_palette_entry_is_hidden():
    image = Image.fromarray(PIXELS).quantize(255)
    image.putpalette([*image.getpalette(), 0, 0, 0])
    image.paste(255, (0, 0, 100, SIZE[1]))
    visible = read_photo(saved(image, "PNG", transparency=255)).visible
    assert not visible[:, :45].any() and visible[:, 55:].all()


@pytest.mark.parametrize("array", [deep(PIXELS), PIXELS / 255, np.asfortranarray(PIXELS)])
def test_arrays_of_other_types_and_layouts_give_the_same_pixels(array):
    assert difference(array) == 0


@pytest.mark.parametrize(
    ("name", "content_type"),
    [("photo.png", "image/png"), ("photo", None), ("色素斑 родинка شامة.pdf", "application/pdf")],
)
def test_names_and_content_types_are_not_trusted(client, name, content_type):
    expected = lesionseg.segment(form("heic")).mask
    replies = [
        client.post("/segment?format=mask", files={"file": (name, form("heic"), content_type)}),
        client.post(
            "/segment?format=mask",
            content=form("heic"),
            headers={"Content-Type": content_type} if content_type else {},
        ),
    ]
    for reply in replies:
        assert jaccard(decoded(reply.content), expected) > 0.999


def test_a_path_may_be_in_any_script_and_lack_an_extension(tmp_path):
    (path := tmp_path / "色素斑 родинка").write_bytes(form("png"))
    assert difference(path) == difference(str(path)) == 0
