"""Refusing every DICOM file but one photograph."""

from pydicom import Dataset, uid

from lesionseg.errors import LesionsegError
from lesionseg.reading.dicom.attributes import frame_count, plain, sop_class
from lesionseg.reading.dicom.pixels import picture_of
from lesionseg.reading.opening import check_one_picture
from lesionseg.reading.picture import Picture

_PHOTOGRAPHS = (
    uid.DermoscopicPhotographyImageStorage,
    uid.VLPhotographicImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage,
)
_CLASS_NAMES: dict[str, str] = {known: known.name for known in vars(uid).values() if isinstance(known, uid.UID)}
_SCANNERS = ("CT", "MR", "PT", "NM", "US", "CR", "DX", "MG", "XA", "RF")
_WHAT_TO_SEND = "Send a Dermoscopic Photography, VL Photographic or Secondary Capture image of the skin."


def _what_else(dataset: Dataset) -> str | None:
    kind, modality = sop_class(dataset), plain(dataset, "Modality")
    if modality in _SCANNERS:
        return f"a scan ({modality})"
    if kind and kind not in _PHOTOGRAPHS:
        return f"of the class {_CLASS_NAMES[kind]}" if kind in _CLASS_NAMES else "of an unknown class"
    return "a result of lesionseg with its border drawn in" if plain(dataset, "Manufacturer") == "lesionseg" else None


def photograph(dataset: Dataset, max_pixels: int) -> Picture:
    if what := _what_else(dataset):
        raise LesionsegError("not_a_photograph", f"The DICOM file is {what}, not a photograph. {_WHAT_TO_SEND}")
    check_one_picture(frame_count(dataset))
    return picture_of(dataset, max_pixels)
