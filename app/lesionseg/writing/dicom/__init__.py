"""A finding as three DICOM instances in its photo's study. The same finding always gives the same bytes."""

import io
from collections.abc import Callable

from pydicom import Dataset

from lesionseg.analysis.finding import Finding
from lesionseg.options import Format
from lesionseg.writing.dicom.capture import capture
from lesionseg.writing.dicom.instances import Origin, is_our_result
from lesionseg.writing.dicom.provenance import with_stated_provenance
from lesionseg.writing.dicom.report import report
from lesionseg.writing.dicom.segmentation import segmentation

__all__ = ["dicom_file", "is_our_result", "results", "with_stated_provenance"]

_WRITERS: dict[Format, Callable[[Origin], Dataset]] = {
    "dicom-seg": segmentation,
    "dicom-sr": report,
    "dicom-sc": capture,
}


def results(finding: Finding) -> list[Dataset]:
    """The Segmentation, the measurement report that refers to it, and the Secondary Capture."""
    origin = Origin.of(finding)
    return [write(origin) for write in _WRITERS.values()]


def dicom_file(finding: Finding, format: Format) -> bytes:
    with io.BytesIO() as buffer:
        _WRITERS[format](Origin.of(finding)).save_as(buffer, enforce_file_format=True)
        return buffer.getvalue()
