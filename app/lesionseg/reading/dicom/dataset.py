"""Parsing a DICOM file, and refusing all but one whole photograph."""

import io

import pydicom
from pydicom import Dataset, uid

from lesionseg.errors import LesionsegError
from lesionseg.reading.dicom.attributes import plain, sop_class
from lesionseg.reading.dicom.pixels import unsupported_encoding
from lesionseg.reading.limits import check_size
from lesionseg.reading.opening import cut_off, decoding, several_pictures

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
_UNDEFINED_LENGTH = 0xFFFFFFFF
_FILE_META_BYTES = 1024
_WHAT_TO_SEND = "Send a Dermoscopic Photography, VL Photographic or Secondary Capture image of the skin."


def _refuse_all_but_photographs(dataset: Dataset) -> None:
    kind, modality = sop_class(dataset), plain(dataset, "Modality")
    if modality in _SCANNERS:
        what = f"a scan ({modality})"
    elif kind and kind not in _PHOTOGRAPHS:
        what = f"of the class {_CLASS_NAMES[kind]}" if kind in _CLASS_NAMES else "of an unknown class"
    else:
        return
    message = f"The DICOM file is {what}, not a photograph. {_WHAT_TO_SEND}"
    raise LesionsegError("not_a_photograph", message)


def read_dataset(data: bytes, max_pixels: int) -> Dataset:
    if uid.DeflatedExplicitVRLittleEndian.encode() in data[:_FILE_META_BYTES]:
        raise unsupported_encoding()  # it would be inflated whole before any limit could be checked
    with decoding("DICOM"):
        dataset = pydicom.dcmread(io.BytesIO(data), force=True)
        _refuse_all_but_photographs(dataset)
        element = dataset.get_item("PixelData")
        if element is None or not element.value:
            raise LesionsegError(
                "truncated_file",
                "The DICOM file has no pixel data: it is cut off, or holds attributes alone. Export it again.",
            )
        check_size(dataset.Columns, dataset.Rows, max_pixels)
        if (frames := int(plain(dataset, "NumberOfFrames") or 1)) > 1:
            raise several_pictures(frames)
        if _UNDEFINED_LENGTH != getattr(element, "length", 0) > len(element.value):
            raise cut_off("DICOM")
        return dataset
