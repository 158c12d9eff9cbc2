"""Groups of photos that are scored apart, so that a mean hides no weakness."""

import math
from bisect import bisect

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats, Mask, Pixels
from lesionseg.imaging.colour import lab_of
from lesionseg.imaging.resizing import resized

SIZE_BANDS = ("under 5% of the frame", "5 to 15%", "15 to 40%", "over 40%")
_SIZE_LIMITS = (0.05, 0.15, 0.4)
# Individual typology angle, in the bands of Chardon et al. 1991 and Del Bino et al. 2006.
TONE_BANDS = (
    "brown or dark (ITA under 10)",
    "tan (10 to 28)",
    "intermediate (28 to 41)",
    "light (41 to 55)",
    "very light (over 55)",
)
_TONE_LIMITS = (10, 28, 41, 55)
LARGE_SHARE = 0.25
TIGHT_MARGIN_SHARE = 0.3
_BAND_PX = 6
_BLACK_LIGHTNESS = 20
_GREY_LIGHTNESS, _GREY_CHROMA = 40, 6  # the dermatoscope's rim where it catches light; dark skin has more colour
_RIM_BLUR_PX = 8
_MIN_SKIN_SHARE = 0.04  # of the frame
UNKNOWN_TONE = "unknown (too little shows)"


def size_band(share: float) -> str:
    return SIZE_BANDS[bisect(_SIZE_LIMITS, share)]


def tone_band(ita: float | None) -> str:
    return UNKNOWN_TONE if ita is None else TONE_BANDS[bisect(_TONE_LIMITS, ita)]


def _lit_field(lab: Floats) -> Mask:
    """The frame without its corners, the rim, and the shade that the rim casts."""
    lightness, chroma = lab[..., 0], np.hypot(lab[..., 1], lab[..., 2])
    dark = (lightness <= _BLACK_LIGHTNESS) | ((lightness < _GREY_LIGHTNESS) & (chroma < _GREY_CHROMA))
    rim = cv2.morphologyEx(dark.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))  # hairs cast no shade
    shade = cv2.dilate(rim, np.ones((2 * _RIM_BLUR_PX + 1,) * 2, np.uint8)) > 0
    down, across = (np.linspace(-1, 1, side) for side in dark.shape)
    return np.asarray((np.hypot(down[:, None], across) <= 1) & ~shade & ~dark)


def skin_and_style(pixels: Pixels, truth: Mask) -> tuple[float | None, bool]:
    """The ITA of the skin outside the expert's border, and whether the lesion is large and tightly drawn.

    The ITA is None where the lesion leaves too little skin. A border is tight where the band just inside it already
    has much of the lesion's colour, and is not skin.
    """
    inside = resized(truth * np.uint8(255), (pixels.shape[1], pixels.shape[0])) > 127
    lab = lab_of(pixels)
    outside = ~inside & _lit_field(lab)
    if outside.mean() < _MIN_SKIN_SHARE:
        return None, False
    skin = np.median(lab[outside], axis=0)
    ita = math.degrees(math.atan2(skin[0] - 50, abs(skin[2])))
    if inside.mean() < LARGE_SHARE:
        return ita, False
    band = inside & (cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 3) <= _BAND_PX)
    at_border, overall = (np.linalg.norm(np.median(lab[where], axis=0) - skin) for where in (band, inside))
    return ita, bool(at_border > TIGHT_MARGIN_SHARE * overall)
