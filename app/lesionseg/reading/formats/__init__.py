"""Each file format's header and decoder.

Pillow's plugins are called directly: `Image.open` would apply the host process's limit on pixels in place of ours.
"""

from collections.abc import Callable

from lesionseg.reading.formats import jpeg, others, png, tiff, webp
from lesionseg.reading.picture import Picture

OPENERS: dict[str, Callable[[bytes], Picture]] = {
    "JPEG": jpeg.opened,
    "PNG": png.opened,
    "TIFF": tiff.opened,
    "WEBP": webp.opened,
    "BMP": others.bmp,
    "GIF": others.gif,
    "AVIF": others.avif,
    "HEIF": others.heif,
    "JPEG2000": others.jpeg_2000,
}
