"""What tells growth from magnification."""

from dataclasses import dataclass

import numpy as np

from lesionseg.analysis.change.alignment import Trial
from lesionseg.analysis.change.landmarks import Landmarks, all_on_skin, by_landmarks
from lesionseg.analysis.change.one_frame import Shot
from lesionseg.analysis.change.outcome import RelativeScale
from lesionseg.analysis.change.transforms import Transform, inverse, magnification, moved, similarity
from lesionseg.analysis.finding import Finding

MILLIMETRES_SD = 0.01  # of the ratio of two scales
SCALES_DISAGREE = 0.06  # a contact plate stretches skin by less


@dataclass(frozen=True)
class Scaled:
    """What is known of the photos' relative scale."""

    source: RelativeScale | None
    transform: Transform
    sd: float = 0  # of the magnification's logarithm
    skin_says: float = 0  # how much the skin would add to the logarithm of the area's ratio, where it disagrees


def to_millimetres(finding: Finding) -> Transform:
    """Without a scale, pixels stay pixels."""
    return np.diag([*(finding.scale.spacing if finding.scale else (1, 1)), 1])


def best_scale(
    before: Shot, after: Shot, transform: Transform, skin: Trial | None, landmarks: Landmarks | None
) -> Scaled:
    """Millimetres, checked by the skin; or else the skin; or else landmarks that all lie on it."""
    scaled = Scaled(None, transform)
    if skin:
        scaled = Scaled("skin", skin.transform, skin.scale_sd)
    elif landmarks and all_on_skin(before.view, landmarks.before) and all_on_skin(after.view, landmarks.after):
        scaled = Scaled("landmarks", *by_landmarks(before.view, after.view, landmarks))
    if not (before.finding.scale and after.finding.scale):
        return scaled
    factor = magnification(to_millimetres(before.finding)) / magnification(
        to_millimetres(after.finding) @ scaled.transform
    )
    if scaled.source is None:
        centre = moved(after.view.centre, inverse(after.view.from_photo))
        return Scaled("millimetres", similarity(factor, centre, centre) @ transform, MILLIMETRES_SD)
    disagree = abs(np.log(factor)) > SCALES_DISAGREE + 2 * scaled.sd
    return Scaled("millimetres", scaled.transform, MILLIMETRES_SD, 2 * float(np.log(factor)) if disagree else 0)
