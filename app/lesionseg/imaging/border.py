"""A lesion's border in the frame of the original photo, as outlines and as the pixels inside them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Box, Mask, Ring, Size
from lesionseg.imaging.rings import boundary_chains, following, ring_of_chain

MAX_ROW_CROSSINGS = 1_000_000  # a lesion has two or a few a row; noise and scribbles have thousands
MAX_RINGS = 1_000
MAX_POINTS = 100_000
MAX_LENGTH_PX = 300_000  # along x plus along y; five times the frame of a 200-megapixel photo
MAX_LENGTH_EXTENTS = 300  # a round lesion's is 4
MAX_COORDINATE_PX = 1e6
_FRACTIONS_UP_TO = 2
_MAX_NEARBY_EDGE_PAIRS = 20_000_000


def _check_complexity(count: float, most: float) -> None:
    if count > most:
        message = "The border is far too intricate to be a lesion's. Send a filled mask or a simple outline."
        raise LesionsegError("border_too_complex", message)


def _check_length(length: float, extent: float) -> None:
    """Tracing, measuring and writing a border all take time by its length."""
    _check_complexity(length, min(MAX_LENGTH_PX, MAX_LENGTH_EXTENTS * extent))


def bounds(mask: Mask) -> Box:
    """As OpenCV's boundingRect, which takes four times as long on a large mask."""
    rows = np.flatnonzero(mask.view(np.uint8).max(axis=1))
    if not len(rows):
        return 0, 0, 0, 0
    columns = np.flatnonzero(mask.view(np.uint8)[rows[0] : rows[-1] + 1].max(axis=0))
    return int(columns[0]), int(rows[0]), int(columns[-1] + 1 - columns[0]), int(rows[-1] + 1 - rows[0])


def _window(mask: Mask) -> tuple[Mask, int, int]:
    """The box round the lesion with a margin of one empty pixel, and where its top left corner is."""
    left, top, width, height = bounds(mask)
    window = np.zeros((height + 2, width + 2), np.uint8)
    window[1:-1, 1:-1] = mask.view(np.uint8)[top : top + height, left : left + width]
    return window, left - 1, top - 1


@dataclass(frozen=True)
class Runs:
    """A mask as horizontal runs of lesion, which are a few thousand numbers however large the photo is."""

    rows: NDArray[np.int64]
    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    size: Size

    @classmethod
    def inside(cls, rings: list[Ring], size: Size) -> Runs:
        """The pixels whose centres lie inside the rings, by the even-odd rule."""
        first = np.concatenate([np.empty((0, 2)), *rings])
        second = np.concatenate([np.empty((0, 2)), *map(following, rings)])
        first_row, second_row = (np.ceil(p[:, 1] - 0.5).clip(0, size[1]).astype(np.int64) for p in (first, second))
        counts = np.abs(second_row - first_row)
        _check_complexity(counts.sum(), MAX_ROW_CROSSINGS)
        edge = np.repeat(np.arange(len(counts)), counts)
        rows = np.arange(len(edge)) + (np.minimum(first_row, second_row) - counts.cumsum() + counts)[edge]
        (x, y), (dx, dy) = first[edge].T, (second - first)[edge].T
        columns = np.ceil(x + (rows + 0.5 - y) * dx / dy - 0.5).clip(0, size[0]).astype(np.int64)
        rows, columns = np.divmod(np.sort(rows * (size[0] + 1) + columns), size[0] + 1)
        filled = columns[::2] < columns[1::2]
        return cls(rows[::2][filled], columns[::2][filled], columns[1::2][filled], size)

    @classmethod
    def of_mask(cls, mask: Mask) -> Runs:
        return cls.of_window(*_window(mask), (mask.shape[1], mask.shape[0]))

    @classmethod
    def of_window(cls, window: Mask, left: int, top: int, size: Size) -> Runs:
        changes = window.ravel()[1:] != window.ravel()[:-1]
        _check_complexity(int(np.count_nonzero(changes)), MAX_ROW_CROSSINGS)
        rows, columns = np.divmod(np.flatnonzero(changes) + 1, window.shape[1])
        return cls(rows[::2] + top, columns[::2] + left, columns[1::2] + left, size)

    @property
    def area(self) -> int:
        return int((self.stops - self.starts).sum())

    def drawn(self) -> Mask:
        """255 inside and 0 outside."""
        width, height = self.size
        canvas = np.zeros(width * height, np.uint8)
        view, white = canvas.data, memoryview(b"\xff" * width)
        offsets = self.rows * width
        for start, stop in zip((offsets + self.starts).tolist(), (offsets + self.stops).tolist(), strict=True):
            view[start:stop] = white[: stop - start]
        return canvas.reshape(height, width)


def _bad_outlines(cause: str) -> LesionsegError:
    return LesionsegError("bad_outlines", cause)


def _parsed(outlines: Sequence[Sequence[Sequence[float]]]) -> list[Ring]:
    with suppress(TypeError, ValueError, OverflowError):
        _check_complexity(len(outlines), MAX_RINGS)
        _check_complexity(sum(map(len, outlines)), MAX_POINTS)
        rings = [np.array(ring, np.float64) for ring in outlines]
        if isinstance(outlines, list | tuple | np.ndarray) and all(
            r.ndim == 2 and r.shape[1] == 2 and len(r) >= 3 and np.abs(r).max() <= MAX_COORDINATE_PX for r in rings
        ):
            return rings
    raise _bad_outlines(
        "outlines must be a list of rings, each of three or more [x, y] points: [[[10, 10], [90, 10], [50, 80]]]."
    )


def _check_place(rings: list[Ring], size: Size) -> None:
    if max(np.abs(ring).max() for ring in rings) <= _FRACTIONS_UP_TO:
        raise _bad_outlines(
            "The outlines seem to be in fractions of the photo's size, from 0 to 1. Give them in pixels."
        )
    if any((ring.max(axis=0) <= 0).any() or (ring.min(axis=0) >= size).any() for ring in rings):
        raise _bad_outlines(
            f"An outline lies wholly outside the photo, which is {size[0]} x {size[1]} pixels upright. "
            "It may have been drawn on another photo, or on this one at another size."
        )


def _is_simple(rings: list[Ring]) -> bool:
    """Whether no edge crosses another. False too where edges lie so close that finding out would take seconds."""
    import shapely

    first, second = np.concatenate(rings), np.concatenate([*map(following, rings)])
    lows, highs = np.sort(np.minimum(first, second), axis=0), np.maximum(first, second)
    reached = min(int(lows[:, axis].searchsorted(highs[:, axis], "right").sum()) for axis in (0, 1))
    if reached - len(first) ** 2 // 2 > _MAX_NEARBY_EDGE_PAIRS:
        return False
    return bool(shapely.MultiLineString([shapely.LinearRing(ring) for ring in rings]).is_simple)


@dataclass(frozen=True)
class Border:
    rings: list[Ring]
    runs: Runs

    @classmethod
    def of_rings(cls, rings: list[Ring], size: Size) -> Border:
        runs = Runs.inside(rings, size)
        return cls(rings if runs.area else [], runs)

    @classmethod
    def of_mask(cls, mask: Mask) -> Border:
        window, left, top = _window(mask)
        runs = Runs.of_window(window, left, top, (mask.shape[1], mask.shape[0]))
        _check_length(2 * len(runs.rows) + int(np.count_nonzero(window[1:] != window[:-1])), max(window.shape))
        chains = boundary_chains(window)
        _check_complexity(len(chains), MAX_RINGS)
        rings = [ring_of_chain(chain + np.array([left, top])) for chain in chains]
        _check_complexity(sum(map(len, rings)), MAX_POINTS)
        return cls(rings, runs)

    @classmethod
    def of_outlines(cls, outlines: Sequence[Sequence[Sequence[float]]], size: Size) -> Border:
        """A border that a person drew. If it crosses itself or leaves the frame, its mask's rings replace it."""
        if not (rings := _parsed(outlines)):
            return cls.of_rings(rings, size)
        _check_place(rings, size)
        seen = [ring.clip(0, size) for ring in rings]
        _check_length(
            sum(np.abs(following(ring) - ring).sum() for ring in seen), np.ptp(np.concatenate(seen), axis=0).max()
        )
        border = cls.of_rings(rings, size)
        if not border.runs.area:
            raise _bad_outlines("The outlines enclose no pixel of the photo. For no lesion, send an empty list.")
        if all(map(np.array_equal, rings, seen, strict=True)) and _is_simple(rings):
            return border
        return cls.of_mask(border.runs.drawn())

    def rings_at(self, size: Size) -> list[Ring]:
        scale = np.divide(size, self.runs.size)
        return [ring * scale for ring in self.rings]

    def mask_at(self, size: Size) -> Mask:
        return Runs.inside(self.rings_at(size), size).drawn()
