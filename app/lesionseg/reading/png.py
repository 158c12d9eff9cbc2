"""The checks on a PNG file that Pillow leaves out."""

import struct
import zlib
from collections.abc import Iterator

_SIGNATURE_BYTES = 8
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type
_INFLATED_STEP_BYTES = 16_384  # inflates to 17 MB at most


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each chunk's type, and the whole of it: length, type, content and checksum."""
    start, kind = _SIGNATURE_BYTES, b""
    while kind != b"IEND":
        kind, end = data[start + 4 : start + 8], start + 12 + int.from_bytes(data[start : start + 4])
        if end > len(data):
            raise EOFError("truncated")
        yield kind, memoryview(data)[start:end]
        start = end


def checked(data: bytes) -> bytes:
    """The file, less a colour profile that fails its checksum. Pixel data that fails it is an error."""
    kept = data
    for kind, chunk in _chunks(data):
        if kind in (b"IDAT", b"iCCP") and zlib.crc32(chunk[4:-4]) != int.from_bytes(chunk[-4:]):
            if kind == b"IDAT":
                raise ValueError("wrong checksum")
            kept = data.replace(chunk, b"", 1)
    return kept


def sample_bits(data: bytes) -> int:
    return data[24]


def has_every_row(data: bytes) -> bool:
    width, height, bits, colour_type = struct.unpack_from(">IIBB", data, 16)
    missing = height * (1 + (width * bits * _CHANNELS[colour_type] + 7) // 8)
    stream = b"".join(chunk[8:-4] for kind, chunk in _chunks(data) if kind == b"IDAT")
    inflater = zlib.decompressobj()
    for start in range(0, len(stream), _INFLATED_STEP_BYTES):
        missing -= len(inflater.decompress(stream[start : start + _INFLATED_STEP_BYTES]))
        if missing <= 0:
            return True
    return False
