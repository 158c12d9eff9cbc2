import json
import os
import subprocess
import time

import numpy as np
import pytest

import lesionseg
from lesionseg.cli import main
from lesionseg.reading.synthetic import synthetic_photo
from tests.batch.runs import SMALL, column, masks, put, rows, segment
from tests.support import LESIONSEG, decoded, encoded, jpeg


def test_folders_are_mirrored_and_what_is_no_photo_is_skipped(photos, out):
    put(photos, "a.JPG", "x/y/b.jpeg", "IM0001", "a_segmentation.png", "a_superpixels.png", "._a.jpg", ".cache/c.jpg")
    (photos / "notes.csv").write_text("a,b")
    assert segment(photos, out, "--mm-per-pixel", "0.1") == 0
    assert masks(out) == ["IM0001_segmentation.png", "a_segmentation.png", "x/y/b_segmentation.png"]
    row, expected = rows(out)[1], lesionseg.segment(photos / "a.JPG", "clustering", mm_per_pixel=0.1)
    assert (row["file"], float(row["area_mm2"]), row["needs_review"]) == (
        "a.JPG",
        expected.measurements.area_mm2,
        "false",
    )
    assert (out / row["mask"]).read_bytes() == expected.png
    manifest = json.loads((out / "manifest.json").read_text())
    assert (manifest["model"]["sha256"], manifest["settings"]["mm_per_pixel"]) == (expected.model.sha256, 0.1)


def test_namesakes_never_share_a_mask(photos, out):
    put(photos, "a.jpg", "a.png", "a.jpg.png")
    assert segment(photos, out) == 0
    assert len({(out / row["mask"]).read_bytes() for row in rows(out)}) == 3


def test_a_namesake_that_comes_later_leaves_the_first_mask_alone(photos, out):
    put(photos, "a.jpg")
    segment(photos, out)
    put(photos, "a.png", seed=5)
    assert segment(photos, out) == 0
    assert [row["mask"] for row in rows(out)] == ["a_segmentation.png", "a.png_segmentation.png"]


def test_namesakes_from_separate_runs_are_kept_apart(photos, out):
    put(photos, "a.jpg", "a.png")
    assert segment(photos / "a.jpg", out) == segment(photos / "a.png", out) == 0
    assert list(column(out, "mask").values()) == ["a_segmentation.png", "a.png_segmentation.png"]


def test_a_photo_that_is_reached_by_another_path_has_one_row(photos, out):
    put(photos, "x/a.jpg")
    assert segment(photos, out) == segment(photos / "x/a.jpg", out) == 0
    assert masks(out) == ["x/a_segmentation.png"] and len(rows(out)) == 1


def test_files_of_one_name_from_two_folders_are_kept_apart(photos, out):
    put(photos, "left/a.jpg", "right/a.jpg")
    assert main(["segment", str(photos / "left/a.jpg"), str(photos / "right/a.jpg"), "--out", str(out)]) == 0
    assert masks(out) == ["left/a_segmentation.png", "right/a_segmentation.png"]


@pytest.mark.parametrize("inside", [".", "results"])
def test_its_own_output_is_not_taken_for_photos(photos, inside):
    put(photos, "a.jpg")
    assert [
        segment(photos, photos / inside, "--overlays", "--formats", "crop", "--contact-sheet") for _ in range(2)
    ] == [0, 0]
    assert [row["file"] for row in rows(photos / inside)] == ["a.jpg"]
    assert decoded((photos / inside / "a_overlay.png").read_bytes()).shape == (192, 256, 3)


def test_a_bad_file_is_a_row_and_is_tried_again(photos, out):
    put(photos, "a.jpg", "c.jpg")
    (photos / "b.jpg").write_bytes(jpeg()[:5000])
    assert segment(photos, out) == 1
    assert [row["error_code"] for row in rows(out)] == ["", "truncated_file", ""]
    put(photos, "b.jpg")
    assert segment(photos, out) == 0
    assert [row["error_code"] for row in rows(out)] == ["", "", ""]


@pytest.mark.parametrize(
    "other",
    [
        ["--model", "paper-2"],
        ["--threshold", "0.9"],
        ["--style", "wide"],
        ["--mm-per-pixel", "1"],
        ["--scale", "ruler"],
    ],
)
def test_another_model_or_setting_is_not_mixed_in(photos, out, other, capsys):
    put(photos, "a.jpg")
    segment(photos, out)
    before = rows(out)
    assert segment(photos, out, *other) == 2
    assert "never mixed" in capsys.readouterr().err and rows(out) == before


def test_an_experts_mask_is_never_overwritten(photos):
    put(photos, "a.jpg")
    (photos / "a_segmentation.png").write_bytes(expert := encoded(synthetic_photo(0, SMALL)[1]))
    assert segment(photos, photos) == 1
    assert (photos / "a_segmentation.png").read_bytes() == expert


def test_another_photo_of_the_same_name_does_not_replace_the_first_result(photos, out):
    put(photos, "monday/a.jpg", "tuesday/a.jpg")
    segment(photos / "monday", out)
    before = rows(out), (out / "a_segmentation.png").read_bytes()
    assert segment(photos / "tuesday", out) == 1
    assert (rows(out), (out / "a_segmentation.png").read_bytes()) == before


def test_someone_elses_results_csv_is_left_alone(photos):
    put(photos, "a.jpg")
    (photos / "results.csv").write_text("mine")
    assert (segment(photos, photos), (photos / "results.csv").read_text()) == (2, "mine")


def test_names_stay_text_in_excel(photos, out):
    put(photos, "=1+1.jpg", 'a, "b".jpg', "痣.jpg", os.fsdecode(b"caf\xe9.jpg"))
    assert segment(photos, out) == 0
    assert (out / "results.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert [row["file"] for row in rows(out)] == ["'=1+1.jpg", 'a, "b".jpg', "caf\\udce9.jpg", "痣.jpg"]


@pytest.mark.parametrize("first", [0, 1])
def test_shards_cover_every_photo_once(photos, out, first, capsys):
    put(photos, *(f"{index}.jpg" for index in range(9)))
    counts = []
    for index in range(first, first + 3):
        assert segment(photos, out, "--shard", f"{index}/3") == 0
        counts.append(int(capsys.readouterr().out.split()[0]))
    assert sum(counts) == len(rows(out)) == 9 and max(counts) < 9


def test_a_killed_run_resumes_with_nothing_lost_or_doubled(photos, out, tmp_path):
    photos.mkdir()
    files = [jpeg(seed, SMALL) for seed in range(4)]
    for index in range(400):
        (photos / f"{index:03}.jpg").write_bytes(files[index % 4])
    for count in (10, 100):
        run = subprocess.Popen(
            [LESIONSEG, "segment", photos, "--out", out, "--method", "clustering"], stderr=subprocess.DEVNULL
        )
        while len(masks(out)) < count and run.poll() is None:
            time.sleep(0.01)
        run.kill()
        assert run.wait() == -9
    (journal,) = out.glob(".lesionseg/*.jsonl")
    journal.write_bytes(
        journal.read_bytes() + b'{"file":"399.jpg","st'
    )  # as if the kill had come in the middle of a line
    first = (out / "000_segmentation.png").stat().st_mtime_ns
    assert segment(photos, out) == segment(photos, tmp_path / "unbroken") == 0
    assert rows(out) == rows(tmp_path / "unbroken") and len(rows(out)) == 400
    assert all(np.any(decoded((out / name).read_bytes())) for name in masks(out))
    assert (out / "000_segmentation.png").stat().st_mtime_ns == first and not list(out.glob("*.partial"))
