"""Targets that mix the expert's mask with a larger model's lesion map.

The teacher's map is an average over ways of drawing, so it tells a small network how sure to be at each pixel.
"""

from dataclasses import replace

import cv2
import numpy as np

from lesionseg.analysis.cutting import blended
from lesionseg.analysis.regions import probabilities
from lesionseg.imaging.arrays import Floats, Pixels
from lesionseg.methods.models import Model
from lesionseg.reading import read_photo
from lesionseg.runtime.parallel import in_parallel
from lesionseg_training.data.examples import Example

TEACHER_SHARE = 0.6


def distil(examples: list[Example], teacher: Model, threads: int) -> list[Example]:
    def lesion_map(pixels: Pixels) -> Floats:
        return probabilities(blended(teacher.predict_for(read_photo(pixels)), teacher.card.styles["balanced"]))

    def mixed(example: Example) -> Example:
        both = lesion_map(example.pixels) + cv2.flip(lesion_map(cv2.flip(example.pixels, -1)), -1)
        opinion = cv2.resize(both * (255 / 2), example.target.shape[::-1])
        target = TEACHER_SHARE * opinion + (1 - TEACHER_SHARE) * example.target
        return replace(example, target=np.rint(target).astype(np.uint8))

    return list(in_parallel(mixed, examples, threads, "Asking the teacher"))
