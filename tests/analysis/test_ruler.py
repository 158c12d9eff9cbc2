import math

import cv2
import numpy as np
import pytest

from lesionseg.analysis.ruler import read_ruler
from lesionseg.reading import read_photo
from lesionseg.reading.synthetic import synthetic_photo
from tests.analysis.rulers import (
    DECOYS,
    comb,
    labelled_photos,
    paper_bars,
    random_decoy,
    random_ruler,
    ticks,
    turned,
    with_hair,
    with_ruler,
)
from tests.support import encoded, real_data

SKIN = synthetic_photo(0, (800, 600))[0]
KINDS = {"comb": comb(), "ticks": ticks(), "paper": paper_bars()}


def read(source):
    return read_ruler(read_photo(source))


def pixels_per_mm(source):
    scale = read(source)
    return scale if isinstance(scale, str) else 1 / scale.spacing[0]


@pytest.mark.parametrize("degrees", [0, 17, 45, 90, 152, 180, 301])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_read_at_any_angle(kind, degrees):
    middle = 400 + 300j + 190j * np.exp(1j * np.radians(degrees + 180 * (kind == "paper")))
    photo = with_ruler(SKIN, KINDS[kind], 41.5, middle, degrees, paper=kind == "paper")
    assert pixels_per_mm(encoded(photo, "JPEG", quality=80)) == pytest.approx(41.5, rel=0.005)


@pytest.mark.parametrize("true", [26, 35, 60, 90, 130])
def test_a_combs_tenths_and_halves_are_not_taken_for_millimetres(true):
    assert pixels_per_mm(with_ruler(SKIN, comb(), true, 400 + 560j, 2)) == pytest.approx(true, rel=0.005)


@pytest.mark.parametrize("kind", ["comb", "ticks"])
def test_the_stretch_runs_from_the_first_tick_to_the_last(kind):
    scale = read(with_ruler(SKIN, KINDS[kind], 40, 400 + 540j))
    (left, top), (right, bottom) = scale.ends
    assert (scale.source, scale.length_mm) == ("ruler", 10)
    assert (left, right) == pytest.approx((200, 600), abs=1)
    assert 520 < top < 540 and 520 < bottom < 540
    assert math.dist(*scale.ends) * scale.spacing[0] == pytest.approx(10, rel=1e-4)


def test_the_stretch_is_placed_in_the_upright_photo():
    photo = with_ruler(SKIN, comb(), 40, 300 + 540j)
    stored = encoded(
        np.rot90(photo),
        "JPEG",
        quality=95,
        exif=b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0",
    )
    assert np.array(read(stored).ends) == pytest.approx(np.array(read(photo).ends), abs=1.5)


@pytest.mark.parametrize("kind", ["comb", "ticks"])
def test_a_ruler_is_read_through_hair(kind):
    photo = with_hair(with_ruler(SKIN, KINDS[kind], 40, 400 + 500j, 10), 8, np.random.default_rng(0), 400 + 500j)
    assert pixels_per_mm(photo) == pytest.approx(40, rel=0.005)


@pytest.mark.parametrize(
    ("kind", "mm_in_frame", "expected"),
    [("comb", 3.3, 3), ("ticks", 4.3, 4), ("ticks", 3.3, "too_short"), ("ticks", 1.3, "not_found")],
)
def test_a_ruler_that_the_frame_cuts_is_read_while_enough_is_left(kind, mm_in_frame, expected):
    scale = read(with_ruler(SKIN, KINDS[kind], 50, 800 + 50 * (5 - mm_in_frame) + 550j))
    assert getattr(scale, "length_mm", scale) == expected


def test_random_rulers_are_mostly_read_never_wrongly_and_inside_the_frame():
    rng, found = np.random.default_rng(0), 0
    for number in range(45):
        photo, true = random_ruler(SKIN, list(KINDS)[number % 3], rng, hairs=number % 5)
        if not isinstance(scale := read(photo), str):
            found += 1
            assert 1 / scale.spacing[0] == pytest.approx(true, rel=0.02)
            assert all(0 <= x <= 800 and 0 <= y <= 600 for x, y in scale.ends)
    assert found >= 41


@pytest.mark.parametrize("name", DECOYS)
def test_marks_whose_pattern_proves_no_unit_give_no_scale(name):
    rng = np.random.default_rng(0)
    reasons = {read(random_decoy(SKIN, name, rng, hairs)) for hairs in (0, 0, 2, 5)}
    assert reasons <= {"unknown_unit", "too_short", "not_found"} and reasons != {"not_found"}


def test_a_comb_with_its_baseline_out_of_the_frame_is_not_read_as_free_ticks():
    assert isinstance(read(with_ruler(SKIN, comb(), 150, 400 + 605j)), str)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [(128, 64), (2000, 64), (300, 900), (640, 640)])
def test_patterns_that_are_no_photos_give_no_scale(size):
    y, x = np.indices(size[::-1])
    noise = np.random.default_rng(0).random(x.shape)
    dashes = (x % 14 < 2) & (y % 20 < 9)
    for dark in (x < 0, x >= 0, x % 9 < 2, (x // 3 + y // 3) % 2, (x % 16 < 2) | (y % 16 < 2), dashes, noise):
        assert isinstance(read((220 - 200 * dark).astype(np.uint8)), str)


def test_every_clear_real_ruler_is_read_and_no_photo_without_one_gets_a_scale():
    for path, quality, kind, true in labelled_photos():
        if quality == "clear":
            assert pixels_per_mm(path) == pytest.approx(true, rel=0.01), path.name
        elif quality == "none" or kind == "other":
            assert isinstance(read(path), str), path.name


def test_turned_and_compressed_copies_of_real_rulers_give_the_same_scale():
    rng, readings = np.random.default_rng(0), []
    for path, _, kind, true in labelled_photos():
        if true and kind != "paper":
            photo = read_photo(path)
            copy = encoded(turned(photo.larger(1000), rng.uniform(0, 360)), "JPEG", quality=70)
            readings.append((pixels_per_mm(copy), true * 1000 / photo.size[0]))
    errors = [abs(found / true - 1) for found, true in readings if not isinstance(found, str)]
    assert max(errors) < 0.02 and len(errors) >= 0.9 * len(readings)


@pytest.mark.parametrize(
    ("folder", "number"),
    [
        ("acral-unlabelled", "7394959"),  # pigmented ridges
        ("acral-unlabelled", "5036772"),  # these four show a reticle of five ticks, whose unit is not known
        ("acral-unlabelled", "5921263"),
        ("acral-unlabelled", "9469399"),
        ("acral-unlabelled", "9739848"),
        ("isic2017-384/ISIC-2017_Training_Data", "0000071"),  # hairs at the rim
        ("isic2017-384/ISIC-2017_Training_Data", "0000999"),  # a woven sticker
        ("isic2017-384/ISIC-2017_Training_Data", "0014920"),  # equal bars
    ],
)
def test_real_look_alikes_give_no_scale_at_either_size(folder, number):
    pixels = read_photo(real_data(folder) / f"ISIC_{number}.jpg").larger()
    for copy in (pixels, cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)):
        assert isinstance(read(copy), str)
