"""Colour spaces."""

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats, Pixels


def lab_of(pixels: Pixels) -> Floats:
    """CIE L*a*b* (D65) of sRGB in 0..255."""
    return cv2.cvtColor(np.multiply(pixels, np.float32(1 / 255)), cv2.COLOR_RGB2Lab)
