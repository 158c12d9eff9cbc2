"""The steps of the paper's section IV-B, which both clusterings take. None uses a random number."""

import itertools

import cv2
import numpy as np
from skfuzzy.cluster import cmeans

from lesionseg.imaging.arrays import Floats, Mask, Pixels

CLUSTERS = 5  # section IV-B2
FUZZINESS = 2.0
HAIR_KERNEL_PX = 5  # at working size, where a hair is one or two pixels wide
HAIR_DEPTH = 20.0  # grey levels below its surroundings

_HAIR_KERNEL = np.ones((HAIR_KERNEL_PX,) * 2, np.uint8)
_GROUPINGS = np.array(list(itertools.product((False, True), repeat=CLUSTERS))[1:-1])


def without_hair(pixels: Pixels) -> Pixels:
    """Threshold the black top-hat, and give the thin dark things that it finds the colour around them."""
    closed = cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, _HAIR_KERNEL)
    top_hat = cv2.cvtColor(cv2.subtract(closed, pixels), cv2.COLOR_RGB2GRAY)
    hair = cv2.dilate((top_hat > HAIR_DEPTH).view(np.uint8), None)  # type: ignore[call-overload]
    return cv2.copyTo(closed, hair, pixels.copy())


def dark_circle(pixels: Pixels, level: float, allowed: Mask | None = None) -> Mask:
    """The pixels darker than `level` that connect to a corner: the outside of a round field of view."""
    dark = cv2.inRange(pixels, (0, 0, 0), (level,) * 3)
    if allowed is not None:
        dark *= allowed
    height, width = dark.shape
    for x, y in itertools.product((0, width - 1), (0, height - 1)):
        if dark[y, x] == 255:
            cv2.floodFill(dark, None, (x, y), 1)
    return np.asarray(dark == 1)


def fuzzy_centres(points: Floats, max_rounds: int, tolerance: float = 0.005) -> Floats:
    """Fuzzy C-means on (n, features), started from five equal bands of brightness.

    scikit-fuzzy's `seed` would reseed NumPy's global generator, which concurrent requests share.
    """
    band = np.empty(len(points), int)
    band[np.argsort(points.sum(axis=1), kind="stable")] = np.arange(len(points)) * CLUSTERS // len(points)
    start = (band == np.arange(CLUSTERS)[:, None]) + 1e-6
    return np.asarray(cmeans(points.T, CLUSTERS, FUZZINESS, tolerance, max_rounds, init=start)[0])


def darkest_group(centres: Floats, darkness: Floats) -> Mask:
    """k-means with k = 2 over the cluster centres, solved exactly by trying every grouping. True for the darker."""
    sizes, sums = _GROUPINGS.sum(axis=1), _GROUPINGS @ centres
    between = (sums**2).sum(axis=1) / sizes + ((centres.sum(axis=0) - sums) ** 2).sum(axis=1) / (CLUSTERS - sizes)
    group = _GROUPINGS[between.argmax()]
    return np.asarray(group if darkness[group].mean() >= darkness[~group].mean() else ~group)
