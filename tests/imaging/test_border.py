import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import points_in_poly

import lesionseg
from lesionseg.imaging.border import Border, Runs
from lesionseg.imaging.rings import rings_of_map
from lesionseg.reading.synthetic import synthetic_photo
from tests.support import decoded, jaccard

seeds = st.integers(0, 10**6)


def blobs(seed, shape=(48, 64)):
    return cv2.resize(
        np.random.default_rng(seed).random((6, 8), np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC
    )


@given(seeds)
def test_a_polygon_covers_exactly_the_pixels_whose_centres_are_inside(seed):
    ring = np.random.default_rng(seed).uniform(-10, 50, (7, 2))
    centres = np.indices((30, 40))[::-1].reshape(2, -1).T + 0.5
    assert np.array_equal(Runs.inside([ring], (40, 30)).drawn().ravel() > 0, points_in_poly(centres, ring))


@given(seeds)
def test_a_masks_rings_enclose_that_mask(seed):
    mask = blobs(seed) > 0.5
    border = Border.of_mask(mask)
    assert np.array_equal(border.runs.drawn() > 0, mask)
    assert (Runs.inside(border.rings, (64, 48)).drawn().astype(bool) != mask).sum() <= 2


@given(seeds)
def test_tracing_the_small_map_equals_cutting_the_enlarged_one(seed):
    values, size = blobs(seed), (900, 500)
    traced = Border.of_rings(rings_of_map(values, 0.5, size), size).runs.drawn()
    assert jaccard(traced, cv2.resize(values, size) > 0.5) > 0.995


def test_the_border_of_a_30_megapixel_photo_has_no_steps():
    pixels = synthetic_photo(size=(672, 448))[0]
    mask = lesionseg.segment(cv2.resize(pixels, (6720, 4480))).mask
    rows = np.flatnonzero(mask.any(axis=1))
    left = mask[rows[len(rows) // 4 : -len(rows) // 4]].argmax(axis=1)
    assert np.abs(np.diff(left)).max() <= 6  # an enlarged small mask would jump by 26 pixels


def test_returned_outlines_measure_the_same_again():
    pixels = synthetic_photo()[0]
    found = lesionseg.segment(pixels)
    again = lesionseg.measure(pixels, outlines=found.outlines)
    assert (again.mask_png, again.measurements) == (found.mask_png, found.measurements)
    assert found.measurements.area_px == (decoded(found.mask_png) == 255).sum()


def test_an_outline_past_the_frame_is_measured_inside_it():
    found = lesionseg.measure(synthetic_photo()[0], outlines=[[(-500, -500), (300, -500), (300, 200), (-500, 200)]])
    assert found.measurements.area_px == 60_000
    assert found.measurements.perimeter_px == pytest.approx(1000, rel=0.01)


@pytest.mark.parametrize("outlines", [[[1, 2]], [[[0, 0], [9, 9]]], [[[0, 0], [9, 9], [float("nan"), 1]]], "ring", 7])
def test_malformed_outlines_are_refused(outlines):
    with pytest.raises(lesionseg.LesionsegError) as refusal:
        lesionseg.measure(synthetic_photo(size=(256, 192))[0], outlines=outlines)
    assert refusal.value.code == "bad_outlines"


def test_noise_is_refused_as_a_mask():
    noise = np.random.default_rng(0).random((768, 1024)) > 0.5
    with pytest.raises(lesionseg.LesionsegError, match="intricate"):
        lesionseg.measure(synthetic_photo()[0], noise)


@pytest.mark.parametrize(
    ("outlines", "cause"),
    [
        ({}, "list of rings"),
        ("", "list of rings"),
        ([[[0.2, 0.2], [0.9, 0.2], [0.5, 1.0]]], "fractions"),
        ([[[300, 10], [400, 10], [350, 90]]], "outside"),
        ([[[10, 10], [90, 10], [50, 80]], [[10, -90], [90, -90], [50, -10]]], "outside"),
        ([[[10, 10], [20, 20], [30, 30]]], "no pixel"),
        ([[[10, 10], [90, 10], [50, 80]]] * 2, "no pixel"),
    ],
)
def test_outlines_that_would_measure_nothing_are_refused(outlines, cause):
    with pytest.raises(lesionseg.LesionsegError, match=cause):
        Border.of_outlines(outlines, (256, 192))


def test_an_empty_list_of_outlines_is_no_lesion():
    assert Border.of_outlines([], (256, 192)).runs.area == 0


def zigzag(count, step, stroke):
    """A ring that goes back and forth by `stroke` and never crosses itself."""
    turns = np.arange(count)[:, None]
    return [*(100 + turns * np.array(step) + turns % 2 * np.array(stroke)).tolist(), [5, 1900], [5, 5]]


@pytest.mark.parametrize("every", [np.s_[::2], np.s_[:, ::2], np.s_[::8]], ids=["rows", "columns", "few rows"])
def test_hatching_is_refused_before_it_is_traced(every, monkeypatch):
    mask = np.zeros((1000, 1500), bool)
    mask[every] = True
    monkeypatch.delattr("lesionseg.imaging.border.boundary_chains")
    with pytest.raises(lesionseg.LesionsegError, match="intricate"):
        Border.of_mask(mask)


def test_a_long_zigzag_is_refused():
    with pytest.raises(lesionseg.LesionsegError, match="intricate"):
        Border.of_outlines([zigzag(40_000, (0, 0.04), (2000, 0))], (3000, 2000))


def test_a_zigzag_finer_than_the_pixels_is_replaced_by_its_masks_rings():
    border = Border.of_outlines([zigzag(40_000, (-1e-4, 1e-4), (2, 2))], (3000, 2000))
    assert sum(map(len, border.rings)) < 5_000 and border.runs.area == pytest.approx(1895 * 93 / 2, rel=0.03)
