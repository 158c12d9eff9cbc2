"""DICOM photographs, read tolerantly. No error quotes a value from the file."""

import io
import math
from contextlib import suppress

import cv2
import numpy as np
import pydicom
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import get_frame
from pydicom.pixels import apply_color_lut, get_decoder

from lesionseg.arrays import Pixels, Spacing
from lesionseg.errors import LesionsegError
from lesionseg.limits import check_size
from lesionseg.reading.opening import cut_off, decoding, open_picture, several_pictures
from lesionseg.reading.reducing import Decoded, SizeRule, from_image, from_jpeg

PHOTOGRAPHS = (
    uid.DermoscopicPhotographyImageStorage,
    uid.VLPhotographicImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
)
_SCANNERS = ("CT", "MR", "PT", "NM", "US", "CR", "DX", "MG", "XA", "RF")
_LOSSY_JPEG = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
_LOSSLESS_JPEG = (uid.JPEGLossless, uid.JPEGLosslessSV1)
_ADOBE_MARKER_FOR_RGB = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x00"
_UNDEFINED_LENGTH = 0xFFFFFFFF
_WHAT_TO_SEND = "Send a Dermoscopic Photography, VL Photographic or Secondary Capture image of the skin."


def plain(dataset: Dataset, keyword: str) -> str:
    """An ASCII attribute as text, without the quote marks that the SIIM-ISIC 2020 files have. Empty if absent."""
    element = dataset.get_item(keyword)
    value = None if element is None else element.value
    if isinstance(value, bytes):
        value = value.decode("ascii", "replace")
    return "" if value is None else str(value).replace('"', "").strip(" \0")


def sop_class(dataset: Dataset) -> str:
    return plain(dataset, "SOPClassUID") or plain(dataset.file_meta, "MediaStorageSOPClassUID")


def _refuse_all_but_photographs(dataset: Dataset) -> None:
    kind, modality = sop_class(dataset), plain(dataset, "Modality")
    if modality in _SCANNERS:
        what = f"a scan ({modality})"
    elif kind and kind not in PHOTOGRAPHS:
        names = {value: name for name, value in vars(uid).items() if isinstance(value, uid.UID)}
        what = f"of the class {names[kind]}" if kind in names else "of an unknown class"  # type: ignore[index]
    else:
        return
    raise LesionsegError(
        "not_a_photograph", f"The DICOM file is {what}, not a photograph. {_WHAT_TO_SEND}", 415
    )


def _unsupported_encoding() -> LesionsegError:
    return LesionsegError(
        "unsupported_encoding",
        "The DICOM file's compression is not supported. Send it uncompressed, or as JPEG, JPEG-LS, JPEG 2000 or RLE.",
        415,
    )


def read_dataset(data: bytes, max_pixels: int) -> Dataset:
    if uid.DeflatedExplicitVRLittleEndian.encode() in data[:1024]:
        raise _unsupported_encoding()  # it would be inflated whole before any limit could be checked
    with decoding("DICOM"):
        dataset = pydicom.dcmread(io.BytesIO(data), force=True)
        _refuse_all_but_photographs(dataset)
        element = dataset.get_item("PixelData")
        if element is None:
            message = (
                "The DICOM file has no pixel data: it is cut off, or holds attributes alone. Export it again."
            )
            raise LesionsegError("truncated_file", message)
        check_size(dataset.Columns, dataset.Rows, max_pixels)
        if (frames := int(plain(dataset, "NumberOfFrames") or 1)) > 1:
            raise several_pictures(frames)
        if _UNDEFINED_LENGTH != getattr(element, "length", 0) > len(element.value):
            raise cut_off("DICOM")
        if "TransferSyntaxUID" not in dataset.file_meta:
            implicit = dataset.original_encoding[0]
            dataset.file_meta.TransferSyntaxUID = (
                uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
            )
        return dataset


def spacing_of(dataset: Dataset) -> Spacing | None:
    """PixelSpacing, which lists the rows' spacing first. ImagerPixelSpacing is the sensor's, not the skin's."""
    with suppress(ValueError):
        between_rows, between_columns = map(float, plain(dataset, "PixelSpacing").split("\\"))
        if all(math.isfinite(mm) and 1e-6 <= mm <= 1e3 for mm in (between_rows, between_columns)):
            return between_columns, between_rows
    return None


def _profile(dataset: Dataset) -> bytes | None:
    holders = (dataset, *dataset.get("OpticalPathSequence", ()))
    return next((holder.ICCProfile for holder in holders if "ICCProfile" in holder), None)


def _open_frame(dataset: Dataset, name: str, max_pixels: int) -> tuple[Image.Image, bytes]:
    frame = get_frame(dataset.PixelData, 0, number_of_frames=1)
    header = open_picture(frame, name, max_pixels)
    if header.size != (dataset.Columns, dataset.Rows):
        message = "The DICOM file's picture has another size than its attributes state. Export it again."
        raise LesionsegError("damaged_file", message)
    return header, frame


def _says_nothing_of_colour(header: Image.Image) -> bool:
    """A JPEG stream with no JFIF or Adobe marker and no subsampling may hold RGB or YCbCr."""
    sampling = {tuple(layer[1:3]) for layer in getattr(header, "layer", ())}
    return header.mode == "RGB" and not {"jfif", "adobe"} & header.info.keys() and len(sampling) == 1


def _stored_pixels(dataset: Dataset, syntax: str, photometric: str, max_pixels: int) -> Pixels:
    """The whole picture as 8-bit RGB or grey."""
    if syntax in _LOSSLESS_JPEG:
        if dataset.BitsAllocated != 8:
            raise _unsupported_encoding()
        frame = _open_frame(dataset, "JPEG", max_pixels)[1]
        if not frame.rstrip(b"\0\xff").endswith(b"\xff\xd9"):
            raise cut_off("DICOM")
        header = open_picture(_as_stored(frame), "JPEG", max_pixels)
        pixels = np.asarray(header)
        if photometric.startswith("YBR"):
            pixels = cv2.cvtColor(pixels[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    else:
        if syntax in uid.JPEG2000TransferSyntaxes:
            _open_frame(dataset, "JPEG2000", max_pixels)
        try:
            available = get_decoder(syntax).is_available
        except NotImplementedError:
            available = False
        if not available:
            raise _unsupported_encoding()
        pixels = pydicom.pixels.pixel_array(dataset, index=0, raw=photometric.startswith("YBR_FULL"))
        if photometric.startswith("YBR_FULL"):  # pydicom's own conversion takes many times longer
            pixels = cv2.cvtColor(np.ascontiguousarray(pixels[..., [0, 2, 1]]), cv2.COLOR_YCrCb2RGB)
    bits = dataset.BitsStored
    if photometric == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)
        bits = 16 if pixels.max() > 255 else 8
    if pixels.dtype != np.uint8 or bits != 8:
        pixels = cv2.convertScaleAbs(pixels, alpha=255 / (2**bits - 1))
    return pixels


def _as_stored(frame: bytes) -> bytes:
    """The JPEG stream, marked so that the decoder converts no colours."""
    if frame[2:4] == b"\xff\xe0":  # a JFIF marker would overrule ours
        frame = frame[:2] + frame[4 + int.from_bytes(frame[4:6]) :]
    return frame[:2] + _ADOBE_MARKER_FOR_RGB + frame[2:]


def decode(dataset: Dataset, max_pixels: int, rule: SizeRule) -> Decoded:
    """Rows and columns are upright by definition, so any EXIF orientation inside a frame is ignored."""
    with decoding("DICOM"):
        syntax, photometric = (
            plain(dataset.file_meta, "TransferSyntaxUID"),
            plain(dataset, "PhotometricInterpretation"),
        )
        if syntax in _LOSSY_JPEG:
            header, frame = _open_frame(dataset, "JPEG", max_pixels)
            if photometric == "RGB" and _says_nothing_of_colour(header):
                frame = _as_stored(frame)
                header = open_picture(frame, "JPEG", max_pixels)
            decoded = from_jpeg(header, frame, rule, _profile(dataset) or header.info.get("icc_profile"))
        else:
            image = Image.fromarray(_stored_pixels(dataset, syntax, photometric, max_pixels))
            decoded = from_image(image, rule, _profile(dataset))
        return Decoded(255 - decoded.pixels, None, decoded.size) if photometric == "MONOCHROME1" else decoded
