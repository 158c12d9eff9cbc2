"""Masks as people save them: 0/1, 0/255, 1-bit, 16-bit, palette, RGB or on a transparent ground."""

import cv2
import numpy as np
from PIL import Image

from lesionseg.arrays import Floats, Mask, Size
from lesionseg.errors import LesionsegError
from lesionseg.limits import MAX_PIXELS
from lesionseg.reading.opening import decoding, format_of, open_picture, upright_turn
from lesionseg.reading.photo import Source, bytes_of

_HIGHEST_LABEL = 16  # up to here, values are labels and not brightness
_REMEDY = "Save the mask with the lesion white on black."


def _brightness(image: Image.Image) -> Floats:
    if image.mode in ("L", "I", "F") or image.mode.startswith("I;16"):
        return np.asarray(image)
    if image.mode == "1":
        return np.asarray(image.convert("L"))
    *colours, alpha = cv2.split(np.asarray(image.convert("RGBA")))
    brightest = cv2.max(cv2.max(colours[0], colours[1]), colours[2])
    shown = cv2.multiply(brightest, alpha, scale=1 / 255)
    if shown.min() > 127 and any(np.ptp(colour) > 127 for colour in colours):
        raise LesionsegError(
            "bad_mask", f"The mask has no dark background, so the lesion is ambiguous. {_REMEDY}"
        )
    return alpha if alpha.min() == 0 and not shown.any() else shown  # black paint on a transparent ground


def _cut(values: Floats) -> Mask:
    top = float(values.max())
    if values.dtype.kind != "f" and top <= _HIGHEST_LABEL:
        return values > 0
    bright = np.count_nonzero(values > top * 0.8)
    if np.count_nonzero(values > top * 0.4) > 2 * bright:
        raise LesionsegError(
            "bad_mask", f"The mask has many shades, like a photo or a probability map. {_REMEDY}"
        )
    return values > top / 2


def read_mask(source: Source, size: Size, max_pixels: int = MAX_PIXELS) -> Mask:
    """A boolean mask, which must have the photo's upright `size`."""
    if isinstance(source, np.ndarray):
        values = source.max(axis=2) if source.ndim == 3 else source
    else:
        try:
            name = format_of(data := bytes_of(source))
            with decoding(name):
                image = open_picture(data, name, max_pixels)
                image.load()
                turn = upright_turn(image)
                values = _brightness(image if turn is None else image.transpose(turn))
        except LesionsegError as error:
            raise LesionsegError(error.code, f"The mask cannot be read. {error}", error.status) from None
    if values.shape[::-1] != size:
        raise LesionsegError(
            "mask_size_mismatch",
            f"The mask is {' x '.join(map(str, values.shape[::-1]))} pixels, but the photo, upright, is "
            f"{size[0]} x {size[1]}. Save the mask at the photo's size.",
        )
    mask = _cut(values)
    if all(edge.all() for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1])) and not mask.all():
        raise LesionsegError(
            "bad_mask", f"The mask is white all round a dark shape, so it looks inverted. {_REMEDY}"
        )
    return mask
