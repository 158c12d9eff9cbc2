"""Adding photos, masks and folder runs, and what their downloads are called."""

import csv
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.page.driver import PHOTO, SIZE, photo_with_ruler, table, write_files
from tests.service.support import PATIENT, audit_line, patients_dicom
from tests.support import LESIONSEG, decoded, encoded, jpeg, program

PATIENTS = {f"{patient}/IMG_0001.JPG": jpeg(seed, SIZE) for seed, patient in enumerate(("Zoë", "anna", "bob"))}


def blob(left):
    mask = np.zeros(SIZE[::-1], np.uint8)
    mask[100:200, left : left + 150] = 255
    mask[120:130, left + 20 : left + 33] = 0
    return mask


def test_a_dropped_folder_is_in_every_name_row_and_mask_and_is_added_once(ui, client, tmp_path):
    clutter = {"anna/Thumbs.db": b"\xd0\xcf\x11\xe0", "desktop.ini": b"\xff\xfe[\0", ".trash/old.jpg": PHOTO}
    write_files(tmp_path / "clinic", PATIENTS | clutter)
    ui.drop(tmp_path / "clinic")
    ui.expect_photos(3)
    assert sorted(ui["#list b"].all_text_contents()) == [f"clinic/{name}" for name in PATIENTS]
    (tmp_path / "masks.zip").write_bytes(ui.download("All masks")[1])
    subprocess.run([program("unzip"), "-q", "masks.zip"], cwd=tmp_path, check=True)
    rows = {row["file"]: row for row in table((tmp_path / "measurements.csv").read_bytes())}
    for name, data in PATIENTS.items():
        mask = f"clinic/{name.removesuffix('.JPG')}_segmentation.png"
        assert rows[f"clinic/{name}"]["mask"] == mask
        assert (tmp_path / mask).read_bytes() == client.post("/segment?format=mask", content=data).content
        (tmp_path / mask).unlink()
    ui.open("clinic/anna/IMG_0001.JPG")
    assert ui.download("Mask")[0] == "clinic_anna_IMG_0001_segmentation.png"

    ui["#folder"].set_input_files(tmp_path / "clinic")
    expect(ui["#notice"]).to_contain_text("3 photos had been added already")
    ui["#files"].set_input_files(tmp_path / "clinic/bob/IMG_0001.JPG")
    expect(ui["#notice"]).to_contain_text("1 photo had been added already")
    expect(ui["#list li"]).to_have_count(3)


def test_pasted_photos_are_numbered_and_other_files_are_named(ui):
    ui.page.evaluate(
        """files => {
            const clipboardData = new DataTransfer();
            for (const [name, bytes] of files) clipboardData.items.add(new File([new Uint8Array(bytes)], name));
            dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
        }""",
        [*(("image.png", list(jpeg(seed, (256, 192)))) for seed in (0, 1)), ("notes.pdf", list(b"%PDF-1.7"))],
    )
    expect(ui["#notice"]).to_contain_text("notes.pdf (a PDF document)")
    ui.expect_photos(2)
    assert sorted(ui["#list b"].all_inner_texts()) == ["image (2).png", "image.png"]


def test_file_names_stay_text_and_namesakes_get_masks_of_their_own(ui):
    names = ["<img src=x onerror=alert(1)>.jpg", '=1+1,"é".jpg', "a.jpg", "a.png"]
    for name in names:
        ui.add(name)
        assert ui["#name"].text_content() == ui["#report-name"].text_content() == name
    assert sorted(ui["#list b"].all_text_contents()) == names
    expect(ui["#workspace img, #report img"]).to_have_count(0)
    archive = ui.all_masks()
    assert archive.namelist()[2:4] == ["a.jpg_segmentation.png", "a.png_segmentation.png"]
    assert [row["file"] for row in table(archive.read("measurements.csv"))] == [names[0], f"'{names[1]}", *names[2:]]


def test_the_columns_are_the_same_when_the_first_file_fails(ui):
    ui.pick("broken.jpg", PHOTO[:900])
    expect(ui["#progress"]).to_contain_text("1 failed")
    ui.add()
    failed, good = ui.rows().values()
    assert list(failed) == list(table(ui.download("CSV")[1])[0])
    assert failed["error"] and failed["error_code"] and not good["error"]


def test_a_mask_opens_with_its_photo_whichever_comes_first(ui, tmp_path):
    files = {"a.jpg": PHOTO, "a_segmentation.png": encoded(blob(50)), "b.jpg": PHOTO, "b_mask.png": encoded(blob(300))}
    a, a_mask, b, b_mask = write_files(tmp_path, files)
    ui.drop(a_mask)
    expect(ui["#notice"]).to_contain_text("Add each mask with its photo")
    ui.drop(a, b)
    ui.expect_photos(2)
    ui.drop(b_mask)
    expect(ui["#list .status"]).to_have_text(["From a mask"] * 2)
    assert not ui.warns_on_leaving()
    for name, left in (("a.jpg", 50), ("b.jpg", 300)):
        ui.open(name)
        ui.mark_scale(2)  # which measures the outlines, not the file
        assert np.array_equal(ui.mask(), blob(left))
    ui.press("Clear border")
    ui.drop(b, b_mask)
    expect(ui["#notice"]).to_contain_text("added already")
    assert ui.shown_area() == 0
    ui.page.once("dialog", lambda dialog: dialog.accept())
    ui.press("Remove this photo")
    ui.add("b.jpg", jpeg(1, SIZE))
    assert ui.result()["provenance"] == "automatic"


def test_a_mask_that_does_not_fit_is_reported_on_its_photo(ui, tmp_path, automatic):
    ui.drop(*write_files(tmp_path, {"a.jpg": PHOTO, "a_segmentation.png": encoded(blob(50)[:300])}))
    assert ui.shown_area() == automatic["measurements"]["area_px"]
    expect(ui["#warnings"]).to_contain_text("a_segmentation.png was not used")


def test_a_folder_run_opens_with_its_borders_scale_and_provenance(ui, tmp_path):
    photos, results = tmp_path / "photos", tmp_path / "results"
    write_files(photos, PATIENTS)
    options = ["--model", "fast", "--mm-per-pixel", "0.02", "--overlays"]
    subprocess.run([LESIONSEG, "segment", photos, "--out", results, *options], check=True)
    run = {row["file"]: row for row in table((results / "results.csv").read_bytes())}
    (results / "anna/IMG_0001_segmentation.png").write_bytes(encoded(blob(50)))
    moved = results / next(row["mask"] for file, row in run.items() if not file.startswith(("anna/", "bob/")))
    moved.write_bytes(encoded(np.roll(decoded(moved.read_bytes()), 1, axis=1)))  # its area stays
    ui.drop(photos, results)
    ui.expect_photos(3)
    rows, archive = ui.rows(), ui.all_masks()
    for row in run.values():
        assert np.array_equal(
            decoded(archive.read(f"photos/{row['mask']}")), decoded((results / row["mask"]).read_bytes())
        )
    same = ("model", "model_sha256", "provenance", "confidence", "needs_review", "area_mm2")
    assert [rows["photos/bob/IMG_0001.JPG"][column] for column in same] == [run["bob/IMG_0001.JPG"][c] for c in same]
    assert [rows["photos/anna/IMG_0001.JPG"][column] for column in same[:3:2]] == ["fast", "corrected"]
    assert sorted(row["provenance"] for row in rows.values()) == ["automatic", "corrected", "corrected"]


def test_a_table_of_the_first_format_without_its_manifest_says_that_the_checksum_is_unknown(ui):
    run = Path(__file__).parents[1] / "batch/format1"
    ui.drop(run / "photos/a.jpg", run / "out/a_segmentation.png", run / "out/results.csv")
    ui.expect_photos(1)
    row = ui.rows()["a.jpg"]
    assert (row["provenance"], row["method"], row["model_sha256"]) == ("automatic", "clustering", "unknown")


def test_a_run_of_the_first_format_opens_and_gives_no_mask_to_another_patient(ui, tmp_path):
    write_files(tmp_path / "photos", {"anna/IMG.jpg": PHOTO, "carl/IMG.jpg": photo_with_ruler()})
    manifest = {"format_version": 1, "model": {"sha256": "ab" * 32}, "settings": {"mm_per_pixel": None}}
    masks = {"anna/IMG_segmentation.png": encoded(blob(50)), "bob/IMG_segmentation.png": encoded(blob(300))}
    write_files(tmp_path / "results", masks | {"manifest.json": json.dumps(manifest).encode()})
    with (tmp_path / "results/results.csv").open("w", encoding="utf-8-sig", newline="") as file:
        rows = [["file", "mask", "method", "model", "confidence", "needs_review", "warnings", "area_px"]]
        for mask in masks:
            photo = mask.replace("_segmentation.png", ".jpg")
            rows.append([photo, mask, "unet", "retired", 0.41, "true", "low_confidence", np.count_nonzero(blob(50))])
        csv.writer(file).writerows(rows)
    ui.drop(tmp_path / "photos", tmp_path / "results")
    ui.expect_photos(2)
    ui.open("photos/anna/IMG.jpg")
    expect(ui["#verdict"]).to_contain_text("41%")
    assert np.array_equal(ui.mask(), blob(50))
    result = ui.result()
    assert (result["model"], result["needs_review"]) == ({"name": "retired", "sha256": "ab" * 32}, True)
    assert ui.rows()["photos/carl/IMG.jpg"]["model"] == "default"


@pytest.mark.parametrize(("route", "field"), [("files", "files"), ("table", "rows")])
def test_the_pages_routes_refuse_what_it_would_not_send(client, route, field):
    for text in ("{", "[1]", '[{"name": []}]'):
        assert client.post(f"/review/{route}", files={field: text}).json()["code"] == "bad_field"


def test_the_pages_routes_log_no_name(client, server):
    listing = json.dumps([{"name": f"{PATIENT}/a.jpg", "content": ""}, {"name": f"{PATIENT}.csv", "content": ""}])
    for route, field, value in (("photo", "file", patients_dicom()), ("files", "files", listing)):
        reply = client.post(f"/review/{route}", files={field: value})
        assert PATIENT in reply.text
        assert audit_line(server, reply)["route"] == f"/review/{route}"
    assert PATIENT not in server.log()
