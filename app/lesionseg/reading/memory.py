"""The memory that a decode will need, from the file's header. tests/reading/test_memory.py holds it to real peaks."""

import math

from lesionseg.imaging.arrays import Size
from lesionseg.reading.picture import Picture

_COPY_BYTES = 12  # a pixel of the reduced picture: in Pillow's layout, as an array, and on the way between
_PROFILE_BYTES, _TURN_BYTES = 4, 8
_ROW_SUM_BYTES = 20  # a pixel, once the rows alone are reduced
_MASK_BYTES = 5  # a pixel, for its brightness, its comparisons and the tracing
_COLOUR_MASK_BYTES = 10
_BORDER_BYTES = 100_000_000  # of the most intricate border that is accepted


def _admit(picture: Picture, more_bytes: float, decoder_factor: int = 1) -> None:
    if picture.admit:
        decoding = picture.size[0] * picture.size[1] / decoder_factor**2 * picture.bytes_per_pixel
        picture.admit(int(picture.held_bytes + picture.fixed_bytes + decoding + more_bytes))


def admit_photo(picture: Picture, decoder_factor: int, copy: Size) -> None:
    """Before a decode that is then reduced to about the size of `copy`."""
    decoded, reduced = picture.size[0] * picture.size[1] / decoder_factor**2, copy[0] * copy[1]
    copying = reduced * (_COPY_BYTES + _PROFILE_BYTES * bool(picture.profile))
    summing = _ROW_SUM_BYTES * math.sqrt(decoded * reduced) if decoded > 25 * reduced else 0
    _admit(picture, decoded * _TURN_BYTES * (picture.turn != 1) + copying + summing, decoder_factor)


def admit_mask(picture: Picture) -> None:
    """Before a mask is decoded, cut and traced."""
    more_per_pixel = max(_MASK_BYTES, _COLOUR_MASK_BYTES - picture.bytes_per_pixel)
    _admit(picture, picture.size[0] * picture.size[1] * more_per_pixel + _BORDER_BYTES)
