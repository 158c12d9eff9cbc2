"""JPEG, decoded straight to a smaller size by TurboJPEG, which says when data is missing. Pillow fills in grey."""

import io
import re
import string
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import simplejpeg
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from lesionseg.imaging.arrays import Pixels, Size
from lesionseg.reading.opening import cut_off, decoding
from lesionseg.reading.picture import Picture, Samples, turn_of

_START, _END = b"\xff\xd8", b"\xff\xd9"
_SCAN, _PROGRESSIVE_FRAMES, _SEQUENTIAL_FRAMES = 0xDA, (0xC2, 0xCA), (0xC0, 0xC1, 0xC9)
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")  # not a stuffed byte, a fill byte or a restart
_JFIF = b"\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"
_ADOBE = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00"  # its last byte, the transform, follows
_FILLER = b"\0" + string.printable.encode()
_FILLER_SHARE = 1 / 128  # of a scan: how much of its true end may look like filler
_FILL_GREY = 128
_CHANNELS = {"GRAY": 1, "RGB": 3, "CMYK": 4}
_TURBO_SAMPLINGS = {(1, 1), (2, 1), (1, 2), (2, 2), (4, 1)}


def _by_pillow(data: bytes) -> JpegImageFile:
    with decoding("JPEG"):  # an interrupted copy leaves zeros, which Pillow would search one by one for a marker
        return JpegImageFile(io.BytesIO(data.rstrip(b"\0")))


def _header(data: bytes) -> tuple[JpegImageFile, Size]:
    """Pillow is shown a frame of one pixel, since it refuses even the header of a phone's 200 megapixels."""
    at = 0  # where the frame states its size
    for marker, start, end in _places(data):
        if marker in _FRAMES and end - start > 9:
            at = start + 5
        elif marker == _SCAN:
            size = int.from_bytes(data[at + 2 : at + 4]), int.from_bytes(data[at : at + 2])
            if at and all(size):
                return _by_pillow(data[:at] + b"\0\1\0\1" + data[at + 4 : end] + _END), size
            break
    header = _by_pillow(data)
    return header, header.size


def _colour_marker(header: JpegImageFile) -> bytes:
    """The marker that tells libjpeg the colour model, in its plainest form. One that is too short tells nothing."""
    segments = [body for _, body in header.applist]
    if header.mode != "CMYK" and any(body.startswith(b"JFIF\0") and len(body) >= 14 for body in segments):
        return _JFIF
    adobe = [body for body in segments if body.startswith(b"Adobe") and len(body) >= 12]
    return _ADOBE + bytes([adobe[-1][11] and (2 if header.mode == "CMYK" else 1)]) if adobe else b""


def _places(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Each marker, with the start and the end of its segment. The last is the end marker, or where that is missing."""
    end = len(_START)
    while (found := _MARKER.search(data, end)) and found[0] != _END:
        start = found.start()
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        yield found[0][1], start, end
    start = found.start() if found else len(data)
    yield _END[1], start, start


def _segments(data: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each marker, its whole segment, and the bytes between that and the next marker."""
    for (marker, start, end), (_, following, _) in pairwise(_places(data)):
        yield marker, data[start:end], data[end:following]


def _tidied(data: bytes, colour_marker: bytes, components: int) -> bytes:
    """The tables and scans alone, closed by an end marker: without the harmless oddities that TurboJPEG refuses."""
    parts, frame, finished = [_START, colour_marker], 0, set[tuple[int, int]]()
    for marker, segment, after in _segments(data):
        if marker != _SCAN:
            frame = marker if marker in _PROGRESSIVE_FRAMES + _SEQUENTIAL_FRAMES else frame
            parts.append(segment if marker < 0xE0 else b"")
            continue
        if len(segment) < 10:
            raise cut_off("JPEG")
        first, last, bits = segment[-3:] if frame in _PROGRESSIVE_FRAMES else (0, 63, 0)
        if not bits % 16:
            finished |= {(component, k) for component in segment[5:-3:2] for k in range(first, min(last, 63) + 1)}
        coded = len(after.rstrip(_FILLER))  # zeros or text after a cut would be decoded as the rest of the picture
        parts.append(segment[:-3] + b"\x00\x3f\x00" if frame in _SEQUENTIAL_FRAMES else segment)
        parts.append(after[: coded + 16 + int(coded * _FILLER_SHARE)])
        if len(finished) >= 64 * components:
            return b"".join([*parts, _END])
    raise cut_off("JPEG")


def _reduced_size(size: Size, factor: int) -> Size:
    return -(-size[0] // factor), -(-size[1] // factor)


def _check_last_row(pixels: Pixels) -> None:
    """For when the decoder's word is not to be had."""
    if (pixels[-1] == _FILL_GREY).all() or (pixels[-1] == 255 - _FILL_GREY).all():
        raise cut_off("JPEG")


def _fills(pixels: Pixels, data: bytes, space: str) -> None:
    with decoding("JPEG"):
        try:
            simplejpeg.decode_jpeg(data, space, min_height=len(pixels), min_width=pixels.shape[1], buffer=pixels)
            return
        except ValueError as error:
            if "extraneous bytes" not in str(error):
                raise
    _check_last_row(pixels)  # only the first oddity is reported


def _load(data: bytes, size: Size, mode: str, factor: int = 1, grey: bool = False) -> Samples:
    space = "GRAY" if mode == "L" or (grey and mode == "RGB") else mode
    width, height = _reduced_size(size, factor)
    try:
        pixels = simplejpeg.decode_jpeg(data, space, min_height=height, min_width=width)
    except ValueError:
        header, _ = _header(data)
        pixels = np.zeros((height, width, _CHANNELS[space]), np.uint8)
        _fills(pixels, _tidied(data, _colour_marker(header), header.layers), space)
    if space == "CMYK":  # Adobe's convention, which every writer follows, is inverted
        return Image.frombuffer("CMYK", (width, height), np.invert(pixels, out=pixels), "raw", "CMYK", 0, 1)
    return np.asarray(pixels[..., 0] if space == "GRAY" else pixels)


def _load_odd_sampling(data: bytes, size: Size, mode: str, factor: int = 1, grey: bool = False) -> Samples:
    """TurboJPEG takes only the usual patterns of subsampling."""
    header, _ = _header(data)
    image = _by_pillow(_tidied(data, _colour_marker(header), header.layers))
    with decoding("JPEG"):
        image.draft(None, (size[0] // factor, size[1] // factor))
        image.load()
    _check_last_row(np.asarray(image.crop((0, image.height - 1, *image.size))))
    return image


def unconverted(data: bytes, unless_marked: bool) -> bytes:
    """The stream, marked so that its channels are taken as RGB. Subsampling counts as a mark of YCbCr."""
    header, _ = _header(data)
    subsampled = len({tuple(layer[1:3]) for layer in header.layer}) > 1
    if header.mode != "RGB" or (unless_marked and (subsampled or _colour_marker(header))):
        return data
    return _tidied(data, _ADOBE + b"\0", header.layers)


def opened(data: bytes) -> Picture:
    """The first picture of an MPO; the others are previews."""
    header, size = _header(data)
    samplings = [(across, down) for _, across, down, _ in header.layer]
    usual = len(samplings) < 2 or (
        samplings[0] in _TURBO_SAMPLINGS and samplings[1:] == [(1, 1), (1, 1), samplings[0]][: len(samplings) - 1]
    )
    load = partial(_load if usual else _load_odd_sampling, data, size, header.mode)
    lossless, turn = not header.quantization, turn_of(header.info)
    # Unless one scan holds everything, all coefficients are held until the last.
    one_scan = "progressive" not in header.info and bytes([0xFF, _SCAN, 0, 6 + 2 * header.layers]) in data
    areas = [across * down for across, down in samplings] or [1]
    coefficients = 0 if one_scan else 2 * size[0] * size[1] * sum(areas) // max(1, *areas)
    return Picture(
        "JPEG",
        size,
        load,
        bytes_per_pixel=header.layers if usual else 4,
        profile=header.info.get("icc_profile"),
        turn=turn,
        orientation=turn,
        load_reduced=None if lossless else load,
        fixed_bytes=coefficients + 3 * len(data),  # the copies that tidying makes
    )
