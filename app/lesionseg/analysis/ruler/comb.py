"""A comb: teeth on a baseline, long at each millimetre, shorter at each half and fine at each tenth."""

from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from lesionseg.analysis.ruler.graduation import Graduation
from lesionseg.imaging.arrays import Floats

MIN_BASELINE_SHARE = 0.3  # of the teeth's darkness
LENGTH_MM = (3, 11)  # a longer one is a desk ruler, whose centimetres are divided in the same way
LONG_TOOTH_MM = (0.25, 1.2)  # 0.5 on the combs met so far
LONG_OVER_HALF = (1.15, 2.6)  # 1.4 to 1.8 on them
MIN_SHARE_ALTERNATING = 0.7
FINE_TEETH_SHARE = 0.08  # of the baseline's darkness; the 0.1 mm teeth blur into a band beside it
MIN_FINE_TEETH_MM = 0.12


@dataclass(frozen=True)
class Baseline:
    rows: Floats  # of the strip, at x = 0: from the baseline on, past the teeth's tips
    band: Floats  # for each of those rows, its darkness between the teeth
    first: int  # the slots between which it runs
    last: int


def _cells(values: Floats, graduation: Graduation, rows: Floats, slots: Floats, offsets: Floats) -> Floats:
    """(rows, offsets, slots): the strip's values at `offsets` pixels from each slot, with its slope taken out."""
    ticks = graduation.ticks
    x = (offsets[:, None] + np.interp(slots, ticks.slots, ticks.x)).ravel()
    y = rows[:, None] + graduation.slope * x
    sampled = cv2.remap(values, np.tile(x.astype(np.float32), (len(y), 1)), y.astype(np.float32), cv2.INTER_LINEAR)
    return sampled.reshape(len(rows), len(offsets), len(slots))


def baseline_of(graduation: Graduation) -> Baseline | None:
    """The line that the ticks stand on, if they do. A hair follows it for too short a way to count."""
    ticks, level = graduation.ticks, graduation.level
    reach = round(0.5 * median(ticks.lengths) + 0.7 * ticks.pitch + 2)
    rows, slots = level + np.arange(-2 * reach, 2 * reach + 1), np.arange(ticks.slots[0], ticks.slots[-1])
    offsets = ticks.pitch * np.concatenate([np.linspace(0.2, 0.38, 6), np.linspace(0.62, 0.8, 6)])
    light = _cells(ticks.strip.light, graduation, rows, slots, offsets).mean(axis=1)
    depths = cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, np.ones((round(ticks.pitch) + 4 | 1, 1), np.uint8))
    depth = np.sort(depths)[:, len(slots) * 2 // 5]
    line = reach + int((depth[1:-1] - (depth[:-2] + depth[2:]) / 4)[reach - 1 : 3 * reach].argmax())
    sharpness = depth[line] - min(depth[max(0, line - 3)], depth[line + 3])
    if sharpness < MIN_BASELINE_SHARE * median(ticks.darkness):
        return None
    way = 1 if rows[line] < level else -1
    drawn = slots[depths[line - 1 : line + 2].max(axis=0) > 0.4 * depth[line]]
    return Baseline(rows[line::way], depth[line::way], int(drawn[0]), int(drawn[-1]) + 1)


def _reach(values: Floats, level: float) -> int:
    """The index after the last value above `level`, in the run that holds the greatest."""
    peak = int(values.argmax())
    return peak + int(np.append(values[peak:] <= level, True).argmax())


def _are_millimetres(graduation: Graduation, baseline: Baseline, slots: Floats, mm: float) -> bool:
    """Whether each slot has a long tooth, with a shorter one halfway to the next, and only fine ones between."""
    steps, tooth = round(mm / 2), 3 + 2 * int(0.04 * mm)  # the pixels in half a millimetre, and those a tooth may touch
    offsets = (np.arange(2 * steps) - tooth // 2) * mm / (2 * steps)
    cells = _cells(graduation.ticks.strip.ink, graduation, baseline.rows, slots, offsets)
    longs, halves = cells[:, :tooth].max(axis=1), cells[:, steps : steps + tooth].max(axis=1)
    long, half = (np.sort(teeth)[:, len(slots) // 2] for teeth in (longs, halves))
    long_px, half_px = _reach(long, long.max() / 2), _reach(half, half.max() / 2)
    if half.max() <= 0.3 * long.max() or long_px - half_px < 2:
        return False
    alternating = longs[half_px:long_px].sum(axis=0) > 1.5 * halves[half_px:long_px].sum(axis=0)
    band_px = _reach(baseline.band[:half_px], FINE_TEETH_SHARE * baseline.band[0])
    gaps = np.sort(cells[min(band_px + 1, half_px - 1) : long_px, np.arange(2 * steps) % steps >= tooth])
    return bool(
        LONG_TOOTH_MM[0] <= long_px / mm <= LONG_TOOTH_MM[1]
        and LONG_OVER_HALF[0] <= long_px / half_px <= LONG_OVER_HALF[1]
        and alternating.mean() >= MIN_SHARE_ALTERNATING
        and band_px >= MIN_FINE_TEETH_MM * mm
        and gaps[..., (len(slots) - 1) // 2].max(initial=0) < 0.5 * half.max()
    )


def comb_millimetres(graduation: Graduation, baseline: Baseline) -> range | None:
    """The slots of the whole millimetres. The ticks found are those, or the halves too, beginning with either kind."""
    for start, step in ((baseline.first, 1), (baseline.first, 2), (baseline.first + 1, 2)):
        slots = range(start, baseline.last + 1, step)
        if LENGTH_MM[0] <= len(slots) - 1 <= LENGTH_MM[1] and _are_millimetres(
            graduation, baseline, np.array(slots[:-1]), step * graduation.ticks.pitch
        ):
            return slots
    return None
