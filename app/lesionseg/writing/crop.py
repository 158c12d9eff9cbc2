"""The lesion with some skin around it, as classifiers take it."""

from lesionseg.analysis.finding import Finding
from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Pixels


def crop(finding: Finding, margin: float) -> Pixels:
    """At the photo's own resolution. `margin` is a share of the lesion's longer side, and ends at the photo's edge."""
    runs = finding.border.runs
    if not runs.area:
        raise LesionsegError("no_lesion", "No lesion was found, so there is nothing to crop.")
    left, top, right, bottom = runs.starts.min(), runs.rows[0], runs.stops.max(), runs.rows[-1] + 1
    extra = round(margin * int(max(right - left, bottom - top)))
    return finding.photo.larger()[max(0, top - extra) : bottom + extra, max(0, left - extra) : right + extra]
