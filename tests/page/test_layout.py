"""The page on small screens and on paper."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from lesionseg.analysis.warnings import MESSAGES
from tests.page.driver import PHOTO, dicom, flagged, write_files
from tests.support import program


def test_a_phone_shows_several_photos_with_the_open_one_and_hints_that_can_be_read(ui, tmp_path):
    ui.page.set_viewport_size({"width": 360, "height": 740})
    ui.drop(*write_files(tmp_path, {f"{index}.jpg": PHOTO for index in range(6)}))
    ui.expect_photos(6)
    ui.keys(*["n"] * 5)
    for index in (3, 4, 5):
        expect(ui["#list li"].nth(index)).to_be_in_viewport(ratio=0.99)
    expect(ui["#list button"].last).to_have_attribute("aria-current", "true")
    for tool, points in (("Fix", []), ("Adjust", []), ("Draw", [(50, 50)]), ("Scale", [(50, 50), (300, 50)])):
        ui.press(tool)
        ui.click(*points)
        hint, guide = ui["#hint"].bounding_box(), ui["#guide"].bounding_box()
        assert hint["width"] > 300
        assert ui["#guide"].evaluate("guide => guide.scrollHeight") <= guide["height"] + 1
    assert ui.page.evaluate("document.documentElement.scrollWidth") == 360
    ui.press("Help")
    assert min(term.bounding_box()["width"] for term in ui["#help dt"].all()) > 250


def test_a_correction_does_not_move_the_photo_on_a_phone(ui):
    ui.page.set_viewport_size({"width": 390, "height": 844})
    ui.add("a.jpg")
    ui.add("b.jpg")
    place = ui["#picture"].bounding_box()
    ui.click((450, 240))
    ui.settle()
    expect(ui["#list"]).to_contain_text("Corrected, unsaved")
    assert ui["#picture"].bounding_box() == place


@pytest.mark.parametrize("size", [(1280, 800), (1280, 640), (1024, 768)])
def test_print_is_in_sight_on_a_laptop(ui, automatic, size):
    ui.page.set_viewport_size({"width": size[0], "height": size[1]})
    ui.answer_with(flagged(automatic, "low_confidence", "blurred", "touches_edge"))
    ui.add()
    expect(ui["#print"]).to_be_in_viewport(ratio=1)


def test_the_report_is_one_page_even_with_a_long_name_and_many_warnings(ui, automatic):
    ui.answer_with(flagged(automatic, *(code for code in MESSAGES if code != "no_lesion")))
    ui.add(f"{'long name ' * 24}.jpg")
    for paper in ("A4", "Letter"):
        pdf = ui.page.pdf(format=paper)
        assert len(re.findall(rb"/Type /Page\b", pdf)) == 1
        assert b"/Subtype /Image" in pdf
    ui.page.emulate_media(media="print")
    expect(ui["#app"]).to_be_hidden()
    assert ui["#report-sizes"].text_content() == ui["#sizes"].text_content()
    expect(ui["#report"]).to_contain_text(MESSAGES["blurred"])


def test_the_report_has_a_close_up_the_marked_ruler_and_the_patient(ui):
    patient = {"SpecificCharacterSet": "ISO_IR 100", "PatientName": "Tést^<b>Synthetic", "PatientID": "P-17"}
    ui.add("IM0001", dicom(**patient, StudyDate="20260301", ContentDate="20260302"))
    ui.draw_square()
    ui.mark_scale(7.5)
    command = [program("pdftotext"), "-", "-"]
    text = subprocess.run(command, input=ui.page.pdf(format="A4"), capture_output=True, check=True).stdout.decode()
    assert "Tést, <b>Synthetic · ID P-17 · Taken 2026-03-02" in text
    expect(ui["#report-whole .ruler-mark"]).to_have_text("7.5 mm")
    view = [float(value) for value in ui["#report-close-up > svg"].get_attribute("viewBox").split()]
    assert view == pytest.approx([185, 105, 270, 270], abs=2)
