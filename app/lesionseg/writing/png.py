"""PNG through ISA-L's deflate, which is about ten times quicker here than the image libraries' zlib."""

import struct
from collections.abc import Iterable

import numpy as np
from isal import isal_zlib

from lesionseg.imaging.arrays import Pixels, Size
from lesionseg.imaging.border import Runs

_GREY, _RGB = 0, 2
_FILTER_UP = 2
_STRIP_BYTES = 500_000  # stays in the processor's cache, and the whole mask is never held


def _png(strips: Iterable[Pixels], size: Size, colour_type: int) -> bytes:
    """The strips hold each row's filter byte, then its 8-bit samples."""
    deflate = isal_zlib.compressobj(1)
    compressed = b"".join([*(deflate.compress(strip.data) for strip in strips), deflate.flush()])
    parts = [b"\x89PNG\r\n\x1a\n"]
    for kind, data in (
        (b"IHDR", struct.pack(">IIBBBBB", *size, 8, colour_type, 0, 0, 0)),
        (b"IDAT", compressed),
        (b"IEND", b""),
    ):
        parts += [
            struct.pack(">I", len(data)),
            kind,
            data,
            struct.pack(">I", isal_zlib.crc32(data, isal_zlib.crc32(kind))),
        ]
    return b"".join(parts)


def mask_png(runs: Runs) -> bytes:
    strips = runs.strips(_STRIP_BYTES // runs.size[0])
    return _png((strip.drawn(margin=1) for strip in strips), runs.size, _GREY)


def picture_png(pixels: Pixels) -> bytes:
    height, width = pixels.shape[:2]
    rows = pixels.reshape(height, -1)
    scanlines = np.empty((height, rows.shape[1] + 1), np.uint8)
    scanlines[:, 0], scanlines[0, 1:] = _FILTER_UP, rows[0]
    np.subtract(rows[1:], rows[:-1], out=scanlines[1:, 1:])
    return _png([scanlines], (width, height), _RGB)
