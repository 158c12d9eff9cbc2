"""Photos and masks in memory, at working size."""

from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from lesionseg.arrays import Mask, Pixels
from lesionseg.datasets import Pair
from lesionseg.errors import LesionsegError, listed
from lesionseg.methods.channels import resized


@dataclass(frozen=True)
class Example:
    pixels: Pixels
    target: Mask  # uint8: the lesion's share of each pixel, 0 to 255


def load(pairs: list[Pair]) -> list[Example]:
    """Read every pair, and name all that cannot be used before any training time is spent."""
    examples, faults = [], []
    for pair in tqdm(pairs, "Reading", unit="photo", leave=False, disable=None):
        try:
            photo, mask = pair.read()
        except LesionsegError as error:
            faults.append(str(error))
            continue
        height, width = photo.pixels.shape[:2]
        examples.append(Example(photo.pixels, resized((mask > 0) * np.uint8(255), (width, height))))
    if faults:
        raise LesionsegError("bad_dataset", "Mend or remove these first:\n" + listed(faults, 50, "\n"))
    return examples
