"""A border that is sent in, as a mask or as outlines."""

from collections.abc import Sequence

from lesionseg.errors import LesionsegError
from lesionseg.imaging.border import Border
from lesionseg.reading.limits import MAX_PIXELS
from lesionseg.reading.masks import read_mask
from lesionseg.reading.photo import Photo
from lesionseg.reading.sources import Source

type Outlines = Sequence[Sequence[Sequence[float]]]


def drawn_border(photo: Photo, mask: Source | None, outlines: Outlines | None, max_pixels: int = MAX_PIXELS) -> Border:
    if mask is not None and outlines is None:
        return Border.of_mask(read_mask(mask, photo, max_pixels))
    if outlines is not None and mask is None:
        return Border.of_outlines(outlines, photo.size)
    raise LesionsegError("missing_border", "Give the border as either mask or outlines: one of them, not both.")
