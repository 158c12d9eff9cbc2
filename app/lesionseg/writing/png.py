"""PNG through ISA-L's deflate, which is about ten times quicker here than the image libraries' zlib."""

import struct

import numpy as np
from isal import isal_zlib

from lesionseg.analysis.border import Runs
from lesionseg.arrays import Pixels, Size

_GREY, _RGB = 0, 2
_FILTER_UP = 2


def _png(scanlines: Pixels, size: Size, colour_type: int) -> bytes:
    """`scanlines` holds each row's filter byte, then its 8-bit samples."""
    parts = [b"\x89PNG\r\n\x1a\n"]
    for kind, data in (
        (b"IHDR", struct.pack(">IIBBBBB", *size, 8, colour_type, 0, 0, 0)),
        (b"IDAT", isal_zlib.compress(scanlines.data, 1)),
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
    return _png(runs.drawn(margin=1), runs.size, _GREY)


def picture_png(pixels: Pixels) -> bytes:
    height, width = pixels.shape[:2]
    rows = pixels.reshape(height, -1)
    scanlines = np.empty((height, rows.shape[1] + 1), np.uint8)
    scanlines[:, 0], scanlines[0, 1:] = _FILTER_UP, rows[0]
    np.subtract(rows[1:], rows[:-1], out=scanlines[1:, 1:])
    return _png(scanlines, (width, height), _RGB)
