"""Styles, points and places, through the whole pipeline."""

import cv2
import numpy as np
import pytest
import shapely

import lesionseg
from lesionseg.reading.synthetic import synthetic_photo
from tests.support import jaccard

pytestmark = pytest.mark.parametrize(
    "model", [{}, {"model": "fast"}, {"method": "clustering"}], ids=["default", "fast", "clustering"]
)


def distances(result, points):
    border = shapely.MultiLineString([shapely.LinearRing(ring) for ring in result.outlines])
    return [border.distance(shapely.Point(point)) for point in points]


def two_lesions():
    """A large one on the left and a smaller one on the right, with their masks."""
    skin = synthetic_photo(0, (1200, 800), lesion=False)[0].astype(np.float32)
    masks = []
    for seed, size, (x, y) in ((1, (640, 640), (80, 80)), (2, (440, 440), (680, 180))):
        (pixels, mask), window = synthetic_photo(seed, size), np.s_[y : y + size[1], x : x + size[0]]
        cover = cv2.GaussianBlur(cv2.dilate(mask, np.ones((15, 15), np.uint8)), (0, 0), 5)[..., None] / 255
        skin[window] *= (pixels / np.median(pixels[mask == 0], axis=0)) ** cover
        masks.append(np.zeros(skin.shape[:2], np.uint8))
        masks[-1][window] = mask
    return skin.clip(0, 255).astype(np.uint8), masks


@pytest.mark.parametrize(("seed", "fade"), [(0, 1), (1, 1), (2, 0.4)])
def test_the_styles_lie_inside_one_another(model, seed, fade):
    pixels = synthetic_photo(seed)[0]
    pixels = (pixels * fade + pixels[100, 500] * (1 - fade)).astype(np.uint8)
    results = [lesionseg.segment(pixels, style=style, **model) for style in ("tight", "balanced", "wide")]
    tight, balanced, wide = (result.mask > 0 for result in results)
    assert [result.style for result in results] == ["tight", "balanced", "wide"]
    assert 0 < tight.sum() < balanced.sum() < wide.sum()
    assert not (tight & ~balanced).any() and not (balanced & ~wide).any()


@pytest.mark.parametrize("seed", range(8))
def test_the_border_passes_through_any_points(model, seed):
    rng, size = np.random.default_rng(seed), [(1024, 768), (600, 900)][seed % 2]
    points = (rng.uniform(0, 1, ([1, 2, 5, 20][seed // 2], 2)) * size).round(1).tolist()
    if len(points) > 5:  # a person clicks that many around something
        turn = rng.uniform(0, 2 * np.pi, 20)
        points = (size * (0.5 + rng.uniform(0.2, 0.4, (20, 1)) * np.c_[np.cos(turn), np.sin(turn)])).tolist()
    result = lesionseg.segment(synthetic_photo(seed, size)[0], points=points, **model)
    assert max(distances(result, points)) < 1.5 and result.mask.any()
    assert (result.provenance, result.needs_review) == ("corrected", False)


def test_points_on_a_wider_border_draw_it(model):
    pixels, truth = synthetic_photo(4)
    wider = cv2.dilate(truth, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (141, 141)))
    ring = cv2.findContours(wider, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0][:, 0]
    points = ring[:: len(ring) // 4][:4].tolist()
    assert jaccard(lesionseg.segment(pixels, **model).mask, wider) < 0.75
    assert jaccard(lesionseg.segment(pixels, points=points, **model).mask, wider) > 0.88


def test_points_draw_a_border_where_none_was_found(model):
    points = [(500 + 200 * np.cos(turn), 380 + 200 * np.sin(turn)) for turn in (0, 2, 4)]
    result = lesionseg.segment(synthetic_photo(lesion=False)[0], points=points, **model)
    assert max(distances(result, points)) < 1.5
    assert result.measurements.area_px == pytest.approx(np.pi * 200**2, rel=0.1)


@pytest.mark.parametrize("points", [[(0, 0)], [(0, 0), (0.2, 0), (0, 0.2)], [(512, 384)] * 3, [(9, 9), (1024, 768)]])
@pytest.mark.parametrize("lesion", [True, False])
def test_odd_points_still_give_a_border(model, points, lesion):
    result = lesionseg.segment(synthetic_photo(lesion=lesion)[0], points=points, **model)
    assert result.mask.any() and max(distances(result, points)) < 3


@pytest.mark.parametrize("choice", [{"points": [(10, 10), (1025, 5)]}, {"at": (5, -1)}])
def test_a_place_outside_the_photo_is_refused(model, choice):
    with pytest.raises(lesionseg.LesionsegError, match="outside the photo"):
        lesionseg.segment(synthetic_photo()[0], **choice, **model)


def test_another_lesion_is_listed_and_its_place_selects_it(model):
    pixels, (large, small) = two_lesions()
    first = lesionseg.segment(pixels, **model)
    assert jaccard(first.mask, large) > 0.7 and len(first.other_lesions) == 1
    second = lesionseg.segment(pixels, at=first.other_lesions[0].at, **model)
    assert jaccard(second.mask, small) > 0.7 and "several_lesions" not in {w.code for w in second.warnings}
    ((x, y),) = (other.at for other in second.other_lesions)
    assert large[int(y), int(x)]


def test_a_tiny_lesion_is_outlined_by_zooming_in(model):
    pixels = synthetic_photo(0, (4000, 3000), lesion=False)[0]
    (lesion, mask), window = synthetic_photo(1, (200, 200)), np.s_[700:900, 2900:3100]
    cover = cv2.GaussianBlur(cv2.dilate(mask, np.ones((9, 9), np.uint8)), (0, 0), 3)[..., None] / 255
    pixels[window] = (pixels[window] * (lesion / np.median(lesion[mask == 0], axis=0)) ** cover).clip(0, 255)
    result = lesionseg.segment(pixels, at=(3000, 800), style="tight", **model)
    assert jaccard(result.mask[window], mask) > 0.65 and result.mask.sum() == result.mask[window].sum()


def test_a_place_on_bare_skin_gives_no_lesion_and_lists_the_real_one(model):
    result = lesionseg.segment(synthetic_photo()[0], at=(80, 680), **model)
    assert not result.mask.any() and result.needs_review and len(result.other_lesions) == 1
