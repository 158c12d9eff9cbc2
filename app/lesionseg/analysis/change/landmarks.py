"""Alignment by hand, from spots that a person marked in both photos."""

from dataclasses import dataclass

import numpy as np

from lesionseg.analysis.change.transforms import Transform, inverse, moved, similarity
from lesionseg.analysis.change.views import View
from lesionseg.errors import LesionsegError
from lesionseg.options import Point

CLICK_SD_SHARE = 0.003  # of the longer side
STRETCH_SD = 0.012  # of the skin between two marks
LEAST_SPREAD_SHARE = 0.01  # of the longer side


@dataclass(frozen=True)
class Landmarks:
    """The same spots, in the same order, in each photo's pixels."""

    before: tuple[Point, ...]
    after: tuple[Point, ...]


def by_landmarks(before: View, after: View, marks: Landmarks) -> tuple[Transform, float]:
    """The similarity that fits the marks best, and the standard error of the logarithm of its magnification."""
    source, target = moved(marks.before, before.from_photo), moved(marks.after, after.from_photo)
    if any(
        ((points < 0) | (points > np.add(view.size, 0.01))).any()
        for points, view in ((source, before), (target, after))
    ):
        raise LesionsegError("bad_parameter", "A landmark lies outside its photo. Give x,y in the photo's pixels.")
    first, second = ((points - points.mean(axis=0)) @ (1, 1j) for points in (source, target))
    spreads = np.array([np.linalg.norm(first) / max(before.size), np.linalg.norm(second) / max(after.size)])
    if spreads.min() < LEAST_SPREAD_SHARE or abs(np.vdot(first, second)) < 0.9 * np.sqrt(
        np.vdot(first, first).real * np.vdot(second, second).real
    ):
        message = "The landmarks do not fit together. Mark the same spots, far apart and in the same order, in both."
        raise LesionsegError("bad_parameter", message)
    factor = np.vdot(first, second) / np.vdot(first, first)
    misfit = np.linalg.norm(second - factor * first) / np.linalg.norm(second)
    scale_sd = np.linalg.norm([*(CLICK_SD_SHARE / spreads), STRETCH_SD, misfit / np.sqrt(len(first))])
    between = similarity(complex(factor), source.mean(axis=0), target.mean(axis=0))
    return inverse(after.from_photo) @ between @ before.from_photo, float(scale_sd)


def all_on_skin(view: View, points: tuple[Point, ...]) -> bool:
    x, y = np.minimum(moved(points, view.from_photo), np.subtract(view.size, 1)).astype(int).T
    return not view.lesion[y, x].any()
