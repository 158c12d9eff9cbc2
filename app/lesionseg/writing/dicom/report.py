"""The measurements as a TID 1500 report.

A group may refer to a segment or hold a polyline, but not both. So the first has the segment and the figures (TID 1411,
which 3D Slicer reads), and each further one a piece of the border (TID 1410). They share a tracking UID.
"""

import math
from typing import Any

import numpy as np
from highdicom import sr
from highdicom.coding_schemes import CodingSchemeIdentificationItem
from pydicom import Dataset, uid

from lesionseg.analysis.finding import Finding
from lesionseg.imaging.arrays import Ring
from lesionseg.writing import wording
from lesionseg.writing.dicom import codes
from lesionseg.writing.dicom.instances import MANUFACTURER, Origin, derived_uid, in_ascii, item
from lesionseg.writing.dicom.provenance import settings
from lesionseg.writing.dicom.segmentation import LABEL
from lesionseg.writing.polygons import polygons_of

_MOST_PIECES = 20
_MOST_POINTS = 8_000  # a polyline's length in bytes must fit 16 bits


def _measurements(finding: Finding) -> list[sr.Measurement]:
    """Only what a clinician reads, since OHIF prints every one of them on the photo."""
    if not finding.border.rings:
        return []
    measurements = []
    for name, code in codes.SIZES.items():
        metric = codes.SQUARE_MILLIMETRE if name == "area" else codes.MILLIMETRE
        measurements.append(
            sr.Measurement(code, wording.size(finding, name), metric if finding.scale else codes.PIXELS)
        )
    if finding.confidence is not None:
        code = codes.own("confidence", "Confidence in the border")
        measurements.append(sr.Measurement(code, finding.confidence, codes.NO_UNITS))
    return measurements


def _evaluations(finding: Finding) -> list[sr.QualitativeEvaluation]:
    pairs = [
        (codes.own("needs_review", "Review required"), codes.YES if finding.needs_review else codes.NO),
        (codes.own("provenance"), codes.own(finding.provenance.kind)),
        (codes.own("scale", "Source of the scale"), codes.own(finding.scale.source if finding.scale else "none")),
        *((codes.own("warning"), codes.own(warning.code)) for warning in finding.warnings),
    ]
    return [sr.QualitativeEvaluation(name, value) for name, value in pairs]


def _comment(finding: Finding) -> sr.TextContentItem:
    sentences = [f"{alert.capitalize()}." for alert in wording.alerts(finding)]
    sentences += [warning.message for warning in finding.warnings]
    sentences += [wording.scale_sentence(finding), *wording.provenance_sentences(finding), wording.DOES_NOT_DIAGNOSE]
    return sr.TextContentItem(codes.COMMENT, in_ascii(" ".join(sentences)), "CONTAINS")


def _algorithm(origin: Origin) -> sr.AlgorithmIdentification | None:
    if (model := origin.finding.provenance.model) is None:
        return None
    parameters = [f"{name}={value}" for name, value in settings(origin).items()]
    return sr.AlgorithmIdentification(in_ascii(str(wording.model_name(origin.finding))), model.sha256, parameters)


def _polylines(finding: Finding) -> list[Ring]:
    """The closed outer rings of the largest pieces. The Segmentation alone has the holes."""
    largest = sorted(polygons_of(finding.border), key=lambda polygon: -polygon.area)[:_MOST_PIECES]
    rings = (np.array(polygon.exterior.coords, np.float32) for polygon in largest)
    return [np.concatenate([ring[: -1 : math.ceil(len(ring) / _MOST_POINTS)], ring[:1]]) for ring in rings]


def _groups(origin: Origin, segmentation: Dataset) -> list[Any]:
    finding, image = origin.finding, (origin.image.SOPClassUID, origin.image.SOPInstanceUID)
    tracking = sr.TrackingIdentifier(origin.lesion_uid, LABEL)
    first = sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        tracking,
        referenced_segment=sr.ReferencedSegment(
            segmentation.SOPClassUID, segmentation.SOPInstanceUID, 1, None, [sr.SourceImageForSegmentation(*image)]
        ),
        finding_type=codes.LESION if finding.border.rings else codes.own("no_lesion", "No lesion was outlined"),
        finding_sites=[sr.FindingSite(codes.SKIN)],
        algorithm_id=_algorithm(origin),
        measurements=_measurements(finding),
        qualitative_evaluations=_evaluations(finding),
    )
    first[0].ContentSequence.append(_comment(finding))
    regions = (sr.ImageRegion("POLYLINE", line, sr.SourceImageForRegion(*image)) for line in _polylines(finding))
    return [first, *(sr.PlanarROIMeasurementsAndQualitativeEvaluations(tracking, region) for region in regions)]


def _image_library(origin: Origin) -> sr.ContentItem:
    """Older versions of OHIF fail without one. highdicom's own would name the tidied image's modality, and no scale."""
    entry: sr.ContentItem
    entry = sr.ImageContentItem(
        codes.SOURCE, origin.image.SOPClassUID, origin.image.SOPInstanceUID, None, None, "CONTAINS"
    )
    if scale := origin.finding.scale:
        spacings = [
            sr.NumContentItem(code, float(mm), codes.MILLIMETRE, relationship_type="HAS ACQ CONTEXT")
            for code, mm in zip(codes.SPACINGS, scale.spacing, strict=True)
        ]
        entry.ContentSequence = sr.ContentSequence(spacings)
    for name in (codes.IMAGE_LIBRARY_GROUP, codes.IMAGE_LIBRARY):
        inner, entry = entry, sr.ContainerContentItem(name, relationship_type="CONTAINS")
        entry.ContentSequence = sr.ContentSequence([inner])
    return entry


def report(origin: Origin) -> Dataset:
    segmentation = item(
        StudyInstanceUID=origin.image.StudyInstanceUID,
        SeriesInstanceUID=origin.uid("border", "series"),
        SOPInstanceUID=origin.uid("border", "instance"),
        SOPClassUID=uid.SegmentationStorage,
    )
    device = sr.DeviceObserverIdentifyingAttributes(derived_uid(MANUFACTURER), name=MANUFACTURER)
    content = sr.MeasurementReport(
        sr.ObservationContext(
            observer_device_context=sr.ObserverContext(sr.CodedConcept.from_code(codes.DEVICE), device)
        ),
        procedure_reported=codes.DERMOSCOPY,
        imaging_measurements=_groups(origin, segmentation),
    )
    content[0].ContentSequence.insert(-1, _image_library(origin))
    output = sr.EnhancedSR(
        evidence=[origin.image, segmentation],
        content=content[0],
        is_complete=True,
        coding_schemes=[CodingSchemeIdentificationItem(codes.OWN_SCHEME, name=MANUFACTURER)],
        **origin.arguments("measurements"),
    )
    for element in output.iterall():
        if element.keyword == "ContinuityOfContent":
            element.value = "SEPARATE"  # or viewers run the items together as one sentence
    return origin.finished(output)
