"""DICOM photographs and Segmentations, read tolerantly. No error of ours quotes a value from the file."""

from lesionseg.reading.dicom.attributes import plain, sop_class, stored, usable_uid
from lesionseg.reading.dicom.dataset import encoded, file_bytes, read_dataset
from lesionseg.reading.dicom.photograph import photograph
from lesionseg.reading.dicom.pixels import TRANSFER_SYNTAXES
from lesionseg.reading.dicom.segmentation import segmentation
from lesionseg.reading.dicom.spacing import pixel_aspect, spacing_of

__all__ = [
    "TRANSFER_SYNTAXES",
    "encoded",
    "file_bytes",
    "photograph",
    "pixel_aspect",
    "plain",
    "read_dataset",
    "segmentation",
    "sop_class",
    "spacing_of",
    "stored",
    "usable_uid",
]
