"""A DICOM image's pixel data, in every transfer syntax and colour model that is read."""

import io
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import cv2
import numpy as np
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.encaps import encapsulate, get_frame
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Pixels, Size
from lesionseg.reading.colour import scaled_to_eight_bits, white_of
from lesionseg.reading.dicom.attributes import frame_count, icc_profile, number, plain
from lesionseg.reading.dicom.dataset import file_bytes, pixel_bytes, pixel_element
from lesionseg.reading.formats import jpeg, others
from lesionseg.reading.limits import check_size
from lesionseg.reading.opening import cut_off, decoding
from lesionseg.reading.picture import Picture

_PROGRESSIVE_JPEG = uid.UID("1.2.840.10008.1.2.4.55")  # retired, but img2dcm writes it
_LOSSY_JPEG = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, _PROGRESSIVE_JPEG)
_LOSSLESS_JPEG = (uid.JPEGLossless, uid.JPEGLosslessSV1)  # pydicom's decoders for these are GPL, or can abort
_JPEG_2000 = (uid.JPEG2000Lossless, uid.JPEG2000, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K)
_PLUGINS: dict[str, str] = {  # pydicom's, named so that what else is installed changes nothing
    **dict.fromkeys(uid.UncompressedTransferSyntaxes, ""),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes if find_spec("jpeg_ls") else (), "pyjpegls"),  # optional on Windows
    **dict.fromkeys(_JPEG_2000, "pylibjpeg"),
    uid.RLELossless: "pydicom",
}
TRANSFER_SYNTAXES = (*_LOSSY_JPEG, *_LOSSLESS_JPEG, *map(uid.UID, _PLUGINS))

_YBR = ("YBR_FULL", "YBR_FULL_422")
_COLOUR_MODELS = ("RGB", *_YBR, "YBR_RCT", "YBR_ICT")
_ONE_SAMPLE_MODELS = ("MONOCHROME1", "MONOCHROME2", "PALETTE COLOR")
_JPEG_LS_FRAME_MARKER, _END_MARKER = b"\xff\xf7", b"\xff\xd9"


def _unsupported_encoding() -> LesionsegError:
    return LesionsegError(
        "unsupported_encoding",
        "The DICOM file's compression is not supported. Send it uncompressed or deflated, or as 8-bit JPEG, "
        f"{'JPEG-LS, ' if uid.JPEGLSLossless in _PLUGINS else ''}JPEG 2000, HTJ2K or RLE.",
    )


def _another_size() -> LesionsegError:
    message = "The DICOM file's picture has another size than its attributes state. Export it again."
    return LesionsegError("damaged_file", message)


def _syntax(dataset: Dataset) -> str:
    found = uid.ImplicitVRLittleEndian if dataset.original_encoding[0] else uid.ExplicitVRLittleEndian
    return plain(dataset.file_meta, "TransferSyntaxUID") or found


def size_of(dataset: Dataset) -> Size:
    return number(dataset, "Columns"), number(dataset, "Rows")


def _frame(dataset: Dataset, element: RawDataElement, index: int = 0) -> bytes:
    file, count = io.BytesIO(file_bytes(dataset)), frame_count(dataset)
    file.seek(element.value_tell)
    with decoding("DICOM"):
        return get_frame(file, index, number_of_frames=count)


def _checked_stream(frame: bytes, syntax: str, size: Size) -> bytes:
    """The decoders trust the stream's own size, and spend seconds on a stream that has no end."""
    if syntax != uid.RLELossless:
        if _END_MARKER not in frame[-16:]:
            raise cut_off("DICOM")
        start = frame.find(_JPEG_LS_FRAME_MARKER) + 5
        jpeg_ls_size = int.from_bytes(frame[start + 2 : start + 4]), int.from_bytes(frame[start : start + 2])
        if size != (others.jpeg_2000(frame).size if syntax in _JPEG_2000 else jpeg_ls_size):
            raise _another_size()
    return encapsulate([frame])


def frame_samples(dataset: Dataset, element: RawDataElement, model: str, index: int = 0) -> Pixels:
    """A frame's values as they are stored, by pydicom's decoders. Uncompressed ones are a view of the file."""
    syntax, (width, height), frames = _syntax(dataset), size_of(dataset), frame_count(dataset)
    channels, allocated = number(dataset, "SamplesPerPixel"), number(dataset, "BitsAllocated")
    source: bytes | memoryview
    if syntax not in _PLUGINS:
        raise _unsupported_encoding()
    if native := syntax in uid.UncompressedTransferSyntaxes:
        source = pixel_bytes(dataset, element)
        excess = len(source) - frames * width * height * channels * allocated // 8
        if excess >= min(width, height):
            raise _another_size()  # more than padding: the rows would be read askew
        if model == "YBR_FULL_422" and excess >= 0:
            model = "YBR_FULL"  # decompressed by a program that left the attribute as it was
    else:
        source, index, frames = _checked_stream(_frame(dataset, element, index), syntax, (width, height)), 0, 1
    layout: dict[str, Any] = {
        "rows": height,
        "columns": width,
        "number_of_frames": frames,
        "samples_per_pixel": channels,
        "planar_configuration": number(dataset, "PlanarConfiguration", 0),
        "photometric_interpretation": model,
        "bits_allocated": allocated,
        "bits_stored": allocated if native else number(dataset, "BitsStored", allocated),
        "pixel_representation": 0,
        "pixel_keyword": "PixelData",
        "pixel_vr": element.VR or "OW",
        "correct_unused_bits": False,
        "view_only": native and model != "YBR_FULL_422" and allocated > 1,
    }
    with decoding("DICOM"):
        return get_decoder(syntax).as_array(source, index=index, raw=True, decoding_plugin=_PLUGINS[syntax], **layout)[
            0
        ]


def _used_bits(dataset: Dataset, values: Pixels) -> tuple[Pixels, int]:
    """The bits that BitsStored and HighBit mark out, and their number."""
    allocated = 8 * values.itemsize
    bits = min(allocated, number(dataset, "BitsStored", 0) or allocated)
    shift = min(allocated, number(dataset, "HighBit", 0) + 1) - bits
    if bits == allocated or values.max() < 2**bits:  # all in the low bits, whatever HighBit says
        return values, bits
    return (values >> shift if shift > 0 else values) & 2**bits - 1, bits


def _eight_bit(dataset: Dataset, values: Pixels, model: str) -> Pixels:
    values, bits = _used_bits(dataset, values)
    if model == "PALETTE COLOR":
        with decoding("DICOM"):
            values = apply_color_lut(values, dataset)[..., :3]
        bits = 8 * values.itemsize  # tables of 16-bit entries often hold fewer bits
    pixels = scaled_to_eight_bits(values, white_of(values) if bits == 16 else 2**bits - 1)
    if model in _YBR:  # pydicom's own conversion takes many times longer
        luma, blue, red = cv2.split(pixels)
        return cv2.cvtColor(cv2.merge([luma, red, blue]), cv2.COLOR_YCrCb2RGB)
    return pixels


def _load(dataset: Dataset, element: RawDataElement, model: str, lossless_jpeg: Picture | None) -> Pixels:
    values = np.asarray(lossless_jpeg.load()) if lossless_jpeg else frame_samples(dataset, element, model)
    if values.shape[2:] != ((3,) if model in _COLOUR_MODELS else ()):
        raise _another_size()
    return _eight_bit(dataset, values, model)


def _jpeg_frame(dataset: Dataset, element: RawDataElement, model: str, lossy: bool) -> Picture:
    """Files often name the wrong colour model, so a lossy stream's own word counts where it has one."""
    if number(dataset, "BitsStored", 8) > 8:
        raise _unsupported_encoding()
    frame = _frame(dataset, element)
    picture = jpeg.opened(jpeg.unconverted(frame, unless_marked=lossy) if model == "RGB" or not lossy else frame)
    if picture.size != size_of(dataset):
        raise _another_size()
    return replace(picture, fixed_bytes=picture.fixed_bytes + len(frame))


def picture_of(dataset: Dataset, max_pixels: int) -> Picture:
    """Rows and columns are upright by definition, so any EXIF orientation inside a frame is ignored."""
    element, size, profile = pixel_element(dataset), size_of(dataset), icc_profile(dataset)
    check_size(*size, max_pixels)
    syntax, model = _syntax(dataset), plain(dataset, "PhotometricInterpretation")
    inverted = model == "MONOCHROME1"
    if syntax in _LOSSY_JPEG:
        frame = _jpeg_frame(dataset, element, model, lossy=True)
        return replace(frame, profile=profile or frame.profile, turn=1, orientation=1, white_is_zero=inverted)
    allocated, channels = number(dataset, "BitsAllocated"), number(dataset, "SamplesPerPixel")
    known = model in (_COLOUR_MODELS if channels == 3 else _ONE_SAMPLE_MODELS if channels == 1 else ())
    if not known or allocated not in (8, 16) or number(dataset, "PixelRepresentation", 0):
        raise LesionsegError(
            "unsupported_pixels",
            "The DICOM file's kind of pixel is not supported. Send RGB, YBR_FULL, palette or grey, unsigned, "
            "with 8 or 16 bits.",
        )
    lossless_jpeg = _jpeg_frame(dataset, element, model, lossy=False) if syntax in _LOSSLESS_JPEG else None
    native, stored_bytes = syntax in uid.UncompressedTransferSyntaxes, channels * allocated // 8
    decoder_bytes = 0 if native else 3 * stored_bytes + 4 * channels * (syntax in _JPEG_2000)
    as_it_is = model in ("RGB", "MONOCHROME2", "YBR_RCT", "YBR_ICT") and allocated == 8
    planes = number(dataset, "PlanarConfiguration", 0)
    return Picture(
        "DICOM",
        size,
        partial(_load, dataset, element, model, lossless_jpeg),
        bytes_per_pixel=decoder_bytes + (0 if as_it_is and not planes else 12 + stored_bytes),
        profile=profile,
        white_is_zero=inverted,
        fixed_bytes=0 if native else 3 * len(file_bytes(dataset)),
    )
