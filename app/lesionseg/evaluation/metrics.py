"""The ISIC challenge's measures, and how far their means can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lesionseg.imaging.arrays import Floats, Mask

FAILURE_JACCARD = 0.65  # the ISIC 2018 challenge counts anything below as zero
_RESAMPLES = 2000


def _share(part: int, whole: int) -> float:
    """With nothing to find and nothing found, the official scorer gives full marks."""
    return part / whole if whole else 1.0


@dataclass(frozen=True)
class Overlap:
    jaccard: float
    dice: float
    sensitivity: float
    specificity: float

    @classmethod
    def of(cls, found: Mask, truth: Mask) -> "Overlap":
        both, ours, theirs = (int(np.count_nonzero(mask)) for mask in (np.logical_and(found, truth), found, truth))
        either = ours + theirs - both
        return cls(
            jaccard=_share(both, either),
            dice=_share(2 * both, ours + theirs),
            sensitivity=_share(both, theirs),
            specificity=_share(truth.size - either, truth.size - theirs),
        )


def mean_interval(values: Sequence[float] | Floats) -> tuple[float, float, float]:
    """The mean and its 95% percentile-bootstrap interval over photos. The same values give the same interval."""
    array, rng = np.asarray(values), np.random.default_rng(0)
    means = [array[rng.integers(len(array), size=len(array))].mean() for _ in range(_RESAMPLES)]
    low, high = np.percentile(means, (2.5, 97.5))
    return float(array.mean()), float(low), float(high)


def failure_auroc(confidence: Floats, failed: Mask) -> float | None:
    """The chance that a failure has a lower confidence than a success. None without one of each."""
    if failed.all() or not failed.any():
        return None
    failures = np.sort(confidence[failed])
    below, not_above = (np.searchsorted(failures, confidence[~failed], side) for side in ("left", "right"))
    return float((below + not_above).mean() / (2 * len(failures)))
