"""The memory that a decode will need, from the file's header. tests/reading/test_memory.py holds it to real peaks."""

from lesionseg.imaging.arrays import Size
from lesionseg.reading.picture import Picture

_COPY_BYTES = 11  # a pixel of the reduced picture: in Pillow's layout, as an array, and on the way between
_PROFILE_BYTES, _TURN_BYTES = 4, 8
_MASK_BYTES = 5  # a pixel, for its brightness, its comparisons and the tracing
_BORDER_BYTES = 100_000_000  # of the most intricate border that is accepted


def _admit(picture: Picture, more_bytes: float, decoder_factor: int = 1) -> None:
    if picture.admit:
        decoding = picture.size[0] * picture.size[1] / decoder_factor**2 * picture.bytes_per_pixel
        picture.admit(int(picture.held_bytes + picture.fixed_bytes + decoding + more_bytes))


def admit_photo(picture: Picture, decoder_factor: int, copy: Size) -> None:
    """Before a decode that is then reduced to about the size of `copy`."""
    turned = picture.size[0] * picture.size[1] / decoder_factor**2 * _TURN_BYTES * (picture.turn != 1)
    _admit(picture, turned + copy[0] * copy[1] * (_COPY_BYTES + _PROFILE_BYTES * bool(picture.profile)), decoder_factor)


def admit_mask(picture: Picture) -> None:
    """Before a mask is decoded, cut and traced."""
    _admit(picture, picture.size[0] * picture.size[1] * _MASK_BYTES + _BORDER_BYTES)
