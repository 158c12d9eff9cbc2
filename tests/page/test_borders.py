"""Correcting a border."""

import json
import re
import shutil

import numpy as np
import pytest
import shapely
from playwright.sync_api import expect

from lesionseg.analysis.warnings import MESSAGES
from lesionseg.reading.synthetic import synthetic_photo
from tests.page.driver import PHOTO, SIZE, SQUARE, Driver, circle, flagged, table
from tests.support import ROOT, decoded, encoded, jaccard, jpeg, running_server


def gap(outline, point):
    return shapely.LinearRing(outline).distance(shapely.Point(point))


def test_upload_correct_calibrate_and_download(ui, automatic, server):
    addresses = []
    ui.page.on("request", lambda request: addresses.append(request.url))
    ui.add()
    before = decoded(automatic["mask_png"])
    assert np.array_equal(ui.mask(), before)
    assert ui.shown_area() == automatic["measurements"]["area_px"]

    x, y = max(automatic["outlines"][0])
    ui.press("Adjust")
    ui.drag((x, y), (x + 40, y))
    area = ui.shown_area()
    assert ui.warns_on_leaving()
    name, png = ui.download("Mask")
    after = decoded(png)
    assert name == "mole_segmentation.png"
    assert not ui.warns_on_leaving()
    assert after[int(y), int(x) + 35] and not after[int(y), int(x) + 45]
    assert np.array_equal(after[:, :300], before[:, :300])
    assert area == np.count_nonzero(after) > np.count_nonzero(before)

    ui.press("Scale")
    ui.drag((100, 400), (300, 400))
    ui["#length"].fill("0")
    ui.press("Set scale")
    expect(ui["#scale-text"]).to_contain_text("No scale")
    ui["#length"].fill("2,5")
    ui.press("Set scale")
    [row] = table(ui.download("CSV")[1])
    assert float(row["mm_per_pixel_x"]) == pytest.approx(2.5 / 200, rel=0.005)
    assert float(row["area_mm2"]) == pytest.approx(area * (2.5 / 200) ** 2, rel=0.01)
    assert ui.shown_area() == pytest.approx(float(row["area_mm2"]), abs=0.051)
    assert (row["file"], row["provenance"], row["confidence"]) == ("mole.jpg", "corrected", "")
    [feature] = json.loads(ui.download("GeoJSON")[1])["features"]
    assert feature["properties"]["measurements"]["area_mm2"] == float(row["area_mm2"])
    red, green, _ = decoded(ui.download("Overlay")[1])[int(y), int(x) + 37 : int(x) + 43].astype(int).T
    assert (green - red).max() > 100
    expect(ui['[data-download="dicom-seg"]']).to_be_hidden()

    ui.press("Undo")
    assert np.array_equal(ui.mask(), before)
    ui.press("Redo")
    assert np.array_equal(ui.mask(), after)

    assert all(address.removeprefix("blob:").startswith(server.url) for address in addresses)
    assert ui.page.context.storage_state(indexed_db=True) == {"cookies": [], "origins": []}
    assert ui.page.evaluate("async () => sessionStorage.length + (await caches.keys()).length") == 0


def test_a_click_puts_the_border_through_it(ui, automatic, client):
    ui.add()
    expect(ui["[data-tool] >> nth=0"]).to_have_attribute("aria-pressed", "true")
    (x, y), (left_x, left_y) = max(automatic["outlines"][0]), min(automatic["outlines"][0])
    for point in ((x + 30, y), (left_x + 25, left_y)):
        ui.click(point)
        ui.settle()
        assert gap(ui.shown_outline(), point) < 4
    result = ui.result()
    assert (result["provenance"], result["model"], len(result["points"])) == ("corrected", automatic["model"], 2)
    points = ";".join(f"{x},{y}" for x, y in result["points"])
    assert np.array_equal(
        ui.mask(), decoded(client.post(f"/segment?format=mask&points={points}", content=PHOTO).content)
    )
    ui.drag((320, 240), (360, 240))
    assert len(ui.result()["points"]) == 2
    ui.press("Restore automatic")
    assert ui.shown_area() == automatic["measurements"]["area_px"]


def test_a_click_on_a_large_photo_shows_before_the_original_is_sent_again(ui, client):
    factor = 4
    data = encoded(synthetic_photo(0, (factor * SIZE[0], factor * SIZE[1]))[0], "JPEG", quality=97)
    ui.add("large.jpg", data)
    x, y = max(map(tuple, ui.shown_outline()))
    point = (x + 100, y)
    originals = ui.hold("**/segment?*row=true*")
    ui.click(np.divide(point, factor))
    ui.until(lambda: originals)
    assert gap(ui.shown_outline(), point) < 4 * factor
    expect(ui["#sizes"]).to_have_attribute("aria-busy", "true")
    originals[0].continue_()
    ui.settle()
    [(x, y)] = ui.result()["points"]
    assert ui.shown_area() == client.post(f"/segment?points={x},{y}", content=data).json()["measurements"]["area_px"]


def test_a_click_bends_a_drawn_border_and_keeps_the_rest_of_it(ui):
    ui.add()
    ui.draw_square()
    ui.press("Fix")
    ui.click((450, 240))
    ui.settle()
    assert max(gap(ui.shown_outline(), point) for point in ((450, 240), (220, 140), (220, 340))) < 2
    assert (ui.result()["provenance"], ui.result()["model"]) == ("drawn", None)


def test_the_border_goes_from_tight_to_wide(ui):
    ui.add()
    areas = {}
    for style in ("Tight", "Wide", "Balanced"):
        ui.press(style)
        areas[style] = ui.shown_area()
        assert ui.result()["style"] == style.lower()
    assert areas["Tight"] < areas["Balanced"] < areas["Wide"]


def test_another_lesion_is_shown_and_a_click_picks_it(ui, automatic):
    ring = [[20, 20], [90, 20], [90, 90], [20, 90]]
    other = {"at": [55, 55], "outlines": [ring], "area_px": 4900}
    picked = automatic | {"outlines": [ring]}
    ui.answer_with(flagged(automatic, "several_lesions", other_lesions=[other]), picked)
    ui.add()
    assert ui.shown_outline("#other-lesions").tolist() == ring
    with ui.page.expect_request(re.compile(r"segment\?.*at=55.0%2C55.0")):
        ui.click((30, 80))
    ui.settle()
    assert ui.shown_outline().tolist() == ring


def test_a_clinics_own_model_is_chosen_and_kept_for_the_next_photos(page, tmp_path):
    shutil.copytree(ROOT / "models" / "fast", tmp_path / "ours")
    with running_server(models_dir=tmp_path) as server:
        page.goto(server.url)
        ui = Driver(page)
        ui.add("checked.jpg")
        ui.press("Mark as checked")
        ui.add("untouched.jpg")
        ui.add("chosen.jpg")
        ui["#model"].select_option("ours")
        ui.press("Use for all photos")
        ui.add("later.jpg")
        assert [row["model"] for row in ui.rows().values()] == ["default", "ours", "ours", "ours"]


def test_a_stroke_from_border_to_border_replaces_that_stretch(ui):
    ui.add()
    ui.draw_square()
    assert ui.shown_area() == pytest.approx(200 * 200, rel=0.01)
    ui.drag((420, 200), (480, 200), (480, 280), (420, 280))
    assert ui.shown_area() == pytest.approx(200 * 200 + 60 * 80, rel=0.01)
    ui.drag((260, 340), (260, 140))
    assert ui.shown_area() == pytest.approx(160 * 200 + 60 * 80, rel=0.01)


@pytest.mark.parametrize("turns", [0.94, 1.1])
def test_a_loop_that_starts_near_the_old_border_is_the_new_border(ui, turns):
    ui.add()
    ui.draw_square()
    ui.drag(*circle(365, 240, 50, turns))
    assert ui.shown_area() == pytest.approx(np.pi * 50**2, rel=0.06)


def test_a_loop_of_points_that_starts_and_ends_near_the_old_border_is_the_new_border(ui):
    ui.add()
    ui.draw_square()
    points = circle(378, 240, 40)[::2]
    ui.click(*points)
    assert ui.shown_area() == pytest.approx(shapely.Polygon(points).area, rel=0.05)


def test_a_narrow_notch_is_no_loop_and_the_other_part_can_be_kept(ui):
    ui.add()
    ui.draw_square()
    ui.drag((420, 230), (320, 230), (320, 255), (420, 255))
    assert ui.shown_area() == pytest.approx(200 * 200 - 100 * 25, rel=0.01)
    ui.press("Keep the other part")
    assert ui.shown_area() == pytest.approx(100 * 25, rel=0.05)


def test_a_stroke_may_overshoot_and_shows_its_result_before_it_is_released(ui):
    ui.add()
    ui.draw_square()
    ui.drag((380, 200), (480, 200), (480, 280), (370, 280), release=False)
    expected = 200 * 200 + 60 * 80
    assert shapely.Polygon(ui.shown_outline("#preview")).area == pytest.approx(expected, rel=0.01)
    assert ui.shown_area() == pytest.approx(200 * 200, rel=0.01)
    ui.page.mouse.up()
    assert ui.shown_area() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("ending", ["Finish", "first point"])
def test_a_stretch_is_redrawn_point_by_point(ui, ending):
    ui.add()
    ui.draw_square()
    ui.click((420, 200), (480, 200), (480, 280), (420, 280))
    expect(ui["#hint"]).to_contain_text("back on the border, then choose Finish")
    ui.press("Finish") if ending == "Finish" else ui.click((420, 200))
    assert ui.shown_area() == pytest.approx(200 * 200 + 60 * 80, rel=0.01)


def test_placed_points_outlast_undo_another_tool_and_cancel(ui):
    ui.add()
    ui.press("Clear border")
    ui.press("Draw")
    ui.click(*SQUARE, (100, 100))
    for button in ("Undo", "Undo", "Redo", "Move", "Draw", "Cancel", *["Redo"] * 4, "Finish"):
        ui.press(button)
    assert ui.shown_area() == pytest.approx(200 * 200, rel=0.01)


def test_a_slip_in_adjust_is_no_correction(ui, automatic):
    ui.answer_with(flagged(automatic, "low_confidence"))
    ui.add()
    x, y = max(automatic["outlines"][0])
    ui.press("Adjust")
    ui.drag((x, y), (x + 3, y + 1))
    ui.drag((x, y), (x + 30, y), (x, y))
    expect(ui["#verdict"]).to_contain_text("Needs review")
    expect(ui["#undo"]).to_be_disabled()


def test_warnings_are_those_of_the_border_that_is_shown(ui, automatic):
    ui.answer_with(flagged(automatic, "low_confidence", "low_contrast"))
    ui.add()
    expect(ui["#report"]).to_contain_text(MESSAGES["low_confidence"])
    ui.press("Mark as checked")
    ui.settle()
    expect(ui["#report"]).not_to_contain_text(MESSAGES["low_confidence"])
    [feature] = json.loads(ui.download("GeoJSON")[1])["features"]
    assert feature["properties"]["metadata"]["needs_review"] == "false"
    assert (ui.result()["provenance"], ui.result()["model"]) == ("checked", automatic["model"])
    ui.press("Draw")
    for ring, holds in ((circle(70, 70, 40), True), (automatic["outlines"][0][::12], False)):
        ui.drag(*ring, ring[0])
        ui.settle()
        assert ("low_contrast" in ui.rows()["mole.jpg"]["warnings"]) == holds
        for place in ("#warnings", "#report"):
            assert (MESSAGES["low_contrast"] in ui[place].text_content()) == holds


def test_a_border_is_drawn_point_by_point_where_none_was_found(ui, automatic):
    ui.answer_with(flagged(automatic, "no_lesion", outlines=[], confidence=0))
    ui.add()
    expect(ui["#verdict"]).to_contain_text("No lesion found")
    ui.press("Draw")
    for point in [*SQUARE, SQUARE[0]]:
        ui.page.touchscreen.tap(*ui.on_screen(point))
    expect(ui["#verdict"]).to_contain_text("Drawn by hand")
    square = np.zeros(SIZE[::-1])
    square[140:340, 220:420] = 1
    assert jaccard(ui.mask(), square) > 0.98
    expect(ui["#warnings li"]).to_have_count(0)


def test_one_finger_adjusts_and_two_zoom_without_editing(ui):
    ui.add()
    ui.draw_square()
    ui.press("Adjust")
    width, outline = ui["#picture"].bounding_box()["width"], ui.shown_outline()
    ui.touch([(220, 240), (420, 240)], [(170, 240), (470, 240)], [(120, 240), (520, 240)])
    ui.settle()
    assert ui["#picture"].bounding_box()["width"] == pytest.approx(2 * width, rel=0.03)
    assert np.array_equal(ui.shown_outline(), outline)
    ui.touch([(420, 240)], [(435, 240)], [(450, 240)])
    ui.settle()
    assert ui.shown_outline()[:, 0].max() == pytest.approx(450, abs=1)


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(ui):
    ui.add()
    at, corner = ui.on_screen((300, 230)), ui.on_screen((0, 0))
    ui.page.mouse.move(*at)
    ui.page.mouse.wheel(0, -500)
    ui.settle()
    assert ui.on_screen((0, 0))[0] < corner[0] - 100
    assert ui.on_screen((300, 230)) == pytest.approx(at, abs=1.5)
    ui.drag((300, 230), (320, 230))
    assert ui.on_screen((280, 230)) == pytest.approx(at, abs=1.5)


def test_the_keyboard_alone_draws_adjusts_calibrates_and_downloads(ui):
    ui.add()
    zoom = ui["#picture"].bounding_box()["width"] / SIZE[0]
    ui["#no-lesion"].press("Enter")
    ui.keys("d", "Space")
    for arrow in ("ArrowRight", "ArrowDown", "ArrowLeft"):
        ui.keys(*[arrow] * 8, "Space")
    ui.keys("Enter")
    drawn = ui.shown_area()
    assert drawn == pytest.approx((80 / zoom) ** 2, rel=0.04)
    ui.keys("a", "ArrowRight", "ArrowUp")
    assert ui.shown_area() > drawn
    ui.keys("Control+z")
    assert ui.shown_area() == drawn
    ui.keys("s", "Space", *["ArrowRight"] * 8, "Space", "4", "Enter")
    assert ui.shown_area() == pytest.approx(16, rel=0.04)
    ui.keys("+")
    assert ui["#picture"].bounding_box()["width"] == pytest.approx(1.5 * zoom * SIZE[0], rel=0.01)
    for _ in range(30):
        ui.keys("Tab")
        if ui['[data-download="mask"]:focus'].count():
            break
    with ui.page.expect_download() as started:
        ui.keys("Enter")
    assert np.count_nonzero(decoded(started.value.path().read_bytes())) == drawn


def test_the_methods_are_compared_and_either_is_chosen(ui, client, automatic):
    clustered = decoded(client.post("/segment?method=clustering&format=mask", content=PHOTO).content)
    ui.add()
    ui["#compare"].check()
    expect(ui["#comparison"]).to_contain_text("overlap")
    shown = int(re.search(r"(\d+)%", ui["#comparison"].inner_text())[1])
    assert shown == pytest.approx(100 * jaccard(clustered, decoded(automatic["mask_png"])), abs=1)
    ui.press("Clustering")
    assert np.array_equal(ui.mask(), clustered)
    assert ui.result()["method"] == "clustering"


def test_a_late_reply_lands_on_neither_another_edit_nor_another_photo(ui, automatic):
    ui.add()
    held = ui.hold("**/measure?*", times=1)
    ui.press("Clear border")
    ui.until(lambda: held)
    expect(ui["#sizes dd"].first).to_contain_text("…")
    ui.press("Undo")
    ui.add("other.jpg", jpeg(seed=1, size=SIZE))
    other = ui.shown_area()
    held[0].continue_()
    assert ui.shown_area() == other
    ui.open("mole.jpg")
    assert ui.shown_area() == automatic["measurements"]["area_px"]
    ui.press("Redo")
    assert ui.shown_area() == 0
