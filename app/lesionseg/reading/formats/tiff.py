"""TIFF. Uncompressed samples are used where they lie, deep ones go to OpenCV, and Pillow takes the rest."""

import io
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image, ImageChops
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Size
from lesionseg.reading.formats.libraries import by_opencv
from lesionseg.reading.opening import check_one_picture, cut_off, damaged, decoding, not_an_image
from lesionseg.reading.picture import Picture, Samples, known_turn, turned, turned_size
from lesionseg.reading.signatures import RAW_FILE

_IS_THUMBNAIL = 1  # a bit of NewSubfileType
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_UNCOMPRESSED, _SEPARATE_PLANES, _STRAIGHT_ALPHA = 1, 2, 2
_KINDS = {1: "u", 2: "i", 3: "f"}  # by SampleFormat
_MAX_PAGES = 1_000
_MAX_TILE_PIXELS = 2048**2


@dataclass(frozen=True)
class _Page:
    number: int
    size: Size
    turn: int
    channels: int
    bits: int
    planes: bool
    dtype: str | None  # where the samples are plain grey, RGB or RGBA in whole bytes
    offset: int | None  # where they are also uncompressed and in one piece


def _numbers(tags: ImageFileDirectory_v2, tag: int, default: int = 1) -> list[int]:
    with decoding("TIFF"):  # Pillow parses a tag when it is first asked for
        value = tags.get(tag, default)
        return [int(number) for number in (value if isinstance(value, tuple | bytes) else [value])] or [default]


def _directories(data: bytes) -> list[ImageFileDirectory_v2]:
    file, found = io.BytesIO(data), dict[int, ImageFileDirectory_v2]()
    with decoding("TIFF"):
        head = data[: 16 if b"+" in data[2:4] else 8]
        offset = ImageFileDirectory_v2(head).next
        while offset and offset not in found and len(found) < _MAX_PAGES:
            found[file.seek(offset)] = tags = ImageFileDirectory_v2(head)
            tags.load(file)
            if not len(tags):
                raise cut_off("TIFF")
            offset = tags.next
    return list(found.values())


def _page(number: int, tags: ImageFileDirectory_v2, file_bytes: int) -> _Page:
    def first(tag: int, default: int = 1) -> int:
        return _numbers(tags, tag, default)[0]

    size = first(Tag.ImageWidth, 0), first(Tag.ImageLength, 0)
    channels, bits, kind = first(Tag.SamplesPerPixel), first(Tag.BitsPerSample), _KINDS.get(first(Tag.SampleFormat))
    tile_pixels = first(Tag.TileWidth) * first(Tag.TileLength)  # a whole tile is held, however small the picture
    if min(*size, channels, bits) < 1 or tile_pixels > max(2 * size[0] * size[1], _MAX_TILE_PIXELS):
        raise damaged("TIFF")
    model, straight = first(Tag.PhotometricInterpretation), first(Tag.ExtraSamples, _STRAIGHT_ALPHA) == _STRAIGHT_ALPHA
    grey = channels == 1 and model in (_WHITE_IS_ZERO, _BLACK_IS_ZERO)
    colour = model == _RGB and (channels == 3 or (channels == 4 and (straight or bits > 8)))
    plain = (grey or colour) and kind and bits in (8, 16, 32, 64) and (kind, bits) != ("f", 8)
    tiled = Tag.TileOffsets in tags
    starts = _numbers(tags, Tag.TileOffsets if tiled else Tag.StripOffsets, 0)
    lengths = _numbers(tags, Tag.TileByteCounts if tiled else Tag.StripByteCounts, 0)
    ends = [start + length for start, length in zip(starts, lengths, strict=False)]
    in_one_piece = starts[1:] == ends[:-1] and ends[-1] - starts[0] == size[0] * size[1] * channels * bits // 8
    raw = first(Tag.Compression) == _UNCOMPRESSED and first(Tag.FillOrder) == 1 and not tiled
    if max(starts) >= file_bytes or (in_one_piece and ends[-1] > file_bytes):  # some writers overstate a length
        raise cut_off("TIFF")
    return _Page(
        number,
        size,
        known_turn(first(Tag.Orientation)),
        channels,
        bits,
        planes=channels > 1 and first(Tag.PlanarConfiguration) == _SEPARATE_PLANES,
        dtype=f"{'<' if tags.prefix == b'II' else '>'}{kind}{bits // 8}" if plain else None,
        offset=starts[0] if plain and raw and in_one_piece and starts[0] > 0 else None,
    )


def has_white_as_zero(image: Image.Image) -> bool:
    return isinstance(image, TiffImageFile) and image.tag_v2.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO


def as_stored(image: Image.Image) -> Image.Image:
    """Pillow inverts a white-is-zero TIFF of up to 8 bits."""
    return ImageChops.invert(image) if has_white_as_zero(image) and image.mode in ("1", "L") else image


def _by_pillow(data: bytes, page: _Page) -> Image.Image:
    with decoding("TIFF"):
        image = TiffImageFile(io.BytesIO(data))
        image.seek(page.number)
        cuts_bits = page.bits > 8 and page.channels > 1
        if not (misreads := cuts_bits and page.planes and image.info["compression"] == "raw"):
            image.info.pop("xmp", None)  # or its orientation would count too
            image.load()
    if misreads or (cuts_bits and np.asarray(image)[..., :3].max() < 128):
        message = "The TIFF file holds 16-bit colours in a form that is not read. Save it as interleaved RGB."
        raise LesionsegError("unsupported_pixels", message)
    return as_stored(image)


def _load(data: bytes, page: _Page) -> Samples:
    """Upright, as both libraries return it."""
    width, height = page.size
    if page.offset and page.dtype:
        flat = np.frombuffer(data, page.dtype, width * height * page.channels, page.offset)
        samples = np.moveaxis(flat.reshape(-1, height, width), 0, 2) if page.planes else flat.reshape(height, width, -1)
        return np.asarray(turned(samples if page.channels > 1 else samples[..., 0], page.turn))
    if page.dtype and page.bits > 8 and not page.planes:
        return by_opencv(data, "TIFF", True, page.number)
    return _by_pillow(data, page)


def opened(data: bytes) -> Picture:
    """The one page that is not a thumbnail."""
    directories = _directories(data)
    if not directories:
        raise damaged("TIFF")
    full = [n for n, tags in enumerate(directories) if not _numbers(tags, Tag.NewSubfileType, 0)[0] & _IS_THUMBNAIL]
    tags = directories[number := full[0] if full else 0]
    if Tag.DNGVersion in tags or (not full and Tag.SubIFDs in tags):
        raise not_an_image(RAW_FILE)  # a TIFF of which only the preview could be decoded
    check_one_picture(len(full))
    page = _page(number, tags, len(data))
    with decoding("TIFF"):
        profile = tags.get(Tag.InterColorProfile)
    stored_bytes = page.channels * max(1, page.bits / 8)
    in_place = page.offset and page.bits == 8 and page.channels < 4 and page.turn == 1 and not page.planes
    return Picture(
        "TIFF",
        turned_size(page.size, page.turn),
        partial(_load, data, page),
        bytes_per_pixel=0 if in_place else 2 * stored_bytes + 5,
        profile=profile if isinstance(profile, bytes) else None,
        orientation=page.turn,
        white=2**page.bits - 1 if 8 < page.bits < 16 else None,
        white_is_zero=_numbers(tags, Tag.PhotometricInterpretation)[0] == _WHITE_IS_ZERO,
    )
