"""Attributes taken from the file's own bytes, since pydicom's conversions fail on values that real files have."""

import hashlib
import re

from pydicom import Dataset, uid
from pydicom.multival import MultiValue

from lesionseg.reading.opening import damaged, decoding

_UID = re.compile(r"(?=.{1,64}$)\d+(\.\d+)+")


def stored(dataset: Dataset, keyword: str) -> bytes:
    """A text attribute as the file holds it, less its padding. Empty if absent."""
    with decoding("DICOM"):
        element = dataset.get_item(keyword)
    value = None if element is None else element.value
    if not isinstance(value, bytes):  # pydicom has needed it, and converted it
        value = "\\".join(map(str, value if isinstance(value, MultiValue) else [value or ""])).encode()
    return value.rstrip(b" \0")


def plain(dataset: Dataset, keyword: str) -> str:
    """An ASCII attribute, without the quote marks that the SIIM-ISIC 2020 files have. Empty if absent."""
    return stored(dataset, keyword).decode("ascii", "replace").replace('"', "").strip(" \0")


def number(dataset: Dataset, keyword: str, default: int | None = None) -> int:
    """A binary whole number. One with no default must be there."""
    with decoding("DICOM"):
        value = dataset.get(keyword)
    if not isinstance(value := default if value is None else value, int):
        raise damaged("DICOM")
    return value


def items(dataset: Dataset, *sequences: str) -> list[Dataset]:
    """Every item at the end of a path of nested sequences."""
    found = [dataset]
    with decoding("DICOM"):
        for keyword in sequences:
            found = [item for holder in found for item in holder.get(keyword) or () if isinstance(item, Dataset)]
    return found


def frame_items(dataset: Dataset, *sequences: str) -> list[Dataset]:
    """As `items`, in a multi-frame image's functional groups."""
    groups = ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence")
    return [item for group in groups for item in items(dataset, group, *sequences)]


def sop_class(dataset: Dataset) -> str:
    return plain(dataset, "SOPClassUID") or plain(dataset.file_meta, "MediaStorageSOPClassUID")


def usable_uid(dataset: Dataset, keyword: str) -> str:
    """An image's UID. One that is missing or unusable is derived, so that it is the same each time."""
    if _UID.fullmatch(value := plain(dataset, keyword)):
        return value
    seed = value or plain(dataset, "PatientID") + hashlib.sha256(dataset.PixelData).hexdigest()
    return uid.generate_uid(entropy_srcs=[keyword, seed])


def frame_count(dataset: Dataset) -> int:
    with decoding("DICOM"):
        return max(1, int(plain(dataset, "NumberOfFrames") or 1))


def icc_profile(dataset: Dataset) -> bytes | None:
    holders = (dataset, *items(dataset, "OpticalPathSequence"))
    with decoding("DICOM"):
        return next((holder.ICCProfile for holder in holders if "ICCProfile" in holder), None)
