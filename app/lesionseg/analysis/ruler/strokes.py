"""Short, straight, dark strokes: what may be a ruler's ticks."""

from dataclasses import dataclass

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats

SMOOTHING_PX = 0.8
MIN_CURVATURE = 0.05  # of log brightness across a stroke, in the units of a 3x3 Sobel filter
ABOVE_TEXTURE = 4.0  # times the median curvature of the photo
MAX_BEND_DEGREES = 25  # between neighbouring pixels of one stroke
MIN_LENGTH_PX = 3.5
MAX_STROKES = 400


@dataclass(frozen=True)
class Strokes:
    """In order of angle. Points and directions are complex numbers, x + iy."""

    centres: Floats
    normals: Floats  # of length 1, across the stroke
    lengths: Floats
    strengths: Floats


def _ridge_pixels(light: Floats) -> tuple[Floats, Floats]:
    """The flat indices of the pixels on dark lines, and the curvature there as a complex number of twice its angle."""
    smooth = cv2.GaussianBlur(light, (5, 5), SMOOTHING_PX)
    laplacian = cv2.Laplacian(smooth, -1, ksize=3)
    texture = np.sort(np.abs(laplacian[::9, ::9]), axis=None)
    floor = max(MIN_CURVATURE, ABOVE_TEXTURE * float(texture[len(texture) // 2]))
    laplacian[[0, -1]] = laplacian[:, [0, -1]] = 0
    at, flat, down = np.flatnonzero(laplacian > floor), smooth.ravel(), light.shape[1]
    straight = flat[at - 1] + flat[at + 1] - flat[at - down] - flat[at + down]
    diagonal = flat[at - down - 1] + flat[at + down + 1] - flat[at - down + 1] - flat[at + down - 1]
    curvature = 4 * straight + 2j * diagonal
    on_a_line = np.abs(curvature) > np.maximum(floor, 0.5 * laplacian.ravel()[at])  # a dot curves both ways
    return at[on_a_line], curvature[on_a_line]


def _labels(at: Floats, curvature: Floats, shape: tuple[int, ...]) -> Floats:
    """Number the lines, cut wherever they meet at an angle, as a tick meets a hair or its baseline. 0 is a cut."""
    lines, angles = np.zeros(shape[0] * shape[1], np.uint8), np.zeros(shape[0] * shape[1], np.int8)
    lines[at], angles[at] = 1, np.angle(curvature) * (127.9 / np.pi)  # a byte wraps round as the angle does
    neighbours = at + np.array([[1], [shape[1] - 1], [shape[1]], [shape[1] + 1]])
    bends = np.abs((angles[neighbours] - angles[at]) * np.float32(180 / 256)) * lines[neighbours]
    lines[at[(bends > MAX_BEND_DEGREES).any(axis=0)]] = 0
    labels: Floats = cv2.connectedComponents(lines.reshape(shape))[1].ravel()[at]
    return labels


def strokes_in(light: Floats) -> Strokes:
    """The strongest strokes, one to three pixels wide, in a picture of log brightness."""
    at, curvature = _ridge_pixels(light)
    labels, weights = _labels(at, curvature, light.shape), np.abs(curvature).astype(float)
    y, x = np.divmod(at, light.shape[1])
    mass = np.bincount(labels, weights)[1:]

    def mean(values: Floats) -> Floats:
        return np.bincount(labels, weights * values)[1:] / mass

    centres = mean(x) + 1j * mean(y)
    spread = mean(x * x - y * y) + 2j * mean(x * y) - centres**2
    across = mean(curvature.real / weights) + 1j * mean(curvature.imag / weights)
    lengths = np.sqrt(12 * np.abs(spread))
    strengths = mean(weights)
    fit = (lengths >= MIN_LENGTH_PX) & (lengths < max(light.shape) / 3) & (np.abs(across) > 0.9)
    kept = np.flatnonzero(fit)
    kept = kept[np.argsort(-strengths[kept] * np.minimum(lengths[kept], 12))[:MAX_STROKES]]
    kept = kept[np.argsort(np.angle(across[kept]))]
    return Strokes(centres[kept], np.exp(0.5j * np.angle(across[kept])), lengths[kept], strengths[kept])
