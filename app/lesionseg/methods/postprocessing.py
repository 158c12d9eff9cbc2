"""The threshold, the choice of one region, and hole filling."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from lesionseg.imaging.arrays import Floats, Mask, Pixels
from lesionseg.imaging.colour import lab_of
from lesionseg.methods.cards import Postprocessing

MIN_REGION_SHARE = 3e-4  # of the frame: a smaller speck is not taken for a lesion
FAINT_DELTA_E, DISTINCT_DELTA_E = 15, 35
RIVAL_SHARE = 0.1  # of the kept region's weight: a smaller rival is not worth a warning


@dataclass(frozen=True)
class Region:
    values: Floats  # the lesion map, changed so that it is above the threshold exactly on `mask`
    mask: Mask
    rivals: int  # other sizeable regions, kept or not


def threshold_for(values: Floats, pixels: Pixels, threshold: float, steps: Postprocessing) -> float:
    """Experts draw wide of a faint lesion and close to a distinct one, so a faint one is cut lower.

    A network already draws wide of a small faint lesion, so the boost grows with the lesion's size.
    """
    inside: Mask = (values > 0.5).view(np.uint8)
    if not (steps.faint_boost and inside.any()):
        return threshold
    inside = cv2.resize(inside, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    near, far = (cv2.dilate(inside, np.ones((side, side), np.uint8)) for side in (5, 21))
    around = cv2.bitwise_and(far - near, cv2.inRange(pixels, (40, 0, 0), (255, 255, 255)))  # not the black rim
    if not around.any():
        return threshold
    lesion, skin = lab_of(np.array([[cv2.mean(pixels, where)[:3] for where in (inside, around)]], np.float32))[0]
    faintness = np.interp(np.linalg.norm(lesion - skin), (FAINT_DELTA_E, DISTINCT_DELTA_E), (1, 0))
    share = np.count_nonzero(inside) / inside.size
    boost = steps.faint_boost * faintness * share / max(share, steps.full_boost_share)
    return float(threshold / (threshold + (1 - threshold) * np.exp(boost)))


def select_region(values: Floats, threshold: float, steps: Postprocessing, visible: Mask | None = None) -> Region:
    if visible is not None:
        visible = cv2.resize(visible * np.uint8(255), values.shape[::-1]) > 250
        values = values * visible
    if values.max() < steps.min_peak:
        values = np.zeros_like(values)
    cut = values > threshold
    left, top, width, height = cv2.boundingRect(cut.view(np.uint8))
    if not width:
        return Region(values, cut, 0)
    window = np.s_[top : top + height, left : left + width]
    kept, rivals = cut[window], 0
    count, labels = cv2.connectedComponents(kept.view(np.uint8), connectivity=4)
    if count > 2:
        weights = np.bincount(labels[kept], values[window][kept])
        rivals = int((weights > RIVAL_SHARE * weights.max()).sum()) - 1
        if steps.single_region:
            kept = labels == weights.argmax()
    # Counting the pieces of skin is much quicker than filling, and most regions have no hole.
    if (
        steps.fill_holes
        and cv2.connectedComponents(np.pad(~kept, 1, constant_values=1).view(np.uint8), connectivity=4)[0] > 2
    ):
        kept = binary_fill_holes(kept)
    mask = np.zeros_like(cut)
    mask[window] = kept if visible is None else kept & visible[window]
    if steps.single_region and np.count_nonzero(mask) < MIN_REGION_SHARE * mask.size:
        mask[:], rivals = False, 0
    return Region(np.where(mask == cut, values, mask), mask, rivals)
