"""Synthetic photos of one lesion and of another, all through one dermatoscope with its rim, dust and ruler."""

from functools import cache

import numpy as np

from lesionseg.analysis.change.transforms import inverse, moved
from lesionseg.reading.synthetic import synthetic_photo
from tests.change.retakes import Skin, dermatoscope, grown, photographed

SIZE = (640, 480)


@cache
def skin(seed=0):
    return Skin(*synthetic_photo(seed, (768, 768)))


@cache
def photo(seed=0, field_px=900, degrees=0, growth=1, towards=None, plain=False, aside=(0, 0)):
    """A JPEG, and the transform from the skin to it. `plain` skin has no texture at all."""
    subject = grown(skin(seed), growth, towards) if growth != 1 else skin(seed)
    if plain:
        pixels = np.where(subject.mask[..., None], subject.pixels, np.uint8([215, 172, 155]))
        subject = Skin(pixels, subject.mask)
    return photographed(subject, seed + field_px + degrees, field_px, degrees, SIZE, dermatoscope(0, SIZE), aside)


BEFORE, RETAKEN, GROWN = photo(), photo(field_px=1100, degrees=130), photo(field_px=1000, degrees=40, growth=1.3)
ANOTHER = photo(seed=3)
SPOTS_OF_SKIN = np.array([(90, 300), (690, 470)])


def miss_px(transform, before, after):
    """How far from its true place in `after` the transform puts the skin around the lesion."""
    spots = moved(SPOTS_OF_SKIN, before[1])
    return np.abs(moved(spots, np.array(transform)) - moved(spots, after[1] @ inverse(before[1]))).max()
