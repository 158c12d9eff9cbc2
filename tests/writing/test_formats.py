import json
import pickle

import numpy as np
import pytest
import shapely
from PIL import Image

import lesionseg
from lesionseg.reading.synthetic import synthetic_photo
from tests.support import decoded, jpeg


@pytest.fixture(scope="module")
def result():
    return lesionseg.segment(jpeg())


def test_the_mask_is_an_8_bit_png_of_0_and_255(result):
    mask = decoded(lesionseg.export(result, "mask"))
    assert (mask.dtype, mask.shape, np.unique(mask).tolist()) == (np.uint8, (480, 640), [0, 255])
    assert np.array_equal(mask, result.mask)


def test_the_overlay_is_the_photo_but_for_the_border():
    pixels = synthetic_photo()[0]
    result = lesionseg.segment(pixels)
    y, x = np.nonzero((decoded(lesionseg.export(result, "overlay")) != pixels).any(axis=2))
    distances = shapely.distance(shapely.points(x + 0.5, y + 0.5), shapely.LinearRing(result.outlines[0]))
    assert len(x) > result.measurements.perimeter_px and distances.max() < 5


def test_geojson_is_one_qupath_annotation(result):
    (feature,) = json.loads(lesionseg.export(result, "geojson"))["features"]
    polygon, properties = shapely.geometry.shape(feature["geometry"]), feature["properties"]
    assert polygon.is_valid and polygon.area == pytest.approx(result.measurements.area_px, rel=0.002)
    assert (properties["objectType"], properties["classification"]["name"]) == ("annotation", "Lesion")
    assert all(isinstance(value, int | float) for value in properties["measurements"].values())


def test_geojson_keeps_holes_and_separate_parts():
    mask = np.zeros((200, 300), bool)
    mask[20:120, 20:120], mask[50:90, 50:90], mask[150:190, 200:260] = True, False, True
    measured = lesionseg.measure(synthetic_photo(size=(300, 200))[0], mask)
    shape = shapely.geometry.shape(json.loads(lesionseg.export(measured, "geojson"))["features"][0]["geometry"])
    assert sorted(len(part.interiors) for part in shape.geoms) == [0, 1]
    assert shape.area == pytest.approx(mask.sum(), rel=0.01)


def test_geojson_of_no_lesion_has_no_feature():
    empty = lesionseg.measure(jpeg(), outlines=[])
    assert json.loads(lesionseg.export(empty, "geojson")) == {"type": "FeatureCollection", "features": []}


def test_python_and_http_give_the_same_result(result, client, tmp_path):
    (path := tmp_path / "photo.jpg").write_bytes(jpeg())
    assert client.post("/segment", content=jpeg()).json() == json.loads(result.model_dump_json())
    assert lesionseg.segment(path) == lesionseg.segment(str(path)) == result
    assert lesionseg.segment(np.asarray(Image.open(path))).measurements.area_px == pytest.approx(
        result.measurements.area_px, rel=0.02
    )


def test_a_result_passes_between_processes(result):
    assert np.array_equal(pickle.loads(pickle.dumps(result)).mask, result.mask)
