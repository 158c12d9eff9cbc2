import shutil

import pytest

from lesionseg import LesionsegError
from lesionseg.cli import main
from lesionseg.evaluation.datasets import find_pairs
from lesionseg.evaluation.splits import split
from tests.batch.runs import column, rows, segment
from tests.evaluation.layouts import COUNT, LAYOUTS, build, put


def run(*words):
    return main([str(word) for word in words])


def found(*where):
    return {pair.file: pair.mask.member for pair in find_pairs(*where)}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_published_layout_needs_no_flags_and_its_tables_join(tmp_path, layout):
    expected = build(data := tmp_path / "data", layout)
    assert found(data) == expected
    parts = split(data)
    assert {pair.file for pair in parts.training + parts.development} == expected.keys()
    assert segment(data, tmp_path / "ours") == run("measure", data, "--out", tmp_path / "theirs") == 0
    assert run("evaluate", data, "--method", "clustering", "--out", tmp_path / "report") == 0
    scores = rows(tmp_path / "report", "scores.csv")
    assert column(tmp_path / "ours", "image") == column(tmp_path / "theirs", "image")
    assert column(tmp_path / "ours", "image") == {row["file"]: row["image"] for row in scores}
    assert len({row["image"] for row in scores}) == COUNT and min(float(row["jaccard"]) for row in scores) > 0.7


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("p.jpg", "p-mask.png"),
        ("p.jpg", "p Segmentation.png"),
        ("p.jpg", "p.gt.png"),
        ("TrainImages/p.jpg", "TrainMasks/p.png"),
        ("images/arm_lesion.jpg", "masks/arm_lesion.png"),
        ("images/arm-seg.jpg", "masks/arm-seg.png"),
    ],
)
def test_other_spellings_are_paired(tmp_path, photo, mask):
    assert found(put(tmp_path, [photo], [mask])) == {photo: mask}


def test_tune_reads_a_published_layout(tmp_path):
    build(tmp_path / "data", "ph2")
    assert run("tune", tmp_path / "data", "--method", "clustering", "--out", tmp_path / "model") == 0


def test_an_archive_is_read_as_its_folder_is(tmp_path):
    expected = build(tmp_path / "ham", "ham10000")
    archive = shutil.make_archive(str(tmp_path / "ham"), "zip", tmp_path, "ham")
    assert run("measure", archive, "--out", tmp_path / "out") == 0
    assert column(tmp_path / "out", "error") == dict.fromkeys(expected, "")


def test_masks_may_be_named_inside_the_data_or_found_next_to_it(tmp_path):
    put(tmp_path, ["images/a.jpg"], ["rater1/a.png", "masks/a.bmp"])
    assert found(tmp_path / "images") == {"a.jpg": "a.bmp"}
    assert found(tmp_path, tmp_path / "rater1") == {"images/a.jpg": "a.png"}


@pytest.mark.parametrize(
    ("photos", "masks"),
    [
        (["a.jpg"], ["a_mask.png", "a_gt.png"]),
        (["a.jpg"], ["a_segmentation.png", "masks/a.png"]),
        (["part_1/a.jpg", "part_2/a.jpg"], ["masks/a_segmentation.png"]),
        (["a.jpg", "a.png"], ["a_segmentation.png"]),
    ],
)
def test_an_ambiguous_pairing_is_named_and_never_skipped(tmp_path, photos, masks, capsys):
    assert run("evaluate", put(tmp_path, photos, masks), "--skip-missing") == 2
    message = capsys.readouterr().err
    assert "ambiguous" in message and all(name in message for name in photos + masks)


def test_one_patients_stray_mask_is_not_anothers(tmp_path):
    put(tmp_path, ["p1/a.jpg", "p2/b.jpg"], ["p2/a_mask.png", "p2/b_mask.png"])
    with pytest.raises(LesionsegError, match=r"no mask for 1 of 2 photos: p1/a\.jpg"):
        find_pairs(tmp_path)


def test_a_mask_that_bears_a_suffix_leaves_the_other_to_the_namesake(tmp_path):
    put(tmp_path, ["a.jpg", "a.png"], ["a_segmentation.png", "a.png_segmentation.png"])
    assert found(tmp_path) == {"a.jpg": "a_segmentation.png", "a.png": "a.png_segmentation.png"}


def test_an_earlier_runs_masks_are_not_taken_for_an_experts(tmp_path):
    segment(put(tmp_path, ["a.jpg"]), tmp_path / "results", "--formats", "mask,crop")
    with pytest.raises(LesionsegError, match="no mask for 1 of 1"):
        find_pairs(tmp_path)
    assert found(tmp_path, tmp_path / "results") == {"a.jpg": "a_segmentation.png"}


def test_photos_that_are_named_like_masks_are_segmented_and_stray_masks_are_not(tmp_path):
    photos = ["p1.png", "p1_crop.jpg", "p1_lesion.png", "segmentation study/b.jpg", "under_mask.jpg"]
    put(tmp_path / "data", photos, ["gone_gt.png", "masks/gone.png"])
    assert segment(tmp_path / "data", tmp_path / "out") == 0 and list(column(tmp_path / "out", "file")) == photos


def test_a_shells_star_does_not_make_masks_photos(tmp_path):
    data = put(tmp_path / "data", ["a.jpg"], ["a_mask.png"])
    assert run("segment", *data.iterdir(), "--method", "clustering", "--out", tmp_path / "out") == 0
    assert list(column(tmp_path / "out", "file")) == ["a.jpg"]


@pytest.mark.parametrize("command", ["evaluate", "measure"])
def test_photos_without_a_mask_are_listed_and_can_be_skipped(tmp_path, command, capsys):
    data = put(tmp_path / "data", ["a.jpg", "b.jpg"], ["a_mask.png"])
    for flags, status in (([], 2), (["--skip-missing"], 0)):
        assert run(command, data, "--out", tmp_path / "out", *flags) == status and "b.jpg" in capsys.readouterr().err
    assert len(rows(tmp_path / "out", "scores.csv" if command == "evaluate" else "results.csv")) == 1


def test_isic_2016s_test_photos_are_scored_and_never_trained_on(tmp_path):
    build(tmp_path, "isic2016")
    put(tmp_path, ["ISBI2016_ISIC_Part1_Test_Data/t.jpg"], ["ISBI2016_ISIC_Part1_Test_GroundTruth/t_Segmentation.png"])
    parts = split(tmp_path)
    assert len(parts.training + parts.development) == COUNT
    assert run("evaluate", tmp_path, "--method", "clustering", "--out", tmp_path / "report") == 0
    assert [row["image"] for row in rows(tmp_path / "report", "scores.csv")] == ["t"]


def test_one_damaged_photo_does_not_make_masks_of_its_folder(tmp_path):
    data = put(tmp_path / "data", ["segmentation/a.jpg", "segmentation/b.jpg"])
    (data / "segmentation/a.jpg").write_bytes(b"")
    assert segment(data, tmp_path / "out") == 1 and len(rows(tmp_path / "out")) == 2


def test_a_runs_output_next_to_the_photos_is_not_taken_for_an_experts(tmp_path):
    segment(put(tmp_path / "images", ["a.jpg"]), tmp_path / "masks")
    with pytest.raises(LesionsegError, match="no mask"):
        find_pairs(tmp_path / "images")
