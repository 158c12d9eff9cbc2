"""Decoding a picture straight to a smaller size, upright and in sRGB."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
import simplejpeg
from PIL import Image

from lesionseg.imaging.arrays import Mask, Pixels, Size
from lesionseg.reading.colour import eight_bit, to_srgb

SizeRule: TypeAlias = Callable[[Size], Size]  # from a picture's size to the size wanted; alike for both axes

_LOST_DATA = ("premature end", "bad huffman code", "instead of rst")
_SCAN_MARKER, _END_MARKER, _FILL_GREY = b"\xff\xda", b"\xff\xd9", 128
_SWAP_AXES = (
    Image.Transpose.TRANSPOSE,
    Image.Transpose.TRANSVERSE,
    Image.Transpose.ROTATE_90,
    Image.Transpose.ROTATE_270,
)


@dataclass(frozen=True)
class Decoded:
    pixels: Pixels
    visible: Mask | None
    size: Size  # of the original, upright
    orientation: int = 1


def _factor(size: Size, wanted: Size) -> int:
    return max(1, min(size[0] // wanted[0], size[1] // wanted[1]))


def reduced_jpeg(image: Image.Image, data: bytes, wanted: Size) -> tuple[Image.Image, int]:
    """Decode at 1/8, 1/4, 1/2 or in full, whichever is the least that covers `wanted`.

    Pillow fills in grey where scan data is missing but an end marker follows. simplejpeg reports that, so it
    goes first; Pillow takes CMYK, and the harmless oddities that simplejpeg is too strict for.
    """
    width, height = image.size
    scales = (1, 2, 4, 8) if getattr(image, "quantization", None) else (1,)  # lossless JPEG has only one
    factor = max(f for f in scales if f <= _factor(image.size, wanted))
    try:
        space = {"RGB": "RGB", "L": "GRAY", "CMYK": "CMYK"}[image.mode]
        pixels = simplejpeg.decode_jpeg(data, space, min_width=-(-width // factor), min_height=-(-height // factor))
        if image.mode != "CMYK":
            return Image.fromarray(pixels[..., 0] if space == "GRAY" else pixels), factor
    except ValueError as error:
        if any(sign in str(error).lower() for sign in _LOST_DATA):
            raise
    image.draft(None, (width // factor, height // factor))
    image.load()
    # simplejpeg stops at the first oddity, so it may not have reached a cut.
    unclosed = data.rfind(_END_MARKER) < data.find(_SCAN_MARKER)
    if unclosed or (np.asarray(image.crop((0, image.height - 1, *image.size))) == _FILL_GREY).all():
        raise EOFError("truncated")
    return image, round(width / image.width)


def reduced(image: Image.Image, wanted: Size) -> tuple[Image.Image, int]:
    """Average whole blocks of pixels, which is much quicker than resampling a large picture."""
    image = eight_bit(image)
    factor = _factor(image.size, wanted)
    return (image.reduce(factor) if factor > 1 else image), factor


def finished(
    image: Image.Image,
    factor: int,
    size: Size,
    wanted: Size,
    profile: bytes | None,
    turn: Image.Transpose | None,
) -> Decoded:
    """Take a picture that was reduced by `factor` from `size` the rest of the way."""

    def placed(array: Pixels) -> Pixels:
        if array.shape[1::-1] != wanted:
            # A reduced size rounds up, so scale by the true ratio and drop what is left over.
            fx, fy = wanted[0] * factor / size[0], wanted[1] * factor / size[1]
            method = cv2.INTER_AREA if fx <= 1 else cv2.INTER_LINEAR
            array = cv2.resize(array, None, fx=fx, fy=fy, interpolation=method)[: wanted[1], : wanted[0]]
        return np.ascontiguousarray(array if turn is None else Image.fromarray(array).transpose(turn))

    pixels, visible = to_srgb(image, profile)
    return Decoded(
        placed(pixels),
        None if visible is None else placed(visible * np.uint8(255)) > 250,
        (size[1], size[0]) if turn in _SWAP_AXES else size,
    )


def from_image(
    image: Image.Image, rule: SizeRule, profile: bytes | None, turn: Image.Transpose | None = None
) -> Decoded:
    if turn is not None:  # before reducing, so that every orientation gives the very same pixels
        image = image.transpose(turn)
    wanted = rule(image.size)
    return finished(*reduced(image, wanted), image.size, wanted, profile, None)


def from_jpeg(
    header: Image.Image,
    data: bytes,
    rule: SizeRule,
    profile: bytes | None,
    turn: Image.Transpose | None = None,
) -> Decoded:
    size, wanted = header.size, rule(header.size)
    image, factor = reduced_jpeg(header, data, wanted)
    image, further = reduced(image, wanted)
    return finished(image, factor * further, size, wanted, profile, turn)
