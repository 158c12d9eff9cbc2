"""A DICOM Segmentation as a mask."""

import highdicom
import numpy as np
import pytest
from pydicom import uid
from pydicom.sr.coding import Code

import lesionseg
from lesionseg.reading import read_mask, read_photo
from tests.dicom.files import changed, kind, parsed, written
from tests.reading.forms import MASK, form, refusal

LESION, NOTHING = MASK > 0, np.zeros(MASK.shape, bool)


def ours(source):
    return lesionseg.export(lesionseg.measure(source, LESION), "dicom-seg")


def theirs(*segments, kind_of="BINARY", **options):
    code = Code("52988006", "SCT", "Lesion")
    descriptions = [highdicom.seg.SegmentDescription(n + 1, "A", code, code, "MANUAL") for n in range(len(segments))]
    identity = highdicom.UID(), 1, highdicom.UID(), 1, "Another", "Viewer", "1", "1"
    pixels = np.stack(segments, -1)[None]
    return written(
        highdicom.seg.Segmentation(
            [parsed(changed(kind("rgb"), Modality="XC"))], pixels, kind_of, descriptions, *identity, **options
        )
    )


@pytest.mark.parametrize("name", ["rgb", "siim", "without uids"])
def test_our_own_segmentation_measures_the_same_again(name):
    assert np.array_equal(lesionseg.measure(kind(name), ours(kind(name))).mask, MASK)


@pytest.mark.parametrize(
    "make",
    [
        lambda: theirs(LESION),
        lambda: parsed(theirs(LESION)),
        lambda: theirs(NOTHING, LESION, omit_empty_frames=False),
        lambda: theirs(LESION * 0.9 + 0.05, kind_of="FRACTIONAL", transfer_syntax_uid=uid.RLELossless),
        lambda: theirs(LESION, kind_of="LABELMAP", transfer_syntax_uid=uid.JPEGLSLossless),
    ],
    ids=["binary", "a dataset", "beside an empty segment", "fractional", "label map"],
)
def test_another_programs_segmentation_is_read(make):
    assert np.array_equal(read_mask(make(), read_photo(kind("rgb"))), LESION)


@pytest.mark.parametrize("kind_of", ["BINARY", "LABELMAP"])
def test_several_segments_are_refused(kind_of):
    error = refusal(read_mask, theirs(LESION, ~LESION, kind_of=kind_of), read_photo(kind("rgb")))
    assert error.code == "bad_mask" and "several segments" in error.message


def test_a_segmentation_of_another_image_is_refused():
    segmentation = ours(kind("rgb"))
    for photo in (changed(kind("rgb"), SOPInstanceUID="1.2.3"), changed(kind("rgb"), SOPInstanceUID=None), form("png")):
        error = refusal(lesionseg.measure, photo, segmentation)
        assert error.code == "bad_mask" and "image" in error.message
