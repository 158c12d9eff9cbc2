"""A DICOM photograph's pixel data, in every transfer syntax and colour model that is read."""

import struct
from typing import Any

import cv2
import numpy as np
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import get_frame
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Pixels
from lesionseg.reading.colour import scaled_to_eight_bits
from lesionseg.reading.dicom.attributes import icc_profile, plain
from lesionseg.reading.opening import cut_off, decoding, open_picture
from lesionseg.reading.reducing import Decoded, SizeRule, from_image, from_jpeg, reduced_jpeg

_PROGRESSIVE_JPEG = "1.2.840.10008.1.2.4.55"  # retired, but img2dcm writes it
_LOSSY_JPEG = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, _PROGRESSIVE_JPEG)
_LOSSLESS_JPEG = (uid.JPEGLossless, uid.JPEGLosslessSV1)
_JPEG_2000 = (uid.JPEG2000Lossless, uid.JPEG2000)
_BY_PYDICOM = (*uid.UncompressedTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, uid.RLELossless)
_YBR = ("YBR_FULL", "YBR_FULL_422")
_COLOUR_MODELS = ("RGB", *_YBR, "YBR_RCT", "YBR_ICT", "MONOCHROME1", "MONOCHROME2", "PALETTE COLOR")
_JPEG_LS_FRAME_MARKER = b"\xff\xf7"
_JFIF_MARKER = b"\xff\xe0"
_ADOBE_MARKER_FOR_RGB = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x00"


def unsupported_encoding() -> LesionsegError:
    return LesionsegError(
        "unsupported_encoding",
        "The DICOM file's compression is not supported. Send it uncompressed, or as 8-bit JPEG, JPEG-LS, "
        "JPEG 2000 or RLE.",
    )


def _another_size() -> LesionsegError:
    message = "The DICOM file's picture has another size than its attributes state. Export it again."
    return LesionsegError("damaged_file", message)


def _syntax(dataset: Dataset) -> str:
    found = uid.ImplicitVRLittleEndian if dataset.original_encoding[0] else uid.ExplicitVRLittleEndian
    return plain(dataset.file_meta, "TransferSyntaxUID") or found


def _frame(dataset: Dataset) -> bytes:
    return get_frame(dataset.PixelData, 0, number_of_frames=1)


def _header(dataset: Dataset, frame: bytes, name: str, max_pixels: int) -> Image.Image:
    header = open_picture(frame, name, max_pixels)
    if header.size != (dataset.Columns, dataset.Rows):
        raise _another_size()
    return header


def _check_jpeg_ls(dataset: Dataset) -> None:
    """The decoder trusts the stream's own size, and spends seconds on a stream that has no end."""
    frame = _frame(dataset)
    if b"\xff\xd9" not in frame[-16:]:
        raise cut_off("DICOM")
    if struct.unpack_from(">HH", frame, frame.index(_JPEG_LS_FRAME_MARKER) + 5) != (dataset.Rows, dataset.Columns):
        raise _another_size()


def _says_nothing_of_colour(header: Image.Image) -> bool:
    """A JPEG stream with no JFIF or Adobe marker and no subsampling may hold RGB or YCbCr."""
    sampling = {tuple(layer[1:3]) for layer in getattr(header, "layer", ())}
    return header.mode == "RGB" and not {"jfif", "adobe"} & header.info.keys() and len(sampling) == 1


def _unconverted(frame: bytes) -> bytes:
    """The JPEG stream, marked so that the decoder converts no colours."""
    if frame[2:4] == _JFIF_MARKER:  # it would overrule ours
        frame = frame[:2] + frame[4 + int.from_bytes(frame[4:6]) :]
    return frame[:2] + _ADOBE_MARKER_FOR_RGB + frame[2:]


def _from_lossy_jpeg(dataset: Dataset, model: str, max_pixels: int, rule: SizeRule) -> Decoded:
    """Files often name the wrong colour model, so the stream's own word counts where it has one."""
    header = _header(dataset, frame := _frame(dataset), "JPEG", max_pixels)
    if model == "RGB" and _says_nothing_of_colour(header):
        header = _header(dataset, frame := _unconverted(frame), "JPEG", max_pixels)
    return from_jpeg(header, frame, rule, icc_profile(dataset) or header.info.get("icc_profile"))


def _samples(dataset: Dataset, syntax: str, model: str, bits: int, max_pixels: int) -> Pixels:
    """The values as they are stored, in the file's colour model."""
    if syntax in _LOSSLESS_JPEG:
        header = _header(dataset, frame := _unconverted(_frame(dataset)), "JPEG", max_pixels)
        return np.asarray(reduced_jpeg(header, frame, header.size)[0])
    if syntax in _JPEG_2000:
        _header(dataset, _frame(dataset), "JPEG2000", max_pixels)
    elif syntax in uid.JPEGLSTransferSyntaxes:
        _check_jpeg_ls(dataset)
    elif syntax not in _BY_PYDICOM:
        raise unsupported_encoding()
    whole_bytes = dataset.Rows * dataset.Columns * dataset.SamplesPerPixel * dataset.BitsAllocated // 8
    excess = len(dataset.PixelData) - whole_bytes
    if syntax in uid.UncompressedTransferSyntaxes and excess >= min(dataset.Rows, dataset.Columns):
        raise _another_size()  # more than padding: the rows would be read askew
    if model == "YBR_FULL_422" and excess >= 0:
        model = "YBR_FULL"  # decompressed by a program that left the attribute as it was
    layout: dict[str, Any] = {
        "rows": dataset.Rows,
        "columns": dataset.Columns,
        "number_of_frames": 1,
        "samples_per_pixel": dataset.SamplesPerPixel,
        "planar_configuration": dataset.get("PlanarConfiguration") or 0,
        "photometric_interpretation": model,
        "bits_allocated": dataset.BitsAllocated,
        "bits_stored": bits,
        "pixel_representation": 0,
        "pixel_keyword": "PixelData",
        "pixel_vr": dataset["PixelData"].VR,
    }
    return get_decoder(syntax).as_array(dataset.PixelData, index=0, raw=True, **layout)[0]


def _picture(dataset: Dataset, syntax: str, model: str, max_pixels: int) -> Image.Image:
    """The whole picture as 8-bit RGB or grey."""
    if model not in _COLOUR_MODELS or dataset.BitsAllocated not in (8, 16) or dataset.get("PixelRepresentation"):
        raise LesionsegError(
            "unsupported_pixels",
            "The DICOM file's kind of pixel is not supported. Send RGB, YBR_FULL, palette or grey, unsigned, "
            "with 8 or 16 bits.",
        )
    bits = dataset.get("BitsStored") or dataset.BitsAllocated
    pixels = _samples(dataset, syntax, model, bits, max_pixels)
    if model == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)
        bits = 16 if pixels.max() > 255 else 8  # tables of 16-bit entries often hold 8-bit values
    pixels = scaled_to_eight_bits(pixels, 2**bits - 1)
    if model in _YBR:  # pydicom's own conversion takes many times longer
        pixels = cv2.cvtColor(np.ascontiguousarray(pixels[..., [0, 2, 1]]), cv2.COLOR_YCrCb2RGB)
    return Image.fromarray(pixels)


def decode(dataset: Dataset, max_pixels: int, rule: SizeRule) -> Decoded:
    """Rows and columns are upright by definition, so any EXIF orientation inside a frame is ignored."""
    with decoding("DICOM"):
        syntax, model = _syntax(dataset), plain(dataset, "PhotometricInterpretation")
        if syntax in _LOSSY_JPEG + _LOSSLESS_JPEG and (dataset.get("BitsStored") or 8) > 8:
            raise unsupported_encoding()
        if syntax in _LOSSY_JPEG:
            decoded = _from_lossy_jpeg(dataset, model, max_pixels, rule)
        else:
            decoded = from_image(_picture(dataset, syntax, model, max_pixels), rule, icc_profile(dataset))
        return Decoded(255 - decoded.pixels, None, decoded.size) if model == "MONOCHROME1" else decoded
