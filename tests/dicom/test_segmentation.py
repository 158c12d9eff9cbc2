"""Our Segmentation in the viewers' own loaders, and sent back as a mask."""

import numpy as np
import pytest

import lesionseg
from tests.dicom.files import changed, kind, parsed, photograph, written
from tests.dicom.judges import errors_in, ohif_masks, slicer_mask
from tests.reading.forms import MASK, METHODS, PIXELS, saved

HOLED = MASK.copy()
HOLED[180:200, 240:270], HOLED[:9, -30:] = 0, 255
OF_A_MODEL = {"model": "fast", "style": "wide", "threshold": 0.4, "confidence": 0.41, "warnings": ["several_lesions"]}


def segmentation(source, mask=MASK, **options):
    return lesionseg.export(lesionseg.measure(source, mask, **options), "dicom-seg")


@pytest.mark.parametrize("size", [(129, 65), (130, 68), (128, 128)])
@pytest.mark.parametrize("level", [0, 255])
def test_empty_and_full_masks_of_any_size_are_valid(size, level):
    mask = np.full(size[::-1], level, np.uint8)
    data = segmentation(photograph(saved(PIXELS[: size[1], : size[0]], "JPEG")), mask, mm_per_pixel=0.1)
    assert errors_in(data) == []
    assert np.array_equal(parsed(data).pixel_array, mask > 0)
    assert np.array_equal(slicer_mask(data)[0], mask > 0)


def test_slicer_reads_the_mask_at_its_scale():
    mask, spacing = slicer_mask(segmentation(changed(kind("dermoscopic"), PixelSpacing="0.01\\0.04"), HOLED))
    assert np.array_equal(mask, HOLED > 0) and spacing == pytest.approx((0.04, 0.01))


def test_ohif_reads_the_mask_with_or_without_a_scale():
    cases = [
        (kind("dermoscopic"), HOLED, None),
        (kind("vl photographic"), MASK, 0.02),
        (kind("true colour capture"), HOLED, None),
        (kind("rgb"), np.zeros_like(MASK), None),
    ]
    loaded = ohif_masks([(source, segmentation(source, mask, mm_per_pixel=mm)) for source, mask, mm in cases])
    assert [np.array_equal(labels, mask > 0) for labels, (_, mask, _) in zip(loaded, cases, strict=True)] == [True] * 4


def test_it_has_what_weasis_looks_for():
    """As SegSpecialElement.java reads a Segmentation. With a frame of reference it would go by position instead."""
    source, output = parsed(kind("dermoscopic")), parsed(segmentation(kind("dermoscopic"), mm_per_pixel=0.02))
    (frame,), (series,) = output.PerFrameFunctionalGroupsSequence, output.ReferencedSeriesSequence
    assert frame.SegmentIdentificationSequence[0].ReferencedSegmentNumber == output.SegmentSequence[0].SegmentNumber
    (image,) = frame.DerivationImageSequence[0].SourceImageSequence
    assert image.SpatialLocationsPreserved == "YES" and "ReferencedFrameNumber" not in image
    assert series.SeriesInstanceUID == source.SeriesInstanceUID
    (listed,) = series.ReferencedInstanceSequence
    assert image.ReferencedSOPInstanceUID == listed.ReferencedSOPInstanceUID == source.SOPInstanceUID
    assert "FrameOfReferenceUID" not in output


@pytest.mark.parametrize("method", METHODS)
def test_it_names_the_model(method):
    result = lesionseg.segment(kind("dermoscopic"), method)
    data = lesionseg.export(result, "dicom-seg")
    assert errors_in(data) == []
    (segment,) = parsed(data).SegmentSequence
    assert (segment.SegmentAlgorithmType, segment.SegmentAlgorithmName) == ("AUTOMATIC", f"lesionseg {method} default")
    assert segment.SegmentationAlgorithmIdentificationSequence[0].AlgorithmVersion == result.model.sha256
    assert parsed(data).ContentDescription.startswith(f"Confidence {result.confidence:.2f}")


@pytest.mark.parametrize(
    ("options", "algorithm_type", "description"),
    [
        ({"provenance": "automatic"}, "AUTOMATIC", "Confidence 0.41, needs review"),
        ({"provenance": "checked"}, "AUTOMATIC", "Confidence 0.41, checked by a person"),
        ({"provenance": "checked", "points": "9,9;5.5,7"}, "SEMIAUTOMATIC", "Confidence 0.41, checked by a person"),
        ({"provenance": "corrected"}, "SEMIAUTOMATIC", "Corrected by a person"),
    ],
)
def test_provenance_is_true_and_survives_being_sent_back(options, algorithm_type, description):
    first = lesionseg.measure(kind("rgb"), HOLED, **OF_A_MODEL, **options)
    data = lesionseg.export(first, "dicom-seg")
    (segment,) = parsed(data).SegmentSequence
    assert (segment.SegmentAlgorithmType, segment.SegmentAlgorithmName) == (algorithm_type, "lesionseg unet fast")
    assert parsed(data).ContentDescription == description
    assert lesionseg.measure(kind("rgb"), data) == first


def test_only_a_border_drawn_afresh_is_manual(client):
    data = client.post("/measure?format=dicom-seg", files={"file": kind("siim"), "mask": saved(MASK, "PNG")}).content
    (segment,) = parsed(data).SegmentSequence
    assert segment.SegmentAlgorithmType == "MANUAL" and "SegmentAlgorithmName" not in segment
    assert client.post("/measure", files={"file": kind("siim"), "mask": data}).json()["provenance"] == "drawn"


def test_a_models_segmentation_sent_back_is_the_same_instance(client):
    data = client.post("/segment?model=fast&format=dicom-seg", content=kind("rgb")).content
    files = {"file": kind("rgb"), "mask": data}
    assert client.post("/measure?format=dicom-seg", files=files).content == data
    checked = client.post("/measure?provenance=checked", files=files).json()
    assert (checked["provenance"], checked["model"]["name"]) == ("checked", "fast")
    assert client.post("/measure?provenance=drawn", files=files).json()["model"] is None


def test_a_segmentation_whose_pixels_were_edited_is_corrected():
    edited = parsed(segmentation(kind("rgb"), provenance="automatic", **OF_A_MODEL))
    edited.PixelData = parsed(segmentation(kind("rgb"), HOLED)).PixelData
    result = lesionseg.measure(kind("rgb"), written(edited))
    assert (result.provenance, result.model.name, result.confidence) == ("corrected", "fast", None)
    assert np.array_equal(result.mask, HOLED)


def test_a_segmentation_that_lost_its_parameters_keeps_its_model_and_its_doubt():
    stripped = parsed(segmentation(kind("rgb"), provenance="automatic", **OF_A_MODEL))
    del stripped.SegmentSequence[0].SegmentationAlgorithmIdentificationSequence[0].AlgorithmParameters
    result = lesionseg.measure(kind("rgb"), written(stripped))
    assert (result.provenance, result.model.name, result.needs_review) == ("automatic", "fast", True)
