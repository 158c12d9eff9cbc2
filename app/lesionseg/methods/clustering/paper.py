"""The paper's Algorithm 2, with no improvement. docs/paper.md lists the choices that it leaves open."""

import numpy as np
from scipy.spatial.distance import cdist

from lesionseg.imaging.arrays import Pixels
from lesionseg.methods.clustering.steps import (
    CLUSTERS,
    dark_circle,
    darkest_group,
    fuzzy_centres,
    without_hair,
)
from lesionseg.methods.prediction import ONLY_HEAD, Prediction

DARK_CIRCLE_LEVEL = 50
MAX_ROUNDS = 100
SURE_LOGIT = 30
FIT_EVERY_PX = 2  # along each axis


def predict(pixels: Pixels) -> Prediction:
    colours = without_hair(pixels)
    field = ~dark_circle(colours, DARK_CIRCLE_LEVEL)
    grid = np.s_[::FIT_EVERY_PX, ::FIT_EVERY_PX]
    points = colours[grid][field[grid]].astype(np.float64)
    lesion = np.zeros(field.shape, np.float32)
    if len(points) >= CLUSTERS and np.ptp(points, axis=0).any():
        centres = fuzzy_centres(points, MAX_ROUNDS)
        # A pixel's highest membership is that of its nearest centre.
        lesion[field] = darkest_group(centres, -centres.sum(axis=1))[cdist(colours[field], centres).argmin(axis=1)]
    return Prediction({ONLY_HEAD: (2 * lesion - 1) * SURE_LOGIT}, (field.shape[1], field.shape[0]))
