"""A finding in each format that can be asked for."""

from lesionseg.analysis.finding import Finding
from lesionseg.errors import LesionsegError
from lesionseg.options import Format
from lesionseg.reading.opening import decoding
from lesionseg.writing.overlay import with_rings
from lesionseg.writing.png import mask_png, picture_png
from lesionseg.writing.reply import Reply

MEDIA_TYPES: dict[Format, str] = {
    "json": "application/json",
    "mask": "image/png",
    "overlay": "image/png",
    "geojson": "application/geo+json",
    "dicom-seg": "application/dicom",
}


def encode(finding: Finding, format: Format) -> bytes:
    """The bytes that the service sends for `format`. Pictures are drawn anew, so they carry no metadata."""
    match format:
        case "json":
            return Reply.of(finding).json()
        case "mask":
            return mask_png(finding.border.runs)
        case "overlay":
            return picture_png(with_rings(finding.photo.larger(), finding.border.rings))
        case "geojson":
            from lesionseg.writing.geojson import geojson

            return geojson(finding)
        case "dicom-seg":
            if finding.photo.dicom is None:
                message = (
                    "A DICOM Segmentation must refer to a DICOM image. Send the DICOM file, or ask for format=mask."
                )
                raise LesionsegError("not_dicom", message)
            from lesionseg.writing.dicom_seg import segmentation

            with decoding("DICOM"):
                return segmentation(finding, finding.photo.dicom)
    raise LesionsegError("bad_parameter", f"format must be one of: {', '.join(MEDIA_TYPES)}.")
