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
FAINTEST_SHARE = 0.3  # of a typical tick's darkness
TIP_SHARE = 0.4  # of a tick's darkness, at which it ends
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
    darkness: Floats
    widths: Floats
    clutter: Floats  # darkness of the darkest upright stroke in the gaps beside it

    def __len__(self) -> int:
        return len(self.slots)

    @property
    def lengths(self) -> Floats:
        lengths: Floats = self.ends[1] - self.ends[0]
        return lengths

    @property
    def clutter_share(self) -> float:
        return float(median(self.clutter / self.darkness))

    def only(self, kept: Mask) -> "Ticks":
        each = (self.slots, self.x, self.ends, self.cut, self.darkness, self.widths, self.clutter)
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


def _runs(inked: Mask, start: Floats) -> Floats:
    """(2, n): the first and last row of the run through `start`, in each column."""
    rows = np.arange(len(inked))[:, None]
    top = np.where(~inked & (rows < start), rows, -1).max(axis=0) + 1
    bottom = np.where(~inked & (rows > start), rows, len(inked)).min(axis=0) - 1
    return np.stack([top, bottom])


def ticks_of(light: Floats, row: Row) -> Ticks:
    """The darkest upright stroke near each of the row's places, where there is one."""
    flank = round(min(FLANK_PX * row.reduction, max(2, 0.25 * row.pitch)))
    strip, centre = _strip(light, row, flank)
    height, width = strip.ink.shape
    slots = np.arange(-(centre.real // row.pitch), (width - 1 - centre.real) // row.pitch + 1).astype(int)
    slack, rows, each = max(1, round(SLACK_PITCHES * row.pitch)), np.arange(height)[:, None], np.arange(len(slots))
    columns = np.rint(centre.real + slots * row.pitch).astype(int)[:, None] + np.arange(-slack, slack + 1)
    columns = columns.clip(0, width - 1)

    # What is left of a slanting hair after an erosion along the ticks is faint.
    length = int(np.clip(0.4 * row.stroke_length, 3, 9)) | 1
    upright = (cv2.erode(strip.ink, np.ones((length, 1), np.uint8)) + cv2.blur(strip.ink, (1, length))) / 2
    in_band = np.abs(rows - centre.imag) <= 0.5 * row.stroke_length + 0.5 * MAX_DRIFT * np.abs(slots) * row.pitch
    windows = (upright[:, columns] * in_band[..., None]).transpose(1, 0, 2).reshape(len(slots), -1)
    y, offset = np.divmod(windows.argmax(axis=1), columns.shape[1])
    x, darkness = columns[each, offset], windows.max(axis=1)

    around = (x[:, None] + np.arange(-flank, flank + 1)).clip(0, width - 1)
    course = np.ascontiguousarray(strip.ink[:, around[:, flank - 1 : flank + 2]].max(axis=2))
    bridged = cv2.morphologyEx(course, cv2.MORPH_CLOSE, np.ones((5, 1), np.uint8))  # where a hair crosses
    typical = median(darkness[np.abs(slots) <= 2])
    ends = _runs(bridged > TIP_SHARE * np.minimum(darkness, 1.5 * typical), y)
    beyond = ends + np.array([[-2], [2]])
    cut = (beyond < 0) | (beyond >= height) | ~strip.seen[beyond.clip(0, height - 1), x]

    near = (y + np.arange(-(length // 2), length // 2 + 1)[:, None]).clip(0, height - 1)
    section = strip.light[near[..., None], around].mean(axis=0)
    depth = np.maximum(np.minimum(section[:, :1], section[:, -1:]) - section, 0) + 1e-6
    core = np.maximum(depth - 0.3 * depth.max(axis=1, keepdims=True), 0)
    middles, widths = (core * around).sum(axis=1) / core.sum(axis=1), depth.sum(axis=1) / depth.max(axis=1)

    gap = np.arange(max(2, round(0.18 * row.pitch)), round(0.82 * row.pitch) + 1)
    gaps = (x[:, None, None] + np.stack([-gap, gap])).clip(0, width - 1)
    heights = (np.array([[0.8, 0.2], [0.5, 0.5], [0.2, 0.8]]) @ ends).astype(int)
    clutter = upright[heights[..., None, None], gaps].max(axis=(0, 3)).mean(axis=1)
    ticks = Ticks(strip, row.pitch, slots, middles, ends.astype(float), cut, darkness, widths, clutter)
    return ticks.only((darkness > FAINTEST_SHARE * typical) & (ends[1] - ends[0] >= 2))
