"""A finding in each format that can be asked for."""

from lesionseg.analysis.finding import Finding
from lesionseg.errors import LesionsegError
from lesionseg.options import Format, PictureOptions
from lesionseg.writing.crop import crop
from lesionseg.writing.jpeg import picture_jpeg
from lesionseg.writing.overlay import overlay
from lesionseg.writing.png import mask_png, picture_png
from lesionseg.writing.reply import Reply

MEDIA_TYPES: dict[Format, str] = {
    "json": "application/json",
    "mask": "image/png",
    "overlay": "image/png",
    "overlay-jpeg": "image/jpeg",
    "crop": "image/png",
    "crop-jpeg": "image/jpeg",
    "geojson": "application/geo+json",
    "dicom-seg": "application/dicom",
    "dicom-sr": "application/dicom",
    "dicom-sc": "application/dicom",
}
_PLAIN = PictureOptions()


def encode(finding: Finding, format: Format, picture: PictureOptions = _PLAIN) -> bytes:
    """The bytes that the service sends for `format`. Pictures are drawn anew, so they carry no metadata."""
    compressed = picture_jpeg if MEDIA_TYPES.get(format) == "image/jpeg" else picture_png
    match format:
        case "json":
            return Reply.of(finding).json()
        case "mask":
            return mask_png(finding.border.runs)
        case "overlay" | "overlay-jpeg":
            return compressed(overlay(finding.photo.larger(), finding, picture))
        case "crop" | "crop-jpeg":
            return compressed(crop(finding, picture.margin))
        case "geojson":
            from lesionseg.writing.geojson import geojson

            return geojson(finding)
        case "dicom-seg" | "dicom-sr" | "dicom-sc":
            from lesionseg.writing.dicom import dicom_file  # highdicom is slow to import

            return dicom_file(finding, format)
    raise LesionsegError("bad_parameter", f"format must be one of: {', '.join(MEDIA_TYPES)}.")
