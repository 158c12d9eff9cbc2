"""The mask as a DICOM Segmentation for OHIF, Weasis and, where there is a scale, 3D Slicer."""

import highdicom
import numpy as np
from pydicom import Dataset

from lesionseg.analysis.finding import Finding
from lesionseg.writing import wording
from lesionseg.writing.dicom import codes
from lesionseg.writing.dicom.instances import Origin, in_ascii, item, pixel_spacing
from lesionseg.writing.dicom.provenance import algorithm_type, parameters
from lesionseg.writing.dicom.source import copy_lossy_compression
from lesionseg.writing.drawing import GREEN

LABEL = "Skin lesion"
_LONGEST_TEXT = 64  # a Long String


def _segment(origin: Origin) -> highdicom.seg.SegmentDescription:
    algorithm, provenance = None, origin.finding.provenance
    if provenance.method and provenance.model:
        algorithm = highdicom.AlgorithmIdentificationSequence(
            name=in_ascii(str(wording.model_name(origin.finding)))[:_LONGEST_TEXT],
            family=codes.ALGORITHM_FAMILIES[provenance.method],
            version=provenance.model.sha256,
            parameters=parameters(origin),
        )
    return highdicom.seg.SegmentDescription(
        segment_number=1,
        segment_label=LABEL,
        segmented_property_category=codes.ABNORMAL_STRUCTURE,
        segmented_property_type=codes.LESION,
        algorithm_type=algorithm_type(origin),
        algorithm_identification=algorithm,
        tracking_id=LABEL,
        tracking_uid=origin.lesion_uid,
        anatomic_regions=[codes.SKIN],
        display_color=highdicom.color.CIELabColor.from_rgb(*GREEN),
    )


def _description(finding: Finding) -> str:
    parts = [] if finding.confidence is None else [f"confidence {finding.confidence:.2f}"]
    if finding.provenance.kind != "automatic":
        parts.append(wording.PROVENANCES[finding.provenance.kind])
    return ", ".join(parts + wording.alerts(finding)).capitalize()[:_LONGEST_TEXT]


def _add_what_viewers_need(output: Dataset, finding: Finding) -> None:
    """OHIF and Slicer need a plane, though a photo has none. Weasis looks for the segment in the frame's own group.

    A frame of reference would make the plane conform to PS3.3 A.51.5, but Weasis would then place the mask by
    position, and the photo has no position.
    """
    shared, frame = output.SharedFunctionalGroupsSequence[0], output.PerFrameFunctionalGroupsSequence[0]
    shared.PlaneOrientationSequence = [item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])]
    frame.PlanePositionSequence = [item(ImagePositionPatient=[0, 0, 0])]
    if "SegmentIdentificationSequence" in shared:
        frame.add(shared.pop("SegmentIdentificationSequence"))
    if finding.scale:  # Slicer refuses a missing, empty or zero spacing, and would show any other as millimetres
        shared.PixelMeasuresSequence = [item(PixelSpacing=pixel_spacing(finding.scale.spacing), SpacingBetweenSlices=1)]


def segmentation(origin: Origin) -> Dataset:
    finding = origin.finding
    mask = finding.border.runs.drawn()
    mask &= 1
    output = highdicom.seg.Segmentation(
        source_images=[origin.image],
        pixel_array=mask.view(np.bool_),
        segmentation_type="BINARY",
        segment_descriptions=[_segment(origin)],
        content_label="LESION",
        content_description=_description(finding),
        omit_empty_frames=False,
        **origin.arguments("border"),
    )
    output.PatientOrientation = output.ContentCreatorName = ""
    for dimension in (*output.DimensionOrganizationSequence, *output.DimensionIndexSequence):
        dimension.DimensionOrganizationUID = origin.uid("border", "dimensions")
    _add_what_viewers_need(output, finding)
    copy_lossy_compression(origin.source, output)
    return origin.finished(output)
