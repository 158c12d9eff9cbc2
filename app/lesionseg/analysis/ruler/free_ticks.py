"""Ticks without a baseline, on glass or paper: one at each millimetre, and a longer or thicker one at each fifth."""

from statistics import median

import numpy as np

from lesionseg.analysis.ruler.graduation import Graduation

MAJOR_EVERY = 5
MAJOR_OVERHANG_PITCHES = 0.2  # 0.5 on the glass rulers met so far
MAJOR_WIDTH_RATIO = 1.35  # 1.6 on the paper rulers
THICK_PX = 3.5
MAX_THIN_TICK_PITCHES = 1.3  # 0.5 on the glass rulers; a comb's fine teeth are 2 pitches long
MAX_CLUTTER_SHARE = 0.4  # of the ticks' darkness


def tick_millimetres(graduation: Graduation) -> range | None:
    """The slots of the whole millimetres."""
    ticks = graduation.ticks
    margin = max(2.5, MAJOR_OVERHANG_PITCHES * ticks.pitch)
    major = (graduation.overhang > margin).any(axis=0)
    if (width := median(ticks.widths)) > THICK_PX:
        major |= ticks.widths > MAJOR_WIDTH_RATIO * width
    elif median(ticks.lengths) > MAX_THIN_TICK_PITCHES * ticks.pitch:
        return None
    short = ((graduation.overhang < -margin) & ~ticks.cut).any(axis=0)
    minor = graduation.in_line.any(axis=0) & ~major & ~short
    phases = np.bincount(ticks.slots[major] % MAJOR_EVERY, minlength=1)
    strays = major.sum() - phases.max()  # a hair can lengthen a tick
    alike = (np.diff(ticks.slots[minor]) == 1).sum()  # none where halves and whole millimetres alternate
    if not phases.max() or alike < 2 + strays or strays > minor.sum() // 4:
        return None
    if ticks.clutter_share > MAX_CLUTTER_SHARE:
        return None
    sound = ticks.slots[graduation.in_line.any(axis=0) | ticks.cut.any(axis=0) | major]
    return range(sound[0], sound[-1] + 1)
