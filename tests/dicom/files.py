"""DICOM photographs of every kind, made by dcmtk where it can make them."""

import io
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import RawDataElement
from pydicom.encaps import encapsulate
from pydicom.tag import Tag

from tests.reading.forms import GREY, PIXELS, form, saved
from tests.support import program

PATIENT = {"PatientID": "P-4711", "PatientName": "Quill^Marigold", "PatientBirthDate": "19570203"}
STUDY = {"StudyDate": "20240506", "StudyTime": "101500", "StudyID": "S1", "AccessionNumber": "A-0815"}
UIDS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID")


def through(command, data):
    """What a program that takes an input and an output file makes of `data`."""
    name, *options = command.split()
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in"), Path(folder, "out")
        source.write_bytes(data)
        subprocess.run([program(name), *options, source, target], check=True, capture_output=True)
        return target.read_bytes()


def parsed(data):
    return pydicom.dcmread(io.BytesIO(data), force=True)


def written(dataset):
    buffer = io.BytesIO()
    dataset.save_as(buffer)
    return buffer.getvalue()


def changed(data, **attributes):
    """Text is stored unchecked, as careless programs store it. None removes an attribute."""
    dataset = parsed(data)
    for keyword, value in attributes.items():
        if value is None:
            dataset.pop(keyword, None)
        elif isinstance(value, str | bytes) and keyword != "PixelData":
            tag, kind = Tag(keyword), dictionary_VR(keyword)
            value = value.encode() if isinstance(value, str) else value
            value += (b"\0" if kind == "UI" else b" ") * (len(value) % 2)
            dataset[tag] = RawDataElement(tag, kind, len(value), value, 0, False, True)
        else:
            setattr(dataset, keyword, value)
    dataset.set_original_encoding(*dataset.original_encoding, dataset._character_set)  # or text is re-encoded
    return written(dataset)


def with_frame(data, syntax, frame, model, fragments=1):
    dataset = parsed(data)
    dataset.file_meta.TransferSyntaxUID, dataset.PhotometricInterpretation = syntax, model
    dataset.PixelData = encapsulate([frame], fragments, has_bot=False)
    dataset["PixelData"].VR, dataset["PixelData"].is_undefined_length = "OB", True
    return written(dataset)


def photograph(jpeg):
    return changed(through("img2dcm -vlp", jpeg), **PATIENT, **STUDY)


def siim(data):
    """With the quote marks of the SIIM-ISIC 2020 files."""
    return changed(
        data,
        SOPClassUID='"1.2.840.10008.5.1.4.1.1.77.1.4"',
        Modality='"XC"',
        SeriesNumber='"1"',
        InstanceNumber='"1"',
        PatientName='"ISIC_0015719"',
        PatientID='"ISIC_0015719"',
        PatientSex="X",
        PhotometricInterpretation="YBR_FULL_422",
    )


def _ybr():
    return np.asarray(Image.fromarray(PIXELS).convert("YCbCr"))


def _palette():
    image = Image.fromarray(PIXELS).quantize(256)
    tables = {}
    for start, colour in enumerate(("Red", "Green", "Blue")):
        tables[f"{colour}PaletteColorLookupTableData"] = (np.array(image.getpalette()[start::3], "<u2") * 257).tobytes()
    dataset = parsed(changed(kind("grey"), PhotometricInterpretation="PALETTE COLOR", PixelData=image.tobytes()))
    for keyword, table in tables.items():
        dataset.add_new(keyword, "OW", table)
        dataset.add_new(keyword.replace("Data", "Descriptor"), "US", [256, 0, 16])
    return written(dataset)


def _deep(name, pixels, bits, shift=0):
    dataset = parsed(changed(kind(name), BitsAllocated=16, BitsStored=bits, HighBit=bits - 1))
    dataset.add_new("PixelData", "OW", (np.rint(pixels / 255 * (2**bits - 1)) * 2**shift).astype("<u2").tobytes())
    return written(dataset)


def _jpeg_2000(syntax, model, pixels=PIXELS, **options):
    return with_frame(kind("rgb"), syntax, saved(pixels, "JPEG2000", no_jp2=True, **options), model)


def _codestream(name):
    return form(name)[form(name).index(b"\xff\x4f\xff\x51") :]


def _rgb_jpeg_with_short_marker():
    data = _bare_rgb_jpeg().replace(b"\1\x11\0\2\x11\0\3\x11", b"\0\x11\0\1\x11\0\2\x11")
    return data[:2] + b"\xff\xee\0\x0cAdobe" + bytes(5) + data[2:].replace(b"\3\1\0\2\0\3", b"\3\0\0\1\0\2")


def _bare_rgb_jpeg():
    """No marker or component name says that it is RGB."""
    data = saved(PIXELS, "JPEG", keep_rgb=True)
    data = data[:2] + data[data.index(b"\xff\xdb") :]
    return data.replace(b"R\x11\0G\x11\0B\x11", b"\1\x11\0\2\x11\0\3\x11").replace(b"\3R\0G\0B", b"\3\1\0\2\0\3")


EXACT = {
    "rgb": lambda: changed(through("img2dcm -i BMP", form("bmp")), **PATIENT, **STUDY),
    "implicit": lambda: through("dcmconv +ti", kind("rgb")),
    "big endian": lambda: through("dcmconv +tb", kind("rgb")),
    "no file header": lambda: through("dcmconv +ti -F", kind("rgb")),
    "no file header, explicit": lambda: through("dcmconv +te -F", kind("rgb")),
    "planes": lambda: changed(kind("rgb"), PlanarConfiguration=1, PixelData=PIXELS.transpose(2, 0, 1).tobytes()),
    "careless": lambda: changed(
        kind("rgb"),
        PlanarConfiguration=None,
        BitsStored=None,
        NumberOfFrames='"1"',
        PhotometricInterpretation='"RGB"',
    ),
    "16-bit": lambda: _deep("rgb", PIXELS, 16),
    "deflated": lambda: through("dcmconv +td", kind("rgb")),
    "12 bits called 16": lambda: changed(_deep("rgb", PIXELS, 12), BitsStored=16, HighBit=15),
    "12 high bits": lambda: changed(_deep("rgb", PIXELS, 12, shift=4), HighBit=15),
    "12 low bits called high": lambda: changed(_deep("rgb", PIXELS, 12), HighBit=15),
    "12-bit jpeg-ls": lambda: through("dcmcjpls", _deep("rgb", PIXELS, 12)),
    "16-bit jpeg 2000": lambda: with_frame(kind("16-bit"), uid.JPEG2000Lossless, _codestream("jp2 16-bit"), "RGB"),
    "12-bit big endian": lambda: through("dcmconv +tb", _deep("rgb", PIXELS, 12)),
    "lossless jpeg": lambda: through("dcmcjpeg +e1", kind("rgb")),
    "lossless jpeg, predictor 6": lambda: through("dcmcjpeg +el", kind("rgb")),
    "jpeg-ls": lambda: through("dcmcjpls", kind("rgb")),
    "jpeg-ls by planes": lambda: through("dcmcjpls +in", kind("rgb")),
    "rle": lambda: through("dcmcrle", kind("rgb")),
    "jpeg 2000": lambda: _jpeg_2000(uid.JPEG2000Lossless, "RGB", mct=0),
    "jpeg 2000 rct": lambda: _jpeg_2000(uid.JPEG2000Lossless, "YBR_RCT", mct=1),
}
CLOSE = {
    "vl photographic": lambda: photograph(form("jpeg")),
    "secondary capture": lambda: through("img2dcm -sc", form("jpeg")),
    "true colour capture": lambda: through("img2dcm -nsc", form("jpeg")),
    "dermoscopic": lambda: changed(kind("vl photographic"), SOPClassUID=uid.DermoscopicPhotographyImageStorage),
    "siim": lambda: siim(kind("vl photographic")),
    "anonymised": lambda: changed(
        kind("vl photographic"),
        **dict.fromkeys([*PATIENT, *STUDY, "PatientSex", "ReferringPhysicianName", "Modality"]),
    ),
    "without uids": lambda: changed(kind("anonymised"), **dict.fromkeys(UIDS)),
    "progressive": lambda: with_frame(kind("rgb"), uid.JPEGBaseline8Bit, form("jpeg progressive"), "YBR_FULL"),
    "progressive by img2dcm": lambda: photograph(form("jpeg progressive")),
    "fragments": lambda: with_frame(kind("rgb"), uid.JPEGBaseline8Bit, form("jpeg"), "YBR_FULL_422", 5),
    "jpeg 4:4:4": lambda: through("dcmcjpeg +eb +s4", kind("rgb")),
    "jpeg extended": lambda: through("dcmcjpeg +ee", kind("rgb")),
    "jpeg rgb": lambda: through("dcmcjpeg +eb +cr", kind("rgb")),
    "jpeg rgb, unmarked": lambda: with_frame(kind("rgb"), uid.JPEGBaseline8Bit, _bare_rgb_jpeg(), "RGB"),
    "jpeg rgb, short marker": lambda: with_frame(
        kind("rgb"), uid.JPEGBaseline8Bit, _rgb_jpeg_with_short_marker(), "RGB"
    ),
    "jpeg ybr called rgb": lambda: changed(kind("vl photographic"), PhotometricInterpretation="RGB"),
    "decompressed": lambda: through("dcmdjpeg", kind("vl photographic")),
    "ybr": lambda: through("dcmdjpeg +cn", kind("vl photographic")),
    "ybr called 4:2:2": lambda: changed(kind("ybr"), PhotometricInterpretation="YBR_FULL_422"),
    "ybr lossless jpeg": lambda: through("dcmcjpeg +e1", kind("ybr")),
    "ybr rle": lambda: through("dcmcrle", kind("ybr")),
    "ybr jpeg 2000": lambda: _jpeg_2000(uid.JPEG2000Lossless, "YBR_FULL", _ybr(), mct=0),
    "jpeg 2000 ict": lambda: _jpeg_2000(uid.JPEG2000, "YBR_ICT", mct=1, irreversible=True, quality_layers=[9]),
    "palette": _palette,
}
GREYS = {
    "grey": lambda: changed(
        kind("rgb"), SamplesPerPixel=1, PhotometricInterpretation="MONOCHROME2", PixelData=GREY.tobytes()
    ),
    "grey inverted": lambda: changed(
        kind("grey"), PhotometricInterpretation="MONOCHROME1", PixelData=(~GREY).tobytes()
    ),
    "grey 12-bit": lambda: _deep("grey", GREY, 12),
    "grey jpeg": lambda: through("img2dcm -nsc", saved(GREY, "JPEG")),
    "grey lossless jpeg": lambda: through("dcmcjpeg +e1", kind("grey")),
}


@cache
def kind(name):
    return (EXACT | CLOSE | GREYS)[name]()
