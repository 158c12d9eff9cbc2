"""The colours in and around a border, in CIE L*a*b* (D65). docs/measurements.md defines each figure."""

from dataclasses import dataclass

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats, Mask, Ring
from lesionseg.imaging.border import Border
from lesionseg.imaging.colour import lab_of
from lesionseg.imaging.rings import following, signed_area
from lesionseg.reading import Photo

SECTORS = 8
EDGE_PX = 2  # pixels this near the border mix both sides, and count for neither
SKIN_BAND = 0.3  # of the lesion's radius
MIN_RADIUS_PX = 5  # a smaller lesion is measured on a larger copy of the photo
LARGER_COPY_PX = 2048
RIM_LIGHTNESS = 10  # darker than this is the dermatoscope's rim, not skin
_RAYS = 96
_RAY_STEPS, _STEP_WINDOW = 17, 4  # the window is a quarter of the ray
_MIN_RAY_REACH_PX = 6
_FLAT_LIGHTNESS = 2.0


@dataclass(frozen=True)
class Colours:
    mean: Floats
    deviation: Floats
    skin: Floats | None
    sharpness: list[float | None]


def _statistics(lab: Floats, where: Mask) -> tuple[Floats, Floats]:
    mean, deviation = cv2.meanStdDev(lab, mask=where.view(np.uint8))
    return mean[:, 0], deviation[:, 0]


def _sharpness(lightness: Floats, ring: Ring, centre: Floats, reach: float) -> list[float | None]:
    """On rays across the border: the share of the whole change in L* that falls within a quarter of the ray."""
    closed = np.vstack([ring, ring[:1]])
    travelled = np.concatenate([[0], np.hypot(*np.diff(closed, axis=0).T).cumsum()])
    stops = (np.arange(_RAYS) + 0.5) * travelled[-1] / _RAYS
    points = np.column_stack([np.interp(stops, travelled, axis) for axis in closed.T])
    along = following(points) - np.roll(points, 1, axis=0)
    across = along[:, ::-1] * (1, -1) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    rays = points[:, None] + across[:, None] * np.linspace(-reach, reach, _RAY_STEPS)[:, None] - 0.5
    profiles = cv2.remap(lightness, rays.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    steps = np.abs(profiles[:, _STEP_WINDOW:] - profiles[:, :-_STEP_WINDOW]).max(axis=1)
    shares = steps / np.maximum(np.ptp(profiles, axis=1), _FLAT_LIGHTNESS)
    dx, dy = (points - centre).T
    sector = (np.arctan2(dx, -dy) / (2 * np.pi) * SECTORS // 1 % SECTORS).astype(int)
    seen = ((points > 0.75) & (points < np.array(lightness.shape[::-1]) - 0.75)).all(axis=1)  # not the frame's edge
    totals, counts = (np.bincount(sector[seen], weights, SECTORS) for weights in (shares[seen], None))
    return [float(total / count) if count else None for total, count in zip(totals, counts, strict=True)]


def colours(photo: Photo, border: Border, centroid: Floats) -> Colours:
    pixels = photo.standard_pixels
    radius_share = np.sqrt(border.runs.area / np.pi) / photo.size[0]
    if radius_share * pixels.shape[1] < MIN_RADIUS_PX and photo.size[0] > pixels.shape[1]:
        pixels = photo.larger(LARGER_COPY_PX)
    size = (pixels.shape[1], pixels.shape[0])
    reach = max(_MIN_RAY_REACH_PX, SKIN_BAND * radius_share * size[0])
    rings = border.rings_at(size)
    points = np.concatenate(rings)
    low = (points.min(axis=0) - reach - EDGE_PX).clip(0).astype(int)
    high = (points.max(axis=0) + reach + EDGE_PX + 1).astype(int)
    window = np.s_[low[1] : high[1], low[0] : high[0]]
    lab, inside = lab_of(pixels[window]), border.mask_at(size)[window]
    centre = centroid * np.divide(size, photo.size) - low
    if not inside.any():  # thinner than a pixel even here
        inside[min(int(centre[1]), len(inside) - 1), min(int(centre[0]), inside.shape[1] - 1)] = 255
    core = cv2.erode(inside, np.ones((2 * EDGE_PX + 1,) * 2, np.uint8))
    away = cv2.distanceTransform(~inside, cv2.DIST_L2, 3)
    skin = (away > EDGE_PX) & (away <= EDGE_PX + reach) & (lab[..., 0] > RIM_LIGHTNESS)
    largest = max(rings, key=lambda ring: abs(signed_area(ring)))
    return Colours(
        *_statistics(lab, core if core.any() else inside),
        skin=_statistics(lab, skin)[0] if skin.any() else None,
        sharpness=_sharpness(cv2.extractChannel(lab, 0), largest - low, centre, reach),
    )
