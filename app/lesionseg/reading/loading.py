"""Decoding a picture in full, around the cases in which Pillow gives wrong pixels without an error."""

import cv2
import numpy as np
from PIL import ExifTags, Image

from lesionseg.errors import LesionsegError
from lesionseg.reading import png
from lesionseg.reading.colour import scaled_to_eight_bits
from lesionseg.reading.opening import cut_off

_CODESTREAM_START, _DEPTH_OFFSET = b"\xff\x4f\xff\x51", 42  # JPEG 2000's SIZ segment
_WHITE_IS_ZERO, _SEPARATE_PLANES = 0, 2  # TIFF


def _tiff(image: Image.Image) -> Image.Image:
    tags = image.getexif()
    bits = int(np.max(tags.get(ExifTags.Base.BitsPerSample, 1)))
    planes = tags.get(ExifTags.Base.PlanarConfiguration) == _SEPARATE_PLANES and len(image.getbands()) > 1
    if planes and bits > 8 and image.info["compression"] == "raw":
        message = "The TIFF file holds 16-bit colours as separate planes. Save it interleaved, or compressed."
        raise LesionsegError("unsupported_pixels", message)
    image.load()
    if image.mode.startswith("I;16"):
        values = np.asarray(image).astype(np.uint16) << (16 - bits)
        inverted = tags.get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO
        return Image.fromarray(~values if inverted else values)
    return image


def loaded(image: Image.Image, data: bytes) -> Image.Image:
    """The pixels of a picture that was opened from `data`."""
    if image.format == "TIFF":
        return _tiff(image)
    if image.format == "JPEG2000" and image.mode == "RGB":
        bits = data[data.index(_CODESTREAM_START) + _DEPTH_OFFSET] % 128 + 1
        if bits > 8:  # Pillow's rounding overflows, and turns white to black
            deep = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
            if deep is None:
                raise cut_off(image.format)
            return Image.fromarray(scaled_to_eight_bits(deep, 2**bits - 1))
    image.load()
    if image.format == "PNG":  # Pillow leaves rows black where the data ends early
        last_row = image.crop((0, image.height - 1, *image.size))
        if not np.asarray(last_row).any() and not png.has_every_row(data):
            raise cut_off(image.format)
    return image
