"""Reading as a guest in another program: what it takes, what it gives, and what it leaves alone."""

import io
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFile
from pydicom import Dataset

import lesionseg
from lesionseg.analysis.measurements import measure_border
from lesionseg.imaging.border import Border
from lesionseg.reading import read_photo, reducing
from lesionseg.reading.dicom import pixels as dicom_pixels
from tests.dicom.files import kind, parsed, written
from tests.reading.forms import MASK, PIXELS, SPACES, difference, form, in_space, oriented, profile, refusal, saved
from tests.support import LESIONSEG

EVERY_FORMAT = ("jpeg", "png", "tiff lzw", "bmp", "webp", "avif", "heic", "jp2")
HOST = """
import logging, sys, warnings
import cv2, pillow_heif, pydicom, scipy.ndimage
from PIL import AvifImagePlugin, Image, ImageFile, PngImagePlugin

def state():
    modules = Image, ImageFile, PngImagePlugin, AvifImagePlugin, pillow_heif.options, pydicom.config
    settings = [(n, v) for m in modules for n, v in vars(m).items() if isinstance(v, int | str | None) and n[0] != "_"]
    logs = [(log.level, log.disabled, log.propagate) for log in map(logging.getLogger, (None, "pydicom", "PIL"))]
    return settings, logs, dict(vars(pydicom.config.settings)), list(warnings.filters), cv2.getNumThreads()

before = state()
from lesionseg.reading import read_photo
for path in sys.argv[1:]:
    read_photo(path)
assert state() == before and "HEIF" not in Image.OPEN
"""


def test_reading_changes_nothing_in_the_host_process(tmp_path):
    for number, data in enumerate([*map(form, EVERY_FORMAT), kind("rgb"), kind("jpeg 2000")]):
        (tmp_path / str(number)).write_bytes(data)
    subprocess.run([sys.executable, "-c", HOST, *tmp_path.iterdir()], check=True)


@pytest.mark.parametrize("name", EVERY_FORMAT)
def test_the_hosts_settings_of_pillow_change_nothing_or_are_named(name, monkeypatch):
    expected = read_photo(form(name)).pixels
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    if name in ("tiff lzw", "avif"):
        assert "MAX_IMAGE_PIXELS" in refusal(read_photo, form(name)).message
        monkeypatch.undo()
    assert np.array_equal(read_photo(form(name)).pixels, expected)
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    assert "cut off" in refusal(read_photo, form(name)[: len(form(name)) // 2]).message


def test_an_open_file_is_read_from_its_start_and_left_open():
    file = io.BytesIO()
    file.write(form("png"))
    assert difference(file) == 0 and not file.closed


def test_an_image_is_turned_upright_and_converted_to_srgb():
    space = SPACES["Adobe RGB"]
    for format in ("PNG", "TIFF"):
        data = saved(np.rot90(in_space(PIXELS, *space)), format, exif=oriented(6), icc_profile=profile(*space))
        assert difference(Image.open(io.BytesIO(data)), data) == 0


@pytest.mark.parametrize("name", ["rgb", "big endian", "no file header", "deflated", "siim", "rle"])
@pytest.mark.filterwarnings("ignore")
def test_a_dataset_reads_like_its_file_and_is_not_changed(name):
    dataset = parsed(kind(name))
    before = written(dataset)
    assert difference(dataset, kind(name)) == 0
    assert written(dataset) == before


def test_a_dataset_that_was_never_a_file_is_read():
    dataset = Dataset()
    dataset.set_pixel_data(PIXELS, "RGB", 8)
    dataset.PixelSpacing = [0.01, 0.02]
    del dataset.file_meta
    assert difference(dataset) == 0 and read_photo(dataset).spacing == (0.02, 0.01)


def closed(thing):
    thing.close()
    return thing


@pytest.mark.parametrize(
    ("source", "code"),
    [
        (None, "bad_source"),
        (3, "bad_source"),
        ([[0, 1]], "bad_source"),
        (io.StringIO("text"), "bad_source"),
        ("no such photo.jpg", "not_found"),
        (Path(__file__).parent, "unreadable_file"),
        ("a\0b", "unreadable_file"),
        (closed(io.BytesIO()), "unreadable_file"),
        (closed(Image.new("RGB", (517, 389))), "damaged_file"),
    ],
)
def test_anything_else_raises_our_error(source, code):
    assert refusal(lesionseg.segment, source).code == code
    assert source is None or refusal(lesionseg.measure, PIXELS, source).code == code


@pytest.mark.parametrize(
    ("module", "function", "data"),
    [(reducing, "to_srgb", lambda: form("jpeg")), (dicom_pixels, "_used_bits", lambda: kind("rgb"))],
)
def test_a_fault_of_ours_is_not_blamed_on_the_file(module, function, data, monkeypatch):
    monkeypatch.setattr(module, function, lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        read_photo(data())


def test_a_photo_does_not_change_with_the_callers_array():
    photo = read_photo(array := PIXELS.copy())
    array[:] = 0
    assert np.array_equal(photo.larger(), PIXELS) and not photo.larger().flags.writeable


@pytest.mark.parametrize("keep", [False, True])
def test_a_photo_can_be_pickled_whole(keep):
    for data in (*map(form, EVERY_FORMAT), kind("rgb"), kind("siim"), kind("grey inverted"), kind("deflated")):
        photo = pickle.loads(pickle.dumps(read_photo(data, keep=keep)))
        assert np.array_equal(photo.larger(), read_photo(data).larger())


@pytest.mark.parametrize("shorter_side", [96, 288, 384])
def test_colours_are_measured_alike_at_any_working_size(shorter_side):
    photo, border = read_photo(PIXELS, shorter_side=shorter_side), Border.of_mask(MASK > 0)
    assert min(photo.pixels.shape[:2]) == shorter_side
    expected = measure_border(read_photo(PIXELS), border, None).flat()
    assert measure_border(photo, border, None).flat() == pytest.approx(expected, abs=0.15)


def test_the_command_reads_past_pillows_own_limit(tmp_path):
    Image.new("L", (16320, 12240), 200).save(tmp_path / "large.tif", compression="packbits")
    subprocess.run([LESIONSEG, "segment", "large.tif", "--out", "out"], cwd=tmp_path, check=True, capture_output=True)
    assert ",16320,12240," in (tmp_path / "out/results.csv").read_text()


def test_a_gif_that_claims_a_huge_frame_is_refused_before_any_is_made(monkeypatch):
    data = bytearray(saved(Image.new("P", (200, 200), 1), "GIF", disposal=2, duration=10))
    at = data.index(b",\0\0\0\0") + 5
    data[at : at + 4] = (40_000).to_bytes(2, "little") * 2
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", None)  # as the commands have it
    monkeypatch.delattr(Image.core, "fill")
    assert "40000 x 40000" in refusal(read_photo, bytes(data)).message
