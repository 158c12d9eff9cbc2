"""Straight lines through a few dozen points."""

import numpy as np

from lesionseg.imaging.arrays import Floats, Mask

_MAX_APART = 8  # places between the two points that propose a line


def fitted_line(x: Floats, y: Floats) -> tuple[float, float]:
    """Slope and intercept, by least squares."""
    mean_x = x.sum() / len(x)
    slope = float((x - mean_x) @ y / ((x - mean_x) @ (x - mean_x)))
    return slope, float(y.sum() / len(y) - slope * mean_x)


def on_a_line(x: Floats, y: Floats, slopes: tuple[float, float], tolerance: float) -> Mask:
    """The points near the best of the lines through two of them. `x` rises."""
    index = np.arange(len(x))
    first, second = np.nonzero((x > x[:, None]) & (index - index[:, None] <= _MAX_APART))
    slope = (y[second] - y[first]) / (x[second] - x[first])
    allowed = (slopes[0] <= slope) & (slope <= slopes[1])
    if not allowed.any():
        return np.zeros(len(x), bool)
    first, slope = first[allowed, None], slope[allowed, None]
    misses = np.abs(y - y[first] - slope * (x - x[first])) / tolerance
    near = misses[np.minimum(misses**2, 1).sum(axis=1).argmin()] < 1
    refitted, intercept = fitted_line(x[near], y[near])
    near_either: Mask = near | (np.abs(y - refitted * x - intercept) < tolerance)
    return near_either
