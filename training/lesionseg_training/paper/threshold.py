"""Algorithm 1B's threshold, found by gradient descent (section IV-A2)."""

import numpy as np

from lesionseg.evaluation.tuning import THRESHOLDS
from lesionseg.imaging.arrays import Floats

START, RATE, STEPS = 0.5, 0.5, 100
DIFFERENCE = 0.05  # the Jaccard index is a step function of the threshold, so its slope is taken over this reach


def descended_threshold(mean_jaccard: Floats) -> float:
    """Descend 1 - Jaccard, given at each of THRESHOLDS and taken as linear between them."""
    threshold = START
    for _ in range(STEPS):
        below, above = np.interp([threshold - DIFFERENCE, threshold + DIFFERENCE], THRESHOLDS, 1 - mean_jaccard)
        threshold = float(np.clip(threshold - RATE * (above - below) / (2 * DIFFERENCE), THRESHOLDS[0], THRESHOLDS[-1]))
    return round(threshold, 3)
