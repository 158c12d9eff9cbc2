"""Decoding a picture straight to a smaller size, upright and in sRGB."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from lesionseg.imaging.arrays import Box, Mask, Pixels, Size
from lesionseg.reading.colour import as_image, eight_bit, to_srgb
from lesionseg.reading.memory import admit_photo
from lesionseg.reading.picture import Picture, Samples, held, size_of, turned, turned_size

type SizeRule = Callable[[Size], Size]  # from a picture's size to the size wanted; alike for both axes

_SUMMED_FACTORS = range(6, 258)  # Pillow is quicker below, and the sum of more rows does not fit 16 bits


@dataclass(frozen=True)
class Decoded:
    pixels: Pixels
    visible: Mask | None


def _whole_factor(size: Size, wanted: Size) -> int:
    return max(1, min(size[0] // wanted[0], size[1] // wanted[1]))


def _loaded(picture: Picture, part: Size, wanted: Size, grey: bool = False) -> tuple[Samples, int]:
    """With the factor by which the decoder has reduced it: the most that leaves `part` of it as large as `wanted`."""
    most = _whole_factor(part, wanted)
    factor = max(step for step in (1, 2, 4, 8) if step <= most) if picture.load_reduced else 1
    further = factor * max(1, most // factor)
    admit_photo(picture, factor, max(wanted, (part[0] // further, part[1] // further)))
    samples = picture.load_reduced(factor, grey) if picture.load_reduced else picture.load()
    return eight_bit(picture.checked(samples, factor), picture), factor


def _block_means(pixels: Pixels, factor: int) -> Pixels:
    """The very numbers of Pillow's `reduce`, without first copying the picture into Pillow's layout."""
    if pixels.strides[2] < 0:
        return _block_means(pixels[..., ::-1], factor)[..., ::-1]
    height, width = pixels.shape[:2]
    tops, lefts = np.arange(0, height, factor), np.arange(0, width, factor)
    rows = np.zeros((len(tops), len(lefts) * factor, 3), np.uint16)
    for row, top in zip(rows, tops.tolist(), strict=True):
        np.add.reduce(pixels[top : top + factor], 0, np.uint16, out=row[:width])
    sums = cv2.boxFilter(rows, cv2.CV_32S, (factor, 1), anchor=(0, 0), normalize=False)[:, ::factor].astype(np.uint32)
    areas = np.outer(np.diff(tops, append=height), np.diff(lefts, append=width)).astype(np.uint32)[..., None]
    return np.asarray(((sums + areas // 2) // areas).astype(np.uint8))


def _reduced(samples: Samples, factor: int) -> Samples:
    """Average whole blocks of pixels, which is much quicker than resampling a large picture."""
    if factor == 1:
        return samples
    if isinstance(samples, Image.Image) or factor not in _SUMMED_FACTORS:
        return as_image(samples).reduce(factor)
    return _block_means(samples, factor)


def _turned_quickly(pixels: Pixels, turn: int) -> Pixels:
    return np.ascontiguousarray(pixels if turn == 1 else turned(Image.fromarray(pixels), turn))


@dataclass(frozen=True)
class _Rough:
    """A picture reduced by a whole factor from `size`, with `turn` still to be done."""

    samples: Samples
    factor: int
    size: Size
    wanted: Size
    turn: int

    @classmethod
    def of(cls, picture: Picture, rule: SizeRule, grey: bool = False) -> _Rough:
        size, turn = picture.size, picture.turn
        samples, factor = _loaded(picture, size, rule(size), grey)
        if turn != 1 and not picture.load_reduced:  # first, so that every orientation gives the very same pixels
            samples, size, turn = turned(as_image(samples), turn), picture.upright_size, 1
        further = _whole_factor(size_of(samples), wanted := rule(size))
        return cls(_reduced(samples, further), factor * further, size, wanted, turn)

    def placed(self, array: Pixels) -> Pixels:
        if array.shape[1::-1] != (wanted := self.wanted):
            # A reduced size rounds up, so scale by the true ratio and drop what is left over.
            fx, fy = wanted[0] * self.factor / self.size[0], wanted[1] * self.factor / self.size[1]
            method = cv2.INTER_AREA if fx <= 1 else cv2.INTER_LINEAR
            array = cv2.resize(array, None, fx=fx, fy=fy, interpolation=method)[: wanted[1], : wanted[0]]
        return _turned_quickly(array, self.turn)

    def finished(self, profile: bytes | None) -> Decoded:
        pixels, visible = to_srgb(self.samples, profile)
        return Decoded(self.placed(pixels), None if visible is None else self.placed(visible * np.uint8(255)) > 250)


def kept(picture: Picture) -> Picture:
    """A picture that has to be decoded in full, decoded once for all."""
    if picture.load_reduced:
        return picture
    admit_photo(picture, 1, (0, 0))
    if isinstance(samples := eight_bit(picture.load(), picture), np.ndarray):
        samples.flags.writeable = False
    held_bytes = picture.held_bytes + picture.size[0] * picture.size[1] * min(4, math.ceil(picture.bytes_per_pixel))
    return replace(
        picture,
        load=held(samples),
        white=None,
        white_is_zero=False,
        bytes_per_pixel=0,
        fixed_bytes=0,
        held_bytes=held_bytes,
    )


def decode(picture: Picture, rule: SizeRule) -> Decoded:
    return _Rough.of(picture, rule).finished(picture.profile)


def decode_grey(picture: Picture, rule: SizeRule) -> Pixels:
    rough = _Rough.of(picture, rule, grey=True)
    if isinstance(rough.samples, Image.Image) and rough.samples.mode == "L":
        return rough.placed(np.asarray(rough.samples))
    return rough.placed(cv2.cvtColor(to_srgb(rough.samples, None)[0], cv2.COLOR_RGB2GRAY))


def decode_box(picture: Picture, rule: SizeRule, upright: Box) -> Decoded:
    left, top, width, height = picture.stored_box(upright)
    wanted = turned_size(rule(upright[2:]), picture.turn)
    samples, factor = _loaded(picture, (width, height), wanted)
    if isinstance(samples, np.ndarray):  # so that only the part is copied
        rows, columns = (
            np.s_[start // factor : (start + side) // factor + 1] for start, side in ((top, height), (left, width))
        )
        samples, left, top = samples[rows, columns], left % factor, top % factor
    box = left / factor, top / factor, (left + width) / factor, (top + height) / factor
    method = Image.Resampling.HAMMING if wanted[0] < width / factor else Image.Resampling.BILINEAR
    image = as_image(samples).resize(wanted, method, box, reducing_gap=2)
    return _Rough(image, 1, wanted, wanted, picture.turn).finished(picture.profile)
