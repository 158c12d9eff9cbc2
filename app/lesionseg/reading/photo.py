"""One way in for every kind of source."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image

from lesionseg.imaging.arrays import Box, Mask, Pixels, Size, Spacing
from lesionseg.imaging.resizing import resized
from lesionseg.reading import reducing
from lesionseg.reading.colour import is_impossible
from lesionseg.reading.formats import OPENERS
from lesionseg.reading.limits import MAX_PIXELS, check_size
from lesionseg.reading.picture import Admit, Picture
from lesionseg.reading.reducing import Decoded, SizeRule
from lesionseg.reading.sources import Source, file_of, picture_of_array, picture_of_image

if TYPE_CHECKING:
    from pydicom import Dataset

STANDARD_SHORTER_SIDE_PX = 192
MAX_WORKING_ASPECT = 3  # a wider frame is reduced further


@dataclass(frozen=True)
class Photo:
    """The methods that give pixels decode again, unless the photo was read with `keep`. Copy pixels to draw on them."""

    pixels: Pixels  # at working size
    size: Size  # of the original, upright
    visible: Mask | None  # at working size; None where nothing is transparent
    picture: Picture = field(repr=False)
    dicom: Dataset | None = field(default=None, repr=False)
    spacing: Spacing | None = None
    uncalibrated: str | None = None  # a sentence on why the spacing that the file states is not used
    pixel_aspect: float = 1.0  # a pixel's height over its width, where `spacing` does not say
    box: Box | None = None  # the part of the picture that a cropped photo shows

    @property
    def orientation(self) -> int:
        """EXIF's number for the turn that programs which ignore EXIF leave undone."""
        return self.picture.orientation

    @property
    def held_bytes(self) -> int:
        return self.picture.held_bytes

    @cached_property
    def standard_pixels(self) -> Pixels:
        """At the standard size whatever the working size, for figures that must not depend on the model."""
        size = working_size(self.size)
        return resized(self.pixels, size) if self.pixels.shape[1] >= size[0] else self.decode(working_size).pixels

    @property
    def impossible_colour(self) -> bool:
        return is_impossible(self.standard_pixels)

    def decode(self, rule: SizeRule) -> Decoded:
        return reducing.decode_box(self.picture, rule, self.box) if self.box else reducing.decode(self.picture, rule)

    def larger(self, longer_side: int | None = None) -> Pixels:
        """In full, or at most `longer_side` long."""
        return self.decode(partial(_size_within, longer_side=longer_side)).pixels

    def grey(self, longer_side: int | None = None) -> Pixels:
        """As `larger`, but the luma of the file's own colours, which is quicker."""
        if self.box:
            return cv2.cvtColor(self.larger(longer_side), cv2.COLOR_RGB2GRAY)
        return reducing.decode_grey(self.picture, partial(_size_within, longer_side=longer_side))

    def cropped(self, box: Box, shorter_side: int = STANDARD_SHORTER_SIDE_PX) -> Photo:
        """A box inside the frame as a photo of its own, with all the detail that its working size can hold."""
        left, top = self.box[:2] if self.box else (0, 0)
        part = replace(self, size=box[2:], box=(left + box[0], top + box[1], *box[2:]), dicom=None)
        working = part.decode(partial(working_size, shorter_side=shorter_side))
        return replace(part, pixels=working.pixels, visible=working.visible)


def _scaled(size: Size, scale: float) -> Size:
    return max(16, round(size[0] * scale)), max(16, round(size[1] * scale))


def _size_within(size: Size, longer_side: int | None) -> Size:
    return _scaled(size, min(1, longer_side / max(size)) if longer_side else 1)


def working_size(size: Size, shorter_side: int = STANDARD_SHORTER_SIDE_PX) -> Size:
    return _scaled(size, min(shorter_side / min(size), MAX_WORKING_ASPECT * shorter_side / max(size)))


def open_picture(data: bytes, name: str, max_pixels: int) -> Picture:
    """Decode nothing yet, and refuse what is too large, too small or more than one picture."""
    picture = OPENERS[name](data)
    check_size(*picture.size, max_pixels)
    return picture


def _photo(picture: Picture, shorter_side: int, keep: bool, admit: Admit | None) -> Photo:
    picture = replace(picture, admit=admit) if admit else picture
    picture = reducing.kept(picture) if keep else picture
    working = reducing.decode(picture, partial(working_size, shorter_side=shorter_side))
    return Photo(working.pixels, picture.upright_size, working.visible, picture)


def read_photo(
    source: Source,
    max_pixels: int = MAX_PIXELS,
    shorter_side: int = STANDARD_SHORTER_SIDE_PX,
    keep: bool = False,
    admit: Admit | None = None,
) -> Photo:
    """`keep` holds on to a picture that has to be decoded in full, for a caller that will ask for more of it.

    `admit` is told the memory that this decode and each later one will need.
    """
    if isinstance(source, np.ndarray):
        return _photo(picture_of_array(source, max_pixels), shorter_side, keep, admit)
    if isinstance(source, Image.Image):
        return _photo(picture_of_image(source, max_pixels), shorter_side, keep, admit)
    data, name = file_of(source)
    if name != "DICOM":
        return _photo(open_picture(data, name, max_pixels), shorter_side, keep, admit)
    from lesionseg.reading import dicom  # pydicom is slow to import

    dataset = dicom.read_dataset(data, admit)
    inflated_bytes = len(dicom.file_bytes(dataset)) - len(data)
    photo = _photo(replace(dicom.photograph(dataset, max_pixels), held_bytes=inflated_bytes), shorter_side, keep, admit)
    spacing, doubt = dicom.spacing_of(dataset)
    aspect = 1.0 if spacing else dicom.pixel_aspect(dataset)
    return replace(photo, dicom=dataset, spacing=spacing, uncalibrated=doubt, pixel_aspect=aspect)
