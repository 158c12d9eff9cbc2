"""Making two aligned pictures alike in all that is not a change in the skin. It is for outlining, never for show."""

import cv2
import numpy as np

from lesionseg.analysis.change.transforms import size_of
from lesionseg.analysis.change.views import DARK_OFFSET, centre_and_radius
from lesionseg.imaging.arrays import Mask, Pixels
from lesionseg.imaging.resizing import resized

PATCH_RADII = 0.2  # a narrower difference is a hair, dust or glare
SKIN_BAND_RADII = (0.15, 1)
LEAST_CONTRAST_SHARE = 0.05  # of the lesion's contrast with the skin


def relit(pixels: Pixels, like: Pixels, where: Mask) -> Pixels:
    """Give `pixels` the contrast, colour and shading of `like`. What differs in one place only is left to differ."""
    small = pixels.shape[1] // 4, pixels.shape[0] // 4
    known = resized(where, small) > 250
    if known.sum() < 50:
        return pixels
    own, wanted = (np.log(resized(image, small)[known] + np.float32(DARK_OFFSET)) for image in (pixels, like))
    y, x = np.indices(known.shape) / max(small)
    shading = np.dstack([np.ones_like(x), x, y, x * x, x * y, y * y])
    terms, weights = shading[known], np.ones((len(own), 1))
    for _ in range(4):
        own_shade, wanted_shade = (np.linalg.lstsq(terms * weights, values * weights)[0] for values in (own, wanted))
        own_rest, wanted_rest = own - terms @ own_shade, wanted - terms @ wanted_shade
        own_spread, wanted_spread = (np.linalg.norm(rest * weights, axis=0) + 1e-6 for rest in (own_rest, wanted_rest))
        contrast = np.clip(wanted_spread / own_spread, 0.5, 2)
        misfit = np.linalg.norm(wanted_rest - contrast * own_rest, axis=1, keepdims=True)
        weights = 1 / np.hypot(1, misfit / (3 * np.median(misfit) + 1e-6))
    shade = cv2.resize(shading @ (wanted_shade - contrast * own_shade), size_of(pixels))
    result = np.exp(np.log(pixels + np.float32(DARK_OFFSET)) * contrast + shade) - DARK_OFFSET
    return np.asarray(np.rint(result).clip(0, 255), np.uint8)


def differing_only_where_changed(first: Pixels, second: Pixels, lesion: Mask, seen: Mask) -> list[Pixels]:
    """Where the two differ no more than the skin around the lesion does, both become their mean.

    A model can tip either way at a vague border. Given the same pixels there, it tips the same way in both.
    """
    _, radius = centre_and_radius(lesion)
    away = cv2.distanceTransform(~lesion, cv2.DIST_L2, 3) / radius
    skin = (away > SKIN_BAND_RADII[0]) & (away < SKIN_BAND_RADII[1]) & (seen > 0)
    if not (skin.any() and lesion.any()):
        return [first, second]
    mean, half = (first + second.astype(np.float32)) / 2, (first - second.astype(np.float32)) / 2
    side = max(3, int(PATCH_RADII * radius) | 1)
    broad = cv2.medianBlur((2 * half + 128).clip(0, 255).astype(np.uint8), side).mean(axis=2, dtype=np.float32) - 128
    difference, grey = np.abs(cv2.GaussianBlur(broad, (0, 0), side / 4)), mean.mean(axis=2)
    contrast = abs(np.median(grey[skin]) - np.median(grey[lesion > 0]))
    usual = max(float(np.quantile(difference[skin], 0.9)), LEAST_CONTRAST_SHARE * float(contrast), 1)
    changed = cv2.dilate(np.clip(difference / usual - 1, 0, 1), np.ones((side, side), np.uint8))
    kept = half * cv2.GaussianBlur(changed, (0, 0), side / 4)[..., None]
    return [np.rint(mean + way * kept).astype(np.uint8) for way in (1, -1)]
