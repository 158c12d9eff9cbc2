"""Real training runs, on synthetic photos and with no download."""

import json
import subprocess
import sys
import time
from pathlib import Path

import httpx
import numpy as np
import pytest
from PIL import Image

import lesionseg
from lesionseg.reading.synthetic import synthetic_photo
from lesionseg_training.cli import main
from lesionseg_training.data.augment import augmented
from lesionseg_training.data.batches import batch
from lesionseg_training.data.examples import Example
from lesionseg_training.recipes import RECIPES
from tests.support import decoded, encoded, jaccard, running_server, write_dataset

TRAIN = str(Path(sys.executable).with_name("lesionseg-train"))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("data"), 20)


def train(data, folder, *options):
    return [str(word) for word in ("train", data, "--out", folder / "models/own", "--run", folder / "run", *options)]


def test_a_killed_run_resumes_and_its_model_is_served(data, tmp_path):
    command = [TRAIN, *train(data, tmp_path, "--recipe", "tiny", "--teacher", "fast")]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as first:
        while not (tmp_path / "run/checkpoint.npz").exists() and first.poll() is None:
            time.sleep(0.05)
        first.kill()
    before = json.loads(str(np.load(tmp_path / "run/checkpoint.npz")["progress"]))
    assert 0 < len(before["losses"]) < 200
    assert subprocess.run([*command, "--seed", "1"], capture_output=True).returncode == 2
    subprocess.run(command, check=True, capture_output=True)
    after = json.loads(str(np.load(tmp_path / "run/checkpoint.npz")["progress"]))
    assert len(after["losses"]) == 200 and after["cpu_seconds"] > before["cpu_seconds"]
    assert after["losses"][: len(before["losses"])] == before["losses"]
    assert Image.open(tmp_path / "run/curves.png").width > 500

    pixels, truth = synthetic_photo(99)
    with running_server(models_dir=tmp_path / "models") as server:
        reply = httpx.post(f"{server.url}/segment?model=own", files={"file": encoded(pixels)}).json()
    assert reply["model"]["name"] == "own" and jaccard(decoded(reply["mask_png"]), truth) > 0.75


def test_the_shipped_model_is_fine_tuned_from_its_own_weights(data, tmp_path):
    assert main(train(data, tmp_path, "--from", "default", "--steps", 2)) == 0
    pixels = synthetic_photo(99)[0]
    shipped, own = (
        lesionseg.segment(pixels, model=model, threshold=0.5) for model in ("default", tmp_path / "models/own")
    )
    assert own.model.sha256 != shipped.model.sha256 and jaccard(own.mask, shipped.mask) > 0.9


def test_a_wrong_sized_mask_is_named_before_training(tmp_path, capsys):
    data = write_dataset(tmp_path / "data", 4)
    Image.new("L", (200, 150)).save(data / "photo2_segmentation.png")
    assert main(train(data, tmp_path)) == 2
    assert "photo2: The mask is 200 x 150" in capsys.readouterr().err and not (tmp_path / "run").exists()


def test_a_model_folder_is_not_overwritten(data, tmp_path):
    (tmp_path / "models/own").mkdir(parents=True)
    (tmp_path / "models/own/model.json").write_text("mine")
    assert main(train(data, tmp_path)) == 2 and (tmp_path / "models/own/model.json").read_text() == "mine"


def test_batches_follow_the_seed_and_keep_masks_on_their_lesions():
    examples, recipe = [Example(*synthetic_photo(seed, (256, 192))) for seed in range(4)], RECIPES["fast"]
    assert np.array_equal(batch(examples, recipe, 3)[0], batch(examples, recipe, 3)[0])
    assert not np.array_equal(batch(examples, recipe, 3)[0], batch(examples, recipe.but(seed=1), 3)[0])
    inputs, targets = map(np.concatenate, zip(*(batch(examples, recipe, step) for step in range(15)), strict=True))
    blue, lesions = inputs[..., 2], targets[..., 0] > 0.5
    darker = [
        np.median(b[m]) < np.percentile(b[~m], 75) for b, m in zip(blue, lesions, strict=True) if 0 < m.mean() < 0.7
    ]
    assert np.mean(darker) > 0.95 and len(darker) > 80  # a vignette can leave a view darker outside its lesion


def test_some_views_are_bare_skin():
    pixels, target = synthetic_photo(size=(256, 192), lesion=False)
    target[90:100, 120:130] = 255
    rng = np.random.default_rng(0)
    assert 3 <= sum(not augmented(Example(pixels, target), rng).target.any() for _ in range(200)) <= 20
