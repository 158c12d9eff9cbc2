"""Every input format, output format and interface, at four sizes. Run it on an idle machine:

python -m benchmarks.wide AN_ORIGINAL_JPEG
"""

import argparse
import io
import json
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

import lesionseg
from benchmarks.timing import Client, floor, form, hardware, median_ms, print_table
from lesionseg.evaluation.datasets import find_pairs
from lesionseg.evaluation.scoring import score_pairs
from lesionseg.methods.models import SHIPPED, load_model
from lesionseg.options import Options
from tests.support import encoded, running_server

SIZES = {"0.05": (272, 184), "1": (1224, 816), "6": (3000, 2000), "30": (6720, 4480)}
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


def cases(pixels, port, folder):
    """Each row's title and work. Files are made one at a time, since some are large."""
    jpeg = encoded(pixels, "JPEG", quality=95)
    result = lesionseg.segment(jpeg, model="fast")

    def post(path, *file, **fields):
        return partial(Client(port).post, path, form(*file, **fields))

    yield "The floor of the JPEG", partial(floor, jpeg)
    yield "JPEG", post(SEGMENT, jpeg)
    yield "JPEG, default `unet`", post("/segment", jpeg)
    yield "JPEG, `clustering`", post("/segment?method=clustering", jpeg)
    yield "DICOM holding that JPEG", post(SEGMENT, dicom(pixels, jpeg))
    yield "DICOM, uncompressed", post(SEGMENT, dicom(pixels))
    yield "TIFF, uncompressed", post(SEGMENT, encoded(pixels, "TIFF"))
    yield "PNG", post(SEGMENT, encoded(pixels, compress_level=1))
    yield "WebP", post(SEGMENT, encoded(pixels, "WEBP", method=0))
    yield "HEIC", post(SEGMENT, encoded(pixels, "HEIF", quality=50, enc_params={"preset": "ultrafast"}))
    for name in ("mask", "geojson", "overlay"):
        yield f"`format={name}`", post(f"{SEGMENT}&format={name}", jpeg)
    yield "`format=dicom-seg`", post(f"{SEGMENT}&format=dicom-seg", dicom(pixels, jpeg))
    yield "`/measure` with outlines", post("/measure", jpeg, outlines=json.dumps(result.outlines))
    yield "`/measure` with a mask", post("/measure", jpeg, mask=result.png)
    yield "`/preview`", post("/preview", jpeg)
    yield "`lesionseg.segment(bytes)`", partial(lesionseg.segment, jpeg, model="fast")
    yield "`lesionseg.segment(array)`", partial(lesionseg.segment, pixels, model="fast")
    (folder / "a.jpg").write_bytes(jpeg)
    (folder / "a_segmentation.png").write_bytes(result.png)
    yield "`evaluate`, a photo", partial(score_pairs, find_pairs(folder), load_model(SHIPPED / "fast"), Options(), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    original = np.asarray(Image.open(parser.parse_args().photo))
    pillow_heif.register_heif_opener()
    rows = {}
    with running_server(stall_timeout_s=600) as server, tempfile.TemporaryDirectory() as folder:
        for size in SIZES.values():
            method = cv2.INTER_AREA if size[0] < original.shape[1] else cv2.INTER_CUBIC
            for title, work in cases(cv2.resize(original, size, interpolation=method), server.port, Path(folder)):
                rows.setdefault(title, []).append(f"{median_ms(work, budget_s=0.15):.1f}")
    print(f"Median ms; {hardware()}\n")
    print_table(["", *(f"{name} MP" for name in SIZES)], [[title, *cells] for title, cells in rows.items()])


if __name__ == "__main__":
    main()
