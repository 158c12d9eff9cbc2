"""The memory that reading a file will need, from its header alone."""

from lesionseg.errors import LesionsegError
from lesionseg.reading.limits import MAX_PIXELS
from lesionseg.reading.opening import decoding, format_of, open_picture


def memory_needed(data: bytes, max_pixels: int = MAX_PIXELS, longer_side: int | None = 0) -> int:
    """Peak bytes, beyond `data` itself. 0 for a file that reading will refuse by its header.

    `longer_side` is that of the largest copy that will be asked of the photo: None for the full size.
    """
    try:
        if (name := format_of(data)) == "DICOM":
            from lesionseg.reading.dicom import read_dataset

            dataset = read_dataset(data, max_pixels)
            width, height = dataset.Columns, dataset.Rows
        else:
            with decoding(name):
                width, height = open_picture(data, name, max_pixels).size
    except LesionsegError:
        return 0
    return width * height * (1 if name == "JPEG" and longer_side == 0 else 13)


def mask_memory_needed(data: bytes, max_pixels: int = MAX_PIXELS) -> int:
    """Peak bytes of reading a mask and tracing its border."""
    return memory_needed(data, max_pixels, None)
