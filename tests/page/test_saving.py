"""Work is saved and picked up again, and is never lost without a word."""

import json
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.page.driver import PHOTO, SIZE, SQUARE, flagged, photo_with_ruler, write_files
from tests.support import jpeg

RELEASED = Path(__file__).with_name("review-1")

WORK = {
    "a scale": lambda ui: ui.mark_scale(2),
    "a check": lambda ui: ui.press("Mark as checked"),
    "a method": lambda ui: ui.press("Clustering"),
    "half a border": lambda ui: (ui.press("Draw"), ui.click(*SQUARE[:2])),
    "a correction behind Undo": lambda ui: (ui.press("Clear border"), ui.press("Undo"), ui.download("Mask")),
    "a scale that a mask does not hold": lambda ui: (ui.mark_scale(2), ui.download("Mask")),
}


@pytest.mark.parametrize("work", WORK)
def test_leaving_or_removing_warns_of(ui, work):
    ui.add()
    assert not ui.warns_on_leaving()
    WORK[work](ui)
    assert ui.warns_on_leaving()
    with ui.page.expect_event("dialog"):
        ui.page.once("dialog", lambda dialog: dialog.dismiss())
        ui.press("Remove this photo")
    expect(ui["#list li"]).to_have_count(1)
    ui.download("Save review")
    assert ui.warns_on_leaving() == (work == "half a border")


def test_a_double_click_removes_one_photo_and_it_can_be_put_back(ui):
    for name in ("a.jpg", "b.jpg", "c.jpg"):
        ui.add(name)
    area = ui.shown_area()
    ui["#remove"].dblclick()
    expect(ui["#list b"]).to_have_text(["a.jpg", "b.jpg"])
    ui.press("Put it back")
    expect(ui["#name"]).to_have_text("c.jpg")
    assert ui.shown_area() == area


def test_a_saved_review_restores_every_border_scale_and_check_by_content(ui, automatic, tmp_path):
    files = {"drawn.jpg": jpeg(1, SIZE), "checked.jpg": photo_with_ruler(2), "doubtful.jpg": PHOTO}
    ui.add("drawn.jpg", files["drawn.jpg"])
    ui.draw_square()
    ui.mark_scale(2)
    ui.add("checked.jpg", files["checked.jpg"])
    ui.press("Clustering")
    ui.press("Mark as checked")
    ui.settle()
    ui.answer_with(flagged(automatic, "low_confidence", confidence=0.4))
    ui.add("doubtful.jpg")
    ui.mark_scale(3)
    before, (name, review) = ui.rows(), ui.download("Save review")

    ui.page.reload()
    renamed = {"doubtful.jpg": files["drawn.jpg"], "drawn.jpg": PHOTO}
    ui.drop(*write_files(tmp_path, renamed | {name: review}))
    ui.expect_photos(2)
    expect(ui["#list .status"]).to_have_text(["Needs review", "Drawn"])
    assert not ui.warns_on_leaving()
    _, review = ui.download("Save review")  # which must keep the photo that is not open

    ui.page.reload()
    ui.drop(*write_files(tmp_path, files))
    ui.expect_photos(3)
    ui.pick(name, review)
    expect(ui["#list .status"]).to_have_text(["Needs review", "Checked", "Drawn"])
    assert ui.rows() == before
    assert ui.page.context.storage_state(indexed_db=True) == {"cookies": [], "origins": []}


def test_a_review_of_the_first_format_opens_whole(ui):
    """The files in review-1 are never rewritten. Their model is one that no release has."""
    saved = json.loads((RELEASED / "review.json").read_text())["photos"]
    ui.drop(*RELEASED.iterdir())
    ui.expect_photos(len(saved))
    for entry in saved:
        ui.open(entry["file"])
        result = ui.result()
        assert np.allclose(result["outlines"], entry["outlines"])
        assert result["measurements"]["mm_per_pixel_x"] == pytest.approx(entry["scale"]["mm_per_pixel"], rel=0.002)
    rows = ui.rows()
    assert {name: (row["provenance"], row["model"], row["needs_review"]) for name, row in rows.items()} == {
        "synthetic-1.jpg": ("automatic", "retired", "true"),
        "synthetic-2.jpg": ("checked", "retired", "false"),
        "synthetic-3.jpg": ("corrected", "retired", "false"),
        "synthetic-4.jpg": ("drawn", "", "false"),
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "is damaged"),
        (lambda text: text.replace('"outlines":[[[', '"outlines":[[["x",'), "is damaged"),
        (lambda text: text.replace('"format_version":1', '"format_version":2'), "newer lesionseg"),
    ],
)
def test_a_review_that_cannot_be_opened_says_why(ui, change, message):
    ui.pick("review.json", change((RELEASED / "review.json").read_text()).encode())
    expect(ui["#notice"]).to_contain_text(message)


def test_a_review_is_not_put_on_another_photo_of_the_same_name(ui, automatic):
    ui.pick("review.json", (RELEASED / "review.json").read_bytes())
    expect(ui["#notice"]).to_contain_text("holds 4 photos")
    ui.add("synthetic-4.jpg")
    expect(ui["#notice"]).to_contain_text("not the photo that the review was saved for")
    assert ui.shown_area() == automatic["measurements"]["area_px"]
