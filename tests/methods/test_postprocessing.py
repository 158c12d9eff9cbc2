import numpy as np
import pytest

from lesionseg.methods.cards import Postprocessing
from lesionseg.methods.postprocessing import select_region, threshold_for


def two_regions():
    values = np.zeros((40, 60), np.float32)
    values[5:25, 5:25], values[12:15, 12:15], values[10:20, 40:50] = 0.9, 0.1, 0.9
    return values


def test_by_default_one_filled_region_is_kept_and_its_rival_counted():
    region = select_region(two_regions(), 0.5, Postprocessing())
    assert (region.mask.sum(), region.mask[13, 13], region.rivals) == (400, True, 1)
    assert np.array_equal(region.values > 0.5, region.mask)


def test_algorithm_1a_keeps_holes_and_1b_fills_them():
    assert select_region(two_regions(), 0.5, Postprocessing(fill_holes=False, single_region=False)).mask.sum() == 491
    assert select_region(two_regions(), 0.5, Postprocessing(single_region=False)).mask.sum() == 500


def test_a_transparent_hole_is_not_filled():
    visible = two_regions() != np.float32(0.1)
    assert select_region(two_regions(), 0.5, Postprocessing(), visible).mask.sum() == 391


@pytest.mark.parametrize(("colour", "expected"), [((190, 150, 135), 0.31), ((80, 50, 30), 0.5)])
def test_only_a_faint_lesion_is_cut_lower(colour, expected):
    values, pixels = np.zeros((60, 80), np.float32), np.full((60, 80, 3), (200, 160, 145), np.uint8)
    values[15:45, 20:60], pixels[15:45, 20:60] = 0.95, colour
    assert threshold_for(values, pixels, 0.5, Postprocessing(faint_boost=0.8)) == pytest.approx(expected, abs=0.001)
    assert threshold_for(values, pixels, 0.5, Postprocessing()) == 0.5


@pytest.mark.parametrize(("width", "expected"), [(4, 0.475), (16, 0.401), (32, 0.31), (60, 0.31)])
def test_the_boost_grows_with_a_faint_lesions_size(width, expected):
    values, pixels = np.zeros((60, 80), np.float32), np.full((60, 80, 3), 180, np.uint8)
    values[15:45, 10 : 10 + width] = 0.95
    steps = Postprocessing(faint_boost=0.8, full_boost_share=0.2)
    assert threshold_for(values, pixels, 0.5, steps) == pytest.approx(expected, abs=0.001)
