"""A row describes the photo and the mask that are there now, and a person's work is never lost."""

import json
import os
import shutil

import pytest
from PIL import Image

import lesionseg
from lesionseg.reading.synthetic import synthetic_photo
from tests.batch.runs import SMALL, column, correct, masks, put, rows, segment, swap
from tests.support import decoded, encoded

EVERYTHING = ("--formats", "mask,overlay,crop,geojson,coco", "--contact-sheet")


def area(photo):
    return str(lesionseg.segment(photo, "clustering").measurements.area_px)


def written(out):
    files = (path for path in out.rglob("*") if path.is_file() and ".lesionseg" not in path.parts)
    return {path.relative_to(out): path.read_bytes() for path in files if path.name != "manifest.json"}


def shelved(out):
    return [path.read_bytes() for path in (out / "replaced_results").iterdir()]


def test_a_new_photo_of_the_same_name_renews_every_file_even_those_not_asked_for_again(photos, out, tmp_path):
    put(photos, "a.jpg", "b.jpg")
    segment(photos, out, *EVERYTHING)
    put(photos, "a.jpg", seed=7)
    assert segment(photos, out) == segment(photos, tmp_path / "afresh", *EVERYTHING) == 0
    assert written(out) == written(tmp_path / "afresh") and column(out, "area_px")["a.jpg"] == area(photos / "a.jpg")


def bitmaps_of_one_size_and_time(photos):
    photos.mkdir()
    for seed, name in enumerate(("a.bmp", "b.bmp")):
        Image.fromarray(synthetic_photo(seed, SMALL)[0]).save(photos / name)
        os.utime(photos / name, (1e9, 1e9))
    return photos / "a.bmp", photos / "b.bmp"


def test_swapped_photos_of_one_size_and_time_swap_their_rows(photos, out):
    first, second = bitmaps_of_one_size_and_time(photos)
    segment(photos, out)
    before = column(out, "area_px")
    swap(first, second)
    assert segment(photos, out) == 0
    assert column(out, "area_px") == {"a.bmp": before["b.bmp"], "b.bmp": before["a.bmp"]} != before


@pytest.mark.parametrize("masks_too", [False, True])
def test_a_correction_follows_its_photo_through_a_swap(photos, out, masks_too):
    first, second = bitmaps_of_one_size_and_time(photos)
    segment(photos, out)
    corrected = correct(out / "a_segmentation.png")
    segment(photos, out)
    swap(first, second)
    if masks_too:
        swap(out / "a_segmentation.png", out / "b_segmentation.png")
    assert segment(photos, out) == 0
    assert column(out, "area_px") == {"a.bmp": area(first), "b.bmp": "1600"}
    assert (out / "b_segmentation.png").read_bytes() == corrected


@pytest.mark.parametrize("mask_too", [False, True])
def test_a_renamed_photo_is_counted_once_and_keeps_its_correction(photos, out, mask_too):
    put(photos, "a.jpg")
    segment(photos, out)
    correct(out / "a_segmentation.png")
    (photos / "a.jpg").rename(photos / "z.jpg")
    if mask_too:
        (out / "a_segmentation.png").rename(out / "z_segmentation.png")
    assert segment(photos, out) == 0
    assert [(row["file"], row["area_px"], row["provenance"]) for row in rows(out)] == [("z.jpg", "1600", "corrected")]


def test_a_removed_photos_row_moves_to_a_table_of_its_own_until_it_is_back(photos, out):
    put(photos, "a.jpg", "b.jpg")
    segment(photos, out)
    before = rows(out)
    (photos / "a.jpg").unlink()
    segment(photos, out)
    assert (rows(out, "results_of_missing_photos.csv"), rows(out)) == (before[:1], before[1:])
    put(photos, "a.jpg")
    segment(photos, out)
    assert rows(out) == before and not (out / "results_of_missing_photos.csv").exists()


def test_the_rows_of_a_folder_that_is_out_of_reach_stay(photos, out):
    put(photos, "card1/a.jpg", "card2/b.jpg")
    segment(photos / "card1", out)
    shutil.rmtree(photos / "card1")
    segment(photos / "card2", out)
    assert column(out, "error_code") == {"a.jpg": "", "b.jpg": ""}


def test_a_corrected_mask_is_measured_and_drawn_and_says_so(photos, out, capsys):
    put(photos, "a.jpg")
    segment(photos, out, "--mm-per-pixel", 0.1, *EVERYTHING)
    automatic, overlay = rows(out)[0], (out / "a_overlay.png").read_bytes()
    corrected = correct(out / "a_segmentation.png")
    assert segment(photos, out, "--mm-per-pixel", 0.1) == 0 and "1 corrected" in capsys.readouterr().out
    row = rows(out)[0]
    assert (row["provenance"], row["area_mm2"], row["confidence"]) == ("corrected", "16.0", "")
    assert row["model_sha256"] == automatic["model_sha256"] and automatic["provenance"] == "automatic"
    assert (out / "a_segmentation.png").read_bytes() == corrected and (out / "a_overlay.png").read_bytes() != overlay
    assert json.loads((out / "coco.json").read_text())["annotations"][0]["bbox"] == [50, 30, 40, 40]
    (out / "a_segmentation.png").unlink()
    segment(photos, out, "--mm-per-pixel", 0.1)
    assert rows(out) == [automatic]


def test_a_mask_that_is_only_saved_again_is_no_correction(photos, out):
    put(photos, "a.jpg")
    segment(photos, out)
    before, mask = rows(out), out / "a_segmentation.png"
    mask.write_bytes(encoded(Image.open(mask).convert("RGB")))
    assert segment(photos, out) == 0 and rows(out) == before


def test_a_correction_that_cannot_be_read_is_an_error_and_is_left_alone(photos, out):
    put(photos, "a.jpg")
    segment(photos, out)
    mask = out / "a_segmentation.png"
    mask.write_bytes(halved := encoded(decoded(mask.read_bytes())[::2, ::2]))
    assert [segment(photos, out) for _ in range(2)] == [1, 1] and mask.read_bytes() == halved
    assert (rows(out)[0]["error_code"], rows(out)[0]["area_px"]) == ("mask_size_mismatch", "")


@pytest.mark.parametrize("measured_first", [False, True])
def test_a_correction_outlives_its_photos_replacement_and_returns_with_it(photos, out, measured_first):
    put(photos, "a.jpg")
    segment(photos, out)
    corrected = correct(out / "a_segmentation.png")
    if measured_first:
        segment(photos, out)
    put(photos, "a.jpg", seed=7)
    assert segment(photos, out) == 0 and shelved(out) == [corrected]
    assert (rows(out)[0]["area_px"], rows(out)[0]["provenance"]) == (area(photos / "a.jpg"), "automatic")
    put(photos, "a.jpg")
    assert segment(photos, out) == 0 and column(out, "area_px") == {"a.jpg": "1600"}


def test_an_edited_geojson_is_kept(photos, out):
    put(photos, "a.jpg")
    segment(photos, out, "--formats", "mask,geojson")
    (out / "a.geojson").write_text("{}")
    assert segment(photos, out, "--formats", "geojson,crop") == 0 and (out / "a.geojson").read_text() == "{}"
    correct(out / "a_segmentation.png")
    assert segment(photos, out) == 0 and shelved(out) == [b"{}"]


def test_a_photo_replaced_by_a_damaged_one_loses_its_figures_and_its_mask(photos, out):
    put(photos, "a.jpg")
    segment(photos, out)
    (photos / "a.jpg").write_bytes((photos / "a.jpg").read_bytes()[:2000])
    assert segment(photos, out) == 1 and column(out, "area_px") == {"a.jpg": ""} and not masks(out)


def test_an_old_row_does_not_return_from_another_shards_journal(photos, out):
    put(photos, "a.jpg", "b.jpg")
    segment(photos / "a.jpg", out)
    put(photos, "a.jpg", seed=7)
    assert segment(photos / "a.jpg", out, "--shard", "1/2") == segment(photos / "a.jpg", out, "--shard", "2/2") == 0
    segment(photos / "b.jpg", out)
    assert column(out, "area_px")["a.jpg"] == area(photos / "a.jpg")


def test_rows_outside_the_run_lose_their_figures_when_their_photo_or_mask_changes(photos, out):
    put(photos, "a.jpg", "b.jpg", "c.jpg", "d.jpg")
    segment(photos, out)
    put(photos, "a.jpg", seed=7)
    correct(out / "b_segmentation.png")
    os.utime(photos / "c.jpg")
    segment(photos / "d.jpg", out)
    assert [(row["error_code"], bool(row["area_px"])) for row in rows(out)] == [("outdated", False)] * 2 + [
        ("", True)
    ] * 2


def test_copying_photos_and_results_changes_nothing(photos, out, tmp_path, capsys):
    put(photos, "a.jpg", "b.jpg")
    segment(photos, out, *EVERYTHING)
    correct(out / "a_segmentation.png")
    segment(photos, out)
    copies = [shutil.copytree(f, tmp_path / "copy" / f.name, copy_function=shutil.copy) for f in (photos, out)]
    capsys.readouterr()
    assert segment(*copies, *EVERYTHING) == 0 and written(copies[1]) == written(out)
    assert capsys.readouterr().out.startswith("0 segmented (0 to review), 2 done before")


def test_a_copy_of_photos_and_results_is_a_study_of_its_own(tmp_path):
    put(tmp_path / "first/photos", "a.jpg")
    segment(tmp_path / "first/photos", tmp_path / "first/out")
    copy = shutil.copytree(tmp_path / "first", tmp_path / "second")
    put(copy / "photos", "a.jpg", seed=7)
    assert segment(copy / "photos", copy / "out") == 0
    assert column(copy / "out", "area_px") == {"a.jpg": area(copy / "photos/a.jpg")}


def test_the_crop_of_a_renamed_photo_does_not_become_a_photo(photos):
    put(photos, "a.jpg")
    segment(photos, photos, "--formats", "mask,crop")
    (photos / "a.jpg").rename(photos / "z.jpg")
    assert segment(photos, photos) == 0 and list(column(photos, "file")) == ["z.jpg"]
