"""The threshold, the choice of one region, and hole filling."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from lesionseg.arrays import Floats, Mask
from lesionseg.methods.cards import Postprocessing

MIN_REGION_SHARE = 3e-4  # of the frame: a smaller speck is not taken for a lesion
RIVAL_SHARE = 0.1  # of the kept region's weight: a smaller rival is not worth a warning


@dataclass(frozen=True)
class Region:
    values: Floats  # the lesion map, changed so that it is above the threshold exactly on `mask`
    mask: Mask
    rivals: int  # other sizeable regions, kept or not


def select_region(values: Floats, threshold: float, steps: Postprocessing, visible: Mask | None = None) -> Region:
    if visible is not None:
        visible = cv2.resize(visible * np.uint8(255), values.shape[::-1]) > 250
        values = values * visible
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
