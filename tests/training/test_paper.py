import re

import numpy as np
import pytest

from lesionseg.evaluation.datasets import Pair
from lesionseg.evaluation.report import read_jaccards
from lesionseg.evaluation.tuning import THRESHOLDS
from lesionseg_training import networks
from lesionseg_training.cli import main
from lesionseg_training.data.batches import batch
from lesionseg_training.data.examples import Example
from lesionseg_training.paper.folds import FOLDS, fold
from lesionseg_training.paper.table import table
from lesionseg_training.paper.threshold import descended_threshold
from lesionseg_training.recipes import RECIPES
from tests.support import ROOT, write_dataset


def test_the_network_has_the_papers_sizes():
    network = networks.build(RECIPES["paper-1b"])
    sides = [layer.output.shape[1] for layer in network.layers if type(layer).__name__ == "Conv2D"]
    assert sides == [340, 338, 167, 165, 80, 78, 37, 35, 68, 66, 130, 128, 254, 252, 250]
    down = [(5, 16), (16, 16), (16, 32), (32, 32), (32, 64), (64, 64), (64, 128), (128, 128)]
    up = [(128, 64), (64, 32), (32, 16)]
    weights = sum(9 * i * o + o for i, o in down) + sum(4 * i * o + 9 * i * o + 9 * o * o + 3 * o for i, o in up) + 34
    assert network.count_params() == weights
    assert [layer.rate for layer in network.layers if type(layer).__name__ == "Dropout"] == [0.5]


def test_an_epoch_shows_each_photo_in_four_orientations():
    pixels = np.zeros((250, 250, 3), np.uint8)
    pixels[:50, :50] = 255
    corners = set()
    for step in range(4):
        inputs, targets, _ = batch([Example(pixels, pixels[..., 0])], RECIPES["paper-1a"], step)
        assert np.array_equal(inputs[0, 46:296, 46:296, 0], targets[0, ..., 0])
        corners.add(tuple(np.argwhere(targets[0, ..., 0])[0]))
    assert corners == {(0, 0), (0, 200), (200, 0), (200, 200)}


def test_folds_are_1800_to_200_and_score_no_photo_twice():
    pairs = [Pair(str(index), None, None) for index in range(2000)]
    folds = [fold(pairs, number) for number in FOLDS]
    assert all((len(f.training), len(set(f.training + f.development))) == (1800, 2000) for f in folds)
    assert len({pair for f in folds for pair in f.development}) == 1000


def test_gradient_descent_finds_the_top_of_a_parabola():
    assert descended_threshold(0.8 - (np.array(THRESHOLDS) - 0.3) ** 2) == pytest.approx(0.3, abs=0.002)


def test_the_table_gives_both_kinds_of_dice():
    text = table({1: [{"a": 1.0, "b": 0.0}, {"a": 0.5, "b": 0.5}]}, {"a": 0.2, "b": 0.2, "c": 0.8})
    assert "| 1 | 0.500 (0.667, 0.500) | 0.500 (0.667, 0.667) | 0.200 (0.333, 0.333) | 0.54 (0.70) |" in text
    assert "all 3 photos: 0.400" in text


def test_the_experiment_runs_and_resumes_by_fold(tmp_path):
    data, out = write_dataset(tmp_path / "data", 10), tmp_path / "out"
    command = ["paper", str(data), "--out", str(out), "--run", str(tmp_path / "run"), "--steps", "3", "--folds", "2"]
    assert main(command) == 0
    scored = (out / "fold-2-paper-1b.csv").stat().st_mtime_ns
    assert main(command) == 0 and (out / "fold-2-paper-1b.csv").stat().st_mtime_ns == scored
    assert re.search(r"^\| 2 \| 0\.", (out / "table.md").read_text(), re.MULTILINE)
    assert (tmp_path / "run/figure-8.png").exists()


def test_the_documented_table_is_that_of_the_committed_scores():
    scores = ROOT / "docs/paper-scores"
    numbers = sorted(int(path.name.split("-")[1]) for path in scores.glob("fold-*-paper-1b.csv"))
    by_fold = {n: [read_jaccards(scores / f"fold-{n}-paper-{name}.csv") for name in ("1a", "1b")] for n in numbers}
    assert table(by_fold, read_jaccards(scores / "paper-2.csv")) in (ROOT / "docs/paper.md").read_text()
