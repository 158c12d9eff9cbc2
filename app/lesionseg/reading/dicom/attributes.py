"""Attributes taken from the file's own bytes, since pydicom's conversions fail on values that real files have."""

from contextlib import suppress

from pydicom import Dataset
from pydicom.multival import MultiValue

from lesionseg.imaging.arrays import Spacing

_LEAST_SPACING_MM, _MOST_SPACING_MM = 1e-6, 1e3


def stored(dataset: Dataset, keyword: str) -> bytes:
    """A text attribute as the file holds it, less its padding. Empty if absent."""
    element = dataset.get_item(keyword)
    value = None if element is None else element.value
    if not isinstance(value, bytes):  # pydicom has needed it, and converted it
        value = "\\".join(map(str, value if isinstance(value, MultiValue) else [value or ""])).encode()
    return value.rstrip(b" \0")


def plain(dataset: Dataset, keyword: str) -> str:
    """An ASCII attribute, without the quote marks that the SIIM-ISIC 2020 files have. Empty if absent."""
    return stored(dataset, keyword).decode("ascii", "replace").replace('"', "").strip(" \0")


def sop_class(dataset: Dataset) -> str:
    return plain(dataset, "SOPClassUID") or plain(dataset.file_meta, "MediaStorageSOPClassUID")


def spacing_of(dataset: Dataset) -> Spacing | None:
    """PixelSpacing, which lists the rows' spacing first. ImagerPixelSpacing is the sensor's, not the skin's."""
    with suppress(ValueError):
        between_rows, between_columns = map(float, plain(dataset, "PixelSpacing").split("\\"))
        if all(_LEAST_SPACING_MM <= mm <= _MOST_SPACING_MM for mm in (between_rows, between_columns)):
            return between_columns, between_rows
    return None


def icc_profile(dataset: Dataset) -> bytes | None:
    holders = (dataset, *dataset.get("OpticalPathSequence", ()))
    return next((holder.ICCProfile for holder in holders if "ICCProfile" in holder), None)
