"""What a result takes over from its source image: read tolerantly, written strictly."""

import re
from contextlib import suppress

from pydicom import Dataset, FileMetaDataset, config, uid
from pydicom.charset import python_encoding
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import DataElement
from pydicom.valuerep import DA, MAX_VALUE_LEN, TM, DSfloat

from lesionseg.reading.dicom import plain, stored, usable_uid
from lesionseg.reading.dicom.attributes import items

_IDENTIFIERS = ("PatientID", "PatientName", "IssuerOfPatientID")  # by which an archive knows the patient
_TEXTS = ("AccessionNumber", "StudyID", "StudyDescription", "ReferringPhysicianName", "DeidentificationMethod")
_CODE_TEXTS = ("CodeValue", "CodingSchemeDesignator", "CodeMeaning")
_LONGEST_NAME_BYTES = 64
_LATIN_1, _UTF_8 = "ISO_IR 100", "ISO_IR 192"
_UNKNOWN_MOMENT = "19000101", "000000"
_JPEG_METHOD = "ISO_10918_1"


def _put(dataset: Dataset, keyword: str, value: str | bytes) -> None:
    dataset.add(DataElement(keyword, dictionary_VR(keyword), value, validation_mode=config.IGNORE))


def _moment(text: str, kind: type[DA | TM]) -> str:
    """A date or time without the separators of older files. Empty if there is no such moment."""
    text = re.sub(r"[-./]" if kind is DA else ":", "", text)
    try:
        return text if kind(text) and (kind is TM or text[0] in "12") else ""  # the year 1 is a placeholder
    except ValueError:
        return ""


def taken_at(source: Dataset) -> tuple[str, str]:
    """The date and time of the photo, or the nearest that the file has."""
    for level in ("Content", "Acquisition", "Series", "Study"):
        if date := _moment(plain(source, f"{level}Date"), DA):
            return date, _moment(plain(source, f"{level}Time"), TM) or _UNKNOWN_MOMENT[1]
    return _UNKNOWN_MOMENT


def copy_choice(source: Dataset, output: Dataset, keyword: str, *choices: str) -> None:
    """An attribute that is valid only with one of these values."""
    if (value := plain(source, keyword)) in choices:
        setattr(output, keyword, value)


def tidied(source: Dataset) -> Dataset:
    """The attributes that highdicom needs, made valid. Free text is left for `copy_patient_texts`."""
    image = Dataset()
    image.file_meta = FileMetaDataset()
    image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    image.SOPClassUID = uid.SecondaryCaptureImageStorage  # of a multi-frame class, highdicom demands geometry
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"):
        _put(image, keyword, usable_uid(source, keyword))
    image.PatientBirthDate = _moment(plain(source, "PatientBirthDate"), DA)
    image.StudyDate = _moment(plain(source, "StudyDate"), DA)
    image.StudyTime = _moment(plain(source, "StudyTime"), TM)
    for keyword in ("PatientID", "PatientName", "PatientSex", "AccessionNumber", "StudyID", "ReferringPhysicianName"):
        _put(image, keyword, "")
    copy_choice(source, image, "PatientSex", "M", "F", "O")
    image.Rows, image.Columns, image.PatientOrientation = source.Rows, source.Columns, ""
    return image


def _character_set(source: Dataset) -> str:
    """The declared one, or else the one that the texts fit."""
    declared = plain(source, "SpecificCharacterSet")
    if declared and all(term in python_encoding for term in declared.split("\\")):
        return declared
    texts = b" ".join(stored(source, keyword) for keyword in _IDENTIFIERS + _TEXTS)
    return _UTF_8 if texts.decode(errors="ignore").encode() == texts else _LATIN_1


def _copy_texts(source: Dataset, output: Dataset, keywords: tuple[str, ...]) -> Dataset:
    for keyword in keywords:
        text = stored(source, keyword)
        fits = max(map(len, text.split(b"\\"))) <= MAX_VALUE_LEN.get(dictionary_VR(keyword), _LONGEST_NAME_BYTES)
        if text and (fits or keyword in _IDENTIFIERS):
            _put(output, keyword, text)
    return output


def copy_patient_texts(source: Dataset, output: Dataset) -> None:
    """Byte for byte and in the source's character set, so that an archive sees the same patient."""
    output.SpecificCharacterSet = _character_set(source)
    _copy_texts(source, output, _IDENTIFIERS + _TEXTS)


def copy_deidentification(source: Dataset, output: Dataset) -> None:
    """After `copy_patient_texts`, which brings the method's name."""
    copy_choice(source, output, "PatientIdentityRemoved", "YES", "NO")
    copy_choice(source, output, "LongitudinalTemporalInformationModified", "UNMODIFIED", "MODIFIED", "REMOVED")
    codes = (_copy_texts(item, Dataset(), _CODE_TEXTS) for item in items(source, "DeidentificationMethodCodeSequence"))
    if methods := [code for code in codes if len(code) == len(_CODE_TEXTS)]:
        output.DeidentificationMethodCodeSequence = methods
    elif output.get("PatientIdentityRemoved") == "YES":
        output.setdefault("DeidentificationMethod", "Not stated in the source image")


def copy_lossy_compression(source: Dataset, output: Dataset, jpeg_ratio: float | None = None) -> None:
    """The source's history of lossy compression, followed by the result's own if it has a `jpeg_ratio`."""
    names = plain(source, "LossyImageCompressionMethod").split("\\")
    methods = [name for name in names if re.fullmatch(r"[A-Z\d_]{1,16}", name)]
    ratios: list[float] = []
    with suppress(ValueError):
        ratios = [float(text) for text in plain(source, "LossyImageCompressionRatio").split("\\")]
    is_jpeg = source.file_meta.get("TransferSyntaxUID") in (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
    if not is_jpeg and plain(source, "LossyImageCompression") != "01":
        output.LossyImageCompression, methods, ratios = "00", [], []
    else:
        output.LossyImageCompression, methods = "01", methods or [_JPEG_METHOD] * is_jpeg
    if jpeg_ratio:
        output.LossyImageCompression, methods, ratios = "01", [*methods, _JPEG_METHOD], [*ratios, jpeg_ratio]
    if methods:
        output.LossyImageCompressionMethod = methods
    if ratios and len(methods) in (0, len(ratios)) and all(0 < ratio < 1e9 for ratio in ratios):  # they go in pairs
        output.LossyImageCompressionRatio = [DSfloat(ratio, auto_format=True) for ratio in ratios]
