"""What the three results share: their UIDs, their maker, and their place in the source's study."""

import hashlib
import re
import uuid
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from pydicom import Dataset
from pydicom.valuerep import DSfloat

from lesionseg import __version__
from lesionseg.analysis.finding import Finding
from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Spacing
from lesionseg.imaging.border import Runs
from lesionseg.reading.dicom import plain, sop_class, stored
from lesionseg.writing import wording
from lesionseg.writing.dicom.source import copy_deidentification, copy_patient_texts, taken_at, tidied

Kind = Literal["border", "measurements", "picture"]

MANUFACTURER = "lesionseg"
_SERIES_NUMBERS: dict[Kind, int] = {"border": 900, "measurements": 901, "picture": 902}
_UUID_NAMESPACE = uuid.UUID("6f0c5a52-93b1-4d0e-8a37-51c4e0b7d2a9")  # changing it would store every result anew
_CLOCK_READINGS = ("InstanceCreationDate", "InstanceCreationTime", "ContributingEquipmentSequence")


def is_our_result(dataset: Dataset) -> bool:
    return plain(dataset, "Manufacturer") == MANUFACTURER


def derived_uid(*sources: object) -> str:
    """A name-based UUID as a UID (PS3.5 B.2)."""
    return f"2.25.{uuid.uuid5(_UUID_NAMESPACE, ' '.join(map(str, sources))).int}"


def mask_checksum(runs: Runs) -> str:
    """Of the pixels alone, however they are split into runs."""
    offsets = runs.rows * runs.size[0]
    return hashlib.sha256(np.setxor1d(offsets + runs.starts, offsets + runs.stops).astype("<i8").data).hexdigest()


def in_ascii(text: str) -> str:
    """The results keep the source's character set, and this is what every one of those can hold."""
    return re.sub(r"[^ -\[\]-}]", "_", text)


def item(**attributes: object) -> Dataset:
    dataset = Dataset()
    dataset.update(attributes)  # type: ignore[arg-type]
    return dataset


def pixel_spacing(spacing: Spacing) -> list[DSfloat]:
    """The rows' spacing comes first."""
    return [DSfloat(float(mm), auto_format=True) for mm in spacing[::-1]]


@dataclass(frozen=True)
class Origin:
    """A finding, with the image that its results refer to."""

    finding: Finding
    source: Dataset  # as it was sent
    image: Dataset  # made valid
    mask_checksum: str

    @classmethod
    def of(cls, finding: Finding) -> Self:
        if (source := finding.photo.dicom) is None:
            message = "A DICOM result must refer to a DICOM image. Send the DICOM file, or ask for format=mask."
            raise LesionsegError("not_dicom", message)
        doubted = any(warning.code == "implausible_scale" for warning in finding.warnings)
        if doubted and finding.scale and finding.scale.source != "request":
            finding = replace(finding, scale=None)  # viewers would show the millimetres without the warning
        return cls(finding, source, tidied(source), mask_checksum(finding.border.runs))

    @property
    def lesion_uid(self) -> str:
        """Ties the report's measurements to the Segmentation's segment."""
        return derived_uid(self.image.SOPInstanceUID, self.mask_checksum)

    def uid(self, kind: Kind, level: str) -> str:
        """From all that the result says, so that a retry has the same UID and any other result has not."""
        finding, image = self.finding, self.image
        place = stored(self.source, "PatientID"), image.StudyInstanceUID, image.SeriesInstanceUID, self.lesion_uid
        said = finding.provenance, finding.scale, finding.confidence, [warning.code for warning in finding.warnings]
        measured = "" if kind == "border" else finding.measurements.model_dump_json()
        return derived_uid(kind, level, *place, *said, measured)

    def arguments(self, kind: Kind) -> dict[str, Any]:
        """For highdicom. Viewers list series by description, so that holds the alerts."""
        alerts = ", ".join(wording.alerts(self.finding))
        return {
            "series_instance_uid": self.uid(kind, "series"),
            "series_number": _SERIES_NUMBERS[kind],
            "series_description": f"Skin lesion {kind}" + (f" ({alerts})" if alerts else ""),
            "sop_instance_uid": self.uid(kind, "instance"),
            "instance_number": 1,
            "manufacturer": MANUFACTURER,
            "manufacturer_model_name": MANUFACTURER,
            "software_versions": __version__,
            "device_serial_number": "0",
        }

    def finished(self, output: Dataset) -> Dataset:
        """With the source's patient and class. It is dated as the photo is, since the clock would change its bytes."""
        for keyword in _CLOCK_READINGS:
            output.pop(keyword, None)
        output.ContentDate, output.ContentTime = output.SeriesDate, output.SeriesTime = taken_at(self.source)
        for element in output.iterall():
            if element.keyword == "ReferencedSOPClassUID" and element.value == self.image.SOPClassUID:
                element.value = sop_class(self.source) or element.value
        copy_patient_texts(self.source, output)
        copy_deidentification(self.source, output)
        return output
