"""A DICOM Segmentation in the source's study: read tolerantly, written strictly."""

import hashlib
import io
import re
import warnings
from contextlib import suppress

import highdicom
import numpy as np
from pydicom import Dataset, FileMetaDataset, config, uid
from pydicom.dataelem import DataElement
from pydicom.sr.coding import Code

from lesionseg import __version__
from lesionseg.reading.dicom import plain, sop_class
from lesionseg.results import Measured, Result

_TEXT = {  # copied as they are, so that an archive files the Segmentation under the same patient
    "PatientID": "LO",
    "PatientName": "PN",
    "IssuerOfPatientID": "LO",
    "AccessionNumber": "SH",
    "StudyID": "SH",
    "StudyDescription": "LO",
    "ReferringPhysicianName": "PN",
}
_OPTIONAL = ("IssuerOfPatientID", "StudyDescription")
_CODED = {  # copied where they are valid, else left empty
    "PatientBirthDate": r"\d{8}",
    "PatientSex": r"[MFO]",
    "StudyDate": r"\d{8}",
    "StudyTime": r"\d\d(\d\d(\d\d(\.\d{1,6})?)?)?",
}
_UID = r"(?=.{1,64}$)\d+(\.\d+)+"
_ABNORMAL_STRUCTURE = Code("49755003", "SCT", "Morphologically Abnormal Structure")
_LESION = Code("52988006", "SCT", "Lesion")
_SKIN = Code("39937001", "SCT", "Skin")
_FAMILIES = {
    "unet": Code("123110", "DCM", "Artificial Intelligence"),
    "clustering": Code("123105", "DCM", "Histogram Analysis"),
}


def _tidied(source: Dataset) -> Dataset:
    """The attributes that highdicom needs, made valid. A missing UID is derived from the pixels, so it is stable."""
    image = Dataset()
    image.file_meta = FileMetaDataset()
    image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    image.SOPClassUID = sop_class(source) or uid.SecondaryCaptureImageStorage
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"):
        value = plain(source, keyword)
        if not re.fullmatch(_UID, value):
            seeds = [
                keyword,
                value or plain(source, "PatientID") + hashlib.sha256(source.PixelData).hexdigest(),
            ]
            value = uid.generate_uid(entropy_srcs=seeds)
        image.add(DataElement(keyword, "UI", value, validation_mode=config.IGNORE))
    for keyword, pattern in _CODED.items():
        value = plain(source, keyword)
        image.add(
            DataElement(
                keyword,
                _vr(keyword),
                value if re.fullmatch(pattern, value) else "",
                validation_mode=config.IGNORE,
            )
        )
    for keyword in _TEXT.keys() - _OPTIONAL:
        setattr(image, keyword, "")
    image.Rows, image.Columns, image.PatientOrientation = source.Rows, source.Columns, ""
    if plain(source, "LossyImageCompression") == "01":
        image.LossyImageCompression = "01"
    return image


def _vr(keyword: str) -> str:
    return "CS" if keyword == "PatientSex" else "TM" if keyword.endswith("Time") else "DA"


def _description(measured: Measured) -> highdicom.seg.SegmentDescription:
    algorithm = None
    if isinstance(measured, Result):
        algorithm = highdicom.AlgorithmIdentificationSequence(
            name=re.sub(r"[^ -\[\]-~]", "_", f"lesionseg {measured.method} {measured.model.name}")[:64],
            family=_FAMILIES[measured.method],
            version=measured.model.sha256,
            parameters={"threshold": str(measured.threshold)},
        )
    return highdicom.seg.SegmentDescription(
        segment_number=1,
        segment_label="Skin lesion",
        segmented_property_category=_ABNORMAL_STRUCTURE,
        segmented_property_type=_LESION,
        algorithm_type="AUTOMATIC" if algorithm else "MANUAL",
        algorithm_identification=algorithm,
        anatomic_regions=[_SKIN],
    )


def segmentation(measured: Measured, source: Dataset) -> bytes:
    note = "Border drawn by hand"
    if isinstance(measured, Result):
        note = f"Confidence {measured.confidence:.2f}" + (", needs review" if measured.needs_review else "")
    with warnings.catch_warnings(action="ignore"):  # they quote patient attributes
        output = highdicom.seg.Segmentation(
            source_images=[_tidied(source)],
            pixel_array=measured.mask.astype(np.bool_),
            segmentation_type="BINARY",
            segment_descriptions=[_description(measured)],
            series_instance_uid=highdicom.UID(),
            series_number=900,
            sop_instance_uid=highdicom.UID(),
            instance_number=1,
            manufacturer="lesionseg",
            manufacturer_model_name="lesionseg",
            software_versions=__version__,
            device_serial_number="0",
            content_label="LESION",
            content_description=note,
            series_description="Skin lesion border",
            omit_empty_frames=False,
        )
        output.SpecificCharacterSet, output.PatientOrientation = "ISO_IR 192", ""
        for keyword, representation in _TEXT.items():
            with suppress(KeyError, ValueError, LookupError, NotImplementedError):
                value = source[keyword].value
                text = str(value) if representation == "PN" else value
                output.add(DataElement(keyword, representation, text or "", validation_mode=config.IGNORE))
        buffer = io.BytesIO()
        output.save_as(buffer)
    return buffer.getvalue()
