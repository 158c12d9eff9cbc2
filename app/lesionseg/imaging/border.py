"""A lesion's border in the frame of the original photo, as outlines and as the pixels inside them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Mask, Ring, Size
from lesionseg.imaging.rings import boundary_chains, following, ring_of_chain

MAX_ROW_CROSSINGS = 1_000_000  # a lesion has two or a few a row; noise and scribbles have thousands
MAX_RINGS = 1_000
MAX_POINTS = 100_000
MAX_COORDINATE_PX = 1e6


def _check_complexity(count: int, most: int = MAX_ROW_CROSSINGS) -> None:
    if count > most:
        message = "The border is far too intricate to be a lesion's. Send a filled mask or a simple outline."
        raise LesionsegError("border_too_complex", message)


@dataclass(frozen=True)
class Runs:
    """A mask as horizontal runs of lesion, which are a few thousand numbers however large the photo is."""

    rows: NDArray[np.int64]
    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    size: Size

    @classmethod
    def inside(cls, rings: list[Ring], size: Size) -> "Runs":
        """The pixels whose centres lie inside the rings, by the even-odd rule."""
        first = np.concatenate([np.empty((0, 2)), *rings])
        second = np.concatenate([np.empty((0, 2)), *map(following, rings)])
        first_row, second_row = (np.ceil(p[:, 1] - 0.5).clip(0, size[1]).astype(np.int64) for p in (first, second))
        counts = np.abs(second_row - first_row)
        _check_complexity(int(counts.sum()))
        edge = np.repeat(np.arange(len(counts)), counts)
        rows = np.arange(len(edge)) + (np.minimum(first_row, second_row) - counts.cumsum() + counts)[edge]
        (x, y), (dx, dy) = first[edge].T, (second - first)[edge].T
        columns = np.ceil(x + (rows + 0.5 - y) * dx / dy - 0.5).clip(0, size[0]).astype(np.int64)
        rows, columns = np.divmod(np.sort(rows * (size[0] + 1) + columns), size[0] + 1)
        filled = columns[::2] < columns[1::2]
        return cls(rows[::2][filled], columns[::2][filled], columns[1::2][filled], size)

    @classmethod
    def of_mask(cls, mask: Mask) -> "Runs":
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        changes = np.diff(mask[top : top + height, left : left + width], axis=1, prepend=False, append=False)
        _check_complexity(int(np.count_nonzero(changes)))
        rows, columns = np.add(np.divmod(np.flatnonzero(changes), width + 1), [[top], [left]])
        return cls(rows[::2], columns[::2], columns[1::2], (mask.shape[1], mask.shape[0]))

    @property
    def area(self) -> int:
        return int((self.stops - self.starts).sum())

    def strips(self, height: int) -> Iterator["Runs"]:
        """The same mask as bands of at most `height` rows, from the top."""
        tops = range(0, self.size[1], height)
        for top, (first, last) in zip(tops, pairwise(self.rows.searchsorted([*tops, self.size[1]])), strict=True):
            size = (self.size[0], min(height, self.size[1] - top))
            yield Runs(self.rows[first:last] - top, self.starts[first:last], self.stops[first:last], size)

    def drawn(self, margin: int = 0) -> Mask:
        """255 inside and 0 outside, with `margin` more columns of 0 on the left."""
        stride = self.size[0] + margin
        canvas = np.zeros(stride * self.size[1], np.uint8)
        view, white = canvas.data, memoryview(b"\xff" * stride)
        offsets = self.rows * stride + margin
        for start, stop in zip((offsets + self.starts).tolist(), (offsets + self.stops).tolist(), strict=True):
            view[start:stop] = white[: stop - start]
        return canvas.reshape(-1, stride)


def _checked(outlines: Sequence[Sequence[Sequence[float]]]) -> list[Ring]:
    with suppress(TypeError, ValueError, OverflowError):
        _check_complexity(len(outlines), MAX_RINGS)
        _check_complexity(sum(map(len, outlines)), MAX_POINTS)
        rings = [np.array(ring, np.float64) for ring in outlines]
        if all(r.ndim == 2 and r.shape[1] == 2 and len(r) >= 3 and np.abs(r).max() <= MAX_COORDINATE_PX for r in rings):
            return rings
    message = "outlines must be a list of rings, each of three or more [x, y] points: [[[10, 10], [90, 10], [50, 80]]]."
    raise LesionsegError("bad_outlines", message)


@dataclass(frozen=True)
class Border:
    rings: list[Ring]
    runs: Runs

    @classmethod
    def of_rings(cls, rings: list[Ring], size: Size) -> "Border":
        runs = Runs.inside(rings, size)
        return cls(rings if runs.area else [], runs)

    @classmethod
    def of_mask(cls, mask: Mask) -> "Border":
        runs = Runs.of_mask(mask)
        chains = boundary_chains(mask)
        _check_complexity(len(chains), MAX_RINGS)
        return cls([ring_of_chain(chain) for chain in chains], runs)

    @classmethod
    def of_outlines(cls, outlines: Sequence[Sequence[Sequence[float]]], size: Size) -> "Border":
        """A border that a person drew. If it crosses itself or leaves the frame, its mask's rings replace it."""
        import shapely

        rings = _checked(outlines)
        border = cls.of_rings(rings, size)
        in_frame = all((ring >= 0).all() and (ring <= size).all() for ring in rings)
        if in_frame and shapely.MultiLineString([shapely.LinearRing(ring) for ring in rings]).is_simple:
            return border
        return cls.of_mask(border.runs.drawn() > 0)

    def rings_at(self, size: Size) -> list[Ring]:
        scale = np.divide(size, self.runs.size)
        return [ring * scale for ring in self.rings]

    def mask_at(self, size: Size) -> Mask:
        return Runs.inside(self.rings_at(size), size).drawn()
