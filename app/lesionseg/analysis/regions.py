"""From a lesion map to regions: the choice of one, hole filling, and what else was found."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from lesionseg.imaging.arrays import Floats, Mask
from lesionseg.methods.cards import Postprocessing

MAX_OTHERS = 12


@dataclass(frozen=True)
class Region:
    values: Floats  # the lesion map, changed so that it is above the level exactly on `mask`
    mask: Mask
    rivals: int = 0  # other sizeable regions, kept or not
    others: list[Region] = field(default_factory=list)  # those that were not kept, the strongest first


def probabilities(logits: Floats) -> Floats:
    """The logistic function. On a map, this is five times as quick as scipy's `expit`."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def _filled(mask: Mask) -> Mask:
    # Counting the pieces of skin is much quicker than filling, and most regions have no hole.
    skin = np.pad(~mask, 1, constant_values=1).view(np.uint8)
    return binary_fill_holes(mask) if cv2.connectedComponents(skin, connectivity=4)[0] > 2 else mask


def select_region(
    values: Floats, level: float, steps: Postprocessing, visible: Mask | None = None, seed: Mask | None = None
) -> Region:
    """The strongest region above `level` or, with a `seed`, the one that overlaps it most."""
    if visible is not None:
        visible = cv2.resize(visible * np.uint8(255), values.shape[::-1]) > 250
        values = values * visible
    cut = values > level
    left, top, width, height = cv2.boundingRect(cut.view(np.uint8))
    nothing = Region(np.zeros_like(values), np.zeros_like(cut))
    if not width or (values.max() < steps.min_peak if seed is None else not (cut & seed).any()):
        return nothing
    window = np.s_[top : top + height, left : left + width]

    def region(part: Mask) -> tuple[Floats, Mask]:
        mask = np.zeros_like(cut)
        mask[window] = _filled(part) if steps.fill_holes else part
        if visible is not None:
            mask &= visible
        return np.where(mask == cut, values, mask), mask

    above, least = cut[window], steps.min_region_share * cut.size
    count, labels = cv2.connectedComponents(above.view(np.uint8), connectivity=4)

    def sums_of(pixels: Floats) -> Floats:
        return np.bincount(labels[above].astype(np.intp), pixels[window][above])

    weights = sums_of(values) if count > 2 else np.array([0, 1])
    rivals = int((weights > steps.rival_share * weights.max()).sum()) - 1
    if not steps.single_region and seed is None:
        return Region(*region(above), rivals)
    best = weights.argmax() if seed is None else sums_of(seed).argmax()
    kept_values, kept = region(labels == best)
    if seed is None and np.count_nonzero(kept) < least:
        return nothing
    others = []
    for label in np.argsort(-weights)[: min(count - 1, MAX_OTHERS + 1)]:
        if label != best and (part := labels == label).sum() >= least and not kept[window][part].any():
            is_rival = weights[label] > steps.rival_share * weights.max()
            if is_rival or values[window][part].max() >= steps.min_peak:
                others.append(Region(*region(part)))
    return Region(kept_values, kept, rivals, others)
