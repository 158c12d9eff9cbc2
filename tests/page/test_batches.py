"""The list of photos, and a service that is slow, down or locked."""

import re

import pytest
from playwright.sync_api import expect

from tests import support
from tests.page.driver import PHOTO, Driver, flagged, table, write_files
from tests.support import running_server


def batch(folder, count):
    return write_files(folder, {f"{index}.jpg": PHOTO for index in range(count)})


def doubtful(automatic, confidence):
    return flagged(automatic, "low_confidence", confidence=confidence)


def test_a_batch_opens_on_its_most_doubtful_photo_and_one_key_goes_through_them(ui, automatic, tmp_path):
    sure = flagged(automatic, confidence=0.9)
    ui.answer_with(sure, sure, doubtful(automatic, 0.5), sure, doubtful(automatic, 0.3))
    ui.drop(*batch(tmp_path, 5))
    ui.expect_photos(5)
    for confidence, left in (("30%", "5 photos · 2 to review"), ("50%", "5 photos · 1 to review")):
        expect(ui["#verdict"]).to_contain_text(re.compile(f"Low confidence.*{confidence}"))
        expect(ui["#progress"]).to_have_text(left)
        ui.keys("k")
    expect(ui["#notice"]).to_have_text("No other photo needs review.")
    ui["#list button"].filter(has_text="High confidence").first.click()
    ui.press("Mark as checked")
    assert sorted(row["provenance"] for row in ui.rows().values()) == ["automatic"] * 2 + ["checked"] * 3


def test_the_order_follows_a_change_of_method(ui, automatic):
    ui.answer_with(
        doubtful(automatic, 0.3), doubtful(automatic, 0.5), doubtful(automatic, 0.1) | {"method": "clustering"}
    )
    ui.add("a.jpg")
    ui.add("b.jpg")
    expect(ui["#list b"]).to_have_text(["a.jpg", "b.jpg"])
    ui.press("Clustering")
    expect(ui["#list b"]).to_have_text(["b.jpg", "a.jpg"])


def test_a_click_on_the_list_counts_though_a_result_arrives_during_it(ui, automatic, tmp_path):
    held = ui.hold("**/segment?*")
    ui.drop(*batch(tmp_path, 4))
    ui.until(lambda: len(held) == 2)
    held[0].fulfill(json=automatic)
    held[1].fulfill(json=automatic)
    ui.until(lambda: len(held) == 4)
    ui.page.get_by_title("1.jpg").hover()
    ui.page.mouse.down()
    held[2].fulfill(json=doubtful(automatic, 0.3))
    expect(ui["#progress"]).to_contain_text("3 of 4")
    ui.page.mouse.up()
    expect(ui["#name"]).to_have_text("1.jpg")
    held[3].fulfill(json=doubtful(automatic, 0.2))
    expect(ui["#list .status"].first).to_have_text("Needs review")
    expect(ui["#name"]).to_have_text("1.jpg")


def test_a_batch_waits_for_a_restart_and_goes_on(page, tmp_path, monkeypatch):
    ui = Driver(page)
    with running_server() as server:
        page.goto(server.url)
        ui.add("first.jpg")
        held = ui.hold("**/segment?*", times=2)
        ui.drop(*batch(tmp_path, 4))
        ui.until(lambda: len(held) == 2)
    for route in held:
        route.continue_()
    expect(ui["#connection"]).to_contain_text("cannot be reached")
    expect(ui["#progress"]).to_contain_text("1 of 5 outlined")
    assert b"first.jpg" in ui.download("Save review")[1]
    monkeypatch.setattr(support, "free_port", lambda: server.port)
    with running_server():
        ui.expect_photos(5)
        expect(ui["#connection"]).to_be_hidden()


def test_a_request_that_hangs_is_reported_and_blocks_nothing(ui):
    ui.add()
    ui.page.clock.install()
    held = ui.hold("**/measure?*", times=2)
    ui.press("Clear border")
    ui.until(lambda: held)
    ui.page.clock.fast_forward(11_000)
    expect(ui["#connection"]).to_contain_text("slow to answer")
    ui.press("Send again")
    ui.until(lambda: len(held) == 2)
    ui.page.clock.fast_forward(90_000)
    expect(ui["#measure-error"]).to_contain_text("did not answer in time")
    expect(ui["#print"]).to_be_disabled()
    ui.press("Try again")
    assert ui.shown_area() == 0


@pytest.mark.parametrize("fault", [lambda route: route.fulfill(status=503), lambda route: route.abort()])
def test_a_busy_service_or_a_broken_connection_is_tried_again(ui, automatic, fault):
    ui.page.route("**/segment?*", fault, times=1)
    ui.add()
    assert ui.shown_area() == automatic["measurements"]["area_px"]


def test_a_moved_file_stops_no_other_mask_and_is_mended_by_adding_it_again(ui, tmp_path):
    moved, _ = paths = batch(tmp_path, 2)
    ui.drop(*paths)
    ui.expect_photos(2)
    ui.open("0.jpg")
    moved = moved.rename(write_files(tmp_path, {"elsewhere/0.jpg": b""})[0])
    ui.press("Clear border")
    expect(ui["#measure-error"]).to_contain_text("was moved")
    archive = ui.all_masks()
    assert archive.namelist() == ["1_segmentation.png", "measurements.csv"]
    assert [row["error_code"] for row in table(archive.read("measurements.csv"))] == ["file_moved", ""]
    ui.drop(moved)
    assert ui.shown_area() == 0
    expect(ui["#list li"]).to_have_count(2)


@pytest.fixture(scope="module")
def locked():
    with running_server(api_keys="clinic:right-key,ward:earlier-key") as server:
        yield server


def test_a_key_is_asked_for_and_forgotten_on_reload(page, locked):
    page.goto(locked.url)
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


def test_a_right_key_ends_the_asking_and_revives_what_failed_without_it(page, locked, tmp_path):
    page.goto(f"{locked.url}/#key=earlier-key")
    ui = Driver(page)
    held = ui.hold("**/review/photo?*", times=2)
    ui.drop(*batch(tmp_path, 4))
    ui.until(lambda: len(held) == 2)
    page.goto(f"{locked.url}/#key=revoked-key")
    held[0].fulfill(status=401)
    ui.press("Not now")
    expect(ui["#progress"]).to_contain_text("3 failed")
    ui.pick("later.jpg", PHOTO)
    ui["#key"].fill("right-key")
    ui.keys("Enter")
    expect(ui["#progress"]).to_contain_text("4 of 5")
    held[1].fulfill(status=401)  # a refusal of the old key, which comes late
    ui.expect_photos(5)
    expect(ui["#key-dialog"]).to_be_hidden()
