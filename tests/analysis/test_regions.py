import numpy as np

from lesionseg.analysis.regions import select_region
from lesionseg.methods.cards import Postprocessing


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


def test_the_rival_is_listed_and_a_seed_picks_it():
    (other,) = select_region(two_regions(), 0.5, Postprocessing()).others
    assert other.mask.sum() == 100 and other.mask[15, 45]
    seed = np.zeros((40, 60), bool)
    seed[15, 45] = True
    assert np.array_equal(select_region(two_regions(), 0.5, Postprocessing(), seed=seed).mask, other.mask)
