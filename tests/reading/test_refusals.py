"""What is not one whole photo is refused, with its name and what to send."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from lesionseg.reading import read_photo
from tests.reading.forms import GREY, LOSSLESS, LOSSY, PIXELS, THUMBNAIL, by_tifffile, form, refusal, saved

SMALL = PIXELS[::3, ::3]
CUT = ("truncated_file", "damaged_file")
ENDINGS = {
    "end marker": b"\xff\xd9",
    "zeros": bytes(300_000),
    "text": b"Saved by the clinic's camera. " * 9_000,
    "noise": np.random.default_rng(0).bytes(300_000),
}
OTHERS = {
    "pdf": (saved(SMALL, "PDF"), "PDF"),
    "mp4": (b"\0\0\0\x20ftypisom\0\0\2\0isomiso2avc1mp41" + bytes(99), "video"),
    "mov": (b"\0\0\0\x14ftypqt  \0\0\0\0qt  " + bytes(99), "video"),
    "avi": (b"RIFF\0\1\0\0AVI LIST" + bytes(99), "video"),
    "webm": (b"\x1a\x45\xdf\xa3" + bytes(99), "video"),
    "zip": (b"PK\3\4" + bytes(99), "zip"),
    "html": (b"\n<!DOCTYPE html><title>Sign in</title>", "web page"),
    "base64": (b"/9j/4AAQSkZJRgABAQ" * 20, "base64"),
    "jxl": (b"\xff\x0a" + bytes(99), "JPEG XL"),
    "cr2": (b"II*\0\x10\0\0\0CR\2\0" + bytes(99), "raw"),
    "dng": (by_tifffile(SMALL, extratags=[(50706, "B", 4, (1, 4, 0, 0))]), "raw"),
    "nef": (by_tifffile((SMALL, THUMBNAIL[1] | {"subifds": 1}), GREY), "raw"),
    "noise": (bytes(range(128, 256)), "not an image"),
}


def with_png_size(data, width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize("name", LOSSLESS | LOSSY)
def test_a_cut_off_file_is_refused(name):
    data = form(name)
    for share in (0.01, 0.3, 0.6, 0.85):
        error = refusal(read_photo, data[: int(len(data) * share)])
        assert error.code in CUT and "cut off" in error.message


@pytest.mark.parametrize("name", [name for name in LOSSY if name.startswith(("jpeg", "mpo"))])
@pytest.mark.parametrize("ending", ENDINGS.values(), ids=ENDINGS)
def test_a_cut_off_jpeg_is_refused_however_it_was_closed(name, ending):
    assert refusal(read_photo, form(name)[: len(form(name)) // 2] + ending).code in CUT


@pytest.mark.parametrize("name", ["png", "gif", "webp", "jp2"])
def test_a_file_whose_header_runs_into_zeros_is_refused(name):
    assert refusal(read_photo, form(name)[:22].ljust(5_000_000, b"\0")).code in (*CUT, "too_small")


def test_a_progressive_jpeg_cut_between_scans_is_refused():
    data = form("jpeg progressive")
    assert refusal(read_photo, data[: data.rindex(b"\xff\xc4")]).code == "truncated_file"


def test_a_png_with_fewer_rows_than_it_states_is_refused():
    assert refusal(read_photo, with_png_size(form("png"), 517, 500)).code in CUT


def test_a_png_with_changed_pixel_data_is_refused():
    data = bytearray(saved(PIXELS, "PNG", compress_level=0))
    data[len(data) // 2] ^= 0x80
    assert refusal(read_photo, data).code in CUT


@pytest.mark.parametrize("name", OTHERS)
def test_another_kind_of_file_is_named(name):
    data, word = OTHERS[name]
    error = refusal(read_photo, data)
    assert error.code == "not_an_image"
    assert word in error.message and "Send one photo as JPEG" in error.message


@pytest.mark.parametrize("format", ["TIFF", "PNG", "GIF", "WEBP", "AVIF"])
def test_several_pages_or_frames_are_refused(format):
    error = refusal(read_photo, saved(SMALL, format, save_all=True, append_images=[Image.fromarray(~SMALL)]))
    assert error.code == "multiple_frames" and "2 pages" in error.message


@pytest.mark.parametrize("size", [(1, 1), (127, 127), (2000, 63)])
def test_a_thumbnail_is_refused(size):
    error = refusal(read_photo, saved(Image.new("RGB", size), "JPEG"))
    assert error.code == "too_small" and "thumbnail" in error.message


@pytest.mark.parametrize("size", [(20_000, 20_000), (70_000, 200)])
def test_too_many_pixels_are_refused_by_the_header(size):
    error = refusal(read_photo, with_png_size(form("png"), *size))
    assert error.code == "too_many_pixels"


@pytest.mark.parametrize(
    "source",
    [saved(GREY.astype(np.float32), "TIFF"), PIXELS.astype(float), np.moveaxis(PIXELS, 2, 0), np.zeros(0)],
    ids=["float tiff", "floats to 255", "channels first", "empty"],
)
def test_pixels_of_unknown_range_or_layout_are_refused(source):
    assert refusal(read_photo, source).code == "unsupported_pixels"


@pytest.mark.parametrize(("scale", "options"), [(257, {"tile": (64, 64)}), (16, {"compression": "zlib"})])
def test_16_bit_planes_that_would_be_misread_are_refused(scale, options):
    planes = np.moveaxis(PIXELS, 2, 0) * np.uint16(scale)
    data = by_tifffile(planes, photometric="rgb", planarconfig="separate", **options)
    assert refusal(read_photo, data).code == "unsupported_pixels"


def test_an_empty_file_is_refused():
    assert refusal(read_photo, b"").code == "empty_file"


def test_a_refusal_reaches_an_http_client(client):
    reply = client.post("/segment", files={"file": ("photo.jpg", OTHERS["pdf"][0], "image/jpeg")})
    assert (reply.status_code, reply.json()["code"]) == (415, "not_an_image")
