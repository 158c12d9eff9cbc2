"""JPEG, for pictures that are only looked at."""

import numpy as np
import simplejpeg

from lesionseg.imaging.arrays import Pixels

_QUALITY = 90


def picture_jpeg(pixels: Pixels) -> bytes:
    """Baseline, with the 4:2:2 colour sampling that DICOM asks for."""
    return bytes(simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), _QUALITY, colorsubsampling="422", fastdct=True))
