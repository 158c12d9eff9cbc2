from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import lesionseg
from lesionseg.methods.clustering.steps import dark_circle, darkest_group, fuzzy_centres, without_hair
from lesionseg.reading.synthetic import synthetic_photo
from tests.support import jaccard


def test_hair_is_removed_and_a_lesion_is_not():
    clean = np.full((60, 60, 3), 200, np.uint8)
    clean[30:50, 20:40] = 80
    hairy = clean.copy()
    hairy[10:12] = 40
    assert np.array_equal(without_hair(hairy), clean)


def test_the_dark_circle_is_what_is_dark_and_reaches_a_corner():
    radius = np.hypot(*(np.indices((81, 81)) - 40))
    pixels = np.repeat(np.where((radius > 38) | (radius < 8), 10, 200)[..., None], 3, axis=2).astype(np.uint8)
    assert np.array_equal(dark_circle(pixels, 50), radius > 38)


def test_fuzzy_c_means_finds_five_separate_levels():
    levels = np.array([10.0, 50, 120, 180, 240])
    points = (np.repeat(levels, 20) + np.tile([-1, 1], 50))[:, None]
    assert np.sort(fuzzy_centres(points, 100)[:, 0]) == pytest.approx(levels, abs=0.01)


def test_the_clusters_are_grouped_as_k_means_would():
    centres = np.array([[200.0], [30], [180], [60], [150]])
    assert darkest_group(centres, -centres[:, 0]).tolist() == [False, True, False, True, False]


def test_algorithm_2_takes_every_dark_thing_for_the_lesion():
    pixels, truth = synthetic_photo()
    pixels[40:140, 400:600] = 60
    result = lesionseg.segment(pixels, "clustering", "paper-2")
    assert result.mask[90, 500] and jaccard(result.mask[200:], truth[200:]) > 0.85


def dark_border(pixels):
    return pixels * (np.hypot(*(np.indices((768, 1024)) - np.array([384, 512])[:, None, None])) < 430)[..., None]


def uneven_light(pixels):
    return (pixels * np.linspace(0.6, 1, 1024)[None, :, None]).astype(np.uint8)


def ink(pixels):
    return cv2.ellipse(pixels, (530, 370), (340, 290), 0, 0, 200, (80, 40, 140), 30)


def blue_sticker(pixels):
    return cv2.circle(pixels, (1080, 380), 260, (20, 110, 200), -1)


def orange_sticker(pixels):
    return cv2.circle(pixels, (-40, 380), 260, (225, 120, 20), -1)


def gauze(pixels):
    return cv2.rectangle(pixels, (0, 0), (150, 768), (245, 245, 240), -1)


def dark_skin(pixels):
    return (pixels * np.array([0.5, 0.38, 0.3])).astype(np.uint8)


@pytest.mark.parametrize("method", ["clustering", "unet"])
@pytest.mark.parametrize("spoil", [dark_border, uneven_light, ink, blue_sticker, orange_sticker, gauze, dark_skin])
def test_what_defeats_the_papers_clustering_does_not_defeat_the_defaults(method, spoil):
    pixels, truth = synthetic_photo()
    assert jaccard(lesionseg.segment(spoil(pixels), method).mask, truth) > 0.8


@pytest.mark.parametrize("model", ["default", "paper-2"])
def test_concurrent_calls_give_the_same_masks_and_leave_numpys_generator_alone(model):
    photos = [synthetic_photo(seed, (320, 240))[0] for seed in range(3)]
    state = np.random.get_state()[1].copy()
    alone = [lesionseg.segment(photo, "clustering", model).mask_png for photo in photos]
    with ThreadPoolExecutor(6) as pool:
        assert (
            list(pool.map(lambda photo: lesionseg.segment(photo, "clustering", model).mask_png, photos * 4))
            == alone * 4
        )
    assert np.array_equal(np.random.get_state()[1], state)
