"""DICOM photographs, read tolerantly. No error, warning or log quotes a value from the file."""

import logging
import warnings

from lesionseg.reading.dicom.attributes import plain, sop_class, spacing_of, stored
from lesionseg.reading.dicom.dataset import read_dataset
from lesionseg.reading.dicom.pixels import decode

__all__ = ["decode", "plain", "read_dataset", "sop_class", "spacing_of", "stored"]

# These libraries quote values from the file. Silencing them only around a call would not be thread-safe.
warnings.filterwarnings("ignore", module=r"pydicom\.")
for _library in ("pydicom", "highdicom"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)
