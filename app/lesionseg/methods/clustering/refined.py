"""The default clustering: the paper's steps on pigment instead of raw colour.

It clusters once to find the lesion, and once more around it to place the border. Pixels here are those of half the
working size.
"""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats, Mask, Pixels
from lesionseg.methods.clustering.pigment import Pigment, pigment_of
from lesionseg.methods.clustering.steps import darkest_group, fuzzy_centres, without_hair
from lesionseg.methods.clustering_settings import ClusteringSettings
from lesionseg.methods.prediction import ONLY_HEAD, Prediction

SAMPLE_POINTS = 400
MAX_ROUNDS = 6
HEADS = (ONLY_HEAD, "region")  # as an expert would draw, and the pigment itself
NO_LESION_LOGIT = -30

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_MERGE_REACH = np.ones((13, 13), np.uint8)


@dataclass(frozen=True)
class Groups:
    skin: float
    lesion: float

    def cut(self, share: float, settings: ClusteringSettings) -> float:
        skin = self.skin * (1 - settings.skin_pull)
        return min(
            skin + share * (self.lesion - skin), skin + settings.cut_ceiling + settings.ceiling_slope * self.lesion
        )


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


def _best_region(
    darkness: Floats, level: float, appeal: Floats, central: Mask, settings: ClusteringSettings
) -> tuple[Mask, Mask] | None:
    """The pixels above `level` that lie together and gather most appeal, and those of rival groups."""
    above = cv2.morphologyEx((darkness > level).view(np.uint8), cv2.MORPH_OPEN, _CROSS)
    count, labels = cv2.connectedComponents(above, connectivity=4)
    if count < 2:
        return None
    inside = above.view(np.bool_)
    places = labels.astype(np.intp)
    members = places[inside]
    gathered = np.bincount(members, appeal[inside])
    best = (labels == gathered.argmax()).view(np.uint8)
    near = np.bincount(members, cv2.dilate(best, _MERGE_REACH)[inside]) > 0
    kept = near & (gathered >= settings.merge_share * gathered.max())
    mass = np.bincount(members, np.square(darkness[inside]) * central[inside])
    rival = ~near & (mass > settings.rival_share * mass[kept].sum())
    return kept[places].view(np.uint8), rival[places].view(np.uint8)


def _depth(mask: Mask) -> Floats:
    """Pixels from the border: positive inside, negative outside."""
    inside, outside = (cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (mask, 1 - mask))
    return cv2.subtract(np.minimum(inside, max(mask.shape)), outside)


def _drawn_like_an_expert(
    region: Mask, field: Mask, pigment: float, settings: ClusteringSettings
) -> tuple[dict[str, Floats], float]:
    """Experts draw smoothly and outside the pigment, the more so the fainter it is.

    Returns the heads, whose logit is the depth in pixels, and the region's solidity.
    """
    contours = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    filled = cv2.drawContours(np.zeros_like(region), contours, -1, 1, cv2.FILLED)
    hull = cv2.fillConvexPoly(np.zeros_like(region), cv2.convexHull(np.concatenate(contours)), 1)
    area = cv2.countNonZero(filled)
    plain = _depth(filled)
    depth = (
        (1 - settings.hull_share) * plain
        + settings.hull_share * _depth(hull)
        + settings.growth_share * np.exp(-pigment / settings.faint_pigment) * np.sqrt(area / np.pi)
    )
    if not field.all():
        depth = np.minimum(depth, _depth(field.view(np.uint8)) + 2)
    heads = (cv2.GaussianBlur(head.astype(np.float32), (0, 0), 1.0) for head in (depth, plain))
    return dict(zip(HEADS, heads, strict=True)), area / cv2.countNonZero(hull)


def _evidence(
    darkness: Floats, pigment: Pigment, region: Mask, groups: Groups, settings: ClusteringSettings
) -> dict[str, float]:
    around = cv2.dilate(region, np.ones((5, 5), np.uint8))
    skin = pigment.usable & (around == 0)
    level, noise = (float(value[0, 0]) for value in cv2.meanStdDev(darkness, mask=skin.view(np.uint8)))
    area, contrast = cv2.countNonZero(region), cv2.mean(darkness, region)[0] - level
    nearby = cv2.dilate(region, np.ones((21, 21), np.uint8))
    wide, narrow = (
        cv2.countNonZero(nearby * (darkness > groups.cut(settings.second_cut, settings) * f)) for f in (0.6, 1.4)
    )
    return {
        "pigment": contrast,
        "distinctness": float(np.log(max(contrast, 1e-3) / (noise + 0.005))),
        "steadiness": (narrow + 1) / (wide + 1),
        "off_centre": cv2.mean(pigment.radius, region)[0] - settings.centred_radius * (area / region.size) ** 0.5,
        "on_rim": np.count_nonzero(region * (pigment.radius > 0.92)) / area,
        "obstructed": np.count_nonzero(nearby * (pigment.field & ~pigment.usable)) / cv2.countNonZero(nearby),
        "skin_level": min(abs(groups.skin / max(groups.lesion, 1e-3)), 1),
    }


def predict(pixels: Pixels, settings: ClusteringSettings) -> Prediction:
    pigment = pigment_of(cv2.resize(without_hair(pixels), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), settings)
    features = cv2.transform(pigment.density, np.diag(np.array(settings.colour_weights, np.float32)))
    features[~pigment.usable] = 0
    features = cv2.GaussianBlur(features, (0, 0), settings.smoothing_px)
    darkness = cv2.transform(features, np.ones((1, 3), np.float32))
    appeal = np.exp(-((pigment.radius / settings.centre_preference) ** 2)) * np.maximum(darkness, 0)

    rim = darkness[::2, ::2][(pigment.usable & (pigment.radius > 0.7))[::2, ::2]]
    floor = settings.cut_floor + settings.noise_floor * (float(np.median(np.abs(rim))) if len(rim) else 0)
    # Shading grows towards the rim, so it takes more pigment there to count as lesion.
    shaded = darkness / (1 + settings.rim_penalty * np.square(np.square(pigment.radius)))
    size = (darkness.shape[1], darkness.shape[0])
    nothing = Prediction(dict.fromkeys(HEADS, np.full_like(darkness, NO_LESION_LOGIT)), size)
    centre, spread = np.array(size) / 2, np.array(size) * settings.first_spread
    for share in (settings.first_cut, settings.second_cut):
        groups = _groups(features, pigment.usable, centre, spread)
        found = (
            _best_region(
                shaded, groups.cut(share, settings) + floor, appeal, pigment.radius < settings.rival_radius, settings
            )
            if groups
            else None
        )
        if groups is None or found is None:
            return nothing
        region, rivals = found
        left, top, width, height = cv2.boundingRect(region)
        centre, spread = (
            np.array([left + width / 2, top + height / 2]),
            np.array([width, height]) * settings.second_spread + 1,
        )
    assert groups is not None
    evidence = _evidence(darkness, pigment, region, groups, settings)
    if evidence["pigment"] < settings.min_pigment * np.exp(settings.off_centre_doubt * evidence["off_centre"]):
        return nothing
    heads, solidity = _drawn_like_an_expert(region, pigment.field, evidence["pigment"], settings)
    return Prediction(heads, size, evidence | {"solidity": solidity}, _depth(rivals) if rivals.any() else None)
