"""A result in each format that can be asked for."""

from lesionseg.errors import LesionsegError
from lesionseg.options import Format
from lesionseg.reading.opening import decoding
from lesionseg.results import Measured
from lesionseg.writing.overlay import with_rings
from lesionseg.writing.png import picture_png

MEDIA_TYPES: dict[Format, str] = {
    "json": "application/json",
    "mask": "image/png",
    "overlay": "image/png",
    "geojson": "application/geo+json",
    "dicom-seg": "application/dicom",
}


def export(result: Measured, format: Format) -> bytes:
    """The bytes that the service sends for `format`. Pictures are drawn anew, so they carry no metadata."""
    match format:
        case "json":
            return result.model_dump_json().encode()
        case "mask":
            return result.png
        case "overlay":
            return picture_png(with_rings(result.photo.larger(), result.border.rings))
        case "geojson":
            from lesionseg.writing.geojson import geojson

            return geojson(result)
        case "dicom-seg":
            if result.photo.dicom is None:
                message = (
                    "A DICOM Segmentation must refer to a DICOM image. Send the DICOM file, or ask for format=mask."
                )
                raise LesionsegError("not_dicom", message)
            from lesionseg.writing.dicom_seg import segmentation

            with decoding("DICOM"):
                return segmentation(result, result.photo.dicom)
    raise LesionsegError("bad_parameter", f"format must be one of: {', '.join(MEDIA_TYPES)}.")
