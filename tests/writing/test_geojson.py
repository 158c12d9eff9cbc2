import json

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

import lesionseg
from lesionseg.imaging.border import Border
from lesionseg.reading.synthetic import synthetic_photo
from lesionseg.writing.polygons import polygons_of
from tests.support import encoded, jpeg

PIXELS = synthetic_photo(size=(300, 200))[0]


def feature_of(result):
    (feature,) = json.loads(lesionseg.export(result, "geojson"))["features"]
    return shapely.geometry.shape(feature["geometry"]), feature["properties"]


def test_it_is_one_qupath_annotation():
    result = lesionseg.segment(jpeg(), model="fast")
    polygon, properties = feature_of(result)
    assert polygon.is_valid and polygon.area == pytest.approx(result.measurements.area_px, rel=0.002)
    assert (properties["objectType"], properties["classification"]["name"]) == ("annotation", "Lesion")
    assert all(isinstance(value, int | float) for value in properties["measurements"].values())
    assert all(isinstance(value, str) for value in properties["metadata"].values())


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_it_lies_on_the_stored_pixels_which_are_what_qupath_shows(format, orientation):
    stored = np.zeros((200, 300), np.uint8)
    stored[20:60, 30:130], stored[60:90, 30:50] = 255, 255
    turned = Image.fromarray(stored)
    turned.getexif()[ExifTags.Base.Orientation] = orientation
    photo = encoded(PIXELS, format, exif=turned.getexif())
    polygon, properties = feature_of(lesionseg.measure(photo, np.asarray(ImageOps.exif_transpose(turned))))
    y, x = np.indices(stored.shape) + 0.5
    assert np.array_equal(shapely.contains_xy(polygon, x, y), stored > 0)
    assert polygon.exterior.is_ccw and properties["metadata"]["exif_orientation"] == str(orientation)


def test_it_keeps_holes_and_separate_parts():
    mask = np.zeros((200, 300), bool)
    mask[20:120, 20:120], mask[50:90, 50:90], mask[150:190, 200:260] = True, False, True
    shape, _ = feature_of(lesionseg.measure(PIXELS, mask))
    assert sorted(len(part.interiors) for part in shape.geoms) == [0, 1]
    assert shape.area == pytest.approx(mask.sum(), rel=0.01)


@given(st.integers(0, 2**32), st.floats(0.2, 0.9))
def test_any_masks_polygons_are_valid_and_hold_its_pixels(seed, density):
    mask = np.random.default_rng(seed).random((12, 16)) < density
    shape = shapely.MultiPolygon(polygons_of(Border.of_mask(mask)))
    y, x = np.indices(mask.shape) + 0.5
    clear = shapely.distance(shape.boundary, shapely.points(x, y)) > 0.1  # a smoothed ring may graze a pixel's centre
    assert shape.is_valid and np.array_equal(shapely.contains_xy(shape, x, y)[clear], mask[clear])


def test_a_thousand_rings_inside_each_other_follow_the_even_odd_rule():
    reaches = np.linspace(0.5, 99, 1000)
    squares = reaches[:, None, None] * [(-1, -1), (1, -1), (1, 1), (-1, 1)] + 100
    border = Border.of_rings(list(np.random.default_rng(0).permutation(squares)), (300, 200))
    shape = shapely.MultiPolygon(polygons_of(border))
    assert shape.is_valid and len(shape.geoms) == 500
    assert shape.area == pytest.approx(4 * (reaches[1::2] ** 2 - reaches[::2] ** 2).sum())


def test_no_lesion_has_no_feature():
    empty = lesionseg.measure(PIXELS, outlines=[])
    assert json.loads(lesionseg.export(empty, "geojson")) == {"type": "FeatureCollection", "features": []}


@pytest.mark.parametrize(("provenance", "flag"), [("automatic", "true"), ("checked", "false"), ("corrected", "false")])
def test_only_a_border_that_nobody_looked_at_needs_review(provenance, flag):
    options = {"provenance": provenance, "model": "fast", "warnings": ["low_confidence"]}
    metadata = feature_of(lesionseg.measure(PIXELS, outlines=[[(9, 9), (99, 9), (9, 99)]], **options))[1]["metadata"]
    assert (metadata["provenance"], metadata["needs_review"]) == (provenance, flag)
    assert metadata["source"] == "lesionseg unet fast"
