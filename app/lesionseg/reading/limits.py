"""The sizes of input that are accepted."""

from lesionseg.errors import LesionsegError

MAX_PIXELS = 210_000_000  # above the 200 megapixels of the largest phone sensors
MAX_BYTES = 320_000_000  # above an uncompressed 100-megapixel photo
MIN_LONGER_SIDE_PX = 128
MIN_SHORTER_SIDE_PX = 64
MAX_SIDE_PX = 65_535  # JPEG's and DICOM's own limit


def check_size(width: int, height: int, max_pixels: int) -> None:
    """Refuse a picture by the size in its header, before anything is decoded."""
    if width * height > max_pixels or max(width, height) > MAX_SIDE_PX:
        raise LesionsegError(
            "too_many_pixels",
            f"The picture is {width} x {height} pixels, above the limit of {max_pixels / 1e6:g} megapixels and "
            f"{MAX_SIDE_PX} pixels a side. Send a reduced copy.",
        )
    if max(width, height) < MIN_LONGER_SIDE_PX or min(width, height) < MIN_SHORTER_SIDE_PX:
        raise LesionsegError(
            "too_small",
            f"The picture is only {width} x {height} pixels, the size of a thumbnail. Send the original, at least "
            f"{MIN_LONGER_SIDE_PX} x {MIN_SHORTER_SIDE_PX} pixels.",
        )
