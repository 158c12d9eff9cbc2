import json
import pickle

import numpy as np
import pytest
from PIL import Image

import lesionseg
from tests.support import decoded, jpeg


@pytest.fixture(scope="module")
def result():
    return lesionseg.segment(jpeg())


def test_the_mask_is_an_8_bit_png_of_0_and_255(result):
    mask = decoded(lesionseg.export(result, "mask"))
    assert (mask.dtype, mask.shape, np.unique(mask).tolist()) == (np.uint8, (480, 640), [0, 255])
    assert np.array_equal(mask, result.mask)


def test_python_and_http_give_the_same_result(result, client, tmp_path):
    (path := tmp_path / "photo.jpg").write_bytes(jpeg())
    assert client.post("/segment", content=jpeg()).json() == json.loads(result.model_dump_json())
    assert lesionseg.segment(path) == lesionseg.segment(str(path)) == result
    assert lesionseg.segment(np.asarray(Image.open(path))).measurements.area_px == pytest.approx(
        result.measurements.area_px, rel=0.02
    )


def test_a_result_passes_between_processes(result):
    assert np.array_equal(pickle.loads(pickle.dumps(result)).mask, result.mask)
