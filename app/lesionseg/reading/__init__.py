"""Bytes -> Photo: upright sRGB pixels at working size, the original size and the scale."""

from lesionseg.reading.masks import read_mask
from lesionseg.reading.memory import mask_memory_needed, memory_needed
from lesionseg.reading.photo import Photo, Source, read_photo

__all__ = ["Photo", "Source", "mask_memory_needed", "memory_needed", "read_mask", "read_photo"]
