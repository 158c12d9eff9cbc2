"""The memory that reading a file will need, from its header alone."""

from lesionseg.errors import LesionsegError
from lesionseg.reading.limits import MAX_PIXELS
from lesionseg.reading.opening import format_of
from lesionseg.reading.photo import open_picture, size_within, working_size
from lesionseg.reading.picture import Picture
from lesionseg.reading.reducing import decoder_factor, whole_factor

_LARGEST_WORKING_SIDE_PX = 512
_COPY_BYTES = 11  # a pixel of the copy that is returned: in Pillow's layout, as an array, and on the way between
_PROFILE_BYTES, _TURN_BYTES = 4, 8
_MASK_BYTES = 5  # a pixel, for its brightness, its comparisons and the tracing
_BORDER_BYTES = 100_000_000  # the most intricate border that is accepted


def _header(data: bytes, max_pixels: int, mask: bool) -> tuple[Picture, int]:
    if (name := format_of(data)) != "DICOM":
        return open_picture(data, name, max_pixels), 0
    from lesionseg.reading import dicom  # pydicom is slow to import

    dataset, inflated_bytes = dicom.read_header(data)
    picture = dicom.segmentation(dataset, None, max_pixels) if mask else dicom.photograph(dataset, max_pixels)
    return picture, 2 * inflated_bytes


def _pixels(picture: Picture) -> int:
    return picture.size[0] * picture.size[1]


def memory_needed(data: bytes, max_pixels: int = MAX_PIXELS, longer_side: int | None = 0) -> int:
    """Peak bytes, beyond `data` itself. 0 for a file that reading will refuse by its header.

    `longer_side` is that of the largest copy that will be asked of the photo: None for the full size.
    """
    try:
        picture, inflated_bytes = _header(data, max_pixels, mask=False)
    except LesionsegError:
        return 0
    wanted = working_size(picture.size, _LARGEST_WORKING_SIDE_PX)
    if longer_side != 0:
        wanted = max(wanted, size_within(picture.size, longer_side))
    factor = whole_factor(picture.size, wanted)
    decoded = _pixels(picture) / decoder_factor(picture, factor) ** 2
    turning = _TURN_BYTES * (picture.turn != 1)
    copy = max(_pixels(picture) / factor**2, wanted[0] * wanted[1]) * (
        _COPY_BYTES + _PROFILE_BYTES * bool(picture.profile)
    )
    return int(inflated_bytes + picture.fixed_bytes + decoded * (picture.bytes_per_pixel + turning) + copy)


def mask_memory_needed(data: bytes, max_pixels: int = MAX_PIXELS) -> int:
    """Peak bytes of reading a mask and tracing its border."""
    try:
        picture, inflated_bytes = _header(data, max_pixels, mask=True)
    except LesionsegError:
        return 0
    per_pixel = picture.bytes_per_pixel + _MASK_BYTES
    return int(inflated_bytes + picture.fixed_bytes + _pixels(picture) * per_pixel + _BORDER_BYTES)
