"""Keeping the ticks that are as regular as print: evenly spaced, and ending on a straight line."""

from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from lesionseg.analysis.ruler.lines import fitted_line, on_a_line
from lesionseg.analysis.ruler.rows import Row
from lesionseg.analysis.ruler.ticks import Ticks
from lesionseg.imaging.arrays import Floats, Mask

MIN_TICKS = 4
MIN_IN_LINE = 3
MAX_SLOPE = 0.15  # of the ticks' ends, in the strip
PLACE_TOLERANCE_PITCHES = 0.05  # a dermatoscope's lens moves a tick by up to 0.04
END_TOLERANCE_PITCHES = 0.09
MAX_STEP_PITCHES = 4  # from one tick to the next that was found
MIN_SHARE_FOUND = 0.6
MIN_DARKNESS = 0.04  # in log brightness: about 4% darker than the skin


@dataclass(frozen=True)
class Graduation:
    ticks: Ticks
    slope: float  # of the ticks' ends, as y for each x
    overhang: Floats  # (2, n): how far each end passes the line of the ends on that side; NaN without such a line

    @property
    def level(self) -> float:
        """y at x = 0 of the line through the ticks' middles."""
        return float(median(self.ticks.ends.mean(axis=0) - self.slope * self.ticks.x))

    @property
    def in_line(self) -> Mask:
        """(2, n): the ends that are seen, and lie on their side's line."""
        return (np.abs(self.overhang) < _end_tolerance(self.ticks.pitch)) & ~self.ticks.cut

    @property
    def row(self) -> Row:
        """The row again, as its ticks place it: more exactly than its strokes did."""
        ticks, turn = self.ticks, complex(1, self.slope)
        pitch, origin = fitted_line(ticks.slots, ticks.x)
        direction = ticks.strip.row.direction * turn / abs(turn)
        centre = self.point(origin + pitch * round(median(ticks.slots)))
        return Row(centre, direction, pitch * abs(turn), median(ticks.lengths) + 1, ticks.strip.row.reduction)

    def point(self, x: float) -> complex:
        """In the picture, on the line through the ticks' middles."""
        return self.ticks.strip.in_picture(x, self.level + self.slope * x)

    def only(self, kept: Mask) -> Graduation:
        return replace(self, ticks=self.ticks.only(kept), overhang=self.overhang[:, kept])


def _end_tolerance(pitch: float) -> float:
    return max(1.3, END_TOLERANCE_PITCHES * pitch)


def _unbroken(slots: Floats) -> Mask:
    """The longest run without a wide gap, less any lone stroke past either end."""
    runs = np.cumsum(np.diff(slots, prepend=slots[0]) > MAX_STEP_PITCHES)
    paired = slots[:-1][(np.diff(slots) <= 2) & (runs[1:] == np.bincount(runs).argmax())]
    return (slots >= paired[0]) & (slots <= paired[-1] + 2) if len(paired) else np.zeros(len(slots), bool)


def _with_ends_in_line(ticks: Ticks) -> Graduation | None:
    """The side on which more ticks end in line gives the slope. The line on the other side is parallel to it."""
    tolerance, slopes = _end_tolerance(ticks.pitch), []
    for ends, cut in zip(ticks.ends, ticks.cut, strict=True):
        x, y = ticks.x[~cut], ends[~cut]
        if (near := on_a_line(x, y, (-MAX_SLOPE, MAX_SLOPE), tolerance)).sum() >= MIN_IN_LINE:
            slope, level = fitted_line(x[near], y[near])
            slopes.append((near.sum() - np.abs(y - slope * x - level)[near].mean() / tolerance, slope))
    if not slopes:
        return None
    slope = max(slopes)[1]
    overhang = (ticks.ends - slope * ticks.x) * np.array([[-1], [1]])
    for side, cut in zip(overhang, ticks.cut, strict=True):
        alike = (np.abs(side - side[:, None]) < tolerance) & ~cut & ~cut[:, None]
        commonest = alike[alike.sum(axis=1).argmax()]
        side -= median(side[commonest]) if commonest.sum() >= 2 else np.nan
    return Graduation(ticks, slope, overhang)


def graduation_of(ticks: Ticks) -> Graduation | None:
    tolerance = max(0.7, PLACE_TOLERANCE_PITCHES * ticks.pitch)
    even = on_a_line(ticks.slots, ticks.x, (0.95 * ticks.pitch, 1.05 * ticks.pitch), tolerance)
    if even.sum() < MIN_TICKS:
        return None
    pitch, origin = fitted_line(ticks.slots[even], ticks.x[even])
    outer = np.isin(ticks.slots, ticks.slots[even][[0, -1]] + [-1, 1]) & (even.sum() > MIN_TICKS)
    even |= outer & (np.abs(ticks.x - origin - pitch * ticks.slots) < 2 * tolerance)  # the lens moves these most
    if not (found := _with_ends_in_line(ticks.only(even))):
        return None
    astray = found.overhang < -0.5 * median(ticks.lengths) - _end_tolerance(ticks.pitch)
    found = found.only(found.in_line.any(axis=0) | ~astray.any(axis=0))
    found = found.only(_unbroken(found.ticks.slots))
    ticks = found.ticks
    if found.in_line.any(axis=0).sum() < MIN_TICKS or len(ticks) < MIN_SHARE_FOUND * (np.ptp(ticks.slots) + 1):
        return None
    return found if median(ticks.darkness) >= MIN_DARKNESS else None
