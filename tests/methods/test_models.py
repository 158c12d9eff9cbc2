import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import lesionseg
from lesionseg.methods.models import SHIPPED, load_model, model_folders
from lesionseg.reading import read_photo
from lesionseg.reading.synthetic import synthetic_photo
from tests.support import jaccard, real_data


@pytest.mark.parametrize(("method", "name"), list(model_folders()))
@pytest.mark.parametrize("size", [(800, 600), (600, 900)])
def test_every_shipped_model_outlines_a_plain_lesion(method, name, size):
    pixels, truth = synthetic_photo(1, size)
    result = lesionseg.segment(pixels, method, name)
    assert (result.method, result.model.name) == (method, name)
    assert jaccard(result.mask, truth) > 0.7


@pytest.mark.parametrize(("method", "least"), [("unet", 0.8), ("clustering", 0.72)])
def test_the_defaults_outline_real_full_size_photos(method, least):
    photos = sorted(real_data("isic2017-originals").glob("*.jpg"))
    truths = (np.asarray(Image.open(photo.with_name(f"{photo.stem}_segmentation.png"))) for photo in photos)
    assert np.mean([jaccard(lesionseg.segment(p, method).mask, t) for p, t in zip(photos, truths, strict=True)]) > least


@pytest.mark.parametrize("method", ["unet", "clustering"])
def test_a_higher_threshold_draws_a_tighter_border(method):
    pixels = synthetic_photo()[0]
    wide, tight = (lesionseg.segment(pixels, method, threshold=level).mask > 0 for level in (0.1, 0.9))
    assert 0 < tight.sum() < wide.sum() and not (tight & ~wide).any()


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SHIPPED / "paper-1a", tmp_path / "mine")


def edit(folder, **changes):
    card = folder / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | changes))


def test_a_clinics_folder_is_a_model_by_its_name(copy, monkeypatch):
    monkeypatch.setenv("LESIONSEG_MODELS_DIR", str(copy.parent))
    edit(copy, threshold=0.77)
    result = lesionseg.segment(synthetic_photo()[0], model="mine")
    assert (result.model.name, result.threshold) == ("mine", 0.77)


def test_a_card_saved_with_a_byte_order_mark_is_read(copy):
    before = load_model(copy).sha256
    (copy / "model.json").write_text((copy / "model.json").read_text(), encoding="utf-8-sig")
    assert load_model(copy).sha256 == before


def test_a_models_identity_covers_what_decides_its_borders_and_no_more(copy):
    before = load_model(copy).sha256
    edit(copy, description="Renamed", scores={})
    assert load_model(copy).sha256 == before
    edit(copy, threshold=0.77)
    assert load_model(copy).sha256 != before


def test_the_card_sets_the_size_at_which_a_photo_is_read(copy):
    seen, model = [], load_model(copy).with_card(working_px=300)
    replace(model, predict=lambda pixels: seen.append(pixels.shape)).predict_for(read_photo(synthetic_photo()[0]))
    assert seen == [(300, 400, 3)]


def test_a_damaged_network_is_refused(copy):
    (copy / "model.onnx").write_bytes((copy / "model.onnx").read_bytes()[:-9])
    with pytest.raises(lesionseg.LesionsegError, match="checksum"):
        load_model(copy)


@pytest.mark.parametrize(
    ("change", "named"), [({"format_version": 99}, "format_version"), ({"threshold": 7}, "threshold")]
)
def test_a_bad_card_is_refused_by_its_field(copy, change, named):
    edit(copy, **change)
    with pytest.raises(lesionseg.LesionsegError, match=named):
        load_model(copy)


@pytest.mark.parametrize(("choice", "offered"), [({"model": "nope"}, "paper-1a"), ({"method": "magic"}, "clustering")])
def test_an_unknown_choice_lists_the_known_ones(choice, offered):
    with pytest.raises(lesionseg.LesionsegError, match=offered):
        lesionseg.segment(synthetic_photo()[0], **choice)
