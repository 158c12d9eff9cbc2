import json

import pytest

from lesionseg import LesionsegError
from lesionseg.cli import main
from lesionseg.evaluation.datasets import Dataset
from lesionseg.evaluation.metadata import Metadata
from lesionseg.evaluation.splits import folds, split
from tests.batch.runs import column, rows, segment
from tests.evaluation.layouts import build, put


def run(*words):
    return main([str(word) for word in words])


def test_a_table_chooses_half_of_ph2(tmp_path, capsys):
    build(data := tmp_path / "data", "ph2")
    (half := tmp_path / "half.csv").write_text("Image Name\nIMD000\nimd002.bmp\n")
    assert run("evaluate", data, "--only", half, "--method", "clustering", "--out", tmp_path / "report") == 0
    assert segment(data, tmp_path / "out", "--only", half) == 0
    scored = [row["image"] for row in rows(tmp_path / "report", "scores.csv")]
    assert scored == list(column(tmp_path / "out", "image").values()) == ["IMD000", "IMD002"]
    half.write_text("IMD001\nIMD999\n")
    assert segment(data, tmp_path / "out", "--only", half) == 2 and "IMD999" in capsys.readouterr().err
    assert segment(data, tmp_path / "out", "--only", half, "--skip-missing") == 0 and len(rows(tmp_path / "out")) == 3


def test_scores_are_grouped_by_any_column(tmp_path, capsys):
    build(data := tmp_path / "data", "ham10000")
    (table := tmp_path / "meta.csv").write_text("image_id,dx,age\nISIC_0024300,nv,5\nISIC_0024301,NV,\nISIC_9,mel,1\n")
    flags = ["--metadata", table, "--group-by", "DX", "--group-by", "age", "--out", tmp_path / "report"]
    assert run("evaluate", data, "--method", "clustering", *flags) == 0
    assert "no row for 1 of the photos" in capsys.readouterr().err
    groups = json.loads((tmp_path / "report/summary.json").read_text())["groups"]
    counts = {name: group["photos"] for name, group in groups.items() if "=" in name}
    assert counts == {"age = 5": 1, "age = not given": 2, "dx = not given": 1, "dx = nv": 2}
    scores = rows(tmp_path / "report", "scores.csv")
    expected = sum(float(row["jaccard"]) for row in scores if row["dx"] == "nv") / 2
    assert groups["dx = nv"]["jaccard"] == pytest.approx(expected, abs=1e-4)
    assert run("evaluate", data, "--metadata", table, "--group-by", "sex") == 2
    assert "no column sex, only image_id, dx, age" in capsys.readouterr().err


def described(tmp_path, header, cells, **columns):
    put(tmp_path, [f"p{n}.jpg" for n in range(len(cells))], [f"p{n}_gt.png" for n in range(len(cells))])
    (tmp_path / "meta.csv").write_text("\n".join([f"image,{header}", *(f"p{n},{c}" for n, c in enumerate(cells))]))
    return Dataset(tmp_path, metadata=Metadata(tmp_path / "meta.csv", **columns))


def test_a_lesions_photos_stay_on_one_side_and_in_one_fold(tmp_path):
    dataset = described(tmp_path, "lesion_id", [f"HAM_{n % 14}" for n in range(42)])
    parts = split(dataset)
    assert (len(parts.training), len(parts.development)) == (36, 6)
    for sides in ([parts.training, parts.development], folds(dataset.pairs(None)[0], 5)):
        lesions = [{int(pair.name[1:]) % 14 for pair in side} for side in sides]
        assert sum(map(len, lesions)) == 14 and min(map(len, lesions)) >= 2


def test_patients_and_lesions_both_tie_photos_and_empty_cells_tie_none(tmp_path):
    dataset = described(tmp_path, "Patient ID,lesion_id", ["A,1", "a,2", ",2", ",", "n/a,", "n/a,"])
    assert [pair.group for pair in dataset.pairs(None)[0]] == ["p0", "p0", "p0", "p3", "p4", "p5"]


def test_one_large_group_is_not_set_aside_and_a_single_group_is_refused(tmp_path):
    parts = split(described(tmp_path, "case", ["x"] * 7 + ["y"] * 3, keep_together=["case"]))
    assert (len(parts.training), len(parts.development)) == (7, 3)
    with pytest.raises(LesionsegError, match="two lesions or patients"):
        split(described(tmp_path, "case", ["x"] * 10, keep_together=["case"]))
