"""A file's format, and the errors for files that cannot be opened."""

from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

from lesionseg.errors import LesionsegError
from lesionseg.reading.signatures import describe_other, photo_format

_WHAT_TO_SEND = "Send one photo as JPEG, PNG, TIFF, BMP, WebP, AVIF, HEIC, JPEG 2000 or DICOM."
_SIGNS_OF_A_CUT = ("truncated", "premature end", "end of file", "end of data", "not enough", "less than expected")
_SIGNS_OF_NO_MEMORY = ("insufficient memory", "out of memory", "bad_alloc", "unable to allocate", "decoder error -9")


def not_an_image(what: str | None) -> LesionsegError:
    cause = f"The file is {what}, not an image that can be read." if what else "The file is not an image."
    return LesionsegError("not_an_image", f"{cause} {_WHAT_TO_SEND}")


def format_of(data: bytes) -> str:
    if not data:
        raise LesionsegError("empty_file", f"The file is empty. {_WHAT_TO_SEND}")
    if name := photo_format(data):
        return name
    raise not_an_image(describe_other(data))


def cut_off(name: str) -> LesionsegError:
    return LesionsegError(
        "truncated_file",
        f"The {name} file is cut off (truncated): part of it is missing. Copy or export it again.",
    )


def damaged(name: str) -> LesionsegError:
    message = f"The {name} file is damaged or cut off, and cannot be decoded. Copy or export it again."
    return LesionsegError("damaged_file", message)


def past_pillows_limit(name: str) -> LesionsegError:
    """Only in another program's process, where that limit is not ours to lift."""
    message = f"The {name} picture has more pixels than Pillow may read here. Raise `PIL.Image.MAX_IMAGE_PIXELS`."
    return LesionsegError("too_many_pixels", message)


def check_one_picture(count: int) -> None:
    if count > 1:
        message = f"The file is multi-page or animated: it holds {count} pages or frames. {_WHAT_TO_SEND}"
        raise LesionsegError("multiple_frames", message)


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Libraries raise all kinds of error on a damaged file, and their texts may quote it. None is passed on.

    Put only a library's calls inside, or a fault of ours would be blamed on the file.
    """
    try:
        yield
    except LesionsegError, MemoryError, ImportError:
        raise
    except Image.DecompressionBombError:
        raise past_pillows_limit(name) from None
    except Exception as error:
        text = str(error).lower()
        if any(sign in text for sign in _SIGNS_OF_NO_MEMORY):
            raise MemoryError from None
        raise (cut_off if any(sign in text for sign in _SIGNS_OF_A_CUT) else damaged)(name) from None
