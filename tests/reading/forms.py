"""One synthetic photo, and the ways in which it can be saved."""

import io
import struct
import zlib
from functools import cache

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, PngImagePlugin

import lesionseg
from lesionseg.reading import read_photo
from lesionseg.reading.synthetic import synthetic_photo
from tests.support import encoded

pillow_heif.register_heif_opener()

SIZE = (517, 389)  # odd, and over twice the working size
PIXELS, MASK = synthetic_photo(3, SIZE)
PIXELS[20:32, 20:32] = 255  # glare
GREY = np.asarray(Image.fromarray(PIXELS).convert("L"))
METHODS = ("unet", "clustering")
QUICK = {
    "JPEG": {"quality": 92},
    "PNG": {"compress_level": 1},
    "WEBP": {"quality": 92, "method": 0},
    "AVIF": {"quality": 90, "speed": 10},
    "HEIF": {"quality": 80, "enc_params": {"preset": "ultrafast"}},
}


def saved(pixels, format, **options):
    return encoded(pixels, format, **QUICK.get(format, {}) | options)


def deep(pixels):
    return pixels.astype(np.uint16) * 257


def by_opencv(pixels, extension, *options):
    return cv2.imencode(extension, pixels[..., [2, 1, 0, 3][: pixels.shape[2]]], options)[1].tobytes()


def by_tifffile(*pages, **options):
    """Each page is an array, or an array with options of its own."""
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer, byteorder=options.pop("byteorder", None)) as writer:
        for page in pages:
            pixels, own = page if isinstance(page, tuple) else (page, {})
            writer.write(pixels, **options | own)
    return buffer.getvalue()


def oriented(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif.tobytes()


def mpo(pixels, **options):
    preview = Image.new("RGB", (160, 120))
    return encoded(pixels, "MPO", save_all=True, append_images=[preview], quality=92, **options)


def ten_bit_heic(pixels):
    buffer = io.BytesIO()
    picture = pillow_heif.from_bytes("RGB;16", pixels.shape[1::-1], deep(pixels).tobytes())
    picture.save(buffer, **QUICK["HEIF"])
    return buffer.getvalue()


def with_stray_bytes(jpeg):
    tables = jpeg.index(b"\xff\xdb")
    return jpeg[:tables] + b"\0\0\0" + jpeg[tables:]


def with_long_text(pixels):
    info = PngImagePlugin.PngInfo()
    info.add_text("history", "x" * 2_000_000, zip=True)
    return saved(pixels, "PNG", pnginfo=info)


def with_unused_alpha(pixels):
    """A BMP whose header names an alpha channel."""
    height, width = pixels.shape[:2]
    rows = np.dstack([pixels[::-1, :, ::-1], np.zeros((height, width), np.uint8)]).tobytes()
    header = struct.pack(
        "<IiiHHII16x4I52x", 108, width, height, 1, 32, 3, len(rows), 255 << 16, 255 << 8, 255, 255 << 24
    )
    return struct.pack("<2sI4xI", b"BM", 122 + len(rows), 122) + header + rows


def interlaced(pixels):
    starts_and_steps = zip(
        (0, 0, 4, 0, 2, 0, 1), (8, 8, 8, 4, 4, 2, 2), (0, 4, 0, 2, 0, 1, 0), (8, 8, 4, 4, 2, 2, 1), strict=True
    )
    rows = [b"\0" + row.tobytes() for y, down, x, across in starts_and_steps for row in pixels[y::down, x::across]]
    header = struct.pack(">II5B", *pixels.shape[1::-1], 8, 2, 0, 0, 1)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(b"".join(rows), 1), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def cmyk(pixels):
    return Image.fromarray(pixels).convert("CMYK")


THUMBNAIL = (PIXELS[::3, ::3], {"subfiletype": 1})
LOSSLESS = {
    "png": lambda p: saved(p, "PNG"),
    "png opaque alpha": lambda p: saved(Image.fromarray(p).convert("RGBA"), "PNG"),
    "png 16-bit": lambda p: by_opencv(deep(p), ".png"),
    "png interlaced": interlaced,
    "png long text": with_long_text,
    "png trailing bytes": lambda p: saved(p, "PNG") + b"trailer" * 9,
    "tiff": lambda p: saved(p, "TIFF"),
    "tiff lzw": lambda p: saved(p, "TIFF", compression="tiff_lzw"),
    "tiff cmyk": lambda p: saved(cmyk(p), "TIFF"),
    "tiff tiled": lambda p: by_tifffile(p, tile=(64, 64), compression="zlib"),
    "tiff planes": lambda p: by_tifffile(np.moveaxis(p, 2, 0), photometric="rgb", planarconfig="separate"),
    "tiff 16-bit": lambda p: by_tifffile(deep(p), byteorder=">"),
    "tiff 16-bit planes": lambda p: by_tifffile(
        np.moveaxis(deep(p), 2, 0), photometric="rgb", planarconfig="separate", compression="zlib"
    ),
    "tiff 16-bit planes, uncompressed": lambda p: by_tifffile(
        np.moveaxis(deep(p), 2, 0), photometric="rgb", planarconfig="separate"
    ),
    "tiff 16-bit deflate": lambda p: by_tifffile(THUMBNAIL, deep(p), compression="zlib"),
    "tiff thumbnail last": lambda p: by_tifffile(p, THUMBNAIL),
    "tiff thumbnail first": lambda p: by_tifffile(THUMBNAIL, p),
    "bigtiff": lambda p: saved(p, "TIFF", big_tiff=True),
    "bmp": lambda p: saved(p, "BMP"),
    "bmp unused alpha": with_unused_alpha,
    "webp lossless": lambda p: saved(p, "WEBP", lossless=True, quality=0),
    "jp2": lambda p: saved(p, "JPEG2000"),
    "j2k": lambda p: saved(p, "JPEG2000", no_jp2=True),
    "jp2 16-bit": lambda p: by_opencv(deep(p), ".jp2", cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000),
}
LOSSY = {
    "jpeg": lambda p: saved(p, "JPEG"),
    "jpeg progressive": lambda p: saved(p, "JPEG", progressive=True),
    "jpeg cmyk": lambda p: saved(cmyk(p), "JPEG"),
    "jpeg cmyk progressive": lambda p: saved(cmyk(p), "JPEG", progressive=True),
    "jpeg cmyk subsampled": lambda p: saved(cmyk(p), "JPEG", subsampling=2),
    "jpeg rgb": lambda p: saved(p, "JPEG", keep_rgb=True),
    "jpeg restart markers": lambda p: saved(p, "JPEG", restart_marker_rows=1),
    "jpeg trailing bytes": lambda p: saved(p, "JPEG") + b"\0\0\0\x18ftypmp42\xff\xd8" * 99,
    "jpeg stray bytes": lambda p: with_stray_bytes(saved(p, "JPEG")),
    "jpeg damaged exif": lambda p: saved(p, "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff\x7fjunk"),
    "mpo": mpo,
    "png palette": lambda p: saved(Image.fromarray(p).quantize(256), "PNG"),
    "gif": lambda p: saved(p, "GIF"),
    "tiff jpeg": lambda p: saved(p, "TIFF", compression="jpeg", quality=92),
    "webp": lambda p: saved(p, "WEBP"),
    "avif": lambda p: saved(p, "AVIF"),
    "heic": lambda p: saved(p, "HEIF"),
    "heic 10-bit": ten_bit_heic,
    "jp2 lossy": lambda p: saved(p, "JPEG2000", irreversible=True, quality_layers=[10], mct=1),
}
GREYS = {
    "jpeg": lambda p: saved(p, "JPEG"),
    "png alpha": lambda p: saved(Image.fromarray(p).convert("LA"), "PNG"),
    "png 16-bit": lambda p: saved(deep(p), "PNG"),
    "tiff 16-bit": lambda p: by_tifffile(deep(p), byteorder=">"),
    "tiff white is zero": lambda p: by_tifffile(255 - p, photometric="miniswhite"),
    "tiff 16-bit white is zero": lambda p: by_tifffile(deep(255 - p), photometric="miniswhite"),
    "jp2 16-bit": lambda p: saved(deep(p), "JPEG2000"),
}


@cache
def form(name):
    return (LOSSLESS | LOSSY)[name](PIXELS)


@cache
def clean_mask(method):
    return lesionseg.segment(form("png"), method).mask


def difference(source, expected=PIXELS):
    """The mean difference in levels between two sources' working pixels."""
    return np.abs(read_photo(source).pixels.astype(int) - read_photo(expected).pixels).mean()


def refusal(function, *arguments):
    with pytest.raises(lesionseg.LesionsegError) as caught:
        function(*arguments)
    return caught.value


# Red, green and blue as XYZ under D50, as Apple's and Adobe's own profiles list them.
SRGB = [[0.43607, 0.22249, 0.01392], [0.38515, 0.71687, 0.09708], [0.14307, 0.06061, 0.71410]]
DISPLAY_P3 = [[0.51512, 0.24120, -0.00105], [0.29198, 0.69225, 0.04189], [0.15710, 0.06657, 0.78407]]
ADOBE_RGB = [[0.60974, 0.31111, 0.01947], [0.20528, 0.62567, 0.06087], [0.14919, 0.06322, 0.74457]]
LEVELS = np.arange(256) / 255
SRGB_CURVE = np.where(LEVELS <= 0.04045, LEVELS / 12.92, ((LEVELS + 0.055) / 1.055) ** 2.4)
SPACES = {"Display P3": (DISPLAY_P3, SRGB_CURVE), "Adobe RGB": (ADOBE_RGB, LEVELS ** (563 / 256))}


def profile(primaries, curve):
    """An ICC display profile of the matrix and curve kind."""

    def xyz(values):
        return struct.pack(">3i", *(round(value * 65536) for value in values))

    white = xyz((0.9642, 1, 0.8249))
    table = b"curv" + struct.pack(">II", 0, len(curve)) + np.rint(curve * 65535).astype(">u2").tobytes()
    tags = {b"wtpt": b"XYZ \0\0\0\0" + white}
    for colour, primary in zip((b"r", b"g", b"b"), primaries, strict=True):
        tags |= {colour + b"XYZ": b"XYZ \0\0\0\0" + xyz(primary), colour + b"TRC": table}
    index, end = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, body in tags.items():
        index += name + struct.pack(">II", end, len(body))
        end += len(body)
    header = struct.pack(">I4xI12s12x4s28x12s48x", end, 0x02100000, b"mntrRGB XYZ ", b"acsp", white)
    return header + index + b"".join(tags.values())


def in_space(pixels, primaries, curve):
    """The same colours in another space's numbers, worked out without a colour engine."""
    linear = SRGB_CURVE[pixels] @ np.array(SRGB) @ np.linalg.inv(primaries)
    return np.rint(np.interp(linear, curve, np.arange(256))).astype(np.uint8)
