"""Photos and masks in memory."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lesionseg.errors import LesionsegError
from lesionseg.evaluation.datasets import Pair
from lesionseg.evaluation.drawing import group_of
from lesionseg.evaluation.scoring import each_pair
from lesionseg.imaging.arrays import Mask, Pixels
from lesionseg.imaging.resizing import resized
from lesionseg.reading import Photo, read_photo
from lesionseg.reading.pairing import sort_out
from lesionseg.reading.photo_files import Entry, files_in
from lesionseg.runtime.parallel import in_parallel

HELD_LONGER_SIDE_PX = 384  # more than the networks take, so that a zoomed view is still sharp


@dataclass(frozen=True)
class Example:
    pixels: Pixels
    target: Mask  # uint8: the lesion's share of each pixel, 0 to 255
    group: str = ""  # the head named so learns from it; a part of a name, such as `traced`, stands for several


def _example(pair: Pair, photo: Photo, mask: Mask) -> Example:
    pixels = photo.larger(HELD_LONGER_SIDE_PX)
    target = resized(mask * np.uint8(255), (pixels.shape[1], pixels.shape[0]))
    return Example(pixels, target, group_of(pair.name, mask))


def load(pairs: list[Pair], threads: int = 1) -> list[Example]:
    """Read every pair, so that all that cannot be used are named before any training time is spent."""
    return each_pair(_example, pairs, threads, "Reading")


def load_unlabelled(folder: Path, threads: int) -> list[Pixels]:
    def read(entry: Entry) -> Pixels:
        try:
            return read_photo(entry.read_bytes()).larger(HELD_LONGER_SIDE_PX)
        except LesionsegError as error:
            raise LesionsegError(error.code, f"{entry.member}: {error}") from error

    return list(in_parallel(read, [photo.entry for photo in sort_out(files_in(folder)).photos], threads, "Reading"))
