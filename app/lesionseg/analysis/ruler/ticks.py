"""Measuring the ticks of a row, in a strip of the picture that is turned so that they stand upright."""

from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from lesionseg.analysis.ruler.rows import MAX_DRIFT, Row
from lesionseg.imaging.arrays import Floats, Mask

REACH_PITCHES = 24  # a whole comb's half millimetres, from either end
SLACK_PITCHES = 0.12  # how far from its place a tick is looked for
FLANK_PX = 3  # from a thin tick's middle to the skin beside it
HAIR_PX = 7  # a gap in a tick that is narrower is bridged
FAINTEST_SHARE = 0.3  # of a typical tick's darkness
TIP_SHARE = 0.4  # of a tick's darkness, at which it ends
SOLID_SHARES = (0.55, 1.6)  # of a tick's darkness
UNLIT = float(np.log(45))  # log brightness of the dark around the lens


@dataclass(frozen=True)
class Strip:
    light: Floats  # log brightness; x runs along the row
    ink: Floats  # how much darker each pixel is than both its flanks
    seen: Mask  # inside the frame, and lit
    origin: complex  # of pixel (0, 0), in the picture
    row: Row

    def in_picture(self, x: float, y: float) -> complex:
        return self.origin + complex(x, y) * self.row.direction


@dataclass(frozen=True)
class Ticks:
    """One entry for each tick. Positions are pixels of the strip."""

    strip: Strip
    pitch: float
    slots: Floats  # whole pitches from the row's centre
    x: Floats
    ends: Floats  # (2, n): y of the top and of the bottom
    cut: Mask  # (2, n): the frame hides that end
    solid: Floats  # (2, n): the share of the last third of a pitch that is as dark as the tick
    darkness: Floats
    widths: Floats
    clutter: Floats  # darkness of the darkest upright stroke in the gaps beside it
    halfway: Floats  # and of that halfway to the next place

    def __len__(self) -> int:
        return len(self.slots)

    @property
    def lengths(self) -> Floats:
        lengths: Floats = self.ends[1] - self.ends[0]
        return lengths

    @property
    def endless(self) -> Mask:
        """Those that run out of the strip, as a hair does."""
        endless: Mask = (self.ends[0] == 0) | (self.ends[1] == len(self.strip.ink) - 1)
        return endless

    @property
    def clutter_share(self) -> float:
        return float(median(self.clutter / self.darkness))

    def only(self, kept: Mask) -> Ticks:
        each = (
            self.slots,
            self.x,
            self.ends,
            self.cut,
            self.solid,
            self.darkness,
            self.widths,
            self.clutter,
            self.halfway,
        )
        return Ticks(self.strip, self.pitch, *(values[..., kept] for values in each))


def _strip(light: Floats, row: Row, flank: int) -> tuple[Strip, complex]:
    """The strip, and where the row's centre is in it."""
    height, width = light.shape
    corners = (np.array([0, width, 1j * height, width + 1j * height]) - row.centre) / row.direction
    reach = (REACH_PITCHES + 0.5) * row.pitch
    left, right = max(corners.real.min(), -reach), min(corners.real.max(), reach)
    centre = complex(round(-left), round(min(max(1.2 * row.pitch, 1.5 * row.stroke_length) + 8, 110)))
    origin, u = row.centre - centre * row.direction, row.direction
    size = round(right - left) + 1, 2 * int(centre.imag) + 1
    to_picture = np.array([[u.real, -u.imag, origin.real], [u.imag, u.real, origin.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    turned = cv2.warpAffine(light, to_picture, size, flags=flags, borderValue=0)
    padded = cv2.copyMakeBorder(turned, 0, 0, flank, flank, cv2.BORDER_CONSTANT, value=0)
    flanks = np.minimum(padded[:, : -2 * flank], padded[:, 2 * flank :])
    seen = flanks > UNLIT
    return Strip(turned, np.maximum(flanks - turned, 0) * seen, seen, origin, row), centre


def _ends(strip: Strip, x: Floats, y: Floats, darkness: Floats) -> tuple[Floats, Mask, Floats]:
    """Where the ink through each point ends, above and below, whether the frame ends it, and how solid its tips are."""
    height, width = strip.ink.shape
    course = strip.ink[:, (x[:, None] + np.array([-1, 0, 1])).clip(0, width - 1)].max(axis=2) / (darkness + 1e-6)
    inked: Mask = np.ascontiguousarray(course > TIP_SHARE, np.uint8)
    for operation, length in ((cv2.MORPH_OPEN, 3), (cv2.MORPH_CLOSE, HAIR_PX)):
        inked = cv2.morphologyEx(inked, operation, np.ones((length, 1), np.uint8))
    rows, blank = np.arange(height)[:, None], inked == 0
    top, bottom = np.where(blank & (rows < y), rows, -1), np.where(blank & (rows > y), rows, height)
    ends = np.stack([top.max(axis=0) + 1, bottom.min(axis=0) - 1])
    outwards = np.array([[-1], [1]])
    beyond = ends + 2 * outwards
    cut = (beyond < 0) | (beyond >= height) | ~strip.seen[beyond.clip(0, height - 1), x]
    inwards = np.arange(1, max(3, round(0.3 * strip.row.pitch)) + 1)[:, None, None]
    tips = course[(ends - inwards * outwards).clip(0, height - 1), np.arange(len(x))]
    return ends, cut, ((tips > SOLID_SHARES[0]) & (tips < SOLID_SHARES[1])).mean(axis=0)


def _sections(strip: Strip, x: Floats, y: Floats, flank: int, length: int) -> tuple[Floats, Floats, Floats]:
    """Across the tick at each point: its middle to a fraction of a pixel, its width, and its flanks' brightness."""
    height, width = strip.light.shape
    columns = (x[:, None] + np.arange(-flank, flank + 1)).clip(0, width - 1)
    rows = (y + np.arange(length)[:, None] - length // 2).clip(0, height - 1)
    section = strip.light[rows[..., None], columns].mean(axis=0)
    flanks = np.minimum(section[:, 0], section[:, -1])
    depth = np.maximum(flanks[:, None] - section, 0) + 1e-6
    core = np.maximum(depth - 0.3 * depth.max(axis=1, keepdims=True), 0)
    return (core * columns).sum(axis=1) / core.sum(axis=1), depth.sum(axis=1) / depth.max(axis=1), flanks


def _in_gaps(upright: Floats, x: Floats, ends: Floats, pitch: float) -> tuple[Floats, Floats]:
    """The darkest stroke in the gaps beside each tick, and that halfway to the next."""
    gap = np.arange(max(2, round(0.18 * pitch)), round(0.82 * pitch) + 1)
    columns = (x[:, None, None] + np.stack([-gap, gap])).clip(0, upright.shape[1] - 1)
    rows = (np.array([[0.8, 0.2], [0.5, 0.5], [0.2, 0.8]]) @ ends).astype(int)
    gaps = upright[rows[..., None, None], columns].max(axis=0)
    return gaps.max(axis=2).mean(axis=1), gaps[:, 1, np.abs(gap - pitch / 2) <= 1 + 0.03 * pitch].max(axis=1)


def _darkest(upright: Floats, row: Row, centre: complex) -> tuple[Floats, Floats, Floats]:
    """The row's slots, and x and y of the darkest point near each."""
    height, width = upright.shape
    slots = np.arange(-(centre.real // row.pitch), (width - 1 - centre.real) // row.pitch + 1).astype(int)
    slack = max(1, round(SLACK_PITCHES * row.pitch))
    columns = np.rint(centre.real + slots * row.pitch).astype(int)[:, None] + np.arange(-slack, slack + 1)
    columns = columns.clip(0, width - 1)
    reach = (row.stroke_length + MAX_DRIFT * np.abs(slots) * row.pitch) / 2
    in_band = np.abs(np.arange(height)[:, None] - centre.imag) <= reach
    windows = (upright[:, columns] * in_band[..., None]).transpose(1, 0, 2).reshape(len(slots), -1)
    y, offset = np.divmod(windows.argmax(axis=1), columns.shape[1])
    return slots, columns[np.arange(len(slots)), offset], y


def ticks_of(light: Floats, row: Row) -> Ticks:
    """The darkest upright stroke near each of the row's places, where there is one."""
    flank = round(min(FLANK_PX * row.reduction, max(2, 0.25 * row.pitch)))
    strip, centre = _strip(light, row, flank)
    # What is left of a slanting hair after an erosion along the ticks is faint.
    length = int(np.clip(0.4 * row.stroke_length, 3, 9)) | 1
    upright = cv2.erode(strip.ink, np.ones((length, 1), np.uint8)) + cv2.blur(strip.ink, (1, length))
    upright /= 2
    slots, x, y = _darkest(upright, row, centre)
    darkness = upright[y, x]
    typical = median(darkness[np.abs(slots) <= 2])
    ends, cut, solid = _ends(strip, x, y, np.minimum(darkness, 1.5 * typical))
    middles, widths, flanks = _sections(strip, x, y, flank, length)
    clutter, halfway = _in_gaps(upright, x, ends, row.pitch)
    # A speck on a thick bar is no thin tick: the bar beside it counts as clutter.
    clear = (x + np.array([[-1], [1]]) * round(row.pitch / 2)).clip(0, upright.shape[1] - 1)
    clutter = np.maximum(clutter, (strip.light[y, clear].min(axis=0) - flanks) / 2)
    ticks = Ticks(strip, row.pitch, slots, middles, ends.astype(float), cut, solid, darkness, widths, clutter, halfway)
    faintest = FAINTEST_SHARE * typical / (1 + cut.any(axis=0))  # the stub that the frame leaves measures faint
    return ticks.only((darkness > faintest) & (ticks.lengths >= 2) & (y > 0))
