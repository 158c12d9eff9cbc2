"""How much more light each pixel absorbs than the healthy skin would there.

This takes out what the paper says defeats its clustering: dark borders, uneven light, ink and stickers.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats, Mask, Pixels
from lesionseg.methods.clustering.steps import dark_circle
from lesionseg.methods.clustering_settings import ClusteringSettings

BLACK_OFFSET = 30.0  # keeps the noise of dark pixels out of their logarithm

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


def _field_of_view(pixels: Pixels, settings: ClusteringSettings) -> tuple[Mask, Floats]:
    distance, radius, _ = _geometry(*pixels.shape[:2])
    red = np.sort(pixels[::4, ::4, 0], axis=None)
    outside = dark_circle(pixels, settings.dark_share * float(red[int(0.75 * len(red))]), radius > 0.7)
    if not outside.any():
        return ~outside, radius
    # Dark lesion may touch the dark rim. So a round field is cut as a circle, and not by darkness.
    cover = np.bincount(distance.ravel(), outside.ravel()) / np.maximum(np.bincount(distance.ravel()), 1)
    open_rings = np.flatnonzero(cover < settings.round_field_cover)
    edge = open_rings[-1] + 1
    outside = (distance >= edge) | (outside & (distance > 0.85 * edge))
    margin = np.ones((2 * settings.field_margin_px + 1,) * 2, np.uint8)
    return cv2.dilate(outside.view(np.uint8), margin) == 0, np.maximum(radius, (distance / edge).astype(np.float32))


def _skin_density(density: Floats, rim: Mask, settings: ClusteringSettings) -> Floats:
    """A smooth surface through the rim's skin, refitted a few times without what stands out from it."""
    terms = _geometry(*rim.shape)[2]
    grid = np.s_[1::3, 1::3]
    inputs, observed = terms[grid][rim[grid]].astype(np.float64), density[grid][rim[grid]].astype(np.float64)
    if len(observed) < 10:
        return density
    red, green, blue = observed.T
    # Blue and yellow stickers sort last, even where they are lighter than the skin.
    darkness = red + green + blue + 3 * np.maximum(red - blue, 0) + 9 * (blue - green > settings.skin_yellow_limit)
    typical = np.argsort(darkness)[int(len(red) * (1 - settings.skin_start_percentile / 100))]
    residual = observed - observed[typical]
    penalty = np.diag([1e-9, settings.flatness, settings.flatness, settings.flatness]) * len(observed)
    for tolerance in (2 * settings.skin_tolerance, settings.skin_tolerance, settings.skin_tolerance):
        weighted = inputs.T / (1 + (residual**2).sum(axis=1) / (3 * tolerance**2)) ** 2
        coefficients = np.linalg.solve(weighted @ inputs + penalty, weighted @ observed)
        residual = observed - inputs @ coefficients
    return cv2.transform(terms, coefficients.T.astype(np.float32))


def _foreign(density: Floats, radius: Floats, settings: ClusteringSettings) -> Mask:
    """Melanin and blood absorb some red and more blue. Violet ink and coloured stickers do not."""
    red, green, blue = cv2.split(density)
    ink = (green * settings.ink_blue_share - blue > settings.ink_excess) & (green > settings.ink_density)
    found: Mask = cv2.dilate(ink.view(np.uint8), _THREE_PX)
    garish = (red - blue > settings.sticker_blue_excess) | (
        blue - settings.sticker_red_weight * np.abs(red) > settings.sticker_yellow_excess
    )
    if garish.any():  # a sticker reaches in from the frame's edge; a blue or orange part of a lesion does not
        count, labels = cv2.connectedComponents(cv2.dilate(garish.view(np.uint8), _THREE_PX, iterations=2))
        at_edge = np.bincount(labels[radius > 1].astype(np.intp), minlength=count) > settings.sticker_edge_px
        at_edge[0] = False
        found |= at_edge.take(np.asarray(labels, np.intp))
    return np.asarray(found > 0)


def pigment_of(pixels: Pixels, settings: ClusteringSettings) -> Pigment:
    field, radius = _field_of_view(pixels, settings)
    density = cv2.LUT(pixels, _DENSITY_OF_LEVEL)
    density -= _skin_density(density, field & (radius > settings.rim_start), settings)
    return Pigment(density, field & ~_foreign(density, np.where(field, radius, 0), settings), field, radius)
