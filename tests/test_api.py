import inspect
import io
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import lesionseg
from lesionseg.cli import main
from lesionseg.methods.models import SHIPPED
from tests.batch.runs import rows
from tests.evaluation.layouts import build
from tests.support import ROOT, decoded, jpeg, write_dataset

PHOTO = jpeg(0, (320, 240))


def test_a_result_shows_itself_and_gives_its_map():
    result = lesionseg.segment(PHOTO, model="fast")
    assert result.lesion_map.shape == result.mask.shape and 0 <= result.lesion_map.min() < result.lesion_map.max() <= 1
    assert np.mean((result.lesion_map > result.threshold) == (result.mask > 0)) > 0.99
    assert np.array_equal(decoded(result._repr_png_()), decoded(lesionseg.export(result, "overlay", caption=True)))
    read_back = lesionseg.Result.model_validate(result.model_dump())
    assert read_back._repr_png_() is read_back.lesion_map is None and read_back.row() == result.row()


def test_many_photos_come_in_order_with_the_rows_of_a_folder_run(tmp_path, capsys):
    data = write_dataset(tmp_path / "data", 5)
    results = lesionseg.segment_many(data, "clustering", threads=3)
    table = pd.DataFrame(result.row() for result in results)
    assert "5/5" in capsys.readouterr().err
    main(["segment", str(data), "--method", "clustering", "--out", str(tmp_path / "out")])
    written = pd.read_csv(tmp_path / "out/results.csv").dropna(axis=1)
    shared = [name for name in written if name in table]
    assert set(written) - set(shared) == {"mask", "photo_sha256"}
    pd.testing.assert_frame_equal(table[shared], written[shared])


def test_a_bad_photo_among_many_is_named_or_kept_as_a_row(tmp_path, capsys):
    (bad := tmp_path / "bad.jpg").write_bytes(PHOTO[:3000])
    with pytest.raises(lesionseg.LesionsegError, match=r"bad\.jpg: .*cut off"):
        list(lesionseg.segment_many([PHOTO, bad], "clustering", progress=False))
    failure, result = lesionseg.segment_many([bad, PHOTO], "clustering", keep_going=True, progress=False)
    assert (failure.row()["image"], failure.row()["error_code"]) == ("bad", "truncated_file")
    assert result == lesionseg.segment(PHOTO, "clustering") and not capsys.readouterr().err


@pytest.mark.parametrize("sources", [PHOTO, decoded(PHOTO), 5, "no such folder"], ids=type)
def test_what_is_not_many_photos_is_refused_at_once(sources):
    with pytest.raises(lesionseg.LesionsegError):
        lesionseg.segment_many(sources, "clustering")


@pytest.mark.parametrize("kind", [str, Path])
def test_a_relative_model_path_follows_the_working_directory(tmp_path, monkeypatch, kind):
    found = []
    for shipped in ("clustering", "paper-2"):
        shutil.copytree(SHIPPED / shipped, tmp_path / shipped / "ours")
        monkeypatch.chdir(tmp_path / shipped)
        found.append(lesionseg.segment(PHOTO, model=kind("ours")).model.sha256)
    assert found == [lesionseg.segment(PHOTO, "clustering", name).model.sha256 for name in ("default", "paper-2")]


@pytest.mark.parametrize("name", [name for name in lesionseg.__all__ if name.islower()])
def test_public_functions_document_their_parameters(name):
    function = getattr(lesionseg, name)
    assert [p for p in inspect.signature(function).parameters if not re.search(rf"\b{p}\b", function.__doc__)] == []


def test_the_worked_example_gives_a_table_and_crops(tmp_path, monkeypatch):
    example = (ROOT / "docs/datasets.md").read_text().split("## A worked example")[1].split("\n## ")[0]
    commands, program = re.findall(r"```\w+\n(.*?)```", example, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    build(tmp_path / "ham", "ham10000")
    metadata = "".join(f"HAM_{n},ISIC_002430{n},{dx}\n" for n, dx in enumerate(("nv", "nv", "mel")))
    (tmp_path / "ham/HAM10000_metadata.csv").write_text(f"lesion_id,image_id,dx\n{metadata}")
    for command in commands.splitlines():
        assert main(shlex.split(command, comments=True)[1:]) == 0
    exec(program, names := {})
    table = names["table"]
    assert list(table["dx"]) == ["nv", "mel", "nv"] and table["jaccard"].min() > 0.5 and table["area_px"].min() > 0
    assert len(list(tmp_path.glob("results/*/*_crop.png"))) == len(rows(tmp_path / "results")) == 3


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (lambda data: lesionseg.export(None, "mask"), "bad_parameter"),
        (lambda data: lesionseg.export(lesionseg.segment(PHOTO, "clustering"), ["mask"]), "bad_parameter"),
        (
            lambda data: lesionseg.export(*lesionseg.segment_many([b""], "clustering", keep_going=True), "mask"),
            "empty_file",
        ),
        (lambda data: lesionseg.segment(PHOTO, ["unet"]), "unknown_method"),
        (lambda data: lesionseg.evaluate([data]), "bad_parameter"),
        (lambda data: lesionseg.evaluate(data, only=["photo0.jpg"]), "bad_parameter"),
        (lambda data: lesionseg.evaluate(data, metadata=data / "table.csv", group_by=3), "bad_parameter"),
        (lambda data: lesionseg.evaluate(data, metadata=data), "unreadable_file"),
    ],
)
def test_a_wrong_argument_raises_our_error(tmp_path, call, code):
    with pytest.raises(lesionseg.LesionsegError) as refusal:
        call(write_dataset(tmp_path, 1))
    assert refusal.value.code == code


def test_an_image_that_was_closed_unread_is_not_called_damaged():
    with Image.open(io.BytesIO(PHOTO)) as image:
        pass
    with pytest.raises(lesionseg.LesionsegError, match="closed"):
        lesionseg.segment(image, "clustering")
