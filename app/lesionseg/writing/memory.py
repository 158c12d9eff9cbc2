"""The memory that writing a format will need."""

from lesionseg.imaging.arrays import Size
from lesionseg.options import Format
from lesionseg.reading import memory_needed

_PEAK_BYTES_PER_PIXEL: dict[Format, int] = {
    "overlay": 12,
    "crop": 12,
    "overlay-jpeg": 9,
    "crop-jpeg": 9,
    "dicom-seg": 3,
}
_DECODED_AGAIN_PX: dict[Format, int | None] = {
    **dict.fromkeys(("overlay", "overlay-jpeg", "crop", "crop-jpeg")),  # in full
    "dicom-sc": 2048,
}


def memory_to_write(format: Format, file: bytes, size: Size, max_pixels: int) -> int:
    """Peak bytes for the photo in `file`: of decoding it again, or of drawing and encoding, which follow that."""
    decoding = memory_needed(file, max_pixels, _DECODED_AGAIN_PX[format]) if format in _DECODED_AGAIN_PX else 0
    return max(decoding, _PEAK_BYTES_PER_PIXEL.get(format, 0) * size[0] * size[1])
