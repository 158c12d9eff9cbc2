"""Bytes -> Photo: upright sRGB pixels at working size, the original size and the scale."""

from lesionseg.reading.masks import read_mask
from lesionseg.reading.photo import Photo, read_photo
from lesionseg.reading.sources import Source

__all__ = ["Photo", "Source", "read_mask", "read_photo"]
