"""PNG. ISA-L inflates it, three times quicker than the image libraries' zlib, and they then undo its row filters.

Inflating it here also shows whether every row is there: Pillow leaves missing rows black.
"""

import io
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np
from isal import isal_zlib
from PIL.PngImagePlugin import PngImageFile

from lesionseg.errors import LesionsegError
from lesionseg.reading.formats.libraries import by_opencv, by_pillow
from lesionseg.reading.opening import check_one_picture, cut_off, damaged, decoding
from lesionseg.reading.picture import Picture, Samples, turn_of

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY, _RGB, _PALETTE, _GREY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_CHANNELS = {_GREY: 1, _RGB: 3, _PALETTE: 1, _GREY_ALPHA: 2, _RGBA: 4}
_PASSES = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))  # Adam7
_MAX_CHUNKS = 100_000  # more than one a row, or one for each 4 kB of the largest file
_BLOCK_BYTES = 65_535  # the most that a stored deflate block holds
_MAX_INFLATED_METADATA_BYTES = 16_000_000
_RAW_EXIF, _XMP = b"Raw profile type exif\0", b"XML:com.adobe.xmp\0"


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each chunk's type, and the whole of it: length, type, content and checksum."""
    start, view = len(_SIGNATURE), memoryview(data)
    for _ in range(_MAX_CHUNKS):
        kind, end = data[start + 4 : start + 8], start + 12 + int.from_bytes(data[start : start + 4])
        if end > len(data) or not kind.isalpha():
            raise cut_off("PNG")
        yield kind, view[start:end]
        if kind == b"IEND":
            return
        start = end
    raise damaged("PNG")


def _is_sound(chunk: memoryview) -> bool:
    return isal_zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])


def _chunk(kind: bytes, *content: bytes) -> bytes:
    whole = b"".join([kind, *content])
    return b"".join([struct.pack(">I", len(whole) - 4), whole, struct.pack(">I", isal_zlib.crc32(whole))])


def _scanline_bytes(data: bytes) -> int:
    width, height, bits, colour_type, _, _, interlaced = struct.unpack_from(">IIBBBBB", data, 16)
    passes = _PASSES if interlaced else [(0, 0, 1, 1)]
    sizes = [(len(range(left, width, across)), len(range(top, height, down))) for left, top, across, down in passes]
    return sum(rows * (1 + (columns * bits * _CHANNELS[colour_type] + 7) // 8) for columns, rows in sizes if columns)


def _scanlines(data: bytes) -> Iterator[bytes]:
    missing, inflater = _scanline_bytes(data), isal_zlib.decompressobj()
    for chunk in (chunk for kind, chunk in _chunks(data) if kind == b"IDAT"):
        if not _is_sound(chunk):
            raise damaged("PNG")
        for start in range(8, len(chunk) - 4, _BLOCK_BYTES):
            piece: bytes | memoryview = chunk[:-4][start : start + _BLOCK_BYTES]
            while missing:
                with decoding("PNG"):
                    block = inflater.decompress(piece, min(missing, _BLOCK_BYTES))
                if not block:
                    break
                yield block
                missing, piece = missing - len(block), inflater.unconsumed_tail
    if missing:
        raise cut_off("PNG")


def _stored(data: bytes, scanlines: Iterable[bytes]) -> bytes:
    """The same picture, not compressed and with no metadata."""
    file, checksum = io.BytesIO(), isal_zlib.adler32(b"")
    file.writelines([_SIGNATURE, *(chunk for kind, chunk in _chunks(data) if kind in (b"IHDR", b"PLTE", b"tRNS"))])
    file.write(_chunk(b"IDAT", b"\x78\x01"))
    for block in scanlines:
        file.write(_chunk(b"IDAT", struct.pack("<BHH", 0, len(block), len(block) ^ 0xFFFF), block))
        checksum = isal_zlib.adler32(block, checksum)
    file.writelines([_chunk(b"IDAT", struct.pack(">BHHI", 1, 0, 0xFFFF, checksum)), _chunk(b"IEND")])
    return file.getvalue()


def _load(data: bytes, in_colour: bool, alpha: bool) -> Samples:
    if in_colour:
        return by_opencv(_stored(data, _scanlines(data)), "PNG", alpha)
    blocks = list(_scanlines(data))
    width, height, bits, colour_type, _, _, interlaced = struct.unpack_from(">IIBBBBB", data, 16)
    if (bits, colour_type, interlaced) == (8, _GREY, 0) and not alpha:
        rows = np.frombuffer(b"".join(blocks), np.uint8).reshape(height, 1 + width)
        if not rows[:, 0].any():  # no row is filtered, as in the masks that we write
            return rows[:, 1:]
        del rows
    return by_pillow(PngImageFile, _stored(data, blocks), "PNG")


def _inflated(content: bytes) -> bytes:
    with suppress(LesionsegError), decoding("PNG"):
        return isal_zlib.decompressobj().decompress(content, _MAX_INFLATED_METADATA_BYTES)
    return b""


def _text(chunks: list[tuple[bytes, memoryview]], keyword: bytes) -> bytes:
    for kind, chunk in chunks:
        if kind in (b"tEXt", b"zTXt", b"iTXt") and chunk[8 : 8 + len(keyword)] == keyword:
            rest = bytes(chunk[8 + len(keyword) : -4])
            if kind == b"iTXt":  # whether it is compressed, how, its language and its translated keyword
                text = rest[2:].split(b"\0", 2)[-1]
                return _inflated(text) if rest.startswith(b"\1") else text
            return _inflated(rest[1:]) if kind == b"zTXt" else rest
    return b""


def opened(data: bytes) -> Picture:
    """Metadata that fails its checksum is ignored."""
    chunks = [(kind, chunk) for kind, chunk in _chunks(data) if kind != b"IDAT" and _is_sound(chunk)]
    content = {kind: chunk[8:-4] for kind, chunk in chunks}
    if data[12:16] != b"IHDR" or len(content.get(b"IHDR", b"")) != 13 or data[25] not in _CHANNELS:
        raise damaged("PNG")
    width, height, bits, colour_type = struct.unpack_from(">IIBB", data, 16)
    headers = sum(kind == b"IHDR" for kind, _ in _chunks(data))
    if bits not in (1, 2, 4, 8, 16) or headers > 1 or (colour_type == _PALETTE and not content.get(b"PLTE")):
        raise damaged("PNG")
    check_one_picture(int.from_bytes(content.get(b"acTL", b"")[:4]))
    info = {"xmp": _text(chunks, _XMP), "Raw profile type exif": _text(chunks, _RAW_EXIF).decode("latin-1")}
    turn = turn_of(info | {"exif": bytes(content[b"eXIf"])} if b"eXIf" in content else info)
    alpha = colour_type in (_GREY_ALPHA, _RGBA) or b"tRNS" in content
    in_colour = colour_type in (_RGB, _RGBA, _GREY_ALPHA)
    decoded_bytes = (4 if alpha else 3 if in_colour else 1) * (2 if bits == 16 else 1)
    return Picture(
        "PNG",
        (width, height),
        partial(_load, data, in_colour, alpha),
        bytes_per_pixel=3.2 * decoded_bytes + 4 * (not in_colour and (alpha or colour_type == _PALETTE)),
        profile=_inflated(bytes(content.get(b"iCCP", b"")).partition(b"\0")[2][1:]) or None,
        turn=turn,
        orientation=turn,
    )
