"""The ruler, dust, rim and printed text, which move with the lens and would match between any two photos."""

from dataclasses import replace

import cv2
import numpy as np

from lesionseg.analysis.change.transforms import stretch
from lesionseg.analysis.change.views import View

FRAME_PX, WINDOW_PX, SPECK_PX, NEAR_PX = 400, 11, 9, 66
MARK_CORRELATION = 0.65
UNMOVED_CORRELATION = 0.25  # a dusty lens alone gives under 0.05, and skin that has not moved over 0.4


def _has_not_moved(first: View, second: View) -> bool:
    """Whether the lesion or the skin near it is in the same place, once specks and strokes are closed over."""
    square = np.ones((SPECK_PX, SPECK_PX), np.uint8)
    a, b = (
        replace(view, green=cv2.morphologyEx(view.green, cv2.MORPH_CLOSE, square)).texture(view.usable)
        for view in (first, second)
    )
    away = np.linalg.norm(np.indices(first.size).T - first.centre, axis=2) - first.radius
    return any(
        a[part] @ b[part] > UNMOVED_CORRELATION * np.linalg.norm(a[part]) * np.linalg.norm(b[part])
        for part in (away <= 0, (away > 0) & (away < NEAR_PX))
    )


def without_lens_marks(before: View, after: View) -> tuple[View, View]:
    """Leave out what is at the same place in both frames, unless the skin is too."""
    if abs(np.log(before.size[0] / before.size[1] * after.size[1] / after.size[0])) > 0.01:
        return before, after
    first = before.scaled(min(1, FRAME_PX / max(before.size)))
    second = after.through(stretch(after.size, first.size), first.size)
    if _has_not_moved(first, second):
        return before, after
    a, b = (view.texture(view.usable) for view in (first, second))
    ab, aa, bb = (cv2.blur(product, (WINDOW_PX, WINDOW_PX)) for product in (a * b, a * a, b * b))
    alike = ab > MARK_CORRELATION * np.sqrt(np.abs(aa * bb)) + 1e-3
    marks = cv2.dilate(alike.view(np.uint8), np.ones((5, 5), np.uint8))

    def cleared(view: View) -> View:
        return replace(view, usable=view.usable * (cv2.resize(marks, view.size, interpolation=cv2.INTER_NEAREST) == 0))

    return cleared(before), cleared(after)
