"""The default clustering: the paper's steps on pigment instead of raw colour.

It clusters once to find the lesion, and once more around it to place the border. Pixels here are those of half the
working size. The constants were chosen on ISIC 2017's training photos.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats, Mask, Pixels
from lesionseg.methods.clustering.pigment import Pigment, pigment_of
from lesionseg.methods.clustering.steps import darkest_group, fuzzy_centres, without_hair
from lesionseg.methods.lesion_map import LesionMap

SAMPLE_POINTS = 400
MAX_ROUNDS = 6
COLOUR_WEIGHTS = np.array([0.15, 0.35, 0.5], np.float32)  # melanin shows most in blue
SMOOTHING_PX = 0.84
FIRST_SPREAD = 0.2  # of the frame: the deviation of the first sample about its centre
SECOND_SPREAD = 0.91  # of the lesion's box
FIRST_CUT = 0.38  # of the way from the skin's group to the lesion's
SECOND_CUT = 0.35
SKIN_PULL = 0.8  # how far the light group's level is drawn towards that of the rim's skin
CUT_CEILING = 0.07  # pigment above this is lesion, almost however dark the lesion's core
CEILING_SLOPE = 0.08
CENTRE_PREFERENCE = 0.32  # the radius at which pigment's appeal has fallen to 1/e
RIM_PENALTY = 0.3
NOISE_FLOOR = 0.25  # of the rim's mottling, added to the cut
CUT_FLOOR = 0.01
MERGE_SHARE = 0.4  # of the best region's appeal; a region beside it with this much is part of the lesion
RIVAL_SHARE = 0.3  # of the lesion's pigment; a separate region with this much may be another lesion
RIVAL_RADIUS = 0.85
HULL_SHARE = 0.6  # of the way from the region's border to its convex hull
GROWTH_SHARE = 0.13  # of the radius, for the faintest lesions
FAINT_PIGMENT = 0.25  # each step of this much pigment cuts that growth to 1/e
MIN_PIGMENT = 0.06  # above the skin around; a fainter region is bare skin
OFF_CENTRE_DOUBT = 2.6  # people aim at the lesion, so a region off the centre needs more pigment
CENTRED_RADIUS = 0.75  # the mean radius of a centred ellipse, over the root of its share of the frame
EDGE_WIDTH_PX = 2.0

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_MERGE_REACH = np.ones((13, 13), np.uint8)


@dataclass(frozen=True)
class Groups:
    skin: float
    lesion: float

    def cut(self, share: float) -> float:
        skin = self.skin * (1 - SKIN_PULL)
        return min(skin + share * (self.lesion - skin), skin + CUT_CEILING + CEILING_SLOPE * self.lesion)


@cache
def _spiral() -> Floats:
    """Evenly spread points with the density of a standard Gaussian: a sample that is the same every time."""
    index = np.arange(SAMPLE_POINTS) + 0.5
    angle = index * np.pi * (3 - np.sqrt(5))
    return np.asarray(np.sqrt(-2 * np.log(1 - index / SAMPLE_POINTS))[:, None] * np.c_[np.cos(angle), np.sin(angle)])


def _groups(features: Floats, usable: Mask, centre: Floats, spread: Floats) -> Groups | None:
    x, y = np.floor(centre + _spiral() * spread).astype(int).T
    inside = (x >= 0) & (x < usable.shape[1]) & (y >= 0) & (y < usable.shape[0])
    x, y = x[inside], y[inside]
    points = features[y, x][usable[y, x]].astype(np.float64)
    if len(points) < SAMPLE_POINTS // 10:
        return None
    centres = fuzzy_centres(points, MAX_ROUNDS)
    darkness = centres.sum(axis=1)
    dark = darkest_group(centres, darkness)
    return Groups(float(darkness[~dark].mean()), float(darkness[dark].mean()))


def _best_region(darkness: Floats, level: float, appeal: Floats, central: Mask) -> tuple[Mask, int] | None:
    """The pixels above `level` that lie together and gather most appeal, and the number of rival groups."""
    above = cv2.morphologyEx((darkness > level).view(np.uint8), cv2.MORPH_OPEN, _CROSS)
    count, labels = cv2.connectedComponents(above, connectivity=4)
    if count < 2:
        return None
    inside = above.view(np.bool_)
    members = labels[inside]
    gathered = np.bincount(members, appeal[inside])
    best = (labels == gathered.argmax()).view(np.uint8)
    near = np.bincount(members, cv2.dilate(best, _MERGE_REACH)[inside]) > 0
    kept = near & (gathered >= MERGE_SHARE * gathered.max())
    mass = np.bincount(members, np.square(darkness[inside]) * central[inside])
    return kept[labels].view(np.uint8), int((mass[~near] > RIVAL_SHARE * mass[kept].sum()).sum())


def _depth(mask: Mask) -> Floats:
    """Pixels from the border: positive inside, negative outside."""
    inside, outside = (cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (mask, 1 - mask))
    return cv2.subtract(np.minimum(inside, max(mask.shape)), outside)


def _drawn_like_an_expert(region: Mask, field: Mask, pigment: float) -> tuple[Floats, float]:
    """Experts draw smoothly and outside the pigment, the more so the fainter it is.

    Returns the lesion map and the region's solidity.
    """
    contours = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    filled = cv2.drawContours(np.zeros_like(region), contours, -1, 1, cv2.FILLED)
    hull = cv2.fillConvexPoly(np.zeros_like(region), cv2.convexHull(np.concatenate(contours)), 1)
    area = cv2.countNonZero(filled)
    depth = (
        (1 - HULL_SHARE) * _depth(filled)
        + HULL_SHARE * _depth(hull)
        + GROWTH_SHARE * np.exp(-pigment / FAINT_PIGMENT) * np.sqrt(area / np.pi)
    )
    if not field.all():
        depth = np.minimum(depth, _depth(field.view(np.uint8)) + 2)
    depth = cv2.GaussianBlur(depth.astype(np.float32), (0, 0), 1.0)
    return 0.5 + 0.5 * np.tanh(depth / EDGE_WIDTH_PX), area / cv2.countNonZero(hull)


def _signs(darkness: Floats, pigment: Pigment, region: Mask, groups: Groups) -> dict[str, float]:
    around = cv2.dilate(region, np.ones((5, 5), np.uint8))
    skin = pigment.usable & (around == 0)
    level, noise = (float(value[0, 0]) for value in cv2.meanStdDev(darkness, mask=skin.view(np.uint8)))
    area, contrast = cv2.countNonZero(region), cv2.mean(darkness, region)[0] - level
    nearby = cv2.dilate(region, np.ones((21, 21), np.uint8))
    wide, narrow = (cv2.countNonZero(nearby * (darkness > groups.cut(SECOND_CUT) * f)) for f in (0.6, 1.4))
    return {
        "pigment": contrast,
        "distinctness": float(np.log(max(contrast, 1e-3) / (noise + 0.005))),
        "steadiness": (narrow + 1) / (wide + 1),
        "off_centre": cv2.mean(pigment.radius, region)[0] - CENTRED_RADIUS * (area / region.size) ** 0.5,
        "on_rim": np.count_nonzero(region * (pigment.radius > 0.92)) / area,
        "obstructed": np.count_nonzero(nearby * (pigment.field & ~pigment.usable)) / cv2.countNonZero(nearby),
        "skin_level": min(abs(groups.skin / max(groups.lesion, 1e-3)), 1),
    }


def lesion_map(pixels: Pixels) -> LesionMap:
    pigment = pigment_of(cv2.resize(without_hair(pixels), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    features = cv2.transform(pigment.density, np.diag(COLOUR_WEIGHTS))
    features[~pigment.usable] = 0
    features = cv2.GaussianBlur(features, (0, 0), SMOOTHING_PX)
    darkness = cv2.transform(features, np.ones((1, 3), np.float32))
    appeal = np.exp(-((pigment.radius / CENTRE_PREFERENCE) ** 2)) * np.maximum(darkness, 0)

    rim = darkness[::2, ::2][(pigment.usable & (pigment.radius > 0.7))[::2, ::2]]
    floor = CUT_FLOOR + NOISE_FLOOR * (float(np.median(np.abs(rim))) if len(rim) else 0)
    # Shading grows towards the rim, so it takes more pigment there to count as lesion.
    shaded = darkness / (1 + RIM_PENALTY * np.square(np.square(pigment.radius)))
    size = np.array(darkness.shape[::-1])
    centre, spread = size / 2, size * FIRST_SPREAD
    for share in (FIRST_CUT, SECOND_CUT):
        groups = _groups(features, pigment.usable, centre, spread)
        found = (
            _best_region(shaded, groups.cut(share) + floor, appeal, pigment.radius < RIVAL_RADIUS) if groups else None
        )
        if groups is None or found is None:
            return LesionMap(np.zeros_like(darkness))
        region, rivals = found
        left, top, width, height = cv2.boundingRect(region)
        centre, spread = (
            np.array([left + width / 2, top + height / 2]),
            np.array([width, height]) * SECOND_SPREAD + 1,
        )
    assert groups is not None
    signs = _signs(darkness, pigment, region, groups)
    if signs["pigment"] < MIN_PIGMENT * np.exp(OFF_CENTRE_DOUBT * signs["off_centre"]):
        return LesionMap(np.zeros_like(darkness))
    values, solidity = _drawn_like_an_expert(region, pigment.field, signs["pigment"])
    return LesionMap(values, signs | {"solidity": solidity}, rivals)
