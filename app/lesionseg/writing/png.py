"""PNG. Pictures go through ISA-L's deflate, which is about ten times quicker here than the image libraries' zlib."""

import struct
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from isal import isal_zlib

from lesionseg.imaging.arrays import Pixels, Size
from lesionseg.imaging.border import Runs
from lesionseg.writing.deflate import deflated_runs

_GREY, _RGB = 0, 2
_FILTER_UP = 2
_STRIP_BYTES = 500_000  # stays in the processor's cache


def _png(compressed: Iterable[bytes], size: Size, colour_type: int) -> bytes:
    header = struct.pack(">IIBBBBB", *size, 8, colour_type, 0, 0, 0)
    parts = [b"\x89PNG\r\n\x1a\n"]
    for kind, data in chain([(b"IHDR", header)], ((b"IDAT", data) for data in compressed if data), [(b"IEND", b"")]):
        parts += [len(data).to_bytes(4), kind, data, isal_zlib.crc32(data, isal_zlib.crc32(kind)).to_bytes(4)]
    return b"".join(parts)


def mask_png(runs: Runs) -> bytes:
    stride = runs.size[0] + 1  # each row begins with its filter's number, which is 0
    offsets = runs.rows * stride + 1
    return _png([deflated_runs(offsets + runs.starts, offsets + runs.stops, stride * runs.size[1])], runs.size, _GREY)


def _deflated_rows(rows: Pixels) -> Iterator[bytes]:
    deflate, strip_rows = isal_zlib.compressobj(1), max(1, _STRIP_BYTES // rows.shape[1])
    yield deflate.compress(bytes([_FILTER_UP]) + rows[0].tobytes())
    strip = np.full((strip_rows, rows.shape[1] + 1), _FILTER_UP, np.uint8)
    for top in range(1, len(rows), strip_rows):
        below = rows[top : top + strip_rows]
        np.subtract(below, rows[top - 1 : top - 1 + len(below)], out=strip[: len(below), 1:])
        yield deflate.compress(strip[: len(below)].data)
    yield deflate.flush()


def picture_png(pixels: Pixels) -> bytes:
    height, width = pixels.shape[:2]
    return _png(_deflated_rows(pixels.reshape(height, -1)), (width, height), _RGB)
