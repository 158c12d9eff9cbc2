"""Parsing a DICOM file. Its pixel data stays where it is, in the file's bytes."""

import copy
import io

import pydicom
from isal import isal_zlib
from pydicom import Dataset, filereader, uid
from pydicom.dataelem import RawDataElement

from lesionseg.errors import LesionsegError
from lesionseg.reading.dicom.attributes import plain
from lesionseg.reading.limits import MAX_BYTES
from lesionseg.reading.opening import cut_off, decoding
from lesionseg.reading.picture import Admit

_LEFT_IN_PLACE_BYTES = 65_536
_MAX_DEFLATED_ATTRIBUTE_BYTES = 2_000_000
_PIXEL_DATA_TAGS = b"\xe0\x7f\x10\x00", b"\x7f\xe0\x00\x10"  # in either byte order
_DEFLATED = uid.DeflatedExplicitVRLittleEndian.encode()
_NOT_DEFLATED = uid.ExplicitVRLittleEndian.encode().ljust(len(_DEFLATED), b"\0")


def _parsed(data: bytes) -> Dataset:
    """An interrupted copy leaves zeros, which pydicom would read as one attribute for every eight."""
    file = io.BytesIO(data if any(tag in data for tag in _PIXEL_DATA_TAGS) else data.rstrip(b"\0") + bytes(8))
    with decoding("DICOM"):
        return filereader.read_partial(file, lambda tag, *_: not tag, _LEFT_IN_PLACE_BYTES, force=True)


def _deflated_from(data: bytes) -> int | None:
    file = io.BytesIO(data)
    with decoding("DICOM"):
        filereader.read_preamble(file, force=True)
        meta = filereader.read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
    return file.tell() if plain(meta, "TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian else None


def _inflated(data: bytes, start: int, most_bytes: int) -> bytes:
    """pydicom would inflate all of it before any limit could be checked."""
    with decoding("DICOM"):
        body = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS).decompress(memoryview(data)[start:], most_bytes)
    return data[:start].replace(_DEFLATED, _NOT_DEFLATED) + body


def pixel_element(dataset: Dataset) -> RawDataElement:
    """Its place in the file and its length."""
    element = dataset.get_item("PixelData", keep_deferred=True)
    if not isinstance(element, RawDataElement) or not element.length:
        message = "The DICOM file has no pixel data: it is cut off, or holds attributes alone. Export it again."
        raise LesionsegError("truncated_file", message)
    return element


def file_bytes(dataset: Dataset) -> bytes:
    return bytes(dataset.buffer.getvalue())


def read_dataset(data: bytes, admit: Admit | None = None) -> Dataset:
    """A deflated file is inflated only as far as the end of its pixel data."""
    if (start := _deflated_from(data)) is None:
        return _parsed(data)
    attributes = _parsed(_inflated(data, start, _MAX_DEFLATED_ATTRIBUTE_BYTES))
    if "PixelData" not in attributes:  # a report, for one
        return attributes
    element = pixel_element(attributes)
    if element.length > MAX_BYTES:
        message = f"The deflated DICOM file holds over {MAX_BYTES // 10**6} MB of pixels. Send a reduced copy."
        raise LesionsegError("too_many_bytes", message)
    if admit:
        admit(2 * element.length)
    return _parsed(_inflated(data, start, element.value_tell + element.length - start))


def pixel_bytes(dataset: Dataset, element: RawDataElement) -> memoryview:
    """Pixel data that is not encapsulated."""
    view = memoryview(file_bytes(dataset))[element.value_tell :][: element.length]
    if len(view) < element.length:
        raise cut_off("DICOM")
    return view


def encoded(dataset: Dataset) -> bytes:
    """A caller's dataset as a file, which is then read like any other. Writing changes a dataset, hence the copy."""
    file = io.BytesIO()
    with decoding("DICOM"):
        own = copy.deepcopy(dataset)
        own.preamble = bytes(128)
        own.ensure_file_meta()
        if not own.file_meta.get("TransferSyntaxUID"):
            big_endian = own.original_encoding[1] is False
            own.file_meta.TransferSyntaxUID = uid.ExplicitVRBigEndian if big_endian else uid.ExplicitVRLittleEndian
        pydicom.dcmwrite(file, own)
    return file.getvalue()
