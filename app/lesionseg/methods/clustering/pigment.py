"""How much more light each pixel absorbs than the healthy skin would there.

This takes out what the paper says defeats its clustering: dark borders, uneven light, ink and stickers.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats, Mask, Pixels
from lesionseg.methods.clustering.steps import dark_circle

DARK_SHARE = 0.45  # of the skin's brightness; a corner darker than this is outside the field
ROUND_FIELD_COVER = 0.6  # of a circle about the centre, which must be dark for the field to end there
FIELD_MARGIN_PX = 3
RIM_START = 0.72  # of the way out to the field's edge
SKIN_TOLERANCE = 0.06  # optical density above the fit at which a pixel stops counting as skin
SKIN_START_PERCENTILE = 75.0  # of lightness: a large lesion may cover much of the rim
SKIN_YELLOW_LIMIT = 0.65
FLATNESS = 0.004  # the penalty that keeps the fitted light from bending to follow a large lesion
BLACK_OFFSET = 30.0  # keeps the noise of dark pixels out of their logarithm
INK_EXCESS = 0.1
INK_BLUE_SHARE = 0.8
STICKER_BLUE_EXCESS = 0.12
STICKER_YELLOW_EXCESS = 0.4
STICKER_RED_WEIGHT = 3.0
STICKER_EDGE_PX = 30
INK_DENSITY = 0.08

_THREE_PX = np.ones((3, 3), np.uint8)
_DENSITY_OF_LEVEL = -np.log((np.arange(256, dtype=np.float32) + BLACK_OFFSET) / (255 + BLACK_OFFSET))


@dataclass(frozen=True)
class Pigment:
    density: Floats  # (height, width, 3); 0 on healthy skin
    usable: Mask  # in the field of view, and neither ink nor sticker
    field: Mask
    radius: Floats  # 0 at the centre, 1 at the edge of the field or the middle of the frame's sides


@lru_cache(16)
def _geometry(height: int, width: int) -> tuple[Floats, Floats, Floats]:
    """The distance from the centre in whole pixels, the elliptical radius, and the terms of the light's fit."""
    y, x = np.indices((height, width), np.float32)
    x, y = x - (width - 1) / 2, y - (height - 1) / 2
    distance = np.hypot(x, y)
    squared = (distance / distance.max()) ** 2
    terms = np.dstack([np.ones_like(x), 2 * x / width, 2 * y / height, squared])
    return distance.astype(np.intp), np.hypot(terms[..., 1], terms[..., 2]), terms


def _field_of_view(pixels: Pixels) -> tuple[Mask, Floats]:
    distance, radius, _ = _geometry(*pixels.shape[:2])
    red = np.sort(pixels[::4, ::4, 0], axis=None)
    outside = dark_circle(pixels, DARK_SHARE * float(red[int(0.75 * len(red))]), radius > 0.7)
    if not outside.any():
        return ~outside, radius
    # Dark lesion may touch the dark rim. So a round field is cut as a circle, and not by darkness.
    cover = np.bincount(distance.ravel(), outside.ravel()) / np.maximum(np.bincount(distance.ravel()), 1)
    open_rings = np.flatnonzero(cover < ROUND_FIELD_COVER)
    edge = open_rings[-1] + 1
    outside = (distance >= edge) | (outside & (distance > 0.85 * edge))
    margin = np.ones((2 * FIELD_MARGIN_PX + 1,) * 2, np.uint8)
    return cv2.dilate(outside.view(np.uint8), margin) == 0, np.maximum(radius, (distance / edge).astype(np.float32))


def _skin_density(density: Floats, rim: Mask) -> Floats:
    """A smooth surface through the rim's skin, refitted a few times without what stands out from it."""
    terms = _geometry(*rim.shape)[2]
    grid = np.s_[1::3, 1::3]
    inputs, observed = terms[grid][rim[grid]].astype(np.float64), density[grid][rim[grid]].astype(np.float64)
    if len(observed) < 10:
        return density
    red, green, blue = observed.T
    # Blue and yellow stickers sort last, even where they are lighter than the skin.
    darkness = red + green + blue + 3 * np.maximum(red - blue, 0) + 9 * (blue - green > SKIN_YELLOW_LIMIT)
    typical = np.argsort(darkness)[int(len(red) * (1 - SKIN_START_PERCENTILE / 100))]
    residual = observed - observed[typical]
    penalty = np.diag([1e-9, FLATNESS, FLATNESS, FLATNESS]) * len(observed)
    for tolerance in (2 * SKIN_TOLERANCE, SKIN_TOLERANCE, SKIN_TOLERANCE):
        weighted = inputs.T / (1 + (residual**2).sum(axis=1) / (3 * tolerance**2)) ** 2
        coefficients = np.linalg.solve(weighted @ inputs + penalty, weighted @ observed)
        residual = observed - inputs @ coefficients
    return cv2.transform(terms, coefficients.T.astype(np.float32))


def _foreign(density: Floats, radius: Floats) -> Mask:
    """Melanin and blood absorb some red and more blue. Violet ink and coloured stickers do not."""
    red, green, blue = cv2.split(density)
    ink = (green * INK_BLUE_SHARE - blue > INK_EXCESS) & (green > INK_DENSITY)
    found: Mask = cv2.dilate(ink.view(np.uint8), _THREE_PX)
    garish = (red - blue > STICKER_BLUE_EXCESS) | (blue - STICKER_RED_WEIGHT * np.abs(red) > STICKER_YELLOW_EXCESS)
    if garish.any():  # a sticker reaches in from the frame's edge; a blue or orange part of a lesion does not
        count, labels = cv2.connectedComponents(cv2.dilate(garish.view(np.uint8), _THREE_PX, iterations=2))
        at_edge = np.bincount(labels[radius > 1], minlength=count) > STICKER_EDGE_PX
        at_edge[0] = False
        found |= at_edge.take(np.asarray(labels, np.intp))
    return np.asarray(found > 0)


def pigment_of(pixels: Pixels) -> Pigment:
    field, radius = _field_of_view(pixels)
    density = cv2.LUT(pixels, _DENSITY_OF_LEVEL)
    density -= _skin_density(density, field & (radius > RIM_START))
    return Pigment(density, field & ~_foreign(density, np.where(field, radius, 0)), field, radius)
