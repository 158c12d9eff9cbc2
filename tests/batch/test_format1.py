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


@pytest.mark.parametrize("resumed", [False, True])
def test_a_shipped_model_that_was_replaced_is_named_by_its_release(photos, out, tmp_path, monkeypatch, capsys, resumed):
    if resumed:
        monkeypatch.setattr("lesionseg.batch.manifest.__version__", "9.0.0")
        resume(photos, out)
    card = shutil.copytree(RELEASED / "clustering", tmp_path / "later/clustering") / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"threshold": 0.3}))
    monkeypatch.setattr("lesionseg.methods.models.SHIPPED", tmp_path / "later")
    assert segment(photos, out, "--mm-per-pixel", 0.1) == 2
    message = capsys.readouterr().err
    assert all(part in message for part in ("--model", "lesionseg 0.1.0", "models/clustering", "CHANGELOG", "--out"))
    assert resume(photos, out) != 2


def test_a_refusal_gives_the_options_that_resume(photos, out, capsys):
    assert segment(photos, out, "--model", RELEASED / "clustering", "--scale", "ruler") == 2
    assert "give --mm-per-pixel 0.1 and drop --scale." in capsys.readouterr().err
    assert segment(photos, out, "--model", "paper-2") == 2
    assert "give --method clustering and, as --model, default" in capsys.readouterr().err
