"""A lesion as a COCO annotation.

It is made of polygons, since Label Studio imports no run-length masks. They follow the pixels' edges, since
pycocotools moves any slanted line by a tenth of a pixel, and would not give back the same mask.
"""

from typing import Any

import numpy as np

from lesionseg.analysis.finding import Finding
from lesionseg.imaging.border import Runs

CATEGORY = {"id": 1, "name": "lesion", "supercategory": "skin"}


def _cycles(successor: list[int]) -> list[list[int]]:
    """Each begins with its lowest member."""
    cycles, seen = [], [False] * len(successor)
    for member in range(len(successor)):
        cycle = []
        while not seen[member]:
            seen[member] = True
            cycle.append(member)
            member = successor[member]
        if cycle:
            cycles.append(cycle)
    return cycles


def pixel_polygons(runs: Runs) -> list[list[int]]:
    """One list of x, y, x, y for each piece. COCO has no holes, so a slit of no width joins each to its piece."""
    # Side 2n goes up the left end of run n, and side 2n + 1 down its right end.
    x = np.stack([runs.starts, runs.stops], axis=1).ravel()
    from_y, to_y = ((runs.rows[:, None] + offsets).ravel() for offsets in ((1, 0), (0, 1)))
    successor = np.empty(len(x), np.int64)
    successor[np.lexsort((x, to_y))] = np.lexsort((x, from_y))
    for first, *_, last in _cycles(successor.tolist()):
        if first % 2:  # a hole begins at a run's right end; that run becomes its slit
            successor[[first - 1, last]] = successor[[last, first - 1]]
    polygons = []
    for sides in _cycles(successor.tolist()):
        points = np.stack([x[sides], from_y[sides], x[sides], to_y[sides]], axis=1).reshape(-1, 2)
        repeated = (points == np.roll(points, 1, axis=0)).all(axis=1)
        polygons.append(points[~(repeated | np.roll(repeated, -1))].ravel().tolist())
    return polygons


def annotation(finding: Finding) -> dict[str, Any] | None:
    """All but `id` and `image_id`. None if there is no lesion."""
    if not finding.border.rings:
        return None
    measured = finding.measurements
    return {
        "category_id": CATEGORY["id"],
        "iscrowd": 0,
        "area": measured.area_px,
        "bbox": [measured.bbox_x_px, measured.bbox_y_px, measured.bbox_width_px, measured.bbox_height_px],
        "score": 1.0 if finding.confidence is None else finding.confidence,
        "segmentation": pixel_polygons(finding.border.runs),
    }
