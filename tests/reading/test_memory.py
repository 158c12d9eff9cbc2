import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.dicom.files import changed, kind
from tests.reading.forms import LOSSLESS, LOSSY, MASK, PIXELS, oriented, saved

SIZE = (2000, 1500)
LIBRARY_BYTES = 6_000_000  # code and tables that a decoder loads on first use
NAMES = ("jpeg", "jpeg progressive", "png", "png 16-bit", "tiff", "tiff lzw", "webp")


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_memory_that_is_announced_covers_the_real_peak(tmp_path):
    pixels, mask = (cv2.resize(array, SIZE, interpolation=cv2.INTER_NEAREST) for array in (PIXELS, MASK))
    files = {name: (LOSSLESS | LOSSY)[name](pixels) for name in NAMES} | {
        "turned": saved(pixels, "JPEG", exif=oriented(6)),
        "transparent": saved(np.dstack([pixels, ~mask]), "PNG"),
        "dicom": changed(kind("ybr"), Columns=SIZE[0], Rows=SIZE[1], PixelData=pixels.tobytes()),
        "mask": saved(np.dstack([mask] * 3), "PNG"),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    command = [sys.executable, Path(__file__).with_name("peaks.py"), tmp_path]
    environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": "131072"}  # so that freed memory is given back
    found = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
    for name, uses in found.items():
        for use, (announced, real) in uses.items():
            assert real <= announced + LIBRARY_BYTES, (name, use)
    assert found["jpeg"]["reduced"][0] < 3 * SIZE[0] * SIZE[1]
