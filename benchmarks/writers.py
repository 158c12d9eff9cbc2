"""The time and size of each format, written from a finding that is already there.

python -m benchmarks.writers [PHOTO.jpg]   A real photo compresses better than the synthetic one.
"""

import io
import json
import sys
from pathlib import Path

import numpy as np
import simplejpeg
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

import lesionseg
from benchmarks.timing import hardware, median_ms, print_table
from lesionseg.reading.synthetic import synthetic_photo
from lesionseg.writing.coco import annotation
from lesionseg.writing.formats import MEDIA_TYPES, encode


def as_dicom(jpeg):
    image = Dataset()
    image.file_meta = FileMetaDataset()
    image.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    image.SOPClassUID, image.SOPInstanceUID = uid.DermoscopicPhotographyImageStorage, uid.generate_uid()
    image.Rows, image.Columns = simplejpeg.decode_jpeg_header(jpeg)[:2]
    image.SamplesPerPixel, image.BitsAllocated, image.PhotometricInterpretation = 3, 8, "YBR_FULL_422"
    image.PixelData = encapsulate([jpeg])
    image.save_as(buffer := io.BytesIO(), enforce_file_format=True)
    return buffer.getvalue()


def written(finding, format):
    return json.dumps(annotation(finding)).encode() if format == "coco" else encode(finding, format)


def main():
    if sys.argv[1:]:
        jpeg = Path(sys.argv[1]).read_bytes()
    else:
        jpeg = simplejpeg.encode_jpeg(synthetic_photo(0, (3000, 2000))[0], 92, colorsubsampling="422")
    source = as_dicom(jpeg)
    finding = lesionseg.segment(source, model="fast", mm_per_pixel=0.005).finding
    angles = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    rings = [(circle * 4 + np.multiply(divmod(number, 25), 12) + 10).tolist() for number in range(1000)]
    specks = lesionseg.measure(source, outlines=rings).finding

    print(f"{hardware()}; a JPEG of {np.prod(finding.photo.size) / 1e6:.1f} megapixels in DICOM\n")
    cases = [(f"`{format}`", finding, format) for format in (*MEDIA_TYPES, "coco")]
    cases.append(("`geojson` of 1,000 rings and 100,000 points", specks, "geojson"))
    rows = [(name, f"{median_ms(written, *case):.1f}", f"{len(written(*case)) / 1e3:,.0f}") for name, *case in cases]
    decoding = (
        "Decoding the JPEG in full, as overlays and crops must",
        f"{median_ms(simplejpeg.decode_jpeg, jpeg):.1f}",
        "",
    )
    print_table(("Format", "ms", "kB"), [*rows, decoding])


if __name__ == "__main__":
    main()
