"""Photos and masks in memory, at working size."""

from dataclasses import dataclass

import numpy as np

from lesionseg.evaluation.datasets import Pair
from lesionseg.evaluation.scoring import each_pair
from lesionseg.imaging.arrays import Mask, Pixels
from lesionseg.imaging.resizing import resized
from lesionseg.reading import Photo


@dataclass(frozen=True)
class Example:
    pixels: Pixels
    target: Mask  # uint8: the lesion's share of each pixel, 0 to 255


def _example(pair: Pair, photo: Photo, mask: Mask) -> Example:
    height, width = photo.pixels.shape[:2]
    return Example(photo.pixels, resized(mask * np.uint8(255), (width, height)))


def load(pairs: list[Pair], threads: int = 1) -> list[Example]:
    """Read every pair, so that all that cannot be used are named before any training time is spent."""
    return each_pair(_example, pairs, threads, "Reading")
