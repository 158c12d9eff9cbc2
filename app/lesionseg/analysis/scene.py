"""Whether a picture looks like a sharp dermoscopic photo. These are rules, so they hold for every method.

The limits sit at the far end of what ISIC 2017's training photos show.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats, Mask, Pixels
from lesionseg.methods.prediction import Prediction

REDNESS_LIMITS = (3, 66)  # of Cr's 90th percentile: skin is never without red, nor pure red
MIN_BRIGHTNESS = 60
MIN_LIT_SHARE = 0.4
MAX_FLAT_SHARE = 0.4  # drawings and screens have areas of exactly one colour
MAX_CLUTTER = 0.36
MAX_WARM_CLUTTER = 0.5  # where nearly all is in the colours of skin and pigment, as around a large mottled lesion
WARM_SHARE = 0.85
EDGE_CONTRAST = 0.15
MIN_SHARPNESS = 0.7  # which a Gaussian blur of about 0.4% of the width brings a typical photo down to
_ROUNDING_VARIANCE = 0.08


def _quantile(values: Floats, share: float) -> float:
    place = int(share * (values.size - 1))
    return float(np.partition(values, place, axis=None)[place])


def looks_like_skin(pixels: Pixels) -> bool:
    """Skin under a dermatoscope is reddish and evenly lit, and has few edges once hair is smoothed away."""
    small = cv2.medianBlur(cv2.resize(pixels, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA), 3)
    luma, redness, _ = cv2.split(cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb))
    brightness = _quantile(luma, 0.9)
    lit = luma > 0.4 * brightness
    rim = lit.copy()
    rim[len(rim) // 5 : -len(rim) // 5, rim.shape[1] // 5 : -rim.shape[1] // 5] = False
    reddish = REDNESS_LIMITS[0] <= _quantile(redness, 0.9) - 128 <= REDNESS_LIMITS[1]
    if not (reddish and brightness >= MIN_BRIGHTNESS and lit.mean() >= MIN_LIT_SHARE and rim.any()):
        return False
    contrast = cv2.morphologyEx(luma, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) / (luma + np.float32(40))
    level = _quantile(luma[rim], 0.5)
    unevenness = _quantile(np.abs(luma[rim] - np.float32(level)), 0.5) / level
    clutter = (contrast[lit] > EDGE_CONTRAST).mean() + unevenness + _quantile(contrast[rim], 0.5)
    limit = MAX_WARM_CLUTTER if (redness[lit] > 128).mean() >= WARM_SHARE else MAX_CLUTTER
    return bool(clutter <= limit and (contrast[rim] == 0).mean() <= MAX_FLAT_SHARE)


@dataclass(frozen=True)
class Doubts:
    not_dermoscopy: bool
    fills_frame: bool


def doubts_about(pixels: Pixels, prediction: Prediction, lesion: Mask, searched: bool) -> Doubts:
    return Doubts(not looks_like_skin(pixels), bool(lesion.mean() > 0.97))


def is_blurred(pixels: Pixels) -> bool:
    """Compares the finest detail with the next coarser, which does not depend on the photo's contrast."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    smooth, smoother = cv2.GaussianBlur(grey, (5, 5), 1), cv2.GaussianBlur(grey, (11, 11), 2)
    fine, coarse = (cv2.norm(a, b, cv2.NORM_L2SQR) / grey.size for a, b in ((grey, smooth), (smooth, smoother)))
    return fine - _ROUNDING_VARIANCE < MIN_SHARPNESS**2 * coarse
