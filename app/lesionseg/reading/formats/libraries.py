"""Calling the decoders that several formats share."""

import io
from collections.abc import Callable
from typing import IO

import cv2
import numpy as np
from PIL import Image, ImageFile

from lesionseg.imaging.arrays import Pixels
from lesionseg.reading.opening import damaged, decoding

type Plugin = Callable[[IO[bytes]], ImageFile.ImageFile]


def by_pillow(plugin: Plugin, data: bytes | bytearray, name: str) -> Image.Image:
    with decoding(name):
        image = plugin(io.BytesIO(data))
        image.load()
    return image


def by_opencv(data: bytes | bytearray, name: str, alpha: bool, page: int = 0) -> Pixels:
    """Grey, RGB or RGBA at the file's own depth, which Pillow cuts to 8 bits in colour pictures."""
    plain = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    flags, buffer = cv2.IMREAD_UNCHANGED if alpha else plain, np.frombuffer(data, np.uint8)
    with decoding(name):
        samples = (
            cv2.imdecodemulti(buffer, flags, range=(page, page + 1))[1][0] if page else cv2.imdecode(buffer, flags)
        )
    if samples is None:
        raise damaged(name)
    if alpha and samples.ndim == 3:
        samples[..., [0, 2]] = samples[..., [2, 0]]
    return samples
