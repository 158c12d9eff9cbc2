import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.change.pairs import ANOTHER, BEFORE, GROWN, SIZE


def settle(ui):
    expect(ui["#pair-verdict"]).to_have_attribute("aria-busy", "false")
    ui.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def open_pair(ui, after):
    ui.add("old.jpg", BEFORE[0])
    expect(ui["#pair-open"]).to_be_hidden()
    ui.add("<i>new.jpg", after[0])
    ui.press("Compare two photos")
    settle(ui)


def borders(ui):
    """Where after's border lies in each pane."""
    panes = ui["#pair-panes .stage"].all()
    boxes = [(pane.bounding_box(), pane.locator(".border").bounding_box()) for pane in panes]
    return [(border["x"] - pane["x"], border["y"] - pane["y"], border["width"]) for pane, border in boxes]


def test_two_photos_are_compared_with_linked_zoom_faded_and_printed_on_one_page(ui):
    open_pair(ui, GROWN)
    expect(ui["#pair-verdict"]).to_contain_text("Larger")
    expect(ui["#pair-figures"]).to_contain_text("Outward")
    ui.page.set_viewport_size({"width": 1280, "height": 640})
    expect(ui["#pair-print"]).to_be_in_viewport(ratio=1)
    settle(ui)

    width = borders(ui)[0][2]
    ui["#pair-panes .stage"].last.press("+")
    left, right = borders(ui)
    assert left == pytest.approx(right, abs=1) and left[2] == pytest.approx(1.5 * width, rel=0.05)

    ui.press("Fade")
    ui["#pair-share"].fill("0.8")
    expect(ui["#pair-panes image[opacity]"]).to_have_attribute("opacity", "0.8")
    expect(ui["#pair-panes .stage"].last).to_be_hidden()

    assert len(re.findall(rb"/Type /Page\b", ui.page.pdf(format="Letter"))) == 1
    ui.page.emulate_media(media="print")
    expect(ui["#pair-report"]).to_contain_text("After: <i>new.jpg", use_inner_text=True)
    expect(ui["#report"]).to_be_hidden()
    ui.page.emulate_media(media="screen")

    ui.press("Swap")
    expect(ui["#pair-verdict"]).to_contain_text("Smaller")
    assert ui.download("Picture")[1].startswith(b"\x89PNG")
    ui.keys("Escape")
    ui.page.emulate_media(media="print")
    expect(ui["#report"]).to_be_visible()
    expect(ui["#pair-report"]).to_be_hidden()


def test_photos_that_do_not_align_can_be_aligned_by_hand(ui):
    open_pair(ui, ANOTHER)
    expect(ui["#pair-warnings"]).to_contain_text("may not be the same lesion")
    expect(ui["#pair-fade"]).to_be_disabled()
    ui.press("Align by hand")
    for picture, spots in zip(ui["#pair-panes image"].all(), ([80, 560], [560, 80]), strict=True):
        expect(ui["#pair-align"]).to_be_disabled()
        box = picture.bounding_box()
        for x in spots:
            ui.page.mouse.click(box["x"] + box["width"] * x / SIZE[0], box["y"] + box["height"] / 2)
    ui.press("Align")
    settle(ui)
    expect(ui["#pair-warnings"]).to_contain_text("aligned by hand")
    with ui.page.expect_download() as started:
        ui["#pair-json"].click()
    (a, b, x), _ = json.loads(started.value.path().read_text())["transform"]
    assert (a, b) == pytest.approx((-1, 0), abs=0.02) and x == pytest.approx(SIZE[0], abs=8)


def test_a_border_that_a_person_drew_is_sent_in(ui):
    ui.add("old.jpg", BEFORE[0])
    ui.draw_square()
    ui.add("new.jpg", GROWN[0])
    ui.press("Compare two photos")
    expect(ui["#pair-figures"]).to_contain_text("The border before is drawn by a person")
    ui["#pair-keep"].uncheck()
    expect(ui["#pair-figures"]).to_contain_text("The border before is automatic")


def test_photos_whose_saved_model_is_gone_can_be_compared(ui):
    saved = Path(__file__).with_name("review-1")
    ui.drop(saved / "review.json", saved / "synthetic-1.jpg", saved / "synthetic-2.jpg")
    ui.expect_photos(2)
    ui.press("Compare two photos")
    settle(ui)
    expect(ui["#pair-json"]).to_be_enabled()
