"""Which of a mask's values are lesion: whole labels, flat paint with soft edges, or paint on a transparent ground."""

import math

import cv2
import numpy as np

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Floats, Mask
from lesionseg.imaging.border import bounds

HIGHEST_LABEL = 16  # up to here, whole values are labels and not brightness
_DARK_SHARE = 0.4  # of the brightest value: the most that a background has
_BLACK_SHARE = 0.1
_STRAY_SHARE = 0.008  # of the brightest value: how far one paint typically strays, as in a JPEG
_SAME_PAINT = 0.9  # the ratio of two values that count as one paint
_PAINT_AREA_SHARE = 0.03  # of the bright area: the least that counts as a paint of its own
_SAMPLES = 500_000
_WHITES = (0, 1, 255, 65_535)
NO_BACKGROUND = "has no dark background, so it may be a photo, or the lesion is ambiguous"
_MANY_SHADES = "has many shades, like a photo or a probability map"


def bad_mask(cause: str) -> LesionsegError:
    return LesionsegError("bad_mask", f"The mask {cause}. Save it as a PNG with the lesion white on black.")


def _step(values: Floats) -> int:
    return 1 + math.isqrt(values.size // _SAMPLES)


def _above(values: Floats, level: float) -> Mask:
    return np.asarray(values > values.dtype.type(level))  # comparing with a float would convert every pixel


def _rim(mask: Mask) -> Mask:
    return np.asarray(mask.view(np.uint8) > cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8)))


def _ground_and_paints(values: Floats, bottom: float, top: float) -> tuple[float, list[float]]:
    """The values that fill areas. A soft edge passes through many, but stays at none."""
    step = _step(values)
    some = values[1:-1:step, 1:-1:step]
    flat = np.ones(some.shape, np.bool_)
    for rows, columns in (np.s_[:-2, 1:-1], np.s_[2:, 1:-1], np.s_[1:-1, :-2], np.s_[1:-1, 2:]):
        flat &= some == values[rows, columns][::step, ::step]
    levels, counts = np.unique(some[flat], return_counts=True)
    enough = counts >= max(3, _PAINT_AREA_SHARE * np.count_nonzero(_above(some, top / 2)))
    found = [float(level) for level in levels[enough]]
    ground = found.pop(0) if found and found[0] <= top * _DARK_SHARE else bottom

    def is_paint(level: float) -> bool:
        """The faint end of a wide blur is flat too, but the next values are about as common."""
        following = np.count_nonzero((some > level) & (some <= ground + 4 * (level - ground)))
        return level > top * _BLACK_SHARE or bool(following < np.count_nonzero(some == level) / 2)

    return ground, [level for level in found if is_paint(level)]


def _of_several_paints(values: Floats, ground: float, dim: list[float], top: float) -> Mask:
    """All of them, unless the dim ones may be no lesion, or the bright one may be a band to ignore."""
    labels = values.dtype.kind != "f" and dim[0] <= HIGHEST_LABEL
    painted = _above(values, ground if labels else (ground + dim[0]) / 2)
    outermost = values[_rim(painted)]
    bright_share = np.count_nonzero(outermost > (dim[-1] + top) / 2) / max(1, len(outermost))
    has_core = bright_share < 0.01 and not (painted[[0, -1]].any() or painted[:, [0, -1]].any())
    if has_core or (dim[0] > top / 2 and bright_share < 0.95):
        return painted
    raise bad_mask(f"has several labels ({dim[0]:g} and {top:g}), and it is not clear which of them are lesion")


def lesion_of(values: Floats, strokes: bool = False) -> Mask:
    """From one value a pixel. `strokes` says that they are opacities, so that every paint is lesion."""
    bottom, top = values.min(), values.max()
    if not (bottom >= 0 and np.isfinite(top)):
        raise bad_mask("has negative or missing values")
    brightest = np.asarray(values == top)
    if top == bottom:
        if top not in _WHITES:
            raise bad_mask("is one shade all over, so it may be empty or full")
        return np.full(values.shape, bool(top))
    two_values = np.count_nonzero(brightest) == np.count_nonzero(values != bottom if bottom else values)
    labels = top <= HIGHEST_LABEL and (values.dtype.kind != "f" or (top > 1 and not (values % 1).any()))
    if bottom > (0 if labels else top * _DARK_SHARE):
        raise bad_mask(NO_BACKGROUND)
    if two_values or labels:
        return brightest if two_values else values > 0
    top = float(top)
    ground, paints = _ground_and_paints(values, float(bottom), top)
    # A JPEG's edges overshoot, so a paint is dim next to the other paints, or if it would be cut away.
    if dim := [paint for paint in paints if paint < paints[-1] * _SAME_PAINT or paint <= top / 2]:
        return _above(values, (ground + dim[0]) / 2) if strokes else _of_several_paints(values, ground, dim, top)
    some = values[:: _step(values), :: _step(values)]
    lit = some[_above(some, top * _DARK_SHARE)].astype(np.float64)
    if len(lit) and np.median(abs(lit - np.percentile(lit, 50, method="higher"))) > top * _STRAY_SHARE:
        raise bad_mask(_MANY_SHADES)
    return _above(values, top / 2)


def lesion_of_layer(brightness: Floats, alpha: Floats) -> Mask:
    """From a picture with transparency: the paint, whatever its colours, unless it is a whole sheet with a margin."""
    lowest, highest = alpha.min(), alpha.max()
    if not highest and brightness.min() == brightness.max():
        return np.zeros(alpha.shape, np.bool_)
    if lowest >= highest * _DARK_SHARE:
        return lesion_of(brightness)
    painted = lesion_of(alpha, strokes=True)
    step = _step(alpha)
    colours = brightness[::step, ::step][painted[::step, ::step]]
    if not len(colours) or colours.min() == (top := colours.max()):
        return painted
    if np.unique(colours, return_counts=True)[1].max() < 0.15 * len(colours):
        raise bad_mask(_MANY_SHADES)
    dark_share = np.mean(colours <= top * _DARK_SHARE)
    _, _, width, height = bounds(painted)
    if dark_share > _PAINT_AREA_SHARE and width > 0.9 * alpha.shape[1] and height > 0.9 * alpha.shape[0]:
        return lesion_of(brightness * painted)
    if np.mean(colours <= top * _BLACK_SHARE) > 0.5 and np.mean(brightness[_rim(painted)] <= top * _BLACK_SHARE) > 0.9:
        raise bad_mask("has black paint round a bright shape, and it is not clear whether the black is lesion")
    return painted
