import math

import cv2
import numpy as np
import pytest
from scipy import ndimage

from lesionseg.evaluation.boundary import Boundary
from lesionseg.evaluation.groups import UNKNOWN_TONE, skin_and_style, tone_band
from lesionseg.reading.synthetic import synthetic_photo

EMPTY = np.zeros((600, 800), np.uint8)


def disc(radius, size=EMPTY.shape):
    return cv2.circle(np.zeros(size, np.uint8), (size[1] // 2, size[0] // 2), radius, 255, -1)


@pytest.mark.parametrize(("radius", "f_score"), [(100, 1), (105, 1), (110, 0), (80, 0)])
def test_concentric_discs_are_apart_by_the_difference_of_their_radii(radius, f_score):
    scores = Boundary.of(disc(radius), disc(100) > 0, (0.1, 0.1))
    assert scores.hd95_px == pytest.approx(abs(radius - 100), abs=0.6) and scores.boundary_f == f_score
    assert scores.diameter_error_px == pytest.approx(2 * (radius - 100))
    assert (scores.hd95_mm, scores.diameter_error_mm) == pytest.approx((scores.hd95_px / 10, (radius - 100) / 5))
    assert scores.diameter_error_share == pytest.approx(radius / 100 - 1, abs=0.002)


def test_they_agree_with_distance_transforms_on_lesions_that_the_frame_cuts():
    ours, theirs = (synthetic_photo(seed, (400, 300))[1][110:, :260] > 0 for seed in (1, 2))
    edges = [mask & ~ndimage.binary_erosion(mask) for mask in (ours, theirs)]
    there, back = (ndimage.distance_transform_edt(~to)[start] for start, to in (edges, edges[::-1]))
    precision, recall = (np.mean(d <= 0.0075 * math.hypot(*ours.shape)) for d in (there, back))
    scores = Boundary.of(ours, theirs)
    assert scores.hd95_px == pytest.approx(np.percentile([*there, *back], 95))
    assert 0 < scores.boundary_f == pytest.approx(2 * precision * recall / (precision + recall))


def test_a_missed_lesion_scores_worst_and_none_found_in_none_best():
    missed, agreed = Boundary.of(EMPTY, disc(100)), Boundary.of(EMPTY, EMPTY)
    assert (missed.hd95_px, missed.boundary_f, missed.diameter_error_share) == (1000, 0, -1)
    assert (agreed.hd95_px, agreed.boundary_f, agreed.diameter_error_share) == (0, 1, None)


@pytest.mark.parametrize("rim", [(0, 0, 0), (62, 60, 60)])
@pytest.mark.parametrize(("skin", "band"), [((235, 200, 180), "very light"), ((85, 55, 40), "brown or dark")])
def test_the_rim_is_not_taken_for_skin(rim, skin, band):
    field = cv2.GaussianBlur(disc(110, (192, 256)) / 255, (0, 0), 4)[..., None]
    pixels = (field * skin + (1 - field) * rim).astype(np.uint8)
    small, filling = (tone_band(skin_and_style(pixels, disc(radius, (192, 256)) > 0)[0]) for radius in (50, 106))
    assert small.startswith(band) and filling == UNKNOWN_TONE
