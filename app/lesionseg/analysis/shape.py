"""The geometry of a border. docs/measurements.md defines each figure."""

from dataclasses import dataclass

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats, Ring
from lesionseg.imaging.border import Runs
from lesionseg.imaging.rings import following, length

_MIRROR_GRID_PX = 128
_ROUND_ENOUGH = 0.985  # above this ratio of the principal variances, noise would decide the axes
_HULL_TOLERANCE = 1e-4  # of its extent


@dataclass(frozen=True)
class Lengths:
    perimeter: float
    max_diameter: float
    min_diameter: float
    hull_area: float
    max_ends: Floats  # (2, 2): where each diameter starts and ends
    min_ends: Floats


def lengths(rings: list[Ring]) -> Lengths:
    """The diameters are those that callipers would give (Feret's)."""
    if not rings:
        return Lengths(0, 0, 0, 0, np.zeros((2, 2)), np.zeros((2, 2)))
    points = np.concatenate(rings)
    points -= (centre := points.mean(axis=0))
    extent = float(np.abs(points).max())
    hull = cv2.convexHull((points * (1000 / extent)).astype(np.float32))
    corners = cv2.approxPolyDP(hull, 1000 * _HULL_TOLERANCE, True)[:, 0].astype(np.float64) * (extent / 1000)
    edges = following(corners) - corners
    normals = edges[:, ::-1] * (1, -1) / np.maximum(np.hypot(*edges.T), 1e-12)[:, None]
    squares = (corners**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * corners @ corners.T
    heights = corners @ normals.T - (corners * normals).sum(axis=1)  # of each corner above each edge
    edge = (widths := np.ptp(heights, axis=0)).argmin()
    top = np.abs(heights[:, edge]).argmax()
    return Lengths(
        perimeter=sum(map(length, rings)),
        max_diameter=float(np.sqrt(distances.max())),
        min_diameter=float(widths[edge]),
        hull_area=cv2.contourArea(hull) * (extent / 1000) ** 2,
        max_ends=corners[list(divmod(distances.argmax(), len(corners)))] + centre,
        min_ends=np.array([corners[top], corners[top] - normals[edge] * heights[top, edge]]) + centre,
    )


def moments(runs: Runs) -> tuple[Floats, Floats]:
    """The centroid and the covariance of the lesion's pixels."""
    widths = (runs.stops - runs.starts).astype(np.float64)
    weights = widths / widths.sum()
    middles = np.stack([(runs.starts + runs.stops) / 2, runs.rows + 0.5])
    centroid = middles @ weights
    offsets = middles - centroid[:, None]
    return centroid, (offsets * weights) @ offsets.T + np.diag([widths**2 @ weights, 1]) / 12


def _unmirrored(rings: list[Ring], angle: float) -> tuple[float, float]:
    """The shares of the area that its mirror images in the axis at `angle`, and in the one across it, miss."""
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    turned = [ring @ turn for ring in rings]
    reach, half = np.abs(np.concatenate(turned)).max(axis=0) + 1e-9, _MIRROR_GRID_PX / 2
    grid = Runs.inside([ring * (half / reach) + half for ring in turned], (_MIRROR_GRID_PX,) * 2).drawn()
    area = max(1, cv2.countNonZero(grid))
    major, minor = (cv2.countNonZero(grid ^ cv2.flip(grid, axis)) / (2 * area) for axis in (0, 1))
    return major, minor


def asymmetry(centred_rings: list[Ring], covariance: Floats) -> tuple[float, float]:
    """About the major and the minor principal axis.

    Every axis of a square or a star is principal; there the most symmetric one is taken as the major.
    """
    variances, axes = np.linalg.eigh(covariance)
    angle = float(np.arctan2(axes[1, 1], axes[0, 1]))
    if variances[0] > _ROUND_ENOUGH * variances[1]:
        for span, count in ((np.pi / 2, 25), (np.pi / 48, 7), (np.pi / 288, 5)):
            candidates = angle + np.linspace(-span, span, count)
            angle = min(candidates, key=lambda candidate: _unmirrored(centred_rings, candidate)[0])
    return _unmirrored(centred_rings, angle)
