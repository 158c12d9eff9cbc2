"""Real training runs, on synthetic photos and with no download."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import cv2
import httpx
import numpy as np
import pytest
from PIL import Image

import lesionseg
from lesionseg.evaluation.drawing import group_of
from lesionseg.methods.models import SHIPPED, read_card, write_card
from lesionseg.reading.synthetic import synthetic_photo
from lesionseg_training.cli import main
from lesionseg_training.data.augment import augmented
from lesionseg_training.data.batches import batch, stacked
from lesionseg_training.data.examples import Example
from lesionseg_training.format1 import recipe_of
from lesionseg_training.recipes import RECIPES
from tests.support import decoded, encoded, jaccard, running_server, write_dataset

TRAIN = str(Path(sys.executable).with_name("lesionseg-train"))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("data"), 20)


def train(data, folder, *options):
    return [str(word) for word in ("train", data, "--out", folder / "models/own", "--run", folder / "run", *options)]


def test_a_killed_run_resumes_and_its_model_is_served(data, tmp_path):
    command = [TRAIN, *train(data, tmp_path, "--recipe", "tiny", "--teacher", "fast", "--unlabelled", data)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as first:
        while not (tmp_path / "run/checkpoint.npz").exists() and first.poll() is None:
            time.sleep(0.05)
        first.kill()
    before = json.loads(str(np.load(tmp_path / "run/checkpoint.npz")["progress"]))
    assert 0 < len(before["losses"]) < 200
    assert subprocess.run([*command, "--seed", "1"], capture_output=True).returncode == 2
    saved = dict(np.load(tmp_path / "run/checkpoint.npz"))
    before["losses"][0] = 99.0  # a run that began again would work this out anew
    np.savez(tmp_path / "run/checkpoint.npz", **saved | {"progress": json.dumps(before)})
    subprocess.run(command, check=True, capture_output=True)
    after = json.loads(str(np.load(tmp_path / "run/checkpoint.npz")["progress"]))
    assert len(after["losses"]) == 200 and after["cpu_seconds"] > before["cpu_seconds"]
    assert after["losses"][: len(before["losses"])] == before["losses"]
    resumed = after["losses"][len(before["losses"]) :]
    assert np.mean(resumed[:5]) < 0.8 * np.mean(before["losses"][1:6])  # it carried on from the weights too
    assert Image.open(tmp_path / "run/curves.png").width > 500

    pixels, truth = synthetic_photo(99)
    with running_server(models_dir=tmp_path / "models") as server:
        reply = httpx.post(f"{server.url}/segment?model=own", files={"file": encoded(pixels)}).json()
    assert list(json.loads((tmp_path / "models/own/model.json").read_text())["outputs"]["heads"])[-1] == "all"
    assert reply["model"]["name"] == "own" and jaccard(decoded(reply["mask_png"]), truth) > 0.75


def widened(mask):
    return cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (35, 35)))


def test_fine_tuning_learns_how_a_clinic_draws_and_starts_again_when_its_masks_change(tmp_path, capsys):
    """`fast` is a folder of format 1. The cut is fixed here, so only the network can have changed."""
    data = write_dataset(tmp_path / "data", 12)
    for path in data.glob("*_segmentation.png"):
        cv2.imwrite(str(path), widened(cv2.imread(str(path), 0)))
    command = train(data, tmp_path, "--from", "fast", "--steps", 40, "--replace")
    assert main(command) == 0
    pixels, truth = synthetic_photo(99, (256, 192))
    shipped, own = (
        jaccard(lesionseg.segment(pixels, model=model, style="balanced", threshold=0.5).mask, widened(truth))
        for model in ("fast", tmp_path / "models/own")
    )
    assert own > shipped + 0.1

    write_dataset(data, 12)
    assert main(command) == 2 and "other photos, masks or settings" in capsys.readouterr().err


def test_the_shipped_model_is_fine_tuned_from_its_own_weights(data, tmp_path):
    assert main(train(data, tmp_path, "--from", "default", "--steps", 2)) == 0
    pixels = synthetic_photo(99)[0]
    shipped, own = (
        lesionseg.segment(pixels, model=model, style="balanced", threshold=0.5)
        for model in ("default", tmp_path / "models/own")
    )
    assert own.model.sha256 != shipped.model.sha256 and jaccard(own.mask, shipped.mask) > 0.9


def test_the_first_releases_default_network_is_rebuilt_for_its_weights():
    from lesionseg_training import networks

    stored = json.loads((Path(__file__).parent / "format1-default.json").read_text())
    network = networks.build(recipe_of(stored["recipe"]))
    assert [list(weight.shape) for weight in network.weights] == stored["shapes"]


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
    inputs, targets, _ = map(np.concatenate, zip(*(batch(examples, recipe, step) for step in range(15)), strict=True))
    blue, lesions = inputs[..., 2], targets[..., 0] > 0.5
    darker = [
        np.median(b[m]) < np.percentile(b[~m], 75) for b, m in zip(blue, lesions, strict=True) if 0 < m.mean() < 0.7
    ]
    assert np.mean(darker) > 0.93 and len(darker) > 80  # a vignette can leave a view darker outside its lesion


def test_some_views_are_bare_skin():
    pixels, target = synthetic_photo(size=(256, 192), lesion=False)
    target[90:100, 120:130] = 255
    rng = np.random.default_rng(0)
    example = Example(pixels, target)
    assert 3 <= sum(not augmented(example, example, (256, 192), rng).target.any() for _ in range(200)) <= 25


def test_a_mask_trains_the_head_of_its_own_way_and_collection():
    pixels, traced = synthetic_photo(size=(384, 288))
    polygon = cv2.fillConvexPoly(np.zeros_like(traced), cv2.convexHull(cv2.findNonZero(traced)), 255)
    for turn in range(0, 360, 30):
        cv2.ellipse(traced, (192, 144), (300, 300), turn, 0, 3, 0, cv2.FILLED)
    cv2.circle(traced, (192, 144), 30, 255, cv2.FILLED)
    groups = [group_of(name, mask) for name in ("ISIC_0000001", "own/a") for mask in (traced, polygon)]
    assert groups == ["traced_early", "polygon_early", "traced_late", "polygon_late"]

    def learners(group, known):
        recipe = RECIPES["default"]
        weights = stacked([Example(pixels, traced, group)], recipe, set(known)).head_weights[0]
        return {head for head, weight in zip(recipe.heads, weights, strict=True) if weight}

    assert learners("traced_late", groups) == {"traced_late", "all"}
    assert learners("traced_late", groups[2:]) == {"traced_early", "traced_late", "all"}
    assert len(learners("", groups)) == len(learners("traced_late", ["traced_late"])) == 5


def test_the_clustering_search_mends_a_bad_constant(tmp_path):
    start = shutil.copytree(SHIPPED / "clustering", tmp_path / "start")
    card = read_card(start)
    write_card(start, card.model_copy(update={"clustering": card.clustering.model_copy(update={"growth_share": 0.6})}))
    data = write_dataset(tmp_path / "data", 5)
    assert main(["clustering", str(data), "--from", str(start), "--out", str(tmp_path / "found")]) == 0
    assert read_card(tmp_path / "found").clustering.growth_share < 0.45
