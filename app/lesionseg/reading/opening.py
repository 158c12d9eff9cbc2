"""Opening a picture file with Pillow, and the errors for files that cannot be opened."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import ExifTags, Image, ImageSequence, PngImagePlugin

from lesionseg.errors import LesionsegError
from lesionseg.reading import png
from lesionseg.reading.limits import check_size
from lesionseg.reading.signatures import RAW_FILE, describe_other, photo_format

Image.MAX_IMAGE_PIXELS = None  # check_size does this job, and refuses where Pillow would only warn
PngImagePlugin.MAX_TEXT_CHUNK = 16_000_000  # editors leave histories that are longer than the default 1 MB

_WHAT_TO_SEND = "Send one photo as JPEG, PNG, TIFF, BMP, WebP, AVIF, HEIC, JPEG 2000 or DICOM."
_SIGNS_OF_A_CUT = (
    "truncated",
    "premature end",
    "end of file",
    "end of data",
    "not enough",
    "less than expected",
)
_TIFF_IS_THUMBNAIL = 1  # a bit of NewSubfileType
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def _not_an_image(what: str | None) -> LesionsegError:
    cause = f"The file is {what}, not an image that can be read." if what else "The file is not an image."
    return LesionsegError("not_an_image", f"{cause} {_WHAT_TO_SEND}")


def format_of(data: bytes) -> str:
    if not data:
        raise LesionsegError("empty_file", f"The file is empty. {_WHAT_TO_SEND}")
    if name := photo_format(data):
        return name
    raise _not_an_image(describe_other(data))


def cut_off(name: str) -> LesionsegError:
    return LesionsegError(
        "truncated_file",
        f"The {name} file is cut off (truncated): part of it is missing. Copy or export it again.",
    )


def several_pictures(count: int) -> LesionsegError:
    return LesionsegError(
        "multiple_frames",
        f"The file is multi-page or animated: it holds {count} pages or frames. {_WHAT_TO_SEND}",
    )


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Decoders raise all kinds of error on a damaged file, and their texts may quote it. None is passed on."""
    try:
        yield
    except (LesionsegError, MemoryError):
        raise
    except Exception as error:
        if any(sign in str(error).lower() for sign in _SIGNS_OF_A_CUT):
            raise cut_off(name) from None
        message = f"The {name} file is damaged or cut off, and cannot be decoded. Copy or export it again."
        raise LesionsegError("damaged_file", message) from None


def _seek_tiff_photo(image: Image.Image) -> int:
    """Go to the first page that is not a thumbnail, and count such pages."""
    kinds = [page.getexif().get(ExifTags.Base.NewSubfileType, 0) for page in ImageSequence.Iterator(image)]
    pages = [number for number, kind in enumerate(kinds) if not kind & _TIFF_IS_THUMBNAIL]
    image.seek(pages[0] if pages else 0)
    tags = image.getexif()
    if ExifTags.Base.DNGVersion in tags or (not pages and ExifTags.Base.SubIFDs in tags):
        raise _not_an_image(RAW_FILE)  # a TIFF of which only the preview could be decoded
    return len(pages)


def open_picture(data: bytes, name: str, max_pixels: int) -> Image.Image:
    """Decode nothing yet, and refuse what is too large, too small or more than one picture."""
    if name == "HEIF":
        import pillow_heif

        pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    if name == "JPEG":  # an interrupted copy leaves zeros, which Pillow would search one by one for a marker
        data = data.rstrip(b"\0")
    image = Image.open(io.BytesIO(png.checked(data) if name == "PNG" else data), formats=[name])
    frames = _seek_tiff_photo(image) if name == "TIFF" else getattr(image, "n_frames", 1)
    if frames > 1 and name != "JPEG":  # an MPO's further pictures are previews
        raise several_pictures(frames)
    check_size(*image.size, max_pixels)
    return image


def upright_turn(image: Image.Image) -> Image.Transpose | None:
    """What EXIF says is still to be done to the loaded pixels. Like a viewer, ignore EXIF that is damaged."""
    try:
        return UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:
        return None
