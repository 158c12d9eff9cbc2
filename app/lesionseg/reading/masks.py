"""Masks as people save them. Each gives the lesion that was drawn, or a refusal that names the doubt."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce

import cv2
import numpy as np
from PIL import Image

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Floats, Mask, Size
from lesionseg.imaging.border import bounds
from lesionseg.reading.limits import MAX_PIXELS
from lesionseg.reading.memory import admit_mask
from lesionseg.reading.paint import HIGHEST_LABEL, NO_BACKGROUND, bad_mask, lesion_of, lesion_of_layer
from lesionseg.reading.photo import Photo, open_picture
from lesionseg.reading.picture import Admit, Picture, Samples, held, turned
from lesionseg.reading.polarity import checked_polarity, either_polarity
from lesionseg.reading.sources import Source, file_of, picture_of_image

_IGNORE_LABEL = 255  # PASCAL VOC's
_PEN_SHARE = 0.06  # of the shape's length: the broadest line that is taken for an outline
_OUTLINE_SHARE = 0.2  # of the area that it encloses: the most that a stroke round a lesion covers


def _of_array(array: Floats) -> Picture:
    if array.dtype.kind not in "biuf" or array.ndim not in (2, 3) or array.shape[2:] > (4,) or not array.size:
        message = f"The array is {array.dtype} of shape {array.shape}. Pass booleans or numbers, as (height, width)."
        raise LesionsegError("bad_mask", message)
    return Picture("array", (array.shape[1], array.shape[0]), held(np.asarray(array)))


def _opened(source: Source, photo: Photo | None, max_pixels: int, admit: Admit | None) -> Picture:
    if isinstance(source, np.ndarray):
        return _of_array(source)
    if isinstance(source, Image.Image):
        return picture_of_image(source, max_pixels)
    data, name = file_of(source)
    if name != "DICOM":
        return open_picture(data, name, max_pixels)
    from lesionseg.reading import dicom  # pydicom is slow to import

    return dicom.segmentation(dicom.read_dataset(data, admit), photo.dicom if photo else None, max_pixels)


def _of_palette(image: Image.Image) -> tuple[Floats, Floats | None, bool]:
    indices, used = np.asarray(image), np.flatnonzero(image.histogram())
    swatches = image.resize((256, 1), Image.Resampling.NEAREST)
    swatches.frombytes(bytes(range(256)))
    colours = np.asarray(swatches.convert("RGBA"))[0]
    brightness, alpha = colours[:, :3].max(axis=1), colours[:, 3].copy()
    inverting = np.array_equal(brightness, 255 - np.arange(256))  # as ImageJ's
    unpainted = (colours[used] == colours[used[0]]).all() and len(used) > 1
    with_band = len(used) > 2 and used[-1] == _IGNORE_LABEL and used[-2] <= HIGHEST_LABEL and not brightness[0]
    if inverting or unpainted or with_band:
        return indices, None, inverting
    if (alpha[used] < 255).any():
        return cv2.LUT(indices, brightness), cv2.LUT(indices, alpha), False
    return cv2.LUT(indices, brightness), None, len(used) > 1 and not brightness[used].argmax()


def _layers(samples: Samples) -> tuple[Floats, Floats | None, bool]:
    """Each pixel's brightness, its opacity if it has one, and whether a palette turns the stored order round."""
    if isinstance(samples, Image.Image):
        if samples.mode == "P":
            return _of_palette(samples)
        as_it_is = len(samples.getbands()) == 1 or samples.mode in ("LA", "La", "RGB", "RGBA")
        samples = np.asarray(samples if as_it_is else samples.convert("RGBA"))
    kind = {"?": np.uint8, "e": np.float32}.get(samples.dtype.char, samples.dtype.newbyteorder("="))
    values = np.ascontiguousarray(samples, kind)
    if values.ndim == 2:
        return values, None, False
    planes = list(cv2.split(values) if values.itemsize <= 2 else np.moveaxis(values, 2, 0))
    alpha = planes.pop() if len(planes) in (2, 4) else None
    return reduce(np.maximum, planes), alpha, False


def _breadth(mask: Mask) -> float:
    return 2 * float(cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3).max())


def _check_filled(mask: Mask) -> None:
    left, top, width, height = bounds(mask)
    window = mask[top : top + height, left : left + width]
    if (area := np.count_nonzero(window)) < _OUTLINE_SHARE * window.size:
        outsides = cv2.findContours(window.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        hollow = area < _OUTLINE_SHARE * sum(map(cv2.contourArea, outsides))
        # An expert's flood fill can leave a hollow band too, but one that is broader in places than a pen.
        if hollow and _breadth(window) <= max(4, _PEN_SHARE * max(width, height)):
            raise bad_mask("is a line round an empty shape, so it may be an outline that was not filled")


def _lesion(picture: Picture, samples: Samples, photo: Photo | None, ours: bool) -> Mask:
    brightness, alpha, inverting = _layers(samples)
    if picture.format == "JPEG" and 0 < brightness.max() <= HIGHEST_LABEL:
        raise bad_mask("holds faint labels, which JPEG does not keep")
    mask = lesion_of(brightness) if alpha is None else lesion_of_layer(brightness, alpha)
    if mask.all() and ((stored := np.asarray(samples)) != stored[0, 0]).any():  # colours of one brightness
        raise bad_mask(NO_BACKGROUND)
    mask = np.ascontiguousarray(turned(mask, picture.turn))
    if ours:
        return mask
    mask = (either_polarity if inverting or picture.white_is_zero else checked_polarity)(mask, photo)
    _check_filled(mask)
    return mask


@contextmanager
def naming_the_mask() -> Iterator[None]:
    try:
        yield
    except LesionsegError as error:
        raise LesionsegError(error.code, f"The mask cannot be read. {error}") from None


def read_mask(source: Source, photo: Photo | Size, max_pixels: int = MAX_PIXELS, ours: bool = False) -> Mask:
    """A boolean mask of the photo's upright size. The photo itself settles some doubts that its size cannot.

    `ours` says that lesionseg wrote the file, so that its white is the lesion however odd the shape.
    """
    size, seen = (photo.size, photo) if isinstance(photo, Photo) else (photo, None)
    admit, held_bytes = (seen.picture.admit, seen.held_bytes) if seen else (None, 0)
    with naming_the_mask():
        picture = _opened(source, seen, max_pixels, admit)
    if picture.upright_size != size:
        raise LesionsegError(
            "mask_size_mismatch",
            f"The mask is {picture.upright_size[0]} x {picture.upright_size[1]} pixels, but the photo, upright, is "
            f"{size[0]} x {size[1]}. Save the mask at the photo's size.",
        )
    admit_mask(replace(picture, admit=admit, held_bytes=held_bytes))
    with naming_the_mask():
        samples = picture.checked(picture.load())
    return np.asarray(samples) if picture.format == "DICOM" else _lesion(picture, samples, seen, ours)
