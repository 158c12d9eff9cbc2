"""What every source has in common: a header that has been read, and pixels that are decoded on demand."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from PIL import ExifTags, Image

from lesionseg.imaging.arrays import Box, Pixels, Size
from lesionseg.reading.opening import damaged

type Samples = Image.Image | Pixels  # an array is grey, RGB or RGBA, in the type that the file stores
type Admit = Callable[[int], None]  # told the peak bytes before each decode; it may wait or raise

_TURNS = {  # by EXIF's number: whether to swap the axes, then mirror x, then mirror y; and Pillow's name for that
    2: (False, True, False, Image.Transpose.FLIP_LEFT_RIGHT),
    3: (False, True, True, Image.Transpose.ROTATE_180),
    4: (False, False, True, Image.Transpose.FLIP_TOP_BOTTOM),
    5: (True, False, False, Image.Transpose.TRANSPOSE),
    6: (True, True, False, Image.Transpose.ROTATE_270),
    7: (True, True, True, Image.Transpose.TRANSVERSE),
    8: (True, False, True, Image.Transpose.ROTATE_90),
}


@dataclass(frozen=True)
class Picture:
    """`load` and `load_reduced` are partials of plain functions, so that a Picture can be pickled."""

    format: str
    size: Size  # of what `load` returns
    load: Callable[[], Samples]
    bytes_per_pixel: float = 0  # the peak of decoding it and making it 8-bit
    profile: bytes | None = None
    turn: int = 1  # EXIF's number for what makes the loaded samples upright
    orientation: int = 1  # the turn that programs which ignore EXIF leave undone
    white: int | None = None  # where the file states it
    white_is_zero: bool = False
    load_reduced: Callable[[int, bool], Samples] | None = None  # at 1/1, 1/2, 1/4 or 1/8 size; whether grey will do
    fixed_bytes: int = 0  # what decoding needs at any size
    held_bytes: int = 0  # what the picture holds beyond its file
    admit: Admit | None = None

    def checked(self, samples: Samples, factor: int = 1) -> Samples:
        """A damaged file's decoder may go by another header than the one that was read."""
        if size_of(samples) != (-(-self.size[0] // factor), -(-self.size[1] // factor)):
            raise damaged(self.format)
        return samples

    @property
    def upright_size(self) -> Size:
        return turned_size(self.size, self.turn)

    def stored_box(self, upright: Box) -> Box:
        """Where a box of the upright picture lies in the loaded samples."""
        swap, mirror_x, mirror_y = _TURNS.get(self.turn, (False,) * 3)[:3]
        left, top, width, height = upright
        left = self.upright_size[0] - left - width if mirror_x else left
        top = self.upright_size[1] - top - height if mirror_y else top
        return (top, left, height, width) if swap else (left, top, width, height)


def size_of(samples: Samples) -> Size:
    return samples.size if isinstance(samples, Image.Image) else (samples.shape[1], samples.shape[0])


def _same(samples: Samples) -> Samples:
    return samples


def held(samples: Samples) -> Callable[[], Samples]:
    """A `load` for samples that are decoded already."""
    return partial(_same, samples)


def turn_of(info: Mapping[Any, Any]) -> int:
    """The orientation in EXIF or XMP, given under Pillow's names. Like a viewer, ignore what is damaged."""
    if not any(info.get(name) for name in ("exif", "xmp", "Raw profile type exif", "XML:com.adobe.xmp")):
        return 1
    holder = Image.Image()
    holder.info = dict(info)
    try:
        return known_turn(holder.getexif().get(ExifTags.Base.Orientation))
    except Exception:
        return 1


def known_turn(number: object) -> int:
    return next((turn for turn in _TURNS if turn == number), 1)


def turned_size(size: Size, turn: int) -> Size:
    return (size[1], size[0]) if turn in _TURNS and _TURNS[turn][0] else size


def turned(samples: Samples, turn: int) -> Any:
    """An image of an image, and a view of an array."""
    if turn not in _TURNS:
        return samples
    swap, mirror_x, mirror_y, name = _TURNS[turn]
    if isinstance(samples, Image.Image):
        return samples.transpose(name)
    return (samples.swapaxes(0, 1) if swap else samples)[:: -1 if mirror_y else 1, :: -1 if mirror_x else 1]
