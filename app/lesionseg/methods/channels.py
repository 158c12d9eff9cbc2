"""The channels that a network sees: raw RGB, and the five of the paper's section IV-A2."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats, Pixels

Channel = Literal["rgb", "equalised_rgb", "intensity", "gaussian"]

CHANNEL_DEPTHS: dict[Channel, int] = {"rgb": 3, "equalised_rgb": 3, "intensity": 1, "gaussian": 1}
PAPER_CHANNELS: tuple[Channel, ...] = ("equalised_rgb", "intensity", "gaussian")
GAUSSIAN_FWHM_SHARE = 125 / 250  # of the longer side; section IV-A2
_MEAN_OF_RGB = np.full((1, 3), 1 / 3, np.float32)


def equalise_intensity(rgb: Floats, intensity: Floats) -> Floats:
    """Equalise the histogram of HSI's I = (R + G + B) / 3, all in 0..1.

    Hue and saturation in HSI do not change when R, G and B are scaled together, so the round trip through
    HSI is one multiplication. Colours that leave the RGB cube are clipped.
    """
    equalised = cv2.equalizeHist(cv2.convertScaleAbs(intensity, alpha=255)).astype(np.float32)
    gain = equalised / np.maximum(intensity * 255, 1e-3)
    scaled: Floats = cv2.multiply(rgb, cv2.merge([gain] * 3))
    return np.minimum(scaled, 1, out=scaled)


@cache
def centred_gaussian(width: int, height: int, fwhm: float) -> Floats:
    y, x = np.ogrid[:height, :width]
    distance_squared = (x - (width - 1) / 2) ** 2 + (y - (height - 1) / 2) ** 2
    gaussian: Floats = np.exp2(-distance_squared / (fwhm / 2) ** 2).astype(np.float32)
    return gaussian


def network_input(pixels: Pixels, channels: Sequence[Channel], padded: Callable[[Floats], Floats]) -> Floats:
    """The named channels in order, as float32 (height, width, depth) in 0..1. Padding is never equalised."""
    rgb = np.multiply(pixels, np.float32(1 / 255))
    intensity = cv2.transform(rgb, _MEAN_OF_RGB)
    planes = {"rgb": padded(rgb), "intensity": padded(intensity)}
    height, width = planes["intensity"].shape
    planes["gaussian"] = centred_gaussian(width, height, GAUSSIAN_FWHM_SHARE * max(intensity.shape))
    if "equalised_rgb" in channels:
        planes["equalised_rgb"] = padded(equalise_intensity(rgb, intensity))
    return cv2.merge([planes[name] for name in channels])
