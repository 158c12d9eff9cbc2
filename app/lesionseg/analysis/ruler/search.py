"""From a picture to the ruler in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import cv2
import numpy as np

from lesionseg.analysis.ruler.comb import baseline_of, comb_millimetres
from lesionseg.analysis.ruler.free_ticks import tick_millimetres
from lesionseg.analysis.ruler.graduation import Graduation, graduation_of
from lesionseg.analysis.ruler.lines import fitted_line
from lesionseg.analysis.ruler.rows import Row, rows_of
from lesionseg.analysis.ruler.strokes import strokes_in
from lesionseg.analysis.ruler.ticks import ticks_of
from lesionseg.imaging.arrays import Floats, Pixels, Size

Doubt = Literal["not_found", "too_short", "unknown_unit"]

SEARCH_SIDE_PX = 640
FIELD_MM = (4, 60)  # along the longer side; the real photos with rulers show 13 to 25
BAR_REDUCTION = 3
MAX_STROKE_PITCHES, MAX_BAR_STROKE_PITCHES = 1.7, 5  # longer ones are hair, or the ridges of a palm or sole
MAX_ROW_ERROR = 0.012  # in pitch or direction, past which a row's far ticks are missed and it is measured again
MIN_TICKS_READ = 5
MIN_SPAN_MM = 3
MAX_PITCH_ERROR = 0.007  # standard error over pitch
PLAIN_CLUTTER_SHARE = 0.25  # below it, ticks are plain enough to be called marks though they cannot be read
_LOG_BRIGHTNESS = np.log(np.arange(256, dtype=np.float32) + 20)  # the offset keeps the noise of dark areas small


@dataclass(frozen=True)
class Span:
    start: complex  # x + iy, from the middle of the first pixel
    end: complex
    length_mm: int


def _rows(light: Floats) -> Iterator[Row]:
    """The two likeliest rows of thin strokes and, between them, the likeliest of thick bars, as on a paper ruler."""
    thin = rows_of(strokes_in(light), max(light.shape), MAX_STROKE_PITCHES)
    yield from islice(thin, 1)
    height, width = (side // BAR_REDUCTION for side in light.shape)
    whole_blocks = light[: BAR_REDUCTION * height, : BAR_REDUCTION * width]
    small = cv2.resize(whole_blocks, (width, height), interpolation=cv2.INTER_AREA)
    for row in islice(rows_of(strokes_in(small), max(small.shape), MAX_BAR_STROKE_PITCHES), 1):
        yield row.enlarged(BAR_REDUCTION)
    yield from islice(thin, 1)


def _span(graduation: Graduation, millimetres: range, size: Size) -> Span | Doubt:
    ticks = graduation.ticks
    ticks = ticks.only((ticks.slots >= millimetres[0]) & (ticks.slots <= millimetres[-1]))
    if len(ticks) < MIN_TICKS_READ:
        return "too_short"
    pitch, origin = fitted_line(ticks.slots, ticks.x)
    scatter = np.linalg.norm(ticks.x - origin - pitch * ticks.slots) / np.sqrt(len(ticks) - 2)
    if scatter / np.linalg.norm(ticks.slots - ticks.slots.mean()) > MAX_PITCH_ERROR * pitch:
        return "too_short"
    if not FIELD_MM[0] <= max(size) / (pitch * millimetres.step) <= FIELD_MM[1]:
        return "unknown_unit"
    points = (graduation.point(origin + pitch * slot) for slot in millimetres)
    in_frame = [point for point in points if 0 <= point.real <= size[0] - 1 and 0 <= point.imag <= size[1] - 1]
    return Span(in_frame[0], in_frame[-1], len(in_frame) - 1) if len(in_frame) > MIN_SPAN_MM else "too_short"


def _read(graduation: Graduation, size: Size) -> Span | Doubt:
    ticks, baseline = graduation.ticks, baseline_of(graduation)
    if millimetres := comb_millimetres(ticks, baseline) if baseline else tick_millimetres(graduation):
        return _span(graduation, millimetres, size)
    if ticks.clutter_share > PLAIN_CLUTTER_SHARE:
        return "not_found"
    return "too_short" if len(ticks) <= MIN_TICKS_READ and not baseline else "unknown_unit"


def _graduations(light: Floats) -> Iterator[Graduation]:
    for row in _rows(light):
        if graduation := graduation_of(ticks_of(light, row)):
            yield graduation
            better = graduation.row
            misplaced = abs(better.pitch * better.direction / (row.pitch * row.direction) - 1) > MAX_ROW_ERROR
            if misplaced and graduation.in_line.any(axis=0).sum() >= MIN_TICKS_READ:
                yield from filter(None, [graduation_of(ticks_of(light, better))])


def ruler_in(grey: Pixels) -> Span | Doubt:
    """The first graduation that reads as a ruler, or else why the likeliest marks do not."""
    doubt: Doubt = "not_found"
    for graduation in _graduations(cv2.LUT(grey, _LOG_BRIGHTNESS)):
        if isinstance(reading := _read(graduation, (grey.shape[1], grey.shape[0])), Span):
            return reading
        doubt = reading if doubt == "not_found" else doubt
    return doubt
