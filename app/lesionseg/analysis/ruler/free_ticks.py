"""Ticks without a baseline, on glass or paper: one at each millimetre, and a longer or thicker one at each fifth."""

from statistics import median

import numpy as np

from lesionseg.analysis.ruler.graduation import Graduation
from lesionseg.imaging.arrays import Mask

MAJOR_EVERY = 5
MAJOR_OVERHANG_PITCHES = (0.2, 1.1)  # 0.5 on the glass rulers met so far
MAJOR_WIDTH_RATIO = 1.35  # 1.6 on the paper rulers
MIN_SOLID_SHARE = 0.7  # of a major tick's tip; one that a hair lengthens is patchy
MAX_TICK_PITCHES = 1.3  # 0.5 on the glass rulers; a comb's fine teeth are 2 pitches long
MAX_BAR_PITCHES = 3.2  # 1.8 on the paper rulers
MIN_BAR_WIDTH_PX, MIN_BAR_DARKNESS = 3.5, 0.3
MAX_CLUTTER_SHARE = (0.22, 0.4)  # of the ticks' darkness: where one major tick gives the unit, and where several do
MIN_SHORT_ROW_DARKNESS = 0.15  # where one faint tick's mistaken length would decide the unit


def _margin(pitch: float) -> float:
    return max(2.5, MAJOR_OVERHANG_PITCHES[0] * pitch)


def _sorted_by_size(graduation: Graduation, bars: bool) -> tuple[Mask, Mask]:
    """The major and the minor ticks. One that is worn, or spoilt by a hair, is neither."""
    ticks, overhang = graduation.ticks, graduation.overhang
    margin, width = _margin(ticks.pitch), median(ticks.widths)
    major = ((overhang > margin) & (ticks.solid >= MIN_SOLID_SHARE)).any(axis=0)
    if bars:
        major |= ticks.widths > MAJOR_WIDTH_RATIO * width
    else:
        major &= np.nansum(overhang.clip(0), axis=0) < MAJOR_OVERHANG_PITCHES[1] * ticks.pitch
        major &= (ticks.widths < 2 * width) & ~ticks.endless
    odd = (overhang > margin) | ((overhang < -margin) & ~ticks.cut)
    return major, graduation.in_line.any(axis=0) & ~odd.any(axis=0) & ~major


def tick_millimetres(graduation: Graduation) -> range | None:
    """The slots of the whole millimetres."""
    ticks = graduation.ticks
    darkness = median(ticks.darkness)
    bars = median(ticks.widths) > MIN_BAR_WIDTH_PX and darkness > MIN_BAR_DARKNESS
    major, minor = _sorted_by_size(graduation, bars)
    if not major.any():
        return None
    in_step = ((ticks.slots[major] - ticks.slots[major, None]) % MAJOR_EVERY == 0).sum(axis=1)
    places = ticks.slots - ticks.slots[major][in_step.argmax()]
    strays = (major & (places % MAJOR_EVERY != 0)).sum()
    due = places % (2 * MAJOR_EVERY if bars else MAJOR_EVERY) == 0  # paper may mark only its centimetres
    spare = major.sum() - strays - (due & minor & ~ticks.cut.any(axis=0)).sum() - 1  # of major ticks, beyond one
    alike = (np.diff(ticks.slots[minor]) == 1).sum()  # none where halves and whole millimetres alternate
    ticks_halfway = (ticks.halfway[:-1] > 0.4 * darkness).sum()  # many where only every other tick was found
    in_turn = np.bincount(ticks.slots[(graduation.overhang > _margin(ticks.pitch)).any(axis=0)] % 2, minlength=2)
    sound = graduation.in_line.any(axis=0) | ticks.cut.any(axis=0) | major
    slots = ticks.slots[sound & (ticks.clutter < 0.7 * ticks.darkness)]  # which leaves out the letters of "mm"
    proven = (
        spare >= 0
        and major.sum() - strays >= (np.ptp(places) + 2) // (2 * MAJOR_EVERY)
        and strays <= spare + (minor.sum() >= 4)
        and alike >= 2 + max(0, strays - 2 * spare)
        and in_turn.max() < max(4, 2 * int(in_turn.min()))  # long ticks at every other place, though hair hides some
        and ticks.endless.mean() < 0.5
        and ticks_halfway < max(2, len(ticks) / 3)
        and ticks.clutter_share <= MAX_CLUTTER_SHARE[int(spare > 0)]
        and median(ticks.lengths) <= (MAX_BAR_PITCHES if bars else MAX_TICK_PITCHES) * ticks.pitch
        and (darkness >= MIN_SHORT_ROW_DARKNESS or alike >= MAJOR_EVERY - 1)
    )
    return range(slots[0], slots[-1] + 1) if proven and len(slots) else None
