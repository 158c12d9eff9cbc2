"""Each fixture holds a model.json of format 1, and what release 0.1.0 drew with it on two synthetic photos."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import lesionseg
from lesionseg.methods.cards import Format1
from lesionseg.methods.format1 import faint_boost
from lesionseg.methods.models import SHIPPED, load_model, write_card
from lesionseg.reading.synthetic import synthetic_photo

FIXTURES = sorted((Path(__file__).parent / "format1").glob("*.json"))


def old_folder(fixture, tmp_path):
    stored = json.loads(fixture.read_text())
    folder = shutil.copytree(SHIPPED / stored["network"], tmp_path / fixture.stem)
    (folder / "model.json").write_text(json.dumps(stored["card"]))
    return folder, stored


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_it_draws_the_borders_that_it_drew(fixture, tmp_path):
    folder, stored = old_folder(fixture, tmp_path)
    for drew in stored["drew"]:
        pixels, fade = synthetic_photo(3, tuple(drew["size"]))[0], drew["fade"]
        result = lesionseg.segment((pixels * fade + pixels[20, 200] * (1 - fade)).astype(np.uint8), model=folder)
        for name in ("area_px", "perimeter_px", "centroid_x_px"):
            assert getattr(result.measurements, name) == pytest.approx(drew[name], rel=1e-3)
        assert result.confidence == pytest.approx(drew["confidence"], abs=0.003)


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_it_is_the_same_model_when_its_card_is_written_again(fixture, tmp_path):
    folder, stored = old_folder(fixture, tmp_path)
    old = load_model(folder)
    write_card(folder, old.card)
    new, entry = load_model(folder), {"name": old.name, "card": stored["card"]}
    assert new.card == old.card and new.sha256 == old.sha256 and new.is_named_by(entry)
    assert not new.with_card(threshold=0.123).is_named_by(entry)


def test_the_result_states_the_lowered_level():
    pixels = synthetic_photo()[0]
    faint = (pixels * 0.3 + pixels[100, 500] * 0.7).astype(np.uint8)
    assert 0.3 < lesionseg.segment(faint, model="fast").threshold < 0.45


@pytest.mark.parametrize(("colour", "width", "expected"), [(170, 4, 0.1), (170, 16, 0.4), (170, 60, 0.8), (50, 60, 0)])
def test_only_a_faint_lesion_is_boosted_and_the_more_the_larger_it_is(colour, width, expected):
    lesion, pixels = np.zeros((60, 80), bool), np.full((60, 80, 3), 180, np.uint8)
    lesion[15:45, 10 : 10 + width] = True
    pixels[lesion] = colour
    assert faint_boost(lesion, pixels, Format1(faint_boost=0.8, full_boost_share=0.2)) == pytest.approx(expected)
