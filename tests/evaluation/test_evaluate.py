import csv
import json

import cv2
import numpy as np
import pytest
from isic_challenge_scoring import SegmentationScore
from PIL import Image
from sklearn.metrics import roc_auc_score

import lesionseg
from lesionseg.cli import main
from lesionseg.evaluation.metrics import failure_auroc, mean_interval
from lesionseg.reading.synthetic import synthetic_photo
from tests.support import write_dataset


def run(*words):
    return main([str(word) for word in words])


def test_the_official_scorer_takes_our_masks_and_agrees_with_us(tmp_path):
    photos, truths, ours, report = (tmp_path / name for name in ("photos", "truths", "ours", "report"))
    photos.mkdir(), truths.mkdir()
    for seed in range(5):
        pixels, mask = synthetic_photo(seed, (400, 300))
        Image.fromarray(pixels).save(photos / f"ISIC_000000{seed}.jpg")
        Image.fromarray(np.roll(mask, 12 * seed, axis=1)).save(truths / f"ISIC_000000{seed}_segmentation.png")
    assert run("segment", photos, "--out", ours) == run("evaluate", photos, "--masks", truths, "--out", report) == 0
    official, summary = SegmentationScore.from_dir(truths, ours), json.loads((report / "summary.json").read_text())
    for name in ("jaccard", "dice", "sensitivity", "specificity"):
        assert summary[name] == pytest.approx(official.macro_average[name], abs=1e-4)
    assert summary["thresholded_jaccard"] == pytest.approx(official.overall, abs=1e-4)
    with (report / "scores.csv").open(encoding="utf-8-sig") as file:
        failures = [float(row["jaccard"]) < 0.65 for row in csv.DictReader(file)]
    assert 0 < summary["share_below_0.65"] == np.mean(failures) < 1
    assert Image.open(report / "worst.png").width > 1000


def test_the_interval_is_that_of_a_mean():
    values = np.random.default_rng(1).normal(0.7, 0.1, 400)
    mean, low, high = mean_interval(values)
    assert (mean - low, high - mean) == pytest.approx([1.96 * values.std() / 20] * 2, rel=0.1)


def test_auroc_agrees_with_scikit_learn_even_with_ties():
    rng = np.random.default_rng(0)
    confidence = rng.random(200).round(1)
    failed = rng.random(200) > confidence
    assert failure_auroc(confidence, failed) == pytest.approx(roc_auc_score(failed, -confidence))


def test_a_paired_comparison_shows_a_worse_threshold(tmp_path, capsys):
    data = write_dataset(tmp_path / "data", 5)
    run("evaluate", data, "--method", "clustering", "--out", tmp_path / "first")
    run("evaluate", data, "--method", "clustering", "--threshold", 0.01, "--against", tmp_path / "first/scores.csv")
    assert "of 5 photos: -0." in capsys.readouterr().out


def test_a_report_is_never_overwritten_not_even_by_its_own_comparison(tmp_path, capsys):
    data, scores = write_dataset(tmp_path / "data", 1), tmp_path / "report/scores.csv"
    assert run("evaluate", data, "--method", "clustering", "--out", scores.parent) == 0
    before = scores.read_bytes()
    assert run("evaluate", data, "--threshold", 0.9, "--against", scores, "--out", scores.parent) == 2
    assert scores.read_bytes() == before and "nothing is overwritten" in capsys.readouterr().err


def test_a_style_is_scored_for_each_way_of_drawing(tmp_path):
    data = write_dataset(tmp_path, 2)
    polygon, traced = (cv2.imread(str(data / f"photo{n}_segmentation.png"), 0) for n in range(2))
    cv2.fillPoly(polygon, [cv2.convexHull(cv2.findNonZero(polygon))], 255)
    traced[::4] = cv2.erode(traced, np.ones((7, 7)))[::4]
    for n, mask in enumerate((polygon, traced)):
        cv2.imwrite(str(data / f"photo{n}_segmentation.png"), mask)
    tight, wide = (lesionseg.evaluate(data, model="fast", style=style) for style in ("tight", "wide"))
    assert tight.summary["diameter_bias"] < wide.summary["diameter_bias"]
    for way, row in zip(("polygon", "traced"), wide.rows, strict=True):
        assert row["drawing"] == way and wide.groups[f"drawn: {way}"]["jaccard"] == round(row["jaccard"], 4)
