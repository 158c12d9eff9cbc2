"""Every input format against the fastest library, and every output format and interface, at four sizes.

Run it on an idle machine:

python -m benchmarks.wide AN_ORIGINAL_JPEG
"""

import argparse
import io
import json
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
import pillow_heif
import pydicom
import tifffile
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

import lesionseg
from benchmarks.timing import Client, floor, form, hardware, median_ms, print_table
from lesionseg.evaluation.datasets import find_pairs
from lesionseg.evaluation.scoring import score_pairs
from lesionseg.methods.models import SHIPPED, load_model
from lesionseg.options import Format, Options
from lesionseg.reading import read_photo
from tests.support import encoded, running_server

SIZES = {"0.05": (272, 184), "1": (1224, 816), "6": (3000, 2000), "30": (6720, 4480)}
SLOW_TO_MAKE_ABOVE_PX = 6_000_000
SEGMENT = "/segment?model=fast"


def dicom(pixels, jpeg=None):
    dataset, buffer = Dataset(), io.BytesIO()
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID = uid.DermoscopicPhotographyImageStorage
    dataset.set_pixel_data(pixels, "RGB", 8)
    if jpeg:
        dataset.file_meta.TransferSyntaxUID, dataset.PhotometricInterpretation = uid.JPEGBaseline8Bit, "YBR_FULL_422"
        dataset.PixelData = encapsulate([jpeg])
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def by_pillow(data):
    Image.open(io.BytesIO(data)).load()


def by_opencv(data):
    cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)


def by_tifffile(data):
    tifffile.imread(io.BytesIO(data))


def by_pydicom(data):
    return pydicom.dcmread(io.BytesIO(data)).pixel_array


def by_libheif(data):
    return pillow_heif.open_heif(io.BytesIO(data)).data


def inputs(pixels, jpeg):
    """Each format's title, file and library decoders. Files are made one at a time, since some are large."""
    both = by_pillow, by_opencv
    yield "JPEG", jpeg, [floor]
    yield "DICOM holding that JPEG", dicom(pixels, jpeg), [lambda _: floor(jpeg)]
    yield "DICOM, uncompressed", dicom(pixels), [by_pydicom]
    yield "TIFF, uncompressed", encoded(pixels, "TIFF"), [*both, by_tifffile]
    yield "BMP", encoded(pixels, "BMP"), both
    if pixels.size <= 3 * SLOW_TO_MAKE_ABOVE_PX:
        yield "TIFF, LZW", encoded(pixels, "TIFF", compression="tiff_lzw"), both
        yield "PNG", encoded(pixels, compress_level=1), both
        yield "WebP", encoded(pixels, "WEBP", method=0), both
        yield "AVIF", encoded(pixels, "AVIF", speed=10), both
        yield "HEIC", encoded(pixels, "HEIF", quality=50, enc_params={"preset": "ultrafast"}), [by_libheif]
        yield "JPEG 2000", encoded(pixels, "JPEG2000", irreversible=True, quality_layers=[40], mct=1), both


def features(pixels, jpeg, post, folder):
    """Each row's title and work."""
    result = lesionseg.segment(jpeg, model="fast")
    yield "JPEG, default `unet`", post("/segment", jpeg)
    yield "JPEG, `clustering`", post("/segment?method=clustering", jpeg)
    yield "`scale=ruler`", post(f"{SEGMENT}&scale=ruler", jpeg)
    for name in get_args(Format):
        yield f"`format={name}`", post(f"{SEGMENT}&format={name}", dicom(pixels, jpeg) if "dicom" in name else jpeg)
    yield "`/measure` with outlines", post("/measure", jpeg, outlines=json.dumps(result.outlines))
    yield "`/measure` with a mask", post("/measure", jpeg, mask=result.png)
    yield "`/preview`", post("/preview", jpeg)
    yield "`lesionseg.segment(bytes)`", partial(lesionseg.segment, jpeg, model="fast")
    yield "`lesionseg.segment(array)`", partial(lesionseg.segment, pixels, model="fast")
    (folder / "a.jpg").write_bytes(jpeg)
    (folder / "a_segmentation.png").write_bytes(result.png)
    model = load_model(SHIPPED / "fast")
    yield "`evaluate`, a photo", partial(score_pairs, find_pairs(folder), model, Options(), 1, title=None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--megapixels", nargs="+", choices=SIZES, default=list(SIZES))
    arguments = parser.parse_args()
    original, timed = np.asarray(Image.open(arguments.photo)), partial(median_ms, budget_s=0.1)
    pillow_heif.register_heif_opener()
    by_format, by_feature = defaultdict(dict), defaultdict(dict)
    with running_server(stall_timeout_s=600) as server, tempfile.TemporaryDirectory() as folder:

        def post(path, *file, **fields):
            return partial(Client(server.port).post, path, form(*file, **fields))

        for name in arguments.megapixels:
            method = cv2.INTER_AREA if SIZES[name][0] < original.shape[1] else cv2.INTER_CUBIC
            pixels = cv2.resize(original, SIZES[name], interpolation=method)
            jpeg = encoded(pixels, "JPEG", quality=95)
            for title, data, decoders in inputs(pixels, jpeg):
                times = timed(post(SEGMENT, data)), timed(read_photo, data), min(timed(d, data) for d in decoders)
                by_format[title][name] = " / ".join(f"{ms:.1f}" for ms in times)
            for title, work in features(pixels, jpeg, post, Path(folder)):
                by_feature[title][name] = f"{timed(work):.1f}"
    print(f"Median ms; {hardware()}\n")
    for corner, rows in (("Request / its reading / the fastest library's decode", by_format), ("", by_feature)):
        cells = [[title, *(row.get(name, "") for name in arguments.megapixels)] for title, row in rows.items()]
        print_table([corner, *(f"{name} MP" for name in arguments.megapixels)], cells)


if __name__ == "__main__":
    main()
