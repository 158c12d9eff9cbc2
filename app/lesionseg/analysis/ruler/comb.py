"""A comb: teeth on a baseline, long at each millimetre, shorter at each half and fine at each tenth."""

from dataclasses import dataclass
from statistics import median, median_low

import cv2
import numpy as np

from lesionseg.analysis.ruler.graduation import Graduation
from lesionseg.analysis.ruler.lines import fitted_line, on_a_line
from lesionseg.analysis.ruler.ticks import UNLIT, Ticks
from lesionseg.imaging.arrays import Floats, Mask

MIN_BASELINE_SHARE = 0.3  # of the teeth's darkness
MAX_SLOPE_ERROR = 0.08
LENGTH_MM = (3, 11)  # a longer one is a desk ruler, whose centimetres are divided in the same way
LONG_TOOTH_MM = (0.25, 1.2)  # 0.5 on the combs met so far
LONG_OVER_HALF = (1.15, 2.6)  # 1.4 to 1.8 on them
MIN_SHARE_ALTERNATING = 0.6
FINE_TEETH_SHARE = 0.08  # of the baseline's darkness; the 0.1 mm teeth blur into a band beside it
MIN_FINE_TEETH_MM = 0.08  # 0.11 to 0.22 on them
_BETWEEN_TEETH = np.concatenate([np.linspace(0.2, 0.38, 6), np.linspace(0.62, 0.8, 6)])  # in pitches


@dataclass(frozen=True)
class Baseline:
    slope: float
    rows: Floats  # of the strip, at x = 0: from the baseline on, past the teeth's tips
    band: Floats  # for each of those rows, its darkness between the teeth
    first: int  # the slots between which it runs
    last: int


def _cells(values: Floats, ticks: Ticks, slope: float, rows: Floats, slots: Floats, offsets: Floats) -> Floats:
    """(rows, offsets, slots): the strip's values at `offsets` pixels from each slot, with its slope taken out."""
    x = (offsets[:, None] + np.interp(slots, ticks.slots, ticks.x)).ravel()
    y = rows[:, None] + slope * x
    sampled = cv2.remap(values, np.tile(x.astype(np.float32), (len(y), 1)), y.astype(np.float32), cv2.INTER_LINEAR)
    return sampled.reshape(len(rows), len(offsets), len(slots))


def _typical(values: Floats, seen: Mask) -> Floats:
    """For each row, a little less than the median of the slots that are seen. Hair and ink only ever add."""
    ordered, count = np.sort(np.where(seen, values, np.inf)), seen.sum(axis=1)
    return np.where(count >= 3, ordered[np.arange(len(values)), count * 2 // 5], 0)


def _lines_along(ticks: Ticks, slope: float, rows: Floats, slots: Floats) -> tuple[Floats, Mask]:
    """(rows, slots): how much darker a row is, between two ticks, than the rows around it, and whether it is seen."""
    light = _cells(ticks.strip.light, ticks, slope, rows, slots, ticks.pitch * _BETWEEN_TEETH).mean(axis=1)
    return cv2.morphologyEx(
        light, cv2.MORPH_BLACKHAT, np.ones((round(ticks.pitch) + 4 | 1, 1), np.uint8)
    ), light > UNLIT


def baseline_of(graduation: Graduation) -> Baseline | None:
    """The line that the ticks stand on, if they do. A hair follows it for too short a way to count."""
    ticks, slope = graduation.ticks, graduation.slope
    reach = round(0.5 * median(ticks.lengths) + 0.7 * ticks.pitch + 2)
    rows, slots = graduation.level + np.arange(-2 * reach, 2 * reach + 1), np.arange(ticks.slots[0], ticks.slots[-1])
    depths, seen = _lines_along(ticks, slope, rows, slots)
    x, darkest = (slots + 0.5 - ticks.slots[0]) * ticks.pitch + ticks.x[0], depths[reach:-reach].argmax(axis=0)
    straight = on_a_line(x, darkest, (-MAX_SLOPE_ERROR, MAX_SLOPE_ERROR), 1.5)
    if straight.sum() >= max(3, 0.6 * len(slots)):  # then it gives the slope better than the ticks' ends do
        error = fitted_line(x[straight], darkest[straight])[0]
        if abs(error) * np.ptp(x) > 1:
            slope, rows = slope + error, rows - error * x.mean()
            depths, seen = _lines_along(ticks, slope, rows, slots)
    depth, flank = _typical(depths, seen), min(reach, 3 + round(0.1 * ticks.pitch))
    line = reach + int((depth[1:-1] - (depth[:-2] + depth[2:]) / 4)[reach - 1 : 3 * reach].argmax())
    if depth[line] - min(depth[line - flank], depth[line + flank]) <= MIN_BASELINE_SHARE * median(ticks.darkness):
        return None
    way = 1 if line < 2 * reach else -1
    drawn = slots[depths[line - 1 : line + 2].max(axis=0) > 0.4 * depth[line]]
    return Baseline(slope, rows[line::way], depth[line::way], int(drawn[0]), int(drawn[-1]) + 1)


def _reach(values: Floats, level: float) -> int:
    """The index after the last value above `level`, in the run that holds the greatest."""
    peak = int(values.argmax())
    return peak + int(np.append(values[peak:] <= level, True).argmax())


def _are_millimetres(ticks: Ticks, baseline: Baseline, slots: Floats, mm: float) -> bool:
    """Whether each slot has a long tooth, with a shorter one halfway to the next, and only fine ones between."""
    steps, tooth = round(mm / 2), 3 + 2 * int(0.04 * mm)  # the pixels in half a millimetre, and those a tooth may touch
    offsets = (np.arange(2 * steps) - tooth // 2) * mm / (2 * steps)
    cells = _cells(ticks.strip.ink, ticks, baseline.slope, baseline.rows, slots, offsets)
    longs, halves = cells[:, :tooth].max(axis=1), cells[:, steps : steps + tooth].max(axis=1)
    light = _cells(ticks.strip.light, ticks, baseline.slope, baseline.rows, slots, np.array([-3, mm / 2 + 3]))
    seen = light.min(axis=1) > UNLIT
    long, half = (_typical(teeth, seen) for teeth in (longs, halves))
    long_px, half_px = _reach(long, long.max() / 2), _reach(half, half.max() / 2)
    if half.max() <= 0.4 * long.max() or long_px - half_px < 2:
        return False
    tips = slice(half_px, long_px)
    alternating = (longs[tips].sum(axis=0) > 1.5 * halves[tips].sum(axis=0))[seen[half_px]]
    beyond = longs[long_px + 1 : long_px + 2 + long_px // 4].min(axis=0, initial=1)  # inked at every other half
    band_px = _reach(baseline.band[:half_px], FINE_TEETH_SHARE * baseline.band[0])
    gaps = np.sort(cells[min(band_px + 1, half_px - 1) : long_px, np.arange(2 * steps) % steps >= tooth])
    return bool(
        LONG_TOOTH_MM[0] <= long_px / mm <= LONG_TOOTH_MM[1]
        and LONG_OVER_HALF[0] <= long_px / half_px <= LONG_OVER_HALF[1]
        and alternating.sum() >= max(3, MIN_SHARE_ALTERNATING * len(alternating))
        and long.max() > 0.3 * baseline.band[0]
        and band_px >= MIN_FINE_TEETH_MM * mm
        and baseline.band[half_px - 1] < 0.33 * half.max()
        and max(median_low(beyond[::2]), median_low(beyond[1::2])) < 0.4 * long.max()
        and gaps[..., (len(slots) - 1) // 2].max(initial=0) < 0.5 * half.max()
    )


def comb_millimetres(ticks: Ticks, baseline: Baseline) -> range | None:
    """The slots of the whole millimetres. The ticks found are those, or the halves too, beginning with either kind."""
    for start, step in ((baseline.first, 1), (baseline.first, 2), (baseline.first + 1, 2)):
        slots = range(start, baseline.last + 1, step)
        if LENGTH_MM[0] <= len(slots) - 1 <= LENGTH_MM[1] and _are_millimetres(
            ticks, baseline, np.array(slots[:-1]), step * ticks.pitch
        ):
            return slots
    return None
