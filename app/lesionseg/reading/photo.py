"""One way in for every kind of source."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import cv2
import numpy as np
from PIL import Image

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Box, Mask, Pixels, Size, Spacing
from lesionseg.imaging.resizing import resized
from lesionseg.reading.colour import scaled_to_eight_bits
from lesionseg.reading.limits import MAX_PIXELS, check_size
from lesionseg.reading.loading import loaded
from lesionseg.reading.opening import UPRIGHT, decoding, format_of, open_picture, upright_turn
from lesionseg.reading.reducing import Decoded, SizeRule, from_image, from_jpeg

if TYPE_CHECKING:
    from pydicom import Dataset

Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Pixels

STANDARD_SHORTER_SIDE_PX = 192
MAX_WORKING_ASPECT = 3  # a wider frame is reduced further


@dataclass(frozen=True)
class Photo:
    pixels: Pixels  # at working size
    size: Size  # of the original
    visible: Mask | None  # at working size; None where nothing is transparent
    decode: Callable[[SizeRule], Decoded] = field(repr=False)
    spacing: Spacing | None = None
    dicom: "Dataset | None" = field(default=None, repr=False)
    orientation: int = 1  # EXIF's number for the turn that made the stored pixels upright
    uncalibrated: str | None = None  # a sentence on why the spacing that the file states is not used
    impossible_colour: bool = False  # the colours are those of skin that was read in the wrong colour model

    @cached_property
    def standard_pixels(self) -> Pixels:
        """At the standard size whatever the working size, for figures that must not depend on the model."""
        size = working_size(self.size)
        return resized(self.pixels, size) if self.pixels.shape[1] >= size[0] else self.decode(working_size).pixels

    def larger(self, longer_side: int | None = None) -> Pixels:
        """Decode again: in full, or to at most `longer_side`."""
        scale = min(1, longer_side / max(self.size)) if longer_side else 1
        return self.decode(lambda size: _scaled(size, scale)).pixels

    def grey(self, longer_side: int | None = None) -> Pixels:
        """As `larger`, but luma alone."""
        return cv2.cvtColor(self.larger(longer_side), cv2.COLOR_RGB2GRAY)

    def cropped(self, box: Box, shorter_side: int = STANDARD_SHORTER_SIDE_PX) -> "Photo":
        """A box of the original as a photo of its own, with all the detail that its working size can hold."""
        left, top, width, height = box

        def decode(rule: SizeRule) -> Decoded:
            pixels = self.larger()[top : top + height, left : left + width]
            return Decoded(resized(pixels, rule((width, height))), None, (width, height))

        working = decode(partial(working_size, shorter_side=shorter_side))
        return Photo(working.pixels, working.size, working.visible, decode, self.spacing)


def _scaled(size: Size, scale: float) -> Size:
    return max(16, round(size[0] * scale)), max(16, round(size[1] * scale))


def working_size(size: Size, shorter_side: int = STANDARD_SHORTER_SIDE_PX) -> Size:
    return _scaled(size, min(shorter_side / min(size), MAX_WORKING_ASPECT * shorter_side / max(size)))


def bytes_of(source: str | os.PathLike[str] | bytes | bytearray | memoryview) -> bytes:
    return bytes(source) if isinstance(source, bytes | bytearray | memoryview) else Path(source).read_bytes()


def _decode_file(data: bytes, name: str, max_pixels: int, rule: SizeRule) -> Decoded:
    with decoding(name):
        image = open_picture(data, name, max_pixels)
        if name == "JPEG":
            decoded = from_jpeg(image, data, rule, image.info.get("icc_profile"), turn := upright_turn(image))
            return replace(decoded, orientation=next((n for n, t in UPRIGHT.items() if t == turn), 1))
        picture = loaded(image, data)  # it turns a TIFF upright, so the orientation is read afterwards
        return from_image(picture, rule, image.info.get("icc_profile"), upright_turn(image))


def _image_of(array: Pixels, max_pixels: int) -> Image.Image:
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))
    in_unit_range = array.dtype.kind == "f" and array.size and array.min() >= 0 and array.max() <= 1
    if not shaped or not (in_unit_range or array.dtype in (np.uint8, np.uint16)):
        raise LesionsegError(
            "unsupported_pixels",
            f"The array is {array.dtype} of shape {array.shape}. Pass (height, width, 3) in RGB order, RGBA or "
            "grey, as uint8, uint16 or floats from 0 to 1.",
        )
    check_size(array.shape[1], array.shape[0], max_pixels)
    if array.dtype != np.uint8:
        array = scaled_to_eight_bits(array.astype(np.float32), 1 if in_unit_range else 65535)
    return Image.fromarray(array.squeeze())


def read_photo(source: Source, max_pixels: int = MAX_PIXELS, shorter_side: int = STANDARD_SHORTER_SIDE_PX) -> Photo:
    """Read a path, a file's bytes or an RGB array."""
    decode: Callable[[SizeRule], Decoded]
    spacing = dataset = None
    if isinstance(source, np.ndarray):
        decode = partial(from_image, _image_of(source, max_pixels), profile=None)
    elif (name := format_of(data := bytes_of(source))) == "DICOM":
        from lesionseg.reading import dicom  # pydicom is slow to import

        dataset = dicom.read_dataset(data, max_pixels)
        decode, spacing = partial(dicom.decode, dataset, max_pixels), dicom.spacing_of(dataset)
    else:
        decode = partial(_decode_file, data, name, max_pixels)
    working = decode(partial(working_size, shorter_side=shorter_side))
    return Photo(working.pixels, working.size, working.visible, decode, spacing, dataset, working.orientation)
