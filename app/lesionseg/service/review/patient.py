"""Whose photo a DICOM file is, for the screen and the printout."""

import re

from pydicom import Dataset

from lesionseg.reading.dicom import plain

_DATES = ("AcquisitionDateTime", "AcquisitionDate", "ContentDate", "StudyDate")  # the nearest to the photo first


def _text(dataset: Dataset, keyword: str) -> str:
    """In the file's character set. A value that pydicom cannot convert must not cost the photo."""
    try:
        return str(dataset.get(keyword) or "").strip('" \0')
    except Exception:
        return plain(dataset, keyword)


def _readable(name: str) -> str:
    """`Family^Given^Middle` as `Family, Given Middle`, in each script that the file gives."""
    spellings = ([part for part in group.split("^") if part] for group in name.split("="))
    return " / ".join(f"{parts[0]}, {' '.join(parts[1:])}".removesuffix(", ") for parts in spellings if parts)


def patient_of(dataset: Dataset) -> dict[str, str]:
    dates = (re.match(r"(\d{4})[.-]?(\d\d)[.-]?(\d\d)", plain(dataset, keyword)) for keyword in _DATES)
    return {
        "patient_name": _readable(_text(dataset, "PatientName")),
        "patient_id": _text(dataset, "PatientID"),
        "date": next(("-".join(date.groups()) for date in dates if date), ""),
    }
