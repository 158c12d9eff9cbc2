"""Reading the scale from a ruler in the photo."""

import math

from lesionseg.analysis.finding import Scale
from lesionseg.analysis.ruler.search import SEARCH_SIDE_PX, Doubt, Span, ruler_in
from lesionseg.options import Point
from lesionseg.reading import Photo

__all__ = ["Doubt", "read_ruler"]


def read_ruler(photo: Photo) -> Scale | Doubt:
    """The scale, with the stretch of ruler that gives it, or the reason for none."""
    grey = photo.grey(SEARCH_SIDE_PX)
    span = ruler_in(grey)
    if not isinstance(span, Span):
        return span

    def in_original(point: complex) -> Point:
        x, y = (point.real + 0.5) * photo.size[0] / grey.shape[1], (point.imag + 0.5) * photo.size[1] / grey.shape[0]
        return round(x, 1), round(y, 1)

    ends = in_original(span.start), in_original(span.end)
    mm_per_pixel = float(f"{span.length_mm / math.dist(*ends):.5g}")
    return Scale("ruler", (mm_per_pixel, mm_per_pixel), (min(ends), max(ends)), span.length_mm)
