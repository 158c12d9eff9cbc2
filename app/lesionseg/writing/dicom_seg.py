"""A DICOM Segmentation in the source's study: read tolerantly, written strictly."""

import hashlib
import io
import re

import highdicom
import numpy as np
from pydicom import Dataset, FileMetaDataset, config, uid
from pydicom.charset import python_encoding
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import DataElement
from pydicom.sr.coding import Code
from pydicom.valuerep import DA, MAX_VALUE_LEN, TM

from lesionseg import __version__
from lesionseg.analysis.finding import Finding
from lesionseg.reading.dicom import plain, sop_class, stored

_IDENTIFIERS = ("PatientID", "PatientName", "IssuerOfPatientID")  # by which an archive knows the patient
_STUDY_TEXTS = ("AccessionNumber", "StudyID", "StudyDescription", "ReferringPhysicianName")
_LONGEST_NAME_BYTES = 64
_LATIN_1, _UTF_8 = "ISO_IR 100", "ISO_IR 192"
_UID = r"(?=.{1,64}$)\d+(\.\d+)+"
_ABNORMAL_STRUCTURE = Code("49755003", "SCT", "Morphologically Abnormal Structure")
_LESION = Code("52988006", "SCT", "Lesion")
_SKIN = Code("39937001", "SCT", "Skin")
_FAMILIES = {
    "unet": Code("123110", "DCM", "Artificial Intelligence"),
    "clustering": Code("123105", "DCM", "Histogram Analysis"),
}


def _put(dataset: Dataset, keyword: str, value: str | bytes) -> None:
    dataset.add(DataElement(keyword, dictionary_VR(keyword), value, validation_mode=config.IGNORE))


def _uid(source: Dataset, keyword: str) -> str:
    """The source's UID. One that is missing or unusable is derived, so that it is the same each time."""
    if re.fullmatch(_UID, value := plain(source, keyword)):
        return value
    seed = value or plain(source, "PatientID") + hashlib.sha256(source.PixelData).hexdigest()
    return uid.generate_uid(entropy_srcs=[keyword, seed])


def _moment(text: str, kind: type[DA | TM]) -> str:
    """A date or time without the separators of older files. Empty if there is no such moment."""
    text = re.sub(r"[-./]" if kind is DA else ":", "", text)
    try:
        return text if kind(text) else ""
    except ValueError:
        return ""


def _tidied(source: Dataset) -> Dataset:
    """The attributes that highdicom needs, made valid. Free text is left for `_copy_texts`."""
    image = Dataset()
    image.file_meta = FileMetaDataset()
    image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    image.SOPClassUID = uid.SecondaryCaptureImageStorage  # of a multi-frame class, highdicom demands geometry
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"):
        _put(image, keyword, _uid(source, keyword))
    image.PatientBirthDate = _moment(plain(source, "PatientBirthDate"), DA)
    image.StudyDate = _moment(plain(source, "StudyDate"), DA)
    image.StudyTime = _moment(plain(source, "StudyTime"), TM)
    image.PatientSex = sex if (sex := plain(source, "PatientSex")) in ("M", "F", "O") else ""
    for keyword in ("PatientID", "PatientName", "AccessionNumber", "StudyID", "ReferringPhysicianName"):
        _put(image, keyword, "")
    image.Rows, image.Columns, image.PatientOrientation = source.Rows, source.Columns, ""
    if plain(source, "LossyImageCompression") == "01":
        image.LossyImageCompression = "01"
    return image


def _character_set(source: Dataset) -> str:
    """The declared one, or else the one that the texts fit."""
    declared = plain(source, "SpecificCharacterSet")
    if declared and all(term in python_encoding for term in declared.split("\\")):
        return declared
    texts = b" ".join(stored(source, keyword) for keyword in _IDENTIFIERS + _STUDY_TEXTS)
    return _UTF_8 if texts.decode(errors="ignore").encode() == texts else _LATIN_1


def _copy_texts(source: Dataset, output: Dataset) -> None:
    """Byte for byte and in the source's character set, so that an archive sees the same patient."""
    output.SpecificCharacterSet = _character_set(source)
    for keyword in _IDENTIFIERS + _STUDY_TEXTS:
        text = stored(source, keyword)
        fits = len(text) <= MAX_VALUE_LEN.get(dictionary_VR(keyword), _LONGEST_NAME_BYTES)
        if text and (fits or keyword in _IDENTIFIERS):
            _put(output, keyword, text)


def _description(finding: Finding) -> highdicom.seg.SegmentDescription:
    algorithm, provenance = None, finding.provenance
    if provenance.method and provenance.model:
        algorithm = highdicom.AlgorithmIdentificationSequence(
            name=re.sub(r"[^ -\[\]-~]", "_", f"lesionseg {provenance.method} {provenance.model.name}")[:64],
            family=_FAMILIES[provenance.method],
            version=provenance.model.sha256,
            parameters={"threshold": str(provenance.threshold)},
        )
    return highdicom.seg.SegmentDescription(
        segment_number=1,
        segment_label="Skin lesion",
        segmented_property_category=_ABNORMAL_STRUCTURE,
        segmented_property_type=_LESION,
        algorithm_type={"drawn": "MANUAL", "corrected": "SEMIAUTOMATIC"}.get(provenance.kind, "AUTOMATIC"),
        algorithm_identification=algorithm,
        anatomic_regions=[_SKIN],
    )


def segmentation(finding: Finding, source: Dataset) -> bytes:
    note = "Border drawn by hand"
    if finding.confidence is not None:
        note = f"Confidence {finding.confidence:.2f}" + (", needs review" if finding.needs_review else "")
    output = highdicom.seg.Segmentation(
        source_images=[_tidied(source)],
        pixel_array=finding.mask.astype(np.bool_),
        segmentation_type="BINARY",
        segment_descriptions=[_description(finding)],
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
    output.PatientOrientation = ""
    for element in output.iterall():
        if element.keyword == "ReferencedSOPClassUID":
            element.value = sop_class(source) or element.value
    _copy_texts(source, output)
    buffer = io.BytesIO()
    output.save_as(buffer)
    return buffer.getvalue()
