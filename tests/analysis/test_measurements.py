"""Measurements of drawn shapes, against values from geometry and from scikit-image."""

import numpy as np
import pytest
from scipy.special import ellipe
from skimage.color import rgb2lab

import lesionseg
from lesionseg.analysis.measurements import measure_border
from lesionseg.imaging.border import Border
from lesionseg.reading import read_photo

SKIN, BROWN, DARK = (225, 185, 165), (140, 90, 60), (70, 45, 40)
ANGLES = [0, 7, 30, 45, 112]
WIDTHS = [400, 2400]


def frame(width, degrees=0):
    """Each pixel centre's place, turned about a point near the middle, in units of a quarter of the width."""
    y, x = np.indices((width * 3 // 4, width), np.float32) + 0.5
    x, y, angle = (x - width * 0.5207) / (width / 4), (y - width * 0.3711) / (width / 4), np.radians(degrees)
    return x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)


def painted(mask):
    return np.array([SKIN, BROWN], np.uint8)[mask.astype(int)]


def measured(mask, **options):
    return lesionseg.measure(painted(mask), mask, **options).measurements


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("degrees", ANGLES)
def test_an_ellipse_measures_as_geometry_says(width, degrees):
    u, v = frame(width, degrees)
    a, b = 1.2 * width / 4, 0.6 * width / 4
    found = measured((u / 1.2) ** 2 + (v / 0.6) ** 2 < 1)
    perimeter = 4 * a * ellipe(1 - (b / a) ** 2)
    sizes = (found.area_px, found.perimeter_px, found.max_diameter_px, found.min_diameter_px)
    assert sizes == pytest.approx((np.pi * a * b, perimeter, 2 * a, 2 * b), rel=0.01)
    ratios = (found.circularity, found.solidity, found.asymmetry_major, found.asymmetry_minor)
    assert ratios == pytest.approx((4 * np.pi**2 * a * b / perimeter**2, 1, 0, 0), abs=0.01)
    assert (found.centroid_x_px, found.centroid_y_px) == pytest.approx((width * 0.5207, width * 0.3711), abs=0.2)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    reach = np.hypot(a * cos, b * sin), np.hypot(a * sin, b * cos)
    corners = (found.bbox_x_px, found.bbox_y_px, found.bbox_x_px + found.bbox_width_px)
    assert corners == pytest.approx(
        (width * 0.5207 - reach[0], width * 0.3711 - reach[1], width * 0.5207 + reach[0]), abs=1
    )


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("degrees", ANGLES)
def test_a_square_keeps_its_corners_and_its_symmetry(width, degrees):
    u, v = frame(width, degrees)
    side = width / 2
    found = measured((abs(u) < 1) & (abs(v) < 1))
    sizes = (found.area_px, found.perimeter_px, found.max_diameter_px, found.min_diameter_px)
    assert sizes == pytest.approx((side**2, 4 * side, side * 2**0.5, side), rel=0.01)
    assert (found.circularity, found.asymmetry_major, found.asymmetry_minor) == pytest.approx(
        (np.pi / 4, 0, 0), abs=0.01
    )


@pytest.mark.parametrize("degrees", ANGLES)
def test_a_long_triangle_is_symmetric_about_its_major_axis_alone(degrees):
    u, v = frame(1200, degrees)
    found = measured((u > -0.7) & (abs(v) < (1.4 - u) * 0.2))
    # Mirrored across its centroid, a triangle covers two thirds of itself.
    assert (found.asymmetry_major, found.asymmetry_minor) == pytest.approx((0, 1 / 3), abs=0.01)


@pytest.mark.parametrize("width", WIDTHS)
def test_colours_are_those_of_the_paint(width):
    u, v = frame(width, 20)
    mask = np.hypot(u, v) < 1
    pixels = painted(mask)
    pixels[mask & (u > 0)] = DARK
    found = lesionseg.measure(pixels, mask).measurements
    skin, brown, dark = rgb2lab(np.array([[SKIN, BROWN, DARK]]) / 255)[0]
    assert (found.lab_l_mean, found.lab_a_mean, found.lab_b_mean) == pytest.approx((brown + dark) / 2, abs=1)
    assert (found.lab_l_std, found.lab_a_std, found.lab_b_std) == pytest.approx(abs(brown - dark) / 2, abs=1)
    contrast = skin - (brown + dark) / 2
    assert (found.contrast_delta_e, found.contrast_delta_l) == pytest.approx(
        (np.linalg.norm(contrast), contrast[0]), abs=1
    )


def test_a_tiny_lesion_in_a_large_photo_keeps_its_colour():
    u, v = frame(3000)
    found = measured(np.hypot(u, v) < 0.025)
    assert found.lab_l_mean == pytest.approx(rgb2lab(np.array([[BROWN]]) / 255)[0, 0, 0], abs=1)


@pytest.mark.parametrize("width", WIDTHS)
def test_sharpness_is_one_on_a_step_and_a_quarter_on_a_long_ramp(width):
    u, v = frame(width)
    radius = np.hypot(u, v)
    cover = np.where(u > 0, radius < 1, np.clip(1.5 - radius, 0, 1))  # sharp on the right, fading on the left
    pixels = np.repeat(200 - 100 * cover[..., None], 3, axis=2).round().astype(np.uint8)
    sharpness = lesionseg.measure(pixels, radius < 1).measurements.border_sharpness
    assert sharpness[1:3] == pytest.approx([1, 1], abs=0.01)
    assert sharpness[5:7] == pytest.approx([0.25, 0.25], abs=0.02)


def test_millimetres_appear_only_with_a_scale():
    mask = np.hypot(*frame(400)) < 1
    assert measured(mask).area_mm2 is None
    found = measured(mask, mm_per_pixel=0.02)
    assert (found.area_mm2, found.perimeter_mm, found.max_diameter_mm) == pytest.approx(
        (4 * np.pi, 4 * np.pi, 4), rel=0.01
    )


def test_unequal_spacing_makes_an_ellipse_of_pixels_a_circle_of_skin():
    u, v = frame(800)
    mask = np.hypot(u, 2 * v) < 1
    found = measure_border(read_photo(painted(mask)), Border.of_mask(mask), (0.01, 0.02))
    assert (found.max_diameter_mm, found.min_diameter_mm, found.circularity) == pytest.approx((4, 4, 1), rel=0.01)


def test_a_hole_takes_from_the_area_and_adds_to_the_perimeter():
    radius = np.hypot(*frame(800))
    found = measured((radius < 1) & (radius > 0.5))
    assert (found.area_px, found.perimeter_px) == pytest.approx((np.pi * 30_000, np.pi * 600), rel=0.01)


@pytest.mark.parametrize("count", [0, 1, 300 * 400])
def test_an_empty_a_one_pixel_and_a_full_mask_are_measured(count):
    mask = (np.arange(300 * 400) < count).reshape(300, 400)
    found = measured(mask)
    assert found.area_px == count
    assert (found.centroid_x_px is None) == (count == 0)
    assert np.isfinite([value for value in found.flat().values() if value is not None]).all()
