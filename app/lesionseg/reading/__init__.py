"""Bytes -> Photo: upright sRGB pixels at working size, the original size and the scale."""

from lesionseg.reading.masks import read_mask
from lesionseg.reading.photo import Photo, read_photo
from lesionseg.reading.sources import Source

__all__ = ["Photo", "Source", "read_mask", "read_photo"]


def memory_needed(data: bytes, max_pixels: int, longer_side: int | None = 0) -> int:
    """Until the engine passes `admit`."""

    def stop(peak: int) -> None:
        raise StopIteration(peak)

    try:
        read_photo(data, max_pixels, 192 if longer_side == 0 else longer_side or 4000, admit=stop)
    except StopIteration as stopped:
        return int(stopped.value)
    except Exception:
        return 0
    return 0


def mask_memory_needed(data: bytes, max_pixels: int) -> int:
    return memory_needed(data, max_pixels, None)
