"""The ISIC challenge's measures, and how far their means can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lesionseg.imaging.arrays import Floats, Mask

FAILURE_JACCARD = 0.65  # the ISIC 2018 challenge counts anything below as zero
_RESAMPLES = 2000
_VALUES_AT_ONCE = 1_000_000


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
    def of(cls, found: Mask, truth: Mask) -> Overlap:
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
    from scipy.stats import bootstrap  # slow to import

    array = np.asarray(values)
    mean = float(array.mean())
    if np.ptp(array) == 0:
        return mean, mean, mean
    batch = max(1, _VALUES_AT_ONCE // len(array))
    resampled = bootstrap((array,), np.mean, n_resamples=_RESAMPLES, batch=batch, method="percentile", rng=0)
    low, high = resampled.confidence_interval
    return mean, float(low), float(high)


def failure_auroc(confidence: Floats, failed: Mask) -> float | None:
    """The chance that a failure has a lower confidence than a success. None without one of each."""
    if failed.all() or not failed.any():
        return None
    failures = np.sort(confidence[failed])
    below, not_above = (np.searchsorted(failures, confidence[~failed], side) for side in ("left", "right"))
    return float((below + not_above).mean() / (2 * len(failures)))
