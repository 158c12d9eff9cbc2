from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import get_frame

import lesionseg
from lesionseg.reading import read_photo
from lesionseg.reading.dicom import read_dataset
from tests.dicom.files import CLOSE, EXACT, GREYS, changed, kind, parsed, through, with_frame, written
from tests.reading.forms import (
    GREY,
    MASK,
    METHODS,
    PIXELS,
    SIZE,
    SPACES,
    clean_mask,
    difference,
    form,
    in_space,
    oriented,
    profile,
    refusal,
    saved,
)
from tests.support import jaccard


def frame_of(name):
    return get_frame(parsed(kind(name)).PixelData, 0, number_of_frames=1)


@pytest.mark.parametrize("name", EXACT)
def test_a_lossless_file_gives_the_very_same_pixels(name):
    assert np.array_equal(read_photo(kind(name)).larger(), PIXELS)


@pytest.mark.parametrize("name", CLOSE)
def test_a_lossy_file_has_the_right_colours(name):
    assert read_photo(kind(name)).size == SIZE
    assert difference(kind(name)) < 2


@pytest.mark.parametrize("name", GREYS)
def test_a_grey_file_has_the_right_greys(name):
    assert difference(kind(name), GREY) < 1


def test_uncompressed_subsampled_ybr_has_the_right_colours():
    pairs = np.asarray(Image.fromarray(PIXELS[:, :-1]).convert("YCbCr")).reshape(-1, 6)
    data = changed(
        kind("rgb"),
        Columns=SIZE[0] - 1,
        PhotometricInterpretation="YBR_FULL_422",
        PixelData=pairs[:, [0, 3, 1, 2]].tobytes(),
    )
    assert difference(data, PIXELS[:, :-1]) < 2


@pytest.mark.parametrize("name", ["siim", "anonymised"])
def test_a_jpeg_frame_is_decoded_just_as_the_jpeg_is(name):
    assert difference(kind(name), form("jpeg")) == 0


def test_a_lossless_jpeg_frame_can_be_read_on_its_own():
    assert difference(frame_of("lossless jpeg")) == 0


@pytest.mark.parametrize("method", METHODS)
def test_the_border_is_that_of_the_png(method):
    assert jaccard(lesionseg.segment(kind("siim"), method).mask, clean_mask(method)) >= 0.9


def test_the_icc_profile_is_applied():
    space = SPACES["Adobe RGB"]
    data = changed(kind("rgb"), ICCProfile=profile(*space), PixelData=in_space(PIXELS, *space).tobytes())
    assert difference(data) < 0.6


def test_exif_inside_a_frame_does_not_turn_the_picture():
    assert difference(through("img2dcm -ka", saved(PIXELS, "JPEG", exif=oriented(6)))) < 2


def test_unequal_spacing_gives_millimetres_along_each_axis():
    data, bar = changed(kind("siim"), PixelSpacing="0.01\\0.04"), np.zeros_like(MASK)
    bar[100:110, 100:400] = 255
    measurements = lesionseg.measure(data, bar).measurements
    assert measurements.area_mm2 == pytest.approx(3000 * 0.01 * 0.04, rel=0.01)
    assert measurements.max_diameter_mm == pytest.approx(300 * 0.04, rel=0.01)
    assert lesionseg.measure(data, bar, mm_per_pixel=0.1).measurements.area_mm2 == pytest.approx(30, rel=0.01)


@pytest.mark.parametrize("spacing", [None, "", "0\\0", "-1\\1", "nan\\1", "0.1", "0,1\\0,1"])
def test_unusable_spacing_gives_no_millimetres(spacing):
    data = changed(kind("siim"), PixelSpacing=spacing, ImagerPixelSpacing="0.004\\0.004")
    photo = read_photo(data)
    assert photo.spacing is None and bool(photo.uncalibrated) == bool(spacing)


@pytest.mark.parametrize(
    ("attributes", "word"),
    [
        ({"PixelSpacing": "1\\1"}, "1 mm"),
        ({"PixelSpacing": "0.352778\\0.352778"}, "72 dpi"),
        ({"PixelSpacing": "0.26\\0.26"}, "96 dpi"),
        ({"PixelSpacing": "0.0846667\\0.0846667"}, "300 dpi"),
        ({"PixelSpacing": "0.004\\0.004", "ImagerPixelSpacing": "4e-3\\4e-3"}, "ImagerPixelSpacing"),
        ({"PixelSpacing": "0.02\\0.02", "NominalScannedPixelSpacing": "0.02\\0.02"}, "NominalScanned"),
    ],
)
def test_a_spacing_that_was_not_calibrated_gives_a_warning_and_no_millimetres(attributes, word):
    result = lesionseg.measure(changed(kind("siim"), **attributes), MASK)
    assert result.measurements.area_mm2 is None
    assert [word in each.message for each in result.warnings if each.code == "uncalibrated_spacing"] == [True]


def test_a_spacing_that_differs_from_the_sensors_is_believed():
    data = changed(kind("siim"), PixelSpacing="0.085\\0.085", ImagerPixelSpacing="0.004\\0.004")
    assert read_photo(data).spacing == (0.085, 0.085)


@pytest.mark.parametrize("group", ["SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"])
def test_spacing_is_read_from_functional_groups(group):
    dataset, item, measures = parsed(kind("true colour capture")), Dataset(), Dataset()
    measures.PixelSpacing, item.PixelMeasuresSequence = [0.01, 0.02], [measures]
    setattr(dataset, group, [item])
    assert read_photo(written(dataset)).spacing == (0.02, 0.01)


def test_shape_is_measured_on_the_skin_where_pixels_are_not_square():
    rows, columns = np.indices(MASK.shape)
    disc = np.hypot(columns - 250, 2 * (rows - 200)) < 160
    data = changed(kind("siim"), PixelAspectRatio="2\\1")
    assert lesionseg.measure(data, disc).measurements.circularity > 0.99
    assert lesionseg.measure(kind("siim"), disc).measurements.circularity < 0.85


def test_htj2k_is_read():
    """The fixture is this ramp, losslessly encoded by OpenJPH."""
    y, x = np.indices((64, 128))
    frame = Path(__file__).with_name("synthetic-ramp.j2c").read_bytes()
    data = with_frame(changed(kind("rgb"), Rows=64, Columns=128), uid.HTJ2KLossless, frame, "YBR_RCT")
    assert np.array_equal(read_photo(data).larger(), np.dstack([120 + x, 90 + x, 60 + x + y]))


@pytest.mark.parametrize(("name", "model"), [("rgb", "YBR_FULL"), ("ybr", "RGB"), ("jpeg rgb, unmarked", "YBR_FULL")])
def test_the_colours_of_a_wrong_header_are_flagged(name, model):
    assert not read_photo(kind(name)).impossible_colour
    result = lesionseg.segment(changed(kind(name), PhotometricInterpretation=model), "clustering")
    assert result.needs_review and "impossible_colour" in [warning.code for warning in result.warnings]


def test_a_deflated_file_is_inflated_only_as_far_as_its_pixels():
    data = through("dcmconv +td", changed(kind("rgb"), Rows=20_000, Columns=20_000))
    assert refusal(read_photo, data).code == "too_many_pixels"
    padded = parsed(kind("deflated"))
    padded.add_new("DataSetTrailingPadding", "OB", bytes(20_000_000))
    assert len(read_photo(written(padded)).dicom.buffer.getvalue()) < 1_000_000


def test_a_deflated_file_without_pixels_gives_its_attributes():
    dataset = parsed(kind("deflated"))
    del dataset.PixelData
    assert refusal(read_photo, written(dataset)).code == "truncated_file"
    dataset.SOPClassUID, dataset.Manufacturer = uid.Comprehensive3DSRStorage, "lesionseg"
    assert read_dataset(written(dataset)).Manufacturer == "lesionseg"
    assert refusal(read_photo, written(dataset)).code == "not_a_photograph"


@pytest.mark.parametrize(
    ("attributes", "code", "word"),
    [
        ({"SOPClassUID": uid.CTImageStorage, "Modality": "CT"}, "not_a_photograph", "CT"),
        ({"SOPClassUID": uid.MRImageStorage, "Modality": None}, "not_a_photograph", "MR"),
        ({"Modality": '"MR"'}, "not_a_photograph", "MR"),
        ({"SOPClassUID": uid.EncapsulatedPDFStorage, "PixelData": None}, "not_a_photograph", "PDF"),
        ({"SOPClassUID": "1.2.3.4"}, "not_a_photograph", "unknown class"),
        ({"Manufacturer": "lesionseg"}, "not_a_photograph", "result of lesionseg"),
        ({"Rows": None}, "damaged_file", "damaged"),
        ({"NumberOfFrames": "3"}, "multiple_frames", "3 pages or frames"),
        ({"PixelData": None}, "truncated_file", "no pixel data"),
        ({"Rows": 500}, "truncated_file", "cut off"),
        ({"Rows": 60_000, "Columns": 60_000}, "too_many_pixels", "limit"),
        ({"PhotometricInterpretation": "YBR_PARTIAL_422"}, "unsupported_pixels", "RGB"),
        ({"PixelRepresentation": 1}, "unsupported_pixels", "unsigned"),
    ],
)
def test_what_is_not_one_photograph_is_refused(attributes, code, word):
    error = refusal(read_photo, changed(kind("rgb"), **attributes))
    assert error.code == code and word in error.message


def test_other_compressions_are_refused():
    for data in (
        through("dcmcjpeg +e1", kind("16-bit")),
        with_frame(kind("rgb"), uid.MPEG4HP41, bytes(99), "RGB"),
    ):
        assert refusal(read_photo, data).code == "unsupported_encoding"


@pytest.mark.parametrize("name", ["siim", "rgb"])
def test_a_picture_of_another_size_than_stated_is_refused(name):
    assert refusal(read_photo, changed(kind(name), Columns=400)).code == "damaged_file"


@pytest.mark.parametrize("name", ["rgb", "deflated", "siim", "lossless jpeg", "jpeg-ls", "rle", "jpeg 2000"])
def test_a_cut_off_file_is_refused(name):
    for share in (0.1, 0.6, 0.99):
        assert refusal(read_photo, kind(name)[: int(len(kind(name)) * share)]).code == "truncated_file"


@pytest.mark.parametrize("name", ["siim", "lossless jpeg", "ybr lossless jpeg", "jpeg-ls", "rle", "jpeg 2000"])
@pytest.mark.parametrize("ending", [b"", b"\xff\xd9"])
def test_a_whole_file_with_a_cut_off_frame_is_refused(name, ending):
    source, frame = parsed(kind(name)), frame_of(name)
    syntax, model = source.file_meta.TransferSyntaxUID, source.PhotometricInterpretation
    data = with_frame(kind("rgb"), syntax, frame[: len(frame) // 2] + ending, model)
    assert refusal(read_photo, data).code in ("truncated_file", "damaged_file")
