"""Targets that mix the expert's mask with a larger model's lesion map.

The teacher's map is an average over drawing styles, so it tells a small network how sure to be at each pixel.
"""

import cv2
import numpy as np

from lesionseg.methods.models import Model
from lesionseg.runtime.parallel import in_parallel
from lesionseg_training.data.examples import Example

TEACHER_SHARE = 0.6


def taught(examples: list[Example], teacher: Model, threads: int) -> list[Example]:
    def teach(example: Example) -> Example:
        upright = teacher.lesion_map(example.pixels).values
        turned = cv2.flip(teacher.lesion_map(cv2.flip(example.pixels, -1)).values, -1)
        opinion = cv2.resize((upright + turned) * (255 / 2), example.target.shape[::-1])
        mixed = TEACHER_SHARE * opinion + (1 - TEACHER_SHARE) * example.target
        return Example(example.pixels, np.rint(mixed).astype(np.uint8))

    return list(in_parallel(teach, examples, threads, "Asking the teacher"))
