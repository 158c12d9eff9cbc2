"""WebP. Pillow's plugin holds four copies of the picture, and refuses the largest photos."""

import struct
from collections.abc import Iterator
from functools import partial
from itertools import islice

from lesionseg.imaging.arrays import Size
from lesionseg.reading.formats.libraries import by_opencv
from lesionseg.reading.opening import check_one_picture, cut_off, damaged
from lesionseg.reading.picture import Picture, turn_of

_SIZE_BITS = 14
_HEADER_BYTES = 30
_MAX_CHUNKS = 10_000  # a still picture has six at most


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    start, end = 12, 8 + int.from_bytes(data[4:8], "little")
    if max(end, _HEADER_BYTES) > len(data):
        raise cut_off("WEBP")
    while start + 8 <= end:
        kind, length = struct.unpack_from("<4sI", data, start)
        yield kind, memoryview(data)[start + 8 : start + 8 + length]
        start += 8 + length + length % 2


def _size_and_alpha(data: bytes) -> tuple[Size, bool]:
    """From the first chunk, as RFC 9649 lays it out."""
    kind, side = data[12:16], 2**_SIZE_BITS
    if kind == b"VP8X":
        width, height = (int.from_bytes(data[start : start + 3], "little") + 1 for start in (24, 27))
        return (width, height), bool(data[20] & 0x10)
    if kind == b"VP8L":
        bits = int.from_bytes(data[21:25], "little")
        return (bits % side + 1, bits // side % side + 1), bool(bits // side**2 % 2)
    if kind == b"VP8 ":
        width, height = struct.unpack_from("<HH", data, 26)
        return (width % side, height % side), False
    raise damaged("WEBP")


def opened(data: bytes) -> Picture:
    chunks = list(islice(_chunks(data), _MAX_CHUNKS))
    check_one_picture(sum(kind == b"ANMF" for kind, _ in chunks))
    content, (size, alpha) = dict(chunks), _size_and_alpha(data)
    animated = b"ANMF" in content
    return Picture(
        "WEBP",
        size,
        partial(by_opencv, data, "WEBP", alpha or animated),
        bytes_per_pixel=16 if animated else 10 if alpha else 7.5,
        profile=bytes(content.get(b"ICCP", b"")) or None,
        turn=turn_of({"exif": bytes(content.get(b"EXIF", b"")), "xmp": bytes(content.get(b"XMP ", b""))}),
        fixed_bytes=len(data),
    )
