"""Any of Pillow's modes and any ICC profile -> 8-bit sRGB."""

import io
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageCms

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Mask, Pixels

_CACHED_PROFILE_BYTES = 1_000_000


def scaled_to_eight_bits(values: Pixels, white: int) -> Pixels:
    if values.dtype == np.uint8 and white == 255:
        return values
    native = values.astype(values.dtype.newbyteorder("="), copy=False)  # OpenCV ignores the byte order
    return cv2.convertScaleAbs(native, alpha=255 / white)


def eight_bit(image: Image.Image) -> Image.Image:
    """The picture as L, RGB, RGBA or CMYK: modes whose pixels can be averaged."""
    if image.mode.startswith("I;16"):
        return Image.fromarray(scaled_to_eight_bits(np.asarray(image), 65535))
    if image.mode in ("I", "F"):
        message = "The picture has 32-bit pixels, whose white level is unknown. Save it with 8 or 16 bits."
        raise LesionsegError("unsupported_pixels", message)
    mode = "RGBA" if image.has_transparency_data else image.mode if image.mode in ("L", "CMYK") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _keeps_greys(transform: ImageCms.ImageCmsTransform) -> bool:
    """A profile with damaged numbers still parses. A sound one takes a grey ramp to a grey ramp."""
    ramp = Image.fromarray(np.array([[0, 128, 255]], np.uint8)).convert("RGB")
    greys = np.asarray(transform.apply(ramp))[0]
    black, middle, white = greys.mean(axis=1)
    return bool(np.ptp(greys, axis=1).max() < 32 and black < 64 < middle < 208 < white)


@lru_cache(8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
        return transform if mode == "CMYK" or _keeps_greys(transform) else None
    except (OSError, ValueError, TypeError, ImageCms.PyCMSError):
        return None  # damaged, or meant for another mode: the pixels are taken as sRGB


def to_srgb(image: Image.Image, profile: bytes | None) -> tuple[Pixels, Mask | None]:
    """The colours, and which pixels can be seen if some cannot. Those take the colour of the skin."""
    alpha = np.asarray(image.getchannel("A")) if image.mode == "RGBA" else None
    grey = image.mode == "L"
    if image.mode not in ("RGB", "CMYK"):
        image = image.convert("RGB")
    if isinstance(profile, bytes) and not grey:
        build = _transform if len(profile) <= _CACHED_PROFILE_BYTES else _transform.__wrapped__
        if transform := build(profile, image.mode):
            image = transform.apply(image)
    pixels = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    if alpha is None or alpha.min() >= 128:
        return pixels, None
    visible = alpha >= 128
    skin = np.percentile(pixels[visible][::7], 75, axis=0) if visible.any() else 255
    return np.where(visible[..., None], pixels, np.asarray(skin, np.uint8)), visible
