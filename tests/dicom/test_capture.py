"""Our Secondary Capture, decoded by dcmtk."""

import numpy as np
import pytest
from pydicom import uid

import lesionseg
from lesionseg.imaging.resizing import resized
from lesionseg.writing.drawing import GREEN
from tests.dicom.files import changed, kind, parsed, photograph, through
from tests.dicom.judges import errors_in
from tests.reading.forms import MASK, PIXELS, SIZE
from tests.support import decoded, jpeg


def test_it_shows_the_photo_in_its_own_colours_with_the_border_and_a_caption():
    result = lesionseg.measure(kind("rgb"), MASK)
    data = lesionseg.export(result, "dicom-sc")
    assert parsed(data).file_meta.TransferSyntaxUID == uid.JPEGBaseline8Bit
    shown, photo = decoded(through("dcmj2pnm +on", data)).astype(int), resized(PIXELS, (1024, 770))
    assert np.median(np.abs(shown[:770] - photo)) <= 2
    x, y = (np.array(result.outlines[0]) * 1024 / SIZE[0]).astype(int).T
    assert np.abs(np.median(shown[y, x], axis=0) - GREEN).max() < 60
    caption = shown[770:].mean(axis=2)
    assert np.median(caption) < 30 and 0.01 < (caption > 200).mean() < 0.2


@pytest.mark.parametrize(("size", "columns"), [((300, 200), 1024), ((1500, 1000), 1500), ((2400, 900), 1200)])
def test_its_spacing_is_that_of_its_own_pixels(size, columns):
    result = lesionseg.measure(photograph(jpeg(size=size)), outlines=[], mm_per_pixel=0.01)
    output = parsed(lesionseg.export(result, "dicom-sc"))
    assert output.Columns == columns
    assert list(output.PixelSpacing) == pytest.approx([0.01 * size[0] / columns] * 2, rel=1e-3)


def test_it_keeps_the_shape_of_pixels_that_are_not_square():
    result = lesionseg.measure(changed(kind("rgb"), PixelAspectRatio="4\\3"), MASK)
    data = lesionseg.export(result, "dicom-sc")
    assert errors_in(data) == [] and parsed(data).PixelAspectRatio == [4, 3]
