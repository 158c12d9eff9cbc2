"""What a file is, by its first bytes. Names and content types are never trusted."""

import re

HEAD_BYTES = 132
RAW_FILE = "a camera's raw file"

_PHOTOS = {
    "DICOM": rb".{128}DICM|[\x02\x08]\x00[\x00-\x18]\x00([A-Z]{2}|.\x00\x00\x00)",  # with and without a preamble
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00",
    "GIF": rb"GIF8[79]a",
    "WEBP": rb"RIFF.{4}WEBP",
    "AVIF": rb".{4}ftyp(.{4}){0,6}avi[fs]",
    "HEIF": rb".{4}ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
    "JPEG2000": rb"\x00\x00\x00\x0cjP  |\xff\x4f\xff\x51",
}
_OTHERS = {
    "a PDF document": rb"\s*%PDF",
    RAW_FILE: rb"II\*\x00.{4}CR|.{4}ftypcrx |FUJIFILMCCD|IIRO|IIU\x00",
    "a video": rb".{4}(ftyp(?!avi[fs]|hei|hev|mif1|msf1)|moov|mdat)|RIFF.{4}AVI |\x1a\x45\xdf\xa3|\x00\x00\x01\xba|\x30\x26\xb2\x75",  # noqa: E501
    "a zip archive or an office document": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "a JPEG XL picture": rb"\xff\x0a|\x00\x00\x00\x0cJXL ",
    "a web page or a drawing (HTML, SVG or XML)": rb"(?i)\s*<(!doctype|html|svg|\?xml)",
    "text, perhaps JSON or base64": rb"[\t\r\n -~]+\Z",
}


def _first_match(patterns: dict[str, bytes], data: bytes) -> str | None:
    head = data[:HEAD_BYTES]
    return next((name for name, pattern in patterns.items() if re.match(pattern, head, re.DOTALL)), None)


def photo_format(data: bytes) -> str | None:
    """Pillow's name for the format, or DICOM; None for anything that is not read."""
    name = _first_match(_PHOTOS, data)
    return None if name == "TIFF" and describe_other(data) else name


def describe_other(data: bytes) -> str | None:
    return _first_match(_OTHERS, data)
