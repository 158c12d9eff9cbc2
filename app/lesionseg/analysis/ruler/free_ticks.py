"""Ticks without a baseline, on glass or paper: one at each millimetre, and a longer or thicker one at each fifth."""

from statistics import median

import numpy as np

from lesionseg.analysis.ruler.graduation import Graduation

MAJOR_EVERY = 5
MAJOR_OVERHANG_PITCHES = 0.2  # 0.5 on the glass rulers met so far
MAJOR_WIDTH_RATIO = 1.35  # 1.6 on the paper rulers
THICK_PX = 3.5
MAX_THIN_TICK_PITCHES = 1.3  # 0.5 on the glass rulers; a comb's fine teeth are 2 pitches long
MAX_CLUTTER_SHARE = 0.35  # of the ticks' darkness
MIN_DARKNESS = 0.15  # of a short row, where one faint tick's mistaken length would decide the unit


def tick_millimetres(graduation: Graduation) -> range | None:
    """The slots of the whole millimetres."""
    ticks = graduation.ticks
    thick = (width := median(ticks.widths)) > THICK_PX and median(ticks.darkness) > 2 * MIN_DARKNESS
    if ticks.clutter_share > MAX_CLUTTER_SHARE:
        return None
    if not thick and median(ticks.lengths) > MAX_THIN_TICK_PITCHES * ticks.pitch:
        return None
    margin = max(2.5, MAJOR_OVERHANG_PITCHES * ticks.pitch)
    long = (graduation.overhang > margin).any(axis=0)
    short = ((graduation.overhang < -margin) & ~ticks.cut).any(axis=0)
    major = long & (ticks.lengths < 2.5 * ticks.pitch + 1.5 * median(ticks.lengths))
    major |= thick & (ticks.widths > MAJOR_WIDTH_RATIO * width)
    minor = graduation.in_line.any(axis=0) & ~(major | long | short)

    phases = ticks.slots % MAJOR_EVERY
    in_step = phases == np.bincount(phases[major], minlength=1).argmax()
    majors, strays = (major & in_step).sum(), (major & ~in_step).sum()  # a hair can lengthen a tick
    unmarked = 0 if thick else (in_step & graduation.in_line.all(axis=0)).sum()  # paper may mark only centimetres
    alike = (np.diff(ticks.slots[minor]) == 1).sum()  # none where halves and whole millimetres alternate
    if majors <= unmarked or alike < 2 + strays or strays > minor.sum() // 4:
        return None
    if len(ticks) <= MAJOR_EVERY + 1 and median(ticks.darkness) < MIN_DARKNESS:
        return None
    sound = graduation.in_line.any(axis=0) | ticks.cut.any(axis=0) | major
    slots = ticks.slots[sound & (ticks.clutter < 0.7 * ticks.darkness)]  # not the letters of "mm"
    return range(slots[0], slots[-1] + 1) if len(slots) else None
