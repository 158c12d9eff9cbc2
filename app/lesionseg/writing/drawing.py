"""Borders, lines, scale bars and captions on a picture. Sizes follow the picture's, and the font is OpenCV's own.

The `draw_` functions change `canvas` in place. Positions are x, y, and the canvas's top left corner is 0, 0.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats, Pixels, Ring

type Colour = tuple[int, int, int]

GREEN, BLUE, YELLOW, WHITE, AMBER = (0, 255, 130), (40, 120, 255), (255, 235, 60), (255, 255, 255), (255, 170, 40)
_DARK = (16, 24, 20)
_SUBPIXEL_BITS = 4
_LINE_WIDTH_SHARE = 1 / 500  # of the longer side
_TEXT_HEIGHT_SHARE = 1 / 50  # of the longer side
_LEAST_TEXT_PX = 11
_FONT_WEIGHT = 400  # regular
_LINE_PITCH = 1.45  # text heights
_SCALE_BAR_SHARE = 0.3  # of the width, at most


def _line_width(canvas: Pixels) -> int:
    return max(1, round(max(canvas.shape) * _LINE_WIDTH_SHARE))


def _text_size(canvas: Pixels) -> int:
    return max(_LEAST_TEXT_PX, round(max(canvas.shape) * _TEXT_HEIGHT_SHARE))


def _font() -> cv2.FontFace:
    """A new one each time, since a face keeps its current size and is not safe to share between threads."""
    return cv2.FontFace("sans")


def _text_width(text: str, font: cv2.FontFace, size: int) -> int:
    return int(cv2.getTextSize((0, 0), text, (0, size), font, size, _FONT_WEIGHT)[2])


def _stroke(canvas: Pixels, paths: Sequence[Floats], closed: bool, colour: Colour, width: int) -> None:
    fixed = [np.rint((path - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32) for path in paths]
    cv2.polylines(canvas, fixed, closed, _DARK, width + 1 + (width > 1), cv2.LINE_AA, _SUBPIXEL_BITS)  # for pale skin
    cv2.polylines(canvas, fixed, closed, colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)


def draw_rings(canvas: Pixels, rings: Sequence[Ring], colour: Colour = GREEN, width: int = 0) -> None:
    _stroke(canvas, rings, True, colour, width or _line_width(canvas))


def draw_label(canvas: Pixels, text: str, at: Floats, colour: Colour = WHITE, away: Floats | None = None) -> None:
    """Text on a dark plate, centred on `at` or clear of it along the unit vector `away`, and inside the picture."""
    font, size = _font(), _text_size(canvas)
    plate = np.array([_text_width(text, font, size) + 0.6 * size, _LINE_PITCH * size])
    if away is not None:
        at = at + away * (np.abs(away) @ plate / 2 + 0.6 * size)
    corner = np.maximum(np.minimum(at - plate / 2, canvas.shape[1::-1] - plate), 0)
    (left, top), (right, bottom) = corner.astype(int).tolist(), (corner + plate).astype(int).tolist()
    canvas[top:bottom, left:right] //= 4
    cv2.putText(canvas, text, (left + round(0.3 * size), top + round(1.1 * size)), colour, font, size, _FONT_WEIGHT)


def draw_span(canvas: Pixels, ends: Floats, label: str, colour: Colour = WHITE, label_at_end: bool = False) -> None:
    """A measured stretch: a line with a tick at each end. The label stands beside it, or past its last end."""
    start, end = ends = np.asarray(ends, np.float64)
    along = (end - start) / length if (length := math.dist(start, end)) else np.array([1.0, 0.0])
    across = along[::-1] * (1, -1)
    tick = across * _text_size(canvas) / 3
    paths = [ends, np.array([start - tick, start + tick]), np.array([end - tick, end + tick])]
    _stroke(canvas, paths, False, colour, _line_width(canvas) // 2 + 1)  # thinner, since it crosses the lesion
    middle = (start + end) / 2
    inward = across if across @ (np.array(canvas.shape[1::-1]) / 2 - middle) >= 0 else -across
    draw_label(canvas, label, end if label_at_end else middle, colour, along if label_at_end else inward)


def draw_scale_bar(canvas: Pixels, per_pixel: float, unit: str = "mm", on_right: bool = False) -> None:
    """A bar of a round length in a bottom corner. `per_pixel` is the width of one of the canvas's pixels in `unit`."""
    height, width = canvas.shape[:2]
    most = width * _SCALE_BAR_SHARE * per_pixel
    power = 10.0 ** math.floor(math.log10(most))
    length = max((step * power for step in (2, 5) if step * power <= most), default=power)
    inset, span = _text_size(canvas), length / per_pixel
    left = width - inset - span if on_right else inset
    draw_span(canvas, np.array([(left, height - inset), (left + span, height - inset)]), f"{length:g} {unit}")


def _wrapped(text: str, font: cv2.FontFace, size: int, width: int) -> list[str]:
    if _text_width(text, font, size) <= width:
        return [text]
    first, *words = text.split(" ")
    rows = [first]
    for word in words:
        if _text_width(f"{rows[-1]} {word}", font, size) <= width:
            rows[-1] += f" {word}"
        else:
            rows.append(word)
    return rows


def captioned(pixels: Pixels, lines: Sequence[tuple[str, Colour]]) -> Pixels:
    """The picture with a dark band of text below it, so that no skin is hidden and no position moves."""
    (height, width), font, size = pixels.shape[:2], _font(), _text_size(pixels)
    rows = [(row, colour) for text, colour in lines for row in _wrapped(text, font, size, width - 2 * size)]
    pitch = round(_LINE_PITCH * size)
    canvas = cv2.copyMakeBorder(pixels, 0, len(rows) * pitch + size, 0, 0, cv2.BORDER_CONSTANT, value=_DARK)
    for number, (row, colour) in enumerate(rows, 1):
        cv2.putText(canvas, row, (size, height + number * pitch), colour, font, size, _FONT_WEIGHT)
    return canvas
