"""Our annotations, read back by pycocotools."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO

import lesionseg
from lesionseg.imaging.border import Runs
from lesionseg.writing.coco import CATEGORY, annotation, pixel_polygons
from tests.support import jpeg

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")  # pycocotools, under NumPy 2


def drawn(polygons, shape):
    return coco_masks.decode(coco_masks.merge(coco_masks.frPyObjects(polygons, *shape))).astype(bool)


@settings(max_examples=200)
@given(st.integers(0, 2**32), st.floats(0.1, 0.95), st.integers(1, 24), st.integers(1, 24))
def test_any_mask_reads_back_exactly(seed, density, height, width):
    mask = np.random.default_rng(seed).random((height, width)) < density
    mask[0, 0] = True
    assert np.array_equal(drawn(pixel_polygons(Runs.of_mask(mask)), mask.shape), mask)


def test_each_piece_is_one_polygon_with_its_holes():
    mask = np.zeros((60, 80), bool)
    mask[5:55, 5:75], mask[10:50, 10:40], mask[10:50, 50:70], mask[20:30, 20:30] = True, False, False, True
    frame, island = pixel_polygons(Runs.of_mask(mask))
    assert sorted(zip(island[::2], island[1::2], strict=True)) == [(20, 20), (20, 30), (30, 20), (30, 30)]
    assert np.array_equal(drawn([frame, island], mask.shape), mask)


def test_outlines_that_all_but_touch_read_back_exactly():
    outlines = [[(9, 9), (49.8, 9), (49.8, 60), (9, 60)], [(50.2, 20), (90, 20), (90, 80), (50.2, 80)]]
    result = lesionseg.measure(jpeg(), outlines=outlines)
    assert np.array_equal(drawn(annotation(result.finding)["segmentation"], (480, 640)), result.mask > 0)


def test_an_annotation_gives_the_mask_its_area_and_its_box(tmp_path):
    result = lesionseg.segment(jpeg(), model="fast")
    ours = annotation(result.finding) | {"id": 1, "image_id": 1}
    images = [{"id": 1, "width": 640, "height": 480}]
    (tmp_path / "coco.json").write_text(json.dumps({"images": images, "annotations": [ours], "categories": [CATEGORY]}))
    coco = COCO(tmp_path / "coco.json")
    assert np.array_equal(coco.annToMask(coco.anns[1]), result.mask > 0)
    encoded = coco.annToRLE(coco.anns[1])
    assert (coco_masks.area(encoded), coco_masks.toBbox(encoded).tolist()) == (ours["area"], ours["bbox"])


def test_no_lesion_has_no_annotation():
    assert annotation(lesionseg.measure(jpeg(), outlines=[]).finding) is None
