"""What a caller may pass as a photo or a mask."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np
from PIL import Image

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Pixels
from lesionseg.reading.colour import scaled_to_eight_bits
from lesionseg.reading.formats import others, tiff
from lesionseg.reading.limits import check_size
from lesionseg.reading.opening import decoding, format_of
from lesionseg.reading.picture import Picture, held, turn_of

if TYPE_CHECKING:
    from pydicom import Dataset

type Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Image.Image | Pixels | Dataset


def _read(source: object) -> object:
    if isinstance(source, str | os.PathLike):
        return Path(source).read_bytes()
    if isinstance(source, type) or not callable(read := getattr(source, "read", None)):
        return source
    if getattr(source, "seekable", bool)():
        source.seek(0)  # type: ignore[attr-defined]
    return read()


def file_of(source: object) -> tuple[bytes, str]:
    """The bytes and the format of a path, an open file, a pydicom dataset or bytes."""
    if (pydicom := sys.modules.get("pydicom")) and isinstance(source, getattr(pydicom, "Dataset", ())):
        from lesionseg.reading.dicom import encoded

        return encoded(source), "DICOM"  # type: ignore[arg-type]
    try:
        data = _read(source)
    except FileNotFoundError as error:
        raise LesionsegError("not_found", f"{error.filename} does not exist.") from None
    except (OSError, ValueError, TypeError) as error:
        cause = getattr(error, "strerror", None) or "Pass a path, or a file that is open for reading in binary mode"
        raise LesionsegError("unreadable_file", f"The file cannot be read. {cause}.") from None
    if not isinstance(data, bytes | bytearray | memoryview):
        raise LesionsegError(
            "bad_source",
            f"A picture cannot be read from {type(source).__name__}. Pass a path, a file's bytes, a file that is open "
            "in binary mode, a PIL image, a NumPy array or a pydicom dataset.",
        )
    return (data := bytes(data)), format_of(data)


def picture_of_image(image: Image.Image, max_pixels: int) -> Picture:
    """Of a copy, since the caller may go on to change or close the image."""
    check_size(*image.size, max_pixels)
    closed = getattr(image, "fp", True) is None
    try:
        with decoding(image.format or "image"):
            image.load()  # it turns a TIFF upright, so the orientation is read afterwards
    except LesionsegError:
        if not closed:
            raise
        message = "The PIL image was closed before it was read. Pass it while it is open, or pass its path."
        raise LesionsegError("unreadable_file", message) from None
    samples = others.without_unused_alpha(image) if image.format == "BMP" else tiff.as_stored(image)
    picture = Picture("image", image.size, held(samples.copy()), profile=image.info.get("icc_profile"))
    turn = 1 if image.format == "TIFF" else turn_of(image.info)
    return replace(picture, turn=turn, orientation=turn, white_is_zero=tiff.has_white_as_zero(image))


def picture_of_array(array: Pixels, max_pixels: int) -> Picture:
    """Of a copy, since the caller may go on to reuse the array."""
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))
    in_unit_range = array.dtype.kind == "f" and array.size and array.min() >= 0 and array.max() <= 1
    if not shaped or not (in_unit_range or (array.dtype.kind == "u" and array.itemsize <= 2)):
        raise LesionsegError(
            "unsupported_pixels",
            f"The array is {array.dtype} of shape {array.shape}. Pass (height, width, 3) in RGB order, RGBA or "
            "grey, as uint8, uint16 or floats from 0 to 1.",
        )
    check_size(*(size := (array.shape[1], array.shape[0])), max_pixels)
    copy = scaled_to_eight_bits(np.asarray(array, np.float32), 1) if in_unit_range else np.array(array, order="C")
    copy.flags.writeable = False
    return Picture("array", size, held(copy.squeeze()))
