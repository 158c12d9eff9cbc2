"""Samples of any mode and depth, with any ICC profile -> 8-bit sRGB."""

import io
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageChops, ImageCms

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Mask, Pixels
from lesionseg.reading.picture import Picture, Samples

_CACHED_PROFILE_BYTES = 1_000_000
_SKIN_SAMPLES = 1_000_000
_MIN_GREEN_SHARE = 0.36  # of red's or blue's change: between ISIC 2017's training photos and their misreadings
_MIN_CHANGES = 10


def white_of(values: Pixels) -> int:
    """The white of 16-bit samples, which often hold a sensor's 8 to 15 bits as they are.

    A photo of lit skin reaches half of its range, so the brightest sample tells how many bits there are.
    """
    some = values[::8, ::8]
    widened = not (some % 257).any() or not (some % 256).any()  # a dark photo that was made from 8 bits
    if some.max() >= 2**15 or (widened and some.any()):
        return 2**16 - 1
    return int(2 ** max(8, int(values.max()).bit_length()) - 1)


def scaled_to_eight_bits(values: Pixels, white: int) -> Pixels:
    if values.dtype == np.uint8 and white == 255:
        return values
    native = values.astype(values.dtype.newbyteorder("="), copy=False)  # OpenCV ignores the byte order
    return cv2.convertScaleAbs(native, alpha=255 / white)


def _shallow(values: Pixels, picture: Picture) -> Pixels:
    colours = values[..., :3] if values.ndim == 3 else values
    white = picture.white or white_of(colours)
    if white == 2**16 - 1 and values.ndim == 3 and picture.format in ("PNG", "TIFF"):
        return (values >> 8).astype(np.uint8)  # as Pillow, and so most training sets, have them
    return scaled_to_eight_bits(values, white)


def eight_bit(samples: Samples, picture: Picture) -> Samples:
    """An RGB array, or an L, RGB, RGBA or CMYK image: forms whose pixels can be averaged."""
    if isinstance(samples, Image.Image) and samples.mode.startswith(("I", "F")):
        samples = np.asarray(samples)
    if isinstance(samples, Image.Image):
        mode = "RGBA" if samples.has_transparency_data else samples.mode if samples.mode in ("L", "CMYK") else "RGB"
        image = samples if samples.mode == mode else samples.convert(mode)
        return ImageChops.invert(image) if picture.white_is_zero else image
    if samples.dtype.kind != "u" or samples.itemsize > 2:
        message = "The picture has 32-bit or signed pixels, whose white level is unknown. Save it with 8 or 16 bits."
        raise LesionsegError("unsupported_pixels", message)
    pixels = _shallow(samples, picture) if samples.itemsize > 1 or picture.white else samples
    pixels = ~pixels if picture.white_is_zero else pixels
    return pixels if pixels.shape[2:] == (3,) else Image.fromarray(pixels)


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
    except OSError, ValueError, TypeError, ImageCms.PyCMSError:
        return None  # damaged, or meant for another mode: the pixels are taken as sRGB


def as_image(samples: Samples) -> Image.Image:
    return samples if isinstance(samples, Image.Image) else Image.fromarray(as_rgb(samples))


def as_rgb(samples: Samples) -> Pixels:
    if isinstance(samples, Image.Image):
        return np.asarray(samples if samples.mode == "RGB" else samples.convert("RGB"))
    if samples.strides[2] < 0:  # OpenCV reorders a view of BGR many times quicker than NumPy
        return cv2.cvtColor(np.ascontiguousarray(samples[..., ::-1]), cv2.COLOR_BGR2RGB)
    return np.ascontiguousarray(samples)


def to_srgb(samples: Samples, profile: bytes | None) -> tuple[Pixels, Mask | None]:
    """The colours, and which pixels can be seen if some cannot. Those take the colour of the skin."""
    mode = samples.mode if isinstance(samples, Image.Image) else "RGB"
    alpha = np.asarray(as_image(samples).getchannel("A")) if mode == "RGBA" else None
    if isinstance(profile, bytes) and mode != "L":
        build = _transform if len(profile) <= _CACHED_PROFILE_BYTES else _transform.__wrapped__
        if transform := build(profile, "CMYK" if mode == "CMYK" else "RGB"):
            samples = transform.apply(as_image(samples) if alpha is None else as_image(samples).convert("RGB"))
    pixels = as_rgb(samples)
    if alpha is None or alpha.min() >= 128:
        return pixels, None
    visible = alpha >= 128
    step = 1 + int(np.sqrt(alpha.size / _SKIN_SAMPLES))
    shown = pixels[::step, ::step][visible[::step, ::step]][::7]
    skin = np.percentile(shown, 75, axis=0) if len(shown) else 255
    return np.where(visible[..., None], pixels, np.asarray(skin, np.uint8)), visible


def is_impossible(pixels: Pixels) -> bool:
    """Whether RGB was taken for YCbCr, or YCbCr for RGB.

    Pigment, blood and shade all darken green along with red and blue, whatever the light. After either mistake, green
    stays level or moves against them.
    """
    red, green, blue = cv2.split(cv2.subtract(pixels[:-8:6, :-8:6], pixels[8::6, 8::6], dtype=cv2.CV_32F))
    changing = np.abs(red + blue) >= 6
    lagging = green * np.sign(red + blue) < _MIN_GREEN_SHARE * np.maximum(np.abs(red), np.abs(blue))
    return 2 * int(np.count_nonzero(lagging & changing)) > max(_MIN_CHANGES, int(np.count_nonzero(changing)))
