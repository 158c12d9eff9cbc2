"""How far a border lies from the expert's, and what that does to the diameter."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from lesionseg.imaging.arrays import Floats, Mask, Spacing

TOLERANCE_SHARE = 0.0075  # of the photo's diagonal, as in Csurka et al., BMVC 2013
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def _edge_pixels(mask: Mask) -> Floats:
    """x and y of each lesion pixel that has skin, or the photo's edge, on one of its four sides."""
    values = np.ascontiguousarray(mask).view(np.uint8)
    left, top, width, height = cv2.boundingRect(values)
    if not width:
        return np.empty((0, 2), np.int32)
    box = values[top : top + height, left : left + width]
    edge = box - cv2.erode(box, _CROSS, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    return np.asarray(cv2.findNonZero(edge)).reshape(-1, 2) + np.array([left, top], np.int32)


def _diameter(edge: Floats, spacing: Spacing) -> float:
    """Between the farthest two pixels' outer sides."""
    if not len(edge):
        return 0.0
    return float(pdist(cv2.convexHull(edge).reshape(-1, 2) * spacing).max(initial=0)) + min(spacing)


def _distances(ours: Floats, theirs: Floats) -> tuple[Floats, Floats]:
    return KDTree(theirs).query(ours)[0], KDTree(ours).query(theirs)[0]


def _hd95(ours: Floats, theirs: Floats, frame: Floats, spacing: Spacing) -> float:
    """A lesion that is missed, or invented, is as far off as can be: leaving it out would flatter the mean."""
    if not len(ours) or not len(theirs):
        return math.hypot(*frame * spacing) if len(ours) or len(theirs) else 0.0
    return float(np.percentile(np.concatenate(_distances(ours * spacing, theirs * spacing)), 95))


def _f_score(ours: Floats, theirs: Floats, frame: Floats) -> float:
    if not len(ours) or not len(theirs):
        return float(len(ours) == len(theirs))
    tolerance = TOLERANCE_SHARE * math.hypot(*frame)
    precision, recall = (float(np.mean(distances <= tolerance)) for distances in _distances(ours, theirs))
    return 2 * precision * recall / (precision + recall) if precision else 0.0


@dataclass(frozen=True)
class Boundary:
    """The errors in the greatest diameter are ours less the expert's. Millimetres are None without a scale."""

    hd95_px: float
    hd95_mm: float | None
    boundary_f: float
    diameter_error_px: float
    diameter_error_mm: float | None
    diameter_error_share: float | None  # of the expert's diameter; None where the expert drew no lesion

    @classmethod
    def of(cls, found: Mask, truth: Mask, spacing: Spacing | None = None) -> Boundary:
        ours, theirs, frame = _edge_pixels(found), _edge_pixels(truth), np.array(truth.shape[::-1])
        expected = _diameter(theirs, (1, 1))
        error = _diameter(ours, (1, 1)) - expected
        return cls(
            hd95_px=_hd95(ours, theirs, frame, (1, 1)),
            hd95_mm=_hd95(ours, theirs, frame, spacing) if spacing else None,
            boundary_f=_f_score(ours, theirs, frame),
            diameter_error_px=error,
            diameter_error_mm=_diameter(ours, spacing) - _diameter(theirs, spacing) if spacing else None,
            diameter_error_share=error / expected if expected else None,
        )
