"""What holds for all three results, judged by dicom3tools and Orthanc."""

import numpy as np
import pytest
from pydicom import uid

import lesionseg
from lesionseg.writing.dicom import is_our_result, results
from lesionseg.writing.dicom.instances import item
from tests.dicom.files import CLOSE, EXACT, GREYS, PATIENT, STUDY, UIDS, changed, kind, parsed, through, written
from tests.dicom.judges import errors_in
from tests.reading.forms import MASK, form, refusal
from tests.support import decoded

FORMATS = ("dicom-seg", "dicom-sr", "dicom-sc")
NAMES = {
    "utf-8": ("ISO_IR 192", "Wang^XiaoDong=王^小東".encode()),
    "latin-1": ("ISO_IR 100", "Müller^Zoë".encode("latin-1")),
    "cyrillic": ("ISO_IR 144", "Иванова^Мария".encode("iso8859-5")),
    "arabic": ("ISO_IR 127", "قباني^نزار".encode("iso8859-6")),
    "chinese": ("GB18030", "Wang^XiaoDong=王^小东".encode("gb18030")),
    "japanese": ("\\ISO 2022 IR 87", "Yamada^Tarou=山田^太郎".encode("iso2022_jp")),
    "korean": ("\\ISO 2022 IR 149", b"Hong^Gildong=\x1b$)C\xfb\xf3^\x1b$)C\xd1\xce\xd4\xd7"),
    "undeclared": (None, "Müller^Zoë".encode("latin-1")),
}
FLAWS = {
    "impossible dates": {"PatientBirthDate": "00000000", "StudyDate": "20241345", "StudyTime": "256199"},
    "placeholder dates": {"PatientBirthDate": "00010101", "ContentDate": "99991231"},
    "old dates": {"PatientBirthDate": "1957.02.03", "StudyTime": "10:15:00"},
    "long study texts": {"AccessionNumber": "A" * 30, "StudyID": "S" * 30, "StudyDescription": "D" * 99},
    "empty values": dict.fromkeys([*PATIENT, *STUDY, *UIDS, "SpecificCharacterSet"], ""),
    "hashed uids": dict.fromkeys(UIDS, "9f86d081884c7d65"),
    "unknown character set": {"SpecificCharacterSet": "UTF8"},
    "removed identity without a method": {"PatientIdentityRemoved": "YES"},
    "words for numbers": {"LossyImageCompressionRatio": "high", "LossyImageCompressionMethod": "jpeg?"},
    "unknown choices": {"Laterality": "left", "PatientIdentityRemoved": "Y", "BurnedInAnnotation": "?"},
    "unequal spacing": {"PixelSpacing": "0.01\\0.04"},
}


def three(source, mask=MASK, **options):
    result = lesionseg.measure(source, mask, **options)
    return [lesionseg.export(result, format) for format in FORMATS]


def uids(files):
    return [parsed(data)[keyword].value for data in files for keyword in ("SeriesInstanceUID", "SOPInstanceUID")]


def store(orthanc, data):
    return orthanc.post("/instances", content=data).raise_for_status().json()


@pytest.mark.parametrize("name", EXACT | CLOSE | GREYS)
def test_every_kind_of_source_gets_valid_results(name):
    files = three(kind(name))
    assert [errors_in(data) for data in files] == [[], [], []]
    assert np.array_equal(parsed(files[0]).pixel_array, MASK > 0)


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flawed_source_gets_valid_results(flaw):
    assert [errors_in(data) for data in three(changed(kind("dermoscopic"), **FLAWS[flaw]))] == [[], [], []]


def test_each_is_a_new_series_of_the_sources_study_and_refers_to_the_source():
    source, outputs = parsed(kind("dermoscopic")), results(lesionseg.measure(kind("dermoscopic"), MASK).finding)
    classes = [uid.SegmentationStorage, uid.EnhancedSRStorage, uid.SecondaryCaptureImageStorage]
    assert [output.SOPClassUID for output in outputs] == classes
    files = [written(output) for output in outputs]
    assert files == three(kind("dermoscopic"))
    assert len({dataset.SeriesInstanceUID for dataset in (source, *outputs)}) == 4
    for output in map(parsed, files):
        for keyword in (*PATIENT, *STUDY, "StudyInstanceUID"):
            assert output[keyword].value == source[keyword].value
        items = [item for element in output.iterall() if element.VR == "SQ" for item in element.value]
        references = {(item.get("ReferencedSOPInstanceUID"), item.get("ReferencedSOPClassUID")) for item in items}
        assert {kind for image, kind in references if image == source.SOPInstanceUID} == {source.SOPClassUID}
        assert is_our_result(output) and not is_our_result(source)


def test_a_retry_in_another_process_gives_the_same_bytes(client):
    result = lesionseg.segment(kind("dermoscopic"), model="fast")
    for format in FORMATS:
        reply = client.post(f"/segment?model=fast&format={format}", content=kind("dermoscopic"))
        assert (reply.headers["content-type"], reply.content) == ("application/dicom", lesionseg.export(result, format))


def test_a_source_that_an_archive_encoded_anew_gives_the_same_bytes():
    assert three(kind("rgb")) == three(through("dcmconv +ti", kind("rgb"))) == three(kind("jpeg-ls"))


def test_a_source_without_uids_gets_the_same_results_each_time():
    assert three(kind("without uids")) == three(kind("without uids"))


def test_any_other_result_is_a_new_instance():
    source, touched_up = kind("rgb"), MASK.copy()
    touched_up[tuple(np.argwhere(MASK)[0])] = 0
    variants = [
        three(source),
        three(source, touched_up),
        three(source, mm_per_pixel=0.02),
        three(source, provenance="automatic", model="fast"),
        three(source, provenance="checked", model="fast"),
        three(changed(source, SOPInstanceUID="1.2.3")),
    ]
    assert len({value for files in variants for value in uids(files)}) == 6 * len(variants)


def test_no_lesion_and_doubt_show_in_the_list_of_series():
    empty = three(kind("rgb"), np.zeros_like(MASK), provenance="automatic", model="fast", confidence=0)
    assert [errors_in(data) for data in empty] == [[], [], []]
    assert all(parsed(data).SeriesDescription.endswith("(no lesion, needs review)") for data in empty)
    doubted = three(kind("rgb"), provenance="automatic", model="fast", warnings=["low_confidence"])
    assert all(parsed(data).SeriesDescription.endswith("(needs review)") for data in doubted)


def test_a_checked_border_no_longer_needs_review():
    for data in three(kind("rgb"), provenance="checked", model="fast", confidence=0.3, warnings=["low_confidence"]):
        assert b"needs review" not in data.lower()


def test_deidentification_is_copied():
    source = parsed(changed(kind("rgb"), BurnedInAnnotation="NO", RecognizableVisualFeatures="NO"))
    profile = item(CodeValue="113100", CodingSchemeDesignator="DCM", CodeMeaning="Basic Application Confidentiality")
    stated = item(
        PatientIdentityRemoved="YES",
        DeidentificationMethod=["A" * 60, "Dates shifted"],
        DeidentificationMethodCodeSequence=[profile],
        LongitudinalTemporalInformationModified="MODIFIED",
    )
    source.update(stated)
    for data in three(written(source)):
        assert errors_in(data) == []
        assert all(parsed(data)[element.tag] == element for element in stated)
    assert parsed(data).BurnedInAnnotation == parsed(data).RecognizableVisualFeatures == "NO"


def test_lossy_compression_is_copied_and_the_capture_adds_its_own():
    history = {"LossyImageCompressionRatio": "12.5", "LossyImageCompressionMethod": "ISO_15444_1"}
    segmentation, _, capture = map(parsed, three(changed(kind("rgb"), LossyImageCompression="01", **history)))
    assert segmentation.LossyImageCompression == capture.LossyImageCompression == "01"
    assert {keyword: str(segmentation[keyword].value) for keyword in history} == history
    assert capture.LossyImageCompressionMethod == ["ISO_15444_1", "ISO_10918_1"]
    assert capture.LossyImageCompressionRatio[0] == 12.5 and capture.LossyImageCompressionRatio[1] > 5
    assert parsed(three(kind("rgb"))[0]).LossyImageCompression == "00"
    assert parsed(three(changed(kind("dermoscopic"), LossyImageCompression=None))[0]).LossyImageCompression == "01"


@pytest.mark.parametrize("spacing", [None, "1\\1", "7.5\\7.5"])
def test_no_result_has_millimetres_without_a_believable_scale(spacing):
    for data in three(changed(kind("dermoscopic"), PixelSpacing=spacing)):
        elements = list(parsed(data).iterall())
        assert not [e for e in elements if "Spacing" in e.keyword or (e.keyword == "CodeValue" and e.value[:2] == "mm")]


def test_utf_8_that_the_source_does_not_declare_is_declared():
    for data in three(changed(kind("dermoscopic"), SpecificCharacterSet=None, PatientName="Иванова^Мария")):
        assert errors_in(data) == []
        assert parsed(data).PatientName == "Иванова^Мария"


def test_quoted_identifiers_keep_their_quotes():
    for output in map(parsed, three(kind("siim"))):
        assert output.PatientID == output.PatientName == '"ISIC_0015719"'


@pytest.mark.parametrize("script", NAMES)
def test_a_name_in_any_script_stays_the_same_patients(script, orthanc):
    character_set, name = NAMES[script]
    patient = {"SpecificCharacterSet": character_set, "PatientName": name, "PatientID": name.split(b"^")[0]}
    source = changed(kind("vl photographic"), SOPInstanceUID=uid.generate_uid(), **patient)
    for data in three(source, provenance="corrected", model="модель\\1", model_sha256="0" * 64):
        assert errors_in(data) == []
        assert parsed(data).PatientName == parsed(source).PatientName
        assert store(orthanc, data)["ParentStudy"] == store(orthanc, source)["ParentStudy"]


@pytest.mark.parametrize("name", ["dermoscopic", "siim", "anonymised", "lossless jpeg"])
def test_orthanc_stores_them_once_in_the_sources_study(name, orthanc, client):
    image = store(orthanc, changed(kind(name), SOPInstanceUID=uid.generate_uid()))
    source = orthanc.get(f"/instances/{image['ID']}/file").content

    def answer(format):
        return client.post(f"/segment?model=fast&format={format}", content=source).content

    kept = [store(orthanc, answer(format)) for format in FORMATS]
    assert {(one["Status"], one["ParentStudy"]) for one in kept} == {("Success", image["ParentStudy"])}
    assert {store(orthanc, answer(format))["Status"] for format in FORMATS} == {"AlreadyStored"}
    mask = decoded(answer("mask"))
    assert mask.any()
    assert np.array_equal(parsed(orthanc.get(f"/instances/{kept[0]['ID']}/file").content).pixel_array, mask > 0)
    assert decoded(orthanc.get(f"/instances/{kept[2]['ID']}/preview").content).shape[1:] == (1024, 3)


def test_a_source_that_is_not_dicom_is_a_clear_error():
    error = refusal(three, form("jpeg"))
    assert error.code == "not_dicom" and "format=mask" in error.message


TELLTALE = {"SpecificCharacterSet": "MARIGOLD", "StudyInstanceUID": "1.02.4711", "PatientID": "Marigold" * 9}


def test_the_service_quotes_no_metadata_in_errors_or_logs(client, server):
    source = changed(kind("siim"), **TELLTALE)
    flaws = ("SOPClassUID", "NumberOfFrames")
    errors = [client.post("/segment", content=changed(source, **{flaw: "Marigold"})) for flaw in flaws]
    assert [error.status_code for error in errors] == [415, 422]
    assert all(client.post(f"/segment?format={format}", content=source).status_code == 200 for format in FORMATS)
    said = (server.log() + "".join(error.text for error in errors)).lower()
    assert "marigold" not in said and "1.02.4711" not in said


@pytest.mark.filterwarnings("error", "ignore:unclosed database")  # highdicom leaves its index to the collector
@pytest.mark.parametrize("flaw", ["long study texts", "hashed uids", "impossible dates"])
def test_writing_logs_and_warns_of_no_metadata(flaw, caplog):
    caplog.set_level("INFO")
    three(changed(kind("dermoscopic"), **FLAWS[flaw]))
    assert not [value for value in (*PATIENT.values(), *FLAWS[flaw].values()) if value in caplog.text]
