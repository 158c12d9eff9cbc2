"""The formats whose headers their libraries read. Each library's plugin is imported when it is first needed."""

import io
from functools import partial
from typing import Any

import numpy as np
from PIL import Image, ImageFile

from lesionseg.imaging.arrays import Pixels, Size
from lesionseg.reading.formats.libraries import Plugin, by_opencv, by_pillow
from lesionseg.reading.opening import check_one_picture, cut_off, decoding, past_pillows_limit
from lesionseg.reading.picture import Picture, Samples, turn_of

_CODESTREAM_START, _DEPTH_OFFSET = b"\xff\x4f\xff\x51", 42  # JPEG 2000's SIZ segment
_CODESTREAM_END = b"\xff\xd9"


def _header(plugin: Plugin, data: bytes, name: str) -> ImageFile.ImageFile:
    with decoding(name):
        header = plugin(io.BytesIO(data))
        frames = getattr(header, "n_frames", 1)
    check_one_picture(frames)
    return header


def without_unused_alpha(image: Image.Image) -> Image.Image:
    """Many programs leave a BMP's fourth byte 0 although its header calls it alpha. Viewers show such a file."""
    return image.convert("RGB") if image.mode == "RGBA" and not image.getbbox(alpha_only=True) else image


def _load_bmp(plugin: Plugin, data: bytes) -> Samples:
    return without_unused_alpha(by_pillow(plugin, data, "BMP"))


def _bmp_rows(data: bytes, size: Size, offset: int, stride: int, direction: int) -> Pixels:
    return np.ndarray((size[1], size[0], 3), np.uint8, data, offset, (stride, 3, 1))[::direction, :, ::-1]


def bmp(data: bytes) -> Picture:
    from PIL.BmpImagePlugin import BmpImageFile

    header = _header(BmpImageFile, data, "BMP")
    codec, _, offset, layout = header.tile[0]
    if codec == "raw" and isinstance(layout, tuple):
        mode, stride, direction = layout
        if offset + stride * header.height - (stride - 3 * header.width if mode == "BGR" else 3) > len(data):
            raise cut_off("BMP")  # by more than the last row's padding
        if mode == "BGR":
            return Picture("BMP", header.size, partial(_bmp_rows, data, header.size, offset, stride, direction))
    return Picture("BMP", header.size, partial(_load_bmp, BmpImageFile, data), 8)


def gif(data: bytes) -> Picture:
    from PIL.GifImagePlugin import GifImageFile

    class Still(GifImageFile):
        """To dispose of a frame, Pillow fills one of its size on opening, before that size can be checked."""

        @property
        def disposal_method(self) -> int:
            return 0

        @disposal_method.setter
        def disposal_method(self, method: int) -> None:
            pass

    data = data.rstrip(b"\0") + b"\0"  # an interrupted copy leaves zeros, which Pillow would skip one by one
    return Picture("GIF", _header(Still, data, "GIF").size, partial(by_pillow, Still, data, "GIF"), 9)


def _load_avif(plugin: Plugin, data: bytes, size: Size) -> Samples:
    if Image.MAX_IMAGE_PIXELS and size[0] * size[1] > Image.MAX_IMAGE_PIXELS // 2:
        raise past_pillows_limit("AVIF")  # Pillow would report a failed decode
    return by_pillow(plugin, data, "AVIF")


def avif(data: bytes) -> Picture:
    from PIL.AvifImagePlugin import AvifImageFile

    header = _header(AvifImageFile, data, "AVIF")
    load = partial(_load_avif, AvifImageFile, data, header.size)
    return Picture("AVIF", header.size, load, 18, header.info.get("icc_profile"), turn_of(header.info))


def _primary_heif(data: bytes) -> Any:
    """Further pictures are other views, such as a spatial photo's two eyes. libheif turns it upright."""
    import pillow_heif

    with decoding("HEIF"):
        file = pillow_heif.open_heif(io.BytesIO(data))
        return file[file.primary_index]


def _load_heif(data: bytes) -> Samples:
    primary = _primary_heif(data)
    with decoding("HEIF"):
        samples: Samples = np.asarray(primary) if primary.mode == "RGB" else primary.to_pillow()
    return samples


def heif(data: bytes) -> Picture:
    primary = _primary_heif(data)
    return Picture("HEIF", primary.size, partial(_load_heif, data), 12, primary.info.get("icc_profile"))


def jpeg_2000(data: bytes) -> Picture:
    from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

    header, start = _header(Jpeg2KImageFile, data, "JPEG2000"), data.find(_CODESTREAM_START)
    if not 0 <= start < data.rfind(_CODESTREAM_END) - _DEPTH_OFFSET:
        raise cut_off("JPEG2000")
    bits, bands = data[start + _DEPTH_OFFSET] % 128 + 1, len(header.getbands())
    deep = bits > 8 and header.mode in ("RGB", "RGBA")  # Pillow's rounding overflows, and turns white to black
    return Picture(
        "JPEG2000",
        header.size,
        partial(by_opencv, data, "JPEG2000", bands > 3)
        if deep
        else partial(by_pillow, Jpeg2KImageFile, data, "JPEG2000"),
        bytes_per_pixel=7 * bands + 2,
        profile=header.info.get("icc_profile"),
        white=2**bits - 1 if deep and bits < 16 else None,
        fixed_bytes=2 * len(data),
    )
