import io
import json
import re
import zipfile

import numpy as np
import pydicom
import pytest
from playwright.sync_api import expect

from lesionseg.analysis.warnings import MESSAGES
from lesionseg.evaluation.datasets import find_pairs
from lesionseg.reading.synthetic import synthetic_photo
from tests.page.driver import SIZE, SQUARE, Driver, table
from tests.support import decoded, jaccard, jpeg, running_server

PHOTO = jpeg(size=SIZE)


@pytest.fixture(scope="module")
def automatic(client):
    return client.post("/segment", content=PHOTO).json()


def answer_with(page, result):
    """Stand in for the next reply of /segment, so that a test does not depend on the model's opinion."""
    page.route("**/segment?*", lambda route: route.fulfill(json=result), times=1)


def flagged(result, *codes, **fields):
    warnings = [{"code": code, "message": MESSAGES[code]} for code in codes]
    return result | {"needs_review": bool(codes), "warnings": warnings} | fields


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
    assert (row["file"], row["corrected"], row["confidence"]) == ("mole.jpg", "true", "")
    [feature] = json.loads(ui.download("GeoJSON")[1])["features"]
    assert feature["properties"]["measurements"]["area_mm2"] == float(row["area_mm2"])
    red, green, _ = decoded(ui.download("Overlay")[1])[int(y), int(x) + 37 : int(x) + 43].astype(int).T
    assert (green - red).max() > 100
    expect(ui['[data-download="dicom-seg"]']).to_be_hidden()

    ui.press("Undo")
    assert ui.shown_area() == area
    ui.press("Undo")
    assert np.array_equal(ui.mask(), before)
    ui.press("Redo")
    assert np.array_equal(ui.mask(), after)

    assert all(address.removeprefix("blob:").startswith(server.url) for address in addresses)
    assert ui.page.context.storage_state(indexed_db=True) == {"cookies": [], "origins": []}
    assert ui.page.evaluate("async () => sessionStorage.length + (await caches.keys()).length") == 0


def test_a_stroke_from_border_to_border_replaces_that_stretch(ui):
    ui.add()
    ui.draw_square()
    assert ui.shown_area() == pytest.approx(200 * 200, rel=0.01)
    ui.drag((420, 200), (480, 200), (480, 280), (420, 280))
    assert ui.shown_area() == pytest.approx(200 * 200 + 60 * 80, rel=0.01)
    ui.drag((260, 340), (260, 140))
    assert ui.shown_area() == pytest.approx(160 * 200 + 60 * 80, rel=0.01)


def test_a_border_is_drawn_point_by_point_where_none_was_found(ui, automatic):
    answer_with(ui.page, flagged(automatic, "no_lesion", outlines=[], confidence=0))
    ui.add()
    expect(ui["#verdict"]).to_contain_text("No lesion found")
    ui.press("Draw")
    for point in [*SQUARE, SQUARE[0]]:
        ui.page.touchscreen.tap(*ui.on_screen(point))
    expect(ui["#verdict"]).to_contain_text("Corrected by hand")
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
    for _ in range(20):
        ui.keys("Tab")
        if ui['[data-download="mask"]:focus'].count():
            break
    with ui.page.expect_download() as started:
        ui.keys("Enter")
    assert np.count_nonzero(decoded(started.value.path().read_bytes())) == drawn


def test_photos_to_review_come_first_and_a_bad_file_stops_no_other(ui, automatic):
    ui.pick("notes.pdf", b"%PDF-1.7" + bytes(200))
    expect(ui["#placeholder"]).to_contain_text("PDF")
    for name, codes, confidence in (("sure", [], 0.9), ("unsure", ["low_confidence"], 0.5)):
        answer_with(ui.page, flagged(automatic, *codes, confidence=confidence))
        ui.add(f"{name}.jpg")
    answer_with(ui.page, flagged(automatic, "low_confidence", confidence=0.3))
    ui.add("worst.jpg")
    expect(ui["#list b"]).to_have_text(["worst.jpg", "unsure.jpg", "notes.pdf", "sure.jpg"])
    expect(ui["#verdict"]).to_contain_text(re.compile("Low confidence.*30%"))
    expect(ui["#warnings"]).to_have_text(MESSAGES["low_confidence"])
    ui.press("Mark as checked")
    ui.keys("n")
    expect(ui["#name"]).to_have_text("unsure.jpg")
    expect(ui["#list b"]).to_have_text(["unsure.jpg", "notes.pdf", "sure.jpg", "worst.jpg"])
    rows = table(ui.download("All measurements")[1])
    assert [bool(row["error"]) for row in rows] == [True, False, False, False]


def test_photos_are_dropped_and_pasted_and_masks_left_out(ui):
    ui.page.evaluate(
        """bytes => {
            const holding = (...names) => {
                const transfer = new DataTransfer();
                for (const name of names) transfer.items.add(new File([new Uint8Array(bytes)], name));
                return transfer;
            };
            dispatchEvent(new DragEvent("drop", {dataTransfer: holding("a.jpg", "a_segmentation.png")}));
            dispatchEvent(new ClipboardEvent("paste", {clipboardData: holding("image.png", "image.png")}));
        }""",
        list(jpeg(size=(256, 192))),
    )
    expect(ui["#progress"]).to_contain_text("3 photos")
    assert sorted(ui["#list b"].all_inner_texts()) == ["a.jpg", "image (2).png", "image.png"]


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
    held = []
    ui.page.route("**/measure?*", lambda route: held.append(route), times=1)
    with ui.page.expect_request("**/measure?*"):
        ui.press("Clear border")
    expect(ui["#sizes dd"].first).to_contain_text("…")
    ui.press("Undo")
    ui.add("other.jpg", jpeg(seed=1, size=SIZE))
    other = ui.shown_area()
    with ui.page.expect_request_finished(lambda request: "/measure" in request.url):
        held[0].continue_()
    assert ui.shown_area() == other
    ui['#list [title="mole.jpg"]'].click()
    assert ui.shown_area() == automatic["measurements"]["area_px"]
    ui.press("Redo")
    assert ui.shown_area() == 0


def test_a_busy_service_is_asked_again_and_a_failure_loses_no_correction(ui):
    ui.page.route("**/segment?*", lambda route: route.fulfill(status=503), times=1)
    ui.add()
    ui.page.route("**/measure?*", lambda route: route.abort(), times=1)
    ui.press("Clear border")
    expect(ui["#measure-error"]).to_contain_text("could not be sent")
    expect(ui["#print"]).to_be_disabled()
    ui.press("Measure again")
    assert ui.shown_area() == 0
    ui.page.once("dialog", lambda dialog: dialog.dismiss())
    ui.press("Remove this photo")
    expect(ui["#list li"]).to_have_count(1)
    ui.page.once("dialog", lambda dialog: dialog.accept())
    ui.press("Remove this photo")
    expect(ui["#welcome"]).to_be_visible()


def test_file_names_stay_text_and_masks_pair_with_their_photos(ui, tmp_path):
    names = ["<img src=x onerror=alert(1)>.jpg", '=1+1,"é".jpg', "a.jpg", "a.png"]
    for name in names:
        ui.add(name)
        assert ui["#name"].text_content() == ui["#report-name"].text_content() == name
        (tmp_path / name).write_bytes(PHOTO)
    assert sorted(ui["#list b"].all_text_contents()) == names
    expect(ui["#workspace img, #report img"]).to_have_count(0)
    zipfile.ZipFile(io.BytesIO(ui.download("All masks")[1])).extractall(tmp_path)
    rows = table((tmp_path / "measurements.csv").read_bytes())
    assert [row["file"] for row in rows] == [names[0], f"'{names[1]}", *names[2:]]
    pairs = find_pairs(tmp_path)
    assert len({pair.mask for pair in pairs}) == len(names)
    assert all(pair.read()[1].any() for pair in pairs)


def test_a_dicom_file_is_shown_with_its_own_scale_and_gives_a_segmentation(ui):
    source, file = pydicom.Dataset(), io.BytesIO()
    source.SOPClassUID = pydicom.uid.DermoscopicPhotographyImageStorage
    source.StudyInstanceUID, source.SeriesInstanceUID = "1.2.3", "1.2.3.4"
    source.PixelSpacing = [0.02, 0.02]
    source.set_pixel_data(synthetic_photo(size=SIZE)[0], "RGB", 8)
    source.save_as(file, enforce_file_format=True)
    ui.add("IM0001", file.getvalue())
    expect(ui["#scale-text"]).to_have_text("Scale from the DICOM file: 0.02 mm per pixel.")
    ui.draw_square()
    assert ui.shown_area() == pytest.approx(16, abs=0.2)
    name, data = ui.download("DICOM SEG")
    segmentation = pydicom.dcmread(io.BytesIO(data))
    assert (name, segmentation.StudyInstanceUID) == ("IM0001_segmentation.dcm", "1.2.3")
    assert jaccard(segmentation.pixel_array, ui.mask()) == 1


def test_the_report_is_one_page_even_with_a_long_name_and_many_warnings(ui, automatic):
    answer_with(ui.page, flagged(automatic, *(code for code in MESSAGES if code != "no_lesion")))
    ui.add(f"{'long name ' * 24}.jpg")
    for paper in ("A4", "Letter"):
        pdf = ui.page.pdf(format=paper)
        assert len(re.findall(rb"/Type /Page\b", pdf)) == 1
        assert b"/Subtype /Image" in pdf
    ui.page.emulate_media(media="print")
    expect(ui["#app"]).to_be_hidden()
    assert ui["#report-sizes"].text_content() == ui["#sizes"].text_content()
    expect(ui["#report"]).to_contain_text(MESSAGES["blurred"])


def test_a_key_is_asked_for_and_forgotten_on_reload(page):
    with running_server(api_keys="clinic:right-key") as server:
        page.goto(server.url)
        ui = Driver(page)
        ui.press("Not now")
        ui.pick("mole.jpg", PHOTO)
        for wrong in ("wrong-key", "clé…"):
            ui["#key"].fill(wrong)
            ui.press("Continue")
            expect(ui["#key-error"]).to_contain_text("not accepted")
        ui["#key"].fill("right-key")
        ui.keys("Enter")
        assert ui.shown_area() > 0
        assert page.context.storage_state() == {"cookies": [], "origins": []}
        page.reload()
        expect(ui["#key-dialog"]).to_be_visible()
