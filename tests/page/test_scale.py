"""Millimetres on the page."""

import io

import pydicom
import pytest
from playwright.sync_api import expect

from tests.page.driver import RULER_PX_PER_MM, dicom, photo_with_ruler
from tests.support import jaccard, jpeg


def test_the_ruler_is_read_shown_and_can_be_rejected(ui):
    ui.add("ruler.jpg", photo_with_ruler())
    result = ui.result()
    assert result["measurements"]["mm_per_pixel_x"] == pytest.approx(1 / RULER_PX_PER_MM, rel=0.02)
    for place in ("#stage", "#report"):
        expect(ui[f"{place} .ruler-mark"]).to_have_text(f"{result['scale']['length_mm']:g} mm")
    ui.draw_square()
    assert ui.shown_area() == pytest.approx((200 / RULER_PX_PER_MM) ** 2, rel=0.04)
    assert ui.rows()["ruler.jpg"]["scale_source"] == "ruler"
    ui.press("Remove")
    assert ui.shown_area() == pytest.approx(200 * 200, rel=0.01)
    expect(ui[".ruler-mark"]).to_have_count(0)
    ui.press("Read the ruler")
    expect(ui["#scale-text"]).to_contain_text("read on the ruler")


def test_one_scale_goes_to_all_photos_of_that_size_and_replaces_a_ruler_only_when_asked(ui):
    ui.add("ruler.jpg", photo_with_ruler())
    ui.add("plain.jpg")
    ui.add("small.jpg", jpeg(size=(320, 240)))
    ui.add("marked.jpg")
    ui.mark_scale(2)

    def scales():
        return [float(row["mm_per_pixel_x"] or 0) for row in ui.rows().values()]

    ui.press("Apply to all photos")
    ui.press("The 1 without a scale")
    expect(ui["#notice"]).to_contain_text("does not fit 1 photo")
    assert scales() == pytest.approx([1 / RULER_PX_PER_MM, 0.01, 0, 0.01], rel=0.02)
    ui.press("Apply to all photos")
    ui.press("All 2")
    expect(ui["#notice"]).to_contain_text("2 photos")
    assert scales() == pytest.approx([0.01, 0.01, 0, 0.01], rel=0.02)


def test_undoing_a_change_of_method_keeps_a_scale_marked_since(ui):
    ui.add()
    ui.draw_square()
    ui.press("Clustering")
    ui.mark_scale(2)
    ui.press("Undo")
    assert ui.shown_area() == pytest.approx(4, abs=0.1)


def test_a_length_that_makes_the_photo_impossibly_wide_is_cautioned(ui):
    ui.add()
    ui.mark_scale(500)
    for place in ("#scale-warnings", "#notice", "#report"):
        expect(ui[place]).to_contain_text("Check the scale")
    ui.mark_scale(5)
    expect(ui["#scale-warnings li"]).to_have_count(0)


@pytest.mark.parametrize(("ends", "mm"), [([(100, 400), (300, 400)], 4), ([(100, 100), (100, 300)], 8)])
def test_a_marked_length_keeps_the_shape_of_unequal_pixels(ui, ends, mm):
    ui.add("IM0001", dicom(PixelSpacing=[0.04, 0.02]))
    ui.draw_square()
    assert ui.shown_area() == pytest.approx(32, rel=0.015)
    ui.mark_scale(mm, ends)
    assert ui.shown_area() == pytest.approx(32, rel=0.025)


def test_a_dicom_file_has_its_own_scale_and_gives_results_with_true_provenance(ui, automatic):
    name = "1.2.840.99.17"
    ui.add(name, dicom(PixelSpacing=[0.02, 0.02]))
    expect(ui["#scale-text"]).to_have_text("Scale from the DICOM file: 0.02 mm per pixel.")

    def result(button, ending):
        saved_as, data = ui.download(button)
        dataset = pydicom.dcmread(io.BytesIO(data))
        assert (saved_as, dataset.StudyInstanceUID) == (name + ending, "1.2.3")
        return dataset

    def algorithm():
        segmentation = result("DICOM SEG", "_segmentation.dcm")
        assert jaccard(segmentation.pixel_array, ui.mask()) == 1
        return segmentation.SegmentSequence[0].SegmentAlgorithmType

    assert algorithm() == "AUTOMATIC"
    x, y = max(automatic["outlines"][0])
    ui.press("Adjust")
    ui.drag((x, y), (x + 40, y))
    assert algorithm() == "SEMIAUTOMATIC"
    ui.draw_square()
    assert algorithm() == "MANUAL"
    assert ui.shown_area() == pytest.approx(16, abs=0.2)
    assert result("DICOM SR", "_report.dcm").Modality == "SR"
    assert result("DICOM SC", "_capture.dcm").SOPClassUID == pydicom.uid.SecondaryCaptureImageStorage
