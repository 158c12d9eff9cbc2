"""A border drawn over its photo."""

import cv2
import numpy as np

from lesionseg.imaging.arrays import Pixels, Ring

GREEN, BLUE = (0, 255, 130), (40, 120, 255)
_SUBPIXEL_BITS = 4
_LINE_WIDTH_SHARE = 1 / 500  # of the longer side


def with_rings(pixels: Pixels, rings: list[Ring], colour: tuple[int, int, int] = GREEN, width: int = 0) -> Pixels:
    canvas = np.array(pixels)
    width = width or max(1, round(max(pixels.shape) * _LINE_WIDTH_SHARE))
    fixed = [np.rint((ring - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32) for ring in rings]
    if width > 1:  # a dark edge keeps the line visible on pale skin
        cv2.polylines(canvas, fixed, True, (0, 40, 20), width + 2, cv2.LINE_AA, _SUBPIXEL_BITS)
    return cv2.polylines(canvas, fixed, True, colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)
