"""Reading the scale from a ruler in the photo: strokes, rows of them, their ticks, and then the ticks' unit."""

import math

from lesionseg.analysis.finding import Scale
from lesionseg.analysis.ruler.search import SEARCH_SIDE_PX, Doubt, Span, ruler_in
from lesionseg.imaging.resizing import resized
from lesionseg.options import Point
from lesionseg.reading import Photo

__all__ = ["Doubt", "read_ruler"]

MIN_SIDE_PX = 64


def read_ruler(photo: Photo) -> Scale | Doubt:
    """The scale, with the stretch of ruler that gives it, or the reason for none."""
    grey, aspect = photo.grey(SEARCH_SIDE_PX), photo.pixel_aspect
    width, height = round(grey.shape[1] / max(1, aspect)), round(grey.shape[0] * min(1, aspect))  # in square pixels
    if min(width, height) < MIN_SIDE_PX:
        return "not_found"
    span = ruler_in(resized(grey, (width, height)))
    if not isinstance(span, Span):
        return span

    def in_original(point: complex) -> Point:
        x, y = (point.real + 0.5) * photo.size[0] / width, (point.imag + 0.5) * photo.size[1] / height
        return round(x, 1), round(y, 1)

    start, end = sorted(map(in_original, (span.start, span.end)))
    mm_per_pixel = float(f"{span.length_mm / math.hypot(end[0] - start[0], (end[1] - start[1]) * aspect):.5g}")
    return Scale("ruler", (mm_per_pixel, mm_per_pixel * aspect), (start, end), span.length_mm)
