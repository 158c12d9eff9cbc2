"""Overlays and crops."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import lesionseg
from lesionseg.analysis.finding import Scale
from lesionseg.options import PictureOptions
from lesionseg.reading.synthetic import synthetic_photo
from lesionseg.writing import overlay
from lesionseg.writing.formats import encode
from tests.support import decoded, encoded

PIXELS = synthetic_photo(size=(800, 600))[0]
KITE = [(200, 300), (330, 220), (600, 300), (330, 380)]
LINE_PX = 7  # with its dark edge


def measured(outlines=(KITE,), **options):
    return lesionseg.measure(PIXELS, outlines=outlines, **options).finding


def picture(finding, format="overlay", **options):
    return decoded(encode(finding, format, PictureOptions(**options)))


def changed_pixels(first, second):
    return np.argwhere((first != second).any(axis=2))[:, ::-1] + 0.5


def caption_of(finding):
    return " ".join(text for text, _ in overlay._caption(finding))


def test_the_overlay_is_the_photo_but_for_the_border_and_leaves_the_callers_array_alone():
    before = PIXELS.copy()
    points = changed_pixels(picture(measured()), before)
    distances = shapely.distance(shapely.points(points), shapely.LinearRing(KITE))
    assert len(points) > 800 and distances.max() < 5
    assert np.array_equal(PIXELS, before)


def test_the_jpeg_form_is_the_same_picture_and_far_smaller():
    finding = measured()
    assert np.abs(picture(finding, "overlay-jpeg").astype(int) - picture(finding)).mean() < 4
    assert len(encode(finding, "overlay-jpeg")) < len(encode(finding, "overlay")) / 4


@pytest.mark.parametrize(
    ("mm_per_pixel", "length_px"), [(0.03, 5 / 0.03), (0.01, 200), (0.0045, 1 / 0.0045), (None, 200)]
)
def test_the_scale_bar_has_a_round_length(mm_per_pixel, length_px):
    finding = measured(mm_per_pixel=mm_per_pixel)
    x, y = changed_pixels(picture(finding, scale_bar=True), picture(finding)).T
    assert y.min() > 500 and np.ptp(x) - LINE_PX == pytest.approx(length_px, abs=1.5)


def test_the_longest_diameter_is_the_longest_on_the_skin(monkeypatch):
    spans = {}
    monkeypatch.setattr(overlay, "draw_span", lambda canvas, ends, label, **_: spans.update({label: ends}))
    picture(measured(mm_per_pixel=0.01), diameter=True)
    assert np.sort(spans["4.0 mm"], axis=0) == pytest.approx(np.array([(200, 300), (600, 300)]), abs=0.1)
    assert np.linalg.norm(np.subtract(*spans["1.5 mm"])) == pytest.approx(153.4, abs=0.1)
    picture(measured(mm_per_pixel=0.01, mm_per_pixel_y=0.05), diameter=True)
    assert np.sort(spans["8.0 mm"], axis=0) == pytest.approx(np.array([(330, 220), (330, 380)]), abs=0.1)


def test_the_stretch_of_ruler_that_was_read_is_always_shown():
    plain = measured(mm_per_pixel=0.02)
    read = replace(plain, scale=Scale("ruler", (0.02, 0.02), ((100, 80), (600, 80)), 10))
    x, y = changed_pixels(picture(read), picture(plain)).T
    assert (x.min(), x.max()) == pytest.approx((100, 600), abs=LINE_PX) and 70 < y.min() < y.max() < 130
    assert "10 mm of the ruler" in caption_of(read)


def test_the_caption_goes_below_the_photo():
    finding = measured(mm_per_pixel=0.01)
    captioned = picture(finding, caption=True)
    assert np.array_equal(captioned[:600], picture(finding)) and captioned[600:].max() == 255


def test_the_caption_gives_sizes_their_scale_and_who_made_the_border():
    text = caption_of(measured(mm_per_pixel=0.01))
    assert "Longest diameter 4.0 mm, shortest 1.5 mm, area 3.2 mm²." in text
    assert all(part in text for part in ("with the request", "drawn by hand", "does not diagnose"))
    assert "400 px" in caption_of(measured()) and " mm" not in caption_of(measured())


def test_the_caption_begins_with_what_needs_attention():
    doubted = {"model": "fast", "confidence": 0.4, "warnings": ["low_confidence"]}
    assert caption_of(measured(provenance="automatic", **doubted)).startswith("NEEDS REVIEW")
    assert "review" not in caption_of(measured(provenance="checked", **doubted)).lower()
    assert caption_of(measured([], provenance="automatic", model="fast")).startswith("NO LESION. NEEDS REVIEW")


@pytest.mark.parametrize("outlines", [[], [[(2, 0), (3, 0), (3, 1), (2, 1)]], [[(0, 0), (64, 0), (64, 64), (0, 64)]]])
def test_everything_can_be_drawn_on_a_tiny_photo(outlines):
    finding = lesionseg.measure(PIXELS[:128, :64], outlines=outlines, mm_per_pixel=1e-6).finding
    assert picture(finding, caption=True, scale_bar=True, diameter=True).shape[1] == 64


@pytest.mark.parametrize(
    ("options", "rows", "columns"),
    [({}, (180, 420), (160, 640)), ({"margin": 0}, (220, 380), (200, 600)), ({"margin": 0.52}, (12, 588), (0, 800))],
)
def test_a_crop_is_the_photos_own_pixels_around_the_lesion(options, rows, columns):
    box = measured([[(200, 220), (600, 220), (600, 380), (200, 380)]])
    assert np.array_equal(picture(box, "crop", **options), PIXELS[slice(*rows), slice(*columns)])


def test_no_lesion_has_no_crop(client):
    reply = client.post("/measure?format=crop", files={"file": encoded(PIXELS)}, data={"outlines": "[]"})
    assert (reply.status_code, reply.json()["code"]) == (422, "no_lesion")


@pytest.mark.parametrize("format", ["overlay-jpeg", "crop-jpeg"])
def test_http_and_python_take_the_same_options(format, client):
    options = {"caption": True, "scale_bar": True, "diameter": True, "margin": 0.3}
    reply = client.post("/segment", params={"model": "fast", "format": format, **options}, content=encoded(PIXELS))
    assert reply.headers["content-type"] == "image/jpeg"
    assert reply.content == lesionseg.export(lesionseg.segment(encoded(PIXELS), model="fast"), format, **options)
