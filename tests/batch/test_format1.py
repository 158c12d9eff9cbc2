"""format1/ holds synthetic photos, and the folder run that release 0.1.0 made of them with its clustering model."""

import json
import shutil
from pathlib import Path

import pytest

from tests.batch.runs import column, correct, put, rows, segment, swap

RELEASED = Path(__file__).with_name("format1")


@pytest.fixture(autouse=True)
def released(photos, out):
    for copy in (photos, out):
        shutil.copytree(RELEASED / copy.name, copy, copy_function=shutil.copy)


def resume(photos, out, *options):
    return segment(photos, out, "--model", RELEASED / "clustering", "--mm-per-pixel", 0.1, *options)


def test_it_resumes_with_its_rows_and_files_as_they_were(photos, out, capsys):
    put(photos, "new.jpg", "cut.jpg")
    assert resume(photos, out, "--overlays") == resume(photos, out) == 0
    first, second = capsys.readouterr().out.splitlines()
    assert first.startswith("2 segmented") and "3 done before" in first and "5 done before" in second
    now = {row["file"]: row for row in rows(out)}
    for was in (row for row in rows(RELEASED / "out") if not row["error"]):
        row = now[was["file"]]
        assert list(row)[: len(was)] == list(was) and (row["provenance"], row["style"]) == ("automatic", "balanced")
        assert all(row[name] == was[name] for name in ("mask", "method", "model", "area_px", "area_mm2", "confidence"))
    pictures = [path.relative_to(RELEASED / "out") for path in (RELEASED / "out").rglob("*.png")]
    assert len(pictures) == 6 and all((out / p).read_bytes() == (RELEASED / "out" / p).read_bytes() for p in pictures)
    assert json.loads((out / "manifest.json").read_text())["format_version"] == 2


def test_rows_that_a_run_does_not_cover_stay_whole(photos, out, tmp_path):
    put(tmp_path / "more", "z.jpg")
    assert resume(tmp_path / "more", out) == 0
    assert all(was.items() <= row.items() for was, row in zip(rows(RELEASED / "out"), rows(out)[:4], strict=True))


@pytest.mark.parametrize("other", [["--model", "paper-2"], ["--threshold", 0.9], ["--style", "wide"]])
def test_another_model_or_setting_is_refused(photos, out, other):
    assert resume(photos, out, *other) == 2
    assert (out / "manifest.json").read_bytes() == (RELEASED / "out/manifest.json").read_bytes()


def test_what_changed_before_the_upgrade_is_found(photos, out):
    before = column(out, "area_px")
    swap(photos / "a.jpg", photos / "b.jpg")
    corrected = correct(out / "visit/c_segmentation.png")
    (photos / "cut.jpg").unlink()
    assert resume(photos, out) == 0
    assert column(out, "area_px") == {"a.jpg": before["b.jpg"], "b.jpg": before["a.jpg"], "visit/c.jpg": "1600"}
    assert (out / "visit/c_segmentation.png").read_bytes() == corrected and not (out / "replaced_results").exists()


def test_a_correction_of_a_photo_that_was_replaced_before_the_upgrade_is_kept(photos, out):
    corrected = correct(out / "a_segmentation.png")
    put(photos, "a.jpg", seed=7)
    (photos / "b.jpg").rename(photos / "renamed.jpg")
    resume(photos, out)
    assert [path.read_bytes() for path in (out / "replaced_results").iterdir()] == [corrected]
    assert column(out, "provenance")["a.jpg"] == "automatic" and "b.jpg" not in column(out, "file")
