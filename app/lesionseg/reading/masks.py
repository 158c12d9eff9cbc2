"""Masks as people save them: 0/1, 0/255, 1-bit, 16-bit, palette, RGB or on a transparent ground."""

from functools import reduce

import numpy as np
from PIL import Image

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Floats, Mask, Size
from lesionseg.reading import png
from lesionseg.reading.limits import MAX_PIXELS
from lesionseg.reading.loading import loaded
from lesionseg.reading.opening import decoding, format_of, open_picture, upright_turn
from lesionseg.reading.photo import Photo, Source, bytes_of
from lesionseg.reading.reducing import reduced_jpeg

_HIGHEST_LABEL = 16  # up to here, values are labels and not brightness
_DARK_SHARE = 0.4  # of the brightest value: the most that a background has
_FLAT_SHARE = 0.008  # of the brightest value: how far a lesion's paint typically strays, as in a JPEG
_SAMPLE_STEP = 7
_NO_BACKGROUND = "has no dark background, so it may be a photo, or the lesion is ambiguous"


def _bad_mask(cause: str) -> LesionsegError:
    return LesionsegError("bad_mask", f"The mask {cause}. Save it as a PNG with the lesion white on black.")


def _brightness(pixels: Floats) -> Floats:
    """One value a pixel, from grey, RGB or RGBA."""
    if pixels.ndim != 3:
        return pixels
    brightest: Floats = reduce(np.maximum, np.moveaxis(pixels[..., :3], 2, 0))
    if pixels.shape[2] != 4 or np.ptp(alpha := pixels[..., 3]) == 0:
        if brightest.min() > brightest.max() * _DARK_SHARE and (pixels != pixels[0, 0]).any():
            raise _bad_mask(_NO_BACKGROUND)
        return brightest
    shown: Floats = np.where(alpha > alpha.max() / 2, brightest, 0)
    return shown if shown.any() else alpha  # black paint on a transparent ground


def _pixels(image: Image.Image) -> Floats:
    if image.mode in ("1", "L", "I", "F", "RGB") or image.mode.startswith("I;16"):
        return np.asarray(image)
    colours = np.asarray(image.convert("RGBA"))
    unpainted = image.mode == "P" and (colours == colours[0, 0]).all()  # labels, saved without their colours
    return np.asarray(image) if unpainted and np.ptp(np.asarray(image)) else colours


def _decoded(data: bytes, max_pixels: int) -> Floats:
    if (name := format_of(data)) == "DICOM":
        raise LesionsegError("bad_mask", "It is a DICOM file. Save the mask as a PNG.")
    with decoding(name):
        header = open_picture(data, name, max_pixels)
        image = reduced_jpeg(header, data, header.size)[0] if name == "JPEG" else loaded(header, data)
        if name == "PNG" and png.sample_bits(data) == 16 and image.mode == "RGB" and not image.getbbox():
            raise LesionsegError("bad_mask", "Its 16-bit colours are all nearly black. Save it with 8 bits.")
        turn = upright_turn(header)
        return _pixels(image if turn is None else image.transpose(turn))


def _cut(values: Floats) -> Mask:
    bottom, top = float(values.min()), float(values.max())
    if not (bottom >= 0 and np.isfinite(top)):
        raise _bad_mask("has negative or missing values")
    labels = values.dtype.kind != "f" and top <= _HIGHEST_LABEL
    if top > bottom > (0 if labels else top * _DARK_SHARE):
        raise _bad_mask(_NO_BACKGROUND)
    if labels or top == 0:
        return values > 0
    level = values.dtype.type  # comparing with a float would convert every pixel
    lit = values[values > level(top * _DARK_SHARE)][::_SAMPLE_STEP].astype(np.float32)
    if np.median(abs(lit - np.percentile(lit, 50, method="higher"))) > top * _FLAT_SHARE:
        raise _bad_mask("has many shades, like a photo or a probability map")
    return np.asarray(values > level(top / 2))


def read_mask(source: Source, photo: Photo | Size, max_pixels: int = MAX_PIXELS) -> Mask:
    """A boolean mask, which must have the photo's upright size."""
    size = photo.size if isinstance(photo, Photo) else photo
    try:
        pixels = source if isinstance(source, np.ndarray) else _decoded(bytes_of(source), max_pixels)
    except LesionsegError as error:
        raise LesionsegError(error.code, f"The mask cannot be read. {error}") from None
    values = _brightness(pixels.astype(np.uint8) if pixels.dtype == np.bool_ else pixels)
    if values.shape[::-1] != size:
        raise LesionsegError(
            "mask_size_mismatch",
            f"The mask is {' x '.join(map(str, values.shape[::-1]))} pixels, but the photo, upright, is "
            f"{size[0]} x {size[1]}. Save the mask at the photo's size.",
        )
    mask = _cut(values)
    if all(edge.all() for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1])) and not mask.all():
        raise _bad_mask("is white all round a dark shape, so it looks inverted")
    return mask
