"""Our measurement report, read by dcmqi, dcmtk and highdicom."""

import io

import highdicom
import numpy as np
import pytest

import lesionseg
from lesionseg.imaging.border import Runs
from tests.dicom.files import kind, parsed
from tests.dicom.judges import errors_in, figures_in, report_text, slicer_report
from tests.reading.forms import MASK, SIZE


def report(result):
    return lesionseg.export(result, "dicom-sr")


def polylines(data):
    groups = highdicom.sr.srread(io.BytesIO(data)).content.get_planar_roi_measurement_groups()
    return [group.roi.value for group in groups]


@pytest.fixture(scope="module")
def result():
    return lesionseg.segment(kind("dermoscopic"), model="fast", mm_per_pixel=0.02)


def test_slicer_reads_the_numbers_with_their_units(result):
    measured = result.measurements
    assert figures_in(report(result)) == {
        "Long axis": (measured.max_diameter_mm, "mm"),
        "Short axis": (measured.min_diameter_mm, "mm"),
        "Area": (measured.area_mm2, "mm2"),
        "Perimeter": (measured.perimeter_mm, "mm"),
        "Confidence in the border": (result.confidence, "1"),
    }


def test_without_a_scale_sizes_are_in_pixels():
    drawn = lesionseg.measure(kind("dermoscopic"), MASK)
    figures = figures_in(report(drawn))
    assert figures["Area"] == (np.count_nonzero(MASK), "{pixels}")
    assert figures["Long axis"] == (drawn.measurements.max_diameter_px, "{pixels}")


def test_it_refers_to_the_segmentation(result):
    segmentation, groups = parsed(lesionseg.export(result, "dicom-seg")), slicer_report(report(result))
    assert (groups[0]["segmentationSOPInstanceUID"], groups[0]["ReferencedSegment"]) == (segmentation.SOPInstanceUID, 1)
    assert {group["TrackingUniqueIdentifier"] for group in groups} == {segmentation.SegmentSequence[0].TrackingUID}
    (study,) = parsed(report(result)).CurrentRequestedProcedureEvidenceSequence
    evidence = {series.SeriesInstanceUID for series in study.ReferencedSeriesSequence}
    assert evidence == {segmentation.SeriesInstanceUID, parsed(kind("dermoscopic")).SeriesInstanceUID}


def test_it_names_the_model_and_says_that_it_does_not_diagnose(result):
    text = report_text(report(result))
    assert all(part in text for part in ("lesionseg unet fast", result.model.sha256, "does not diagnose"))


def test_its_image_library_has_the_source_and_the_scale():
    result = lesionseg.measure(kind("dermoscopic"), MASK, mm_per_pixel=0.02, mm_per_pixel_y=0.03)
    library = parsed(report(result)).ContentSequence[-2]
    (entry,) = library.ContentSequence[0].ContentSequence
    assert entry.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == parsed(kind("dermoscopic")).SOPInstanceUID
    text = report_text(report(result))
    assert '"Horizontal Pixel Spacing")="0.02" (mm' in text and '"Vertical Pixel Spacing")="0.03" (mm' in text
    assert errors_in(report(result)) == []


def test_it_holds_the_border(result):
    (line,) = polylines(report(result))
    assert (line[0] == line[-1]).all()
    assert np.count_nonzero(Runs.inside([line], SIZE).drawn() != result.mask) < 5


def test_a_border_of_many_pieces_or_points_still_fits():
    specks = [[(x, 5), (x + 3, 5), (x, 9)] for x in range(0, 500, 5)]
    angles = np.linspace(0, 2 * np.pi, 20_000, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1) * 100 + 200
    data = report(lesionseg.measure(kind("dermoscopic"), outlines=[*specks, circle.tolist()]))
    assert errors_in(data) == []
    lines = polylines(data)
    assert len(lines) == 20 and np.ptp(lines[0], axis=0) == pytest.approx((200, 200), abs=1)


def test_no_lesion_is_said_in_words_and_has_no_figures():
    data = report(lesionseg.measure(kind("dermoscopic"), outlines=[], provenance="automatic", model="fast"))
    text = report_text(data)
    assert "No lesion was outlined" in text and '"Review required")=(373066001,SCT,"Yes")' in text
    assert figures_in(data) == {}
