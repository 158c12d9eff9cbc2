from dataclasses import replace

import cv2
import pytest

import lesionseg
from lesionseg.analysis.scale import choose_scale
from lesionseg.options import ScaleOptions
from lesionseg.reading import read_photo
from lesionseg.reading.synthetic import synthetic_photo
from tests.analysis.rulers import comb, ticks, with_ruler

SKIN, MASK = synthetic_photo(0, (800, 600))
WITH_RULER = with_ruler(SKIN, comb(), 40, 400 + 520j, 20)


def chosen(pixels, options, **of_the_file):
    scale, warnings = choose_scale(replace(read_photo(pixels), **of_the_file), ScaleOptions.checked(**options))
    return scale, {warning.code: warning.message for warning in warnings}


@pytest.mark.parametrize(
    ("options", "spacing", "source", "mm_per_pixel"),
    [
        ({"scale": "ruler", "mm_per_pixel": 0.01}, (0.02, 0.02), "request", 0.01),
        ({"scale": "ruler"}, (0.02, 0.02), "dicom", 0.02),
        ({"scale": "ruler"}, None, "ruler", 0.025),
    ],
)
def test_the_ruler_is_read_only_where_no_other_scale_is_known(options, spacing, source, mm_per_pixel):
    scale, warnings = chosen(WITH_RULER, options, spacing=spacing)
    assert (scale.source, warnings) == (source, {})
    assert scale.spacing == pytest.approx((mm_per_pixel, mm_per_pixel), rel=0.005)


def test_the_ruler_is_not_read_unasked():
    assert chosen(WITH_RULER, {}) == (None, {})


@pytest.mark.parametrize(
    ("bars", "reason"),
    [([(0, 0.01, 0, 0.01)], "No readable ruler"), (ticks(4), "Too little"), (ticks(major_every=0), "their pattern")],
)
def test_a_ruler_that_is_not_read_gives_the_reason(bars, reason):
    scale, warnings = chosen(with_ruler(SKIN, bars, 40, 400 + 560j), {"scale": "ruler"})
    assert scale is None and reason in warnings["no_scale"]


def test_an_uncalibrated_spacing_is_mentioned_only_if_the_ruler_does_not_replace_it():
    assert set(chosen(WITH_RULER, {"scale": "ruler"}, uncalibrated="Why.")[1]) == set()
    assert set(chosen(SKIN, {"scale": "ruler"}, uncalibrated="Why.")[1]) == {"no_scale", "uncalibrated_spacing"}


@pytest.mark.parametrize(("options"), [{"scale": "ruler"}, {"mm_per_pixel": 0.025}])
def test_pixels_that_are_not_square_get_a_scale_for_each_axis(options):
    squat = cv2.resize(WITH_RULER, (800, 480), interpolation=cv2.INTER_AREA)
    assert chosen(squat, options, pixel_aspect=1.25)[0].spacing == pytest.approx((0.025, 0.03125), rel=0.005)


@pytest.mark.parametrize(
    ("options", "spacing", "sides"),
    [
        ({"mm_per_pixel": 2}, None, "1,600 by 1,200 mm"),
        ({"mm_per_pixel": 0.0001}, None, "0.08 by 0.06 mm"),
        ({"mm_per_pixel": 0.02, "mm_per_pixel_y": 0.0001}, None, "16 by 0.06 mm"),
        ({}, (0.5, 0.5), "400 by 300 mm"),
    ],
)
def test_a_scale_that_makes_the_photo_impossibly_large_or_small_is_warned_of(options, spacing, sides):
    scale, warnings = chosen(SKIN, options, spacing=spacing)
    assert scale and sides in warnings["implausible_scale"]


def test_the_ruler_gives_millimetres_and_leaves_the_border_alone():
    plain, scaled = (lesionseg.segment(WITH_RULER, model="fast", scale=scale) for scale in (None, "ruler"))
    assert scaled.outlines == plain.outlines and plain.scale is None
    assert scaled.measurements.area_mm2 == pytest.approx(plain.measurements.area_px / 40**2, rel=0.01)
    assert lesionseg.measure(WITH_RULER, MASK, scale="ruler").scale == scaled.scale
