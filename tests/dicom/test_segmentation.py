"""Our Segmentation, judged by dicom3tools and Orthanc."""

import subprocess
import sys

import numpy as np
import pytest
from pydicom import uid

import lesionseg
from tests.dicom.files import CLOSE, EXACT, GREYS, PATIENT, STUDY, UIDS, changed, kind, parsed, photograph
from tests.reading.forms import MASK, METHODS, PIXELS, form, refusal, saved
from tests.support import decoded, program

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
    "old dates": {"PatientBirthDate": "1957.02.03", "StudyTime": "10:15:00"},
    "long study texts": {"AccessionNumber": "A" * 30, "StudyID": "S" * 30, "StudyDescription": "D" * 99},
    "empty values": dict.fromkeys([*PATIENT, *STUDY, *UIDS, "SpecificCharacterSet"], ""),
    "hashed uids": dict.fromkeys(UIDS, "9f86d081884c7d65"),
    "unknown character set": {"SpecificCharacterSet": "UTF8"},
    "unequal spacing": {"PixelSpacing": "0.01\\0.04"},
}


def errors_in(segmentation, folder):
    (path := folder / "segmentation.dcm").write_bytes(segmentation)
    report = subprocess.run([program("dciodvfy"), path], capture_output=True, errors="replace").stderr
    assert "Segmentation" in report.splitlines()
    return [line for line in report.splitlines() if "Error" in line]


def drawn(source, mask=MASK):
    return lesionseg.export(lesionseg.measure(source, mask), "dicom-seg")


def named(script):
    character_set, name = NAMES[script]
    return changed(
        kind("vl photographic"),
        SpecificCharacterSet=character_set,
        PatientName=name,
        PatientID=name.split(b"^")[0],
    )


def store(orthanc, data):
    return orthanc.post("/instances", content=data).raise_for_status().json()


@pytest.mark.parametrize("name", EXACT | CLOSE | GREYS)
def test_every_kind_of_source_gets_a_valid_segmentation(name, tmp_path):
    data = drawn(kind(name))
    assert errors_in(data, tmp_path) == []
    assert np.array_equal(parsed(data).pixel_array, MASK > 0)


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flawed_source_gets_a_valid_segmentation(flaw, tmp_path):
    assert errors_in(drawn(changed(kind("dermoscopic"), **FLAWS[flaw])), tmp_path) == []


@pytest.mark.parametrize("size", [(129, 65), (130, 68), (128, 128)])
@pytest.mark.parametrize("level", [0, 255])
def test_empty_and_full_masks_of_any_size_are_valid(size, level, tmp_path):
    mask = np.full(size[::-1], level, np.uint8)
    data = drawn(photograph(saved(PIXELS[: size[1], : size[0]], "JPEG")), mask)
    assert errors_in(data, tmp_path) == []
    assert np.array_equal(parsed(data).pixel_array, mask > 0)


@pytest.mark.parametrize("method", METHODS)
def test_it_names_the_model_and_refers_to_the_source(method, tmp_path):
    source, result = parsed(kind("dermoscopic")), lesionseg.segment(kind("dermoscopic"), method)
    data = lesionseg.export(result, "dicom-seg")
    assert errors_in(data, tmp_path) == []
    output = parsed(data)
    assert output.SOPClassUID == uid.SegmentationStorage
    for keyword in (*PATIENT, *STUDY, "StudyInstanceUID"):
        assert output[keyword].value == source[keyword].value
    (series,) = output.ReferencedSeriesSequence
    (image,) = series.ReferencedInstanceSequence
    assert series.SeriesInstanceUID == source.SeriesInstanceUID != output.SeriesInstanceUID
    assert image.ReferencedSOPInstanceUID == source.SOPInstanceUID
    assert image.ReferencedSOPClassUID == source.SOPClassUID
    (segment,) = output.SegmentSequence
    assert segment.SegmentAlgorithmType == "AUTOMATIC"
    assert segment.SegmentAlgorithmName == f"lesionseg {method} default"
    assert segment.SegmentationAlgorithmIdentificationSequence[0].AlgorithmVersion == result.model.sha256


def test_a_drawn_border_is_marked_as_manual(client, tmp_path):
    reply = client.post("/measure?format=dicom-seg", files={"file": kind("siim"), "mask": saved(MASK, "PNG")})
    assert errors_in(reply.content, tmp_path) == []
    assert parsed(reply.content).SegmentSequence[0].SegmentAlgorithmType == "MANUAL"


def test_utf_8_that_the_source_does_not_declare_is_declared(tmp_path):
    data = drawn(changed(kind("dermoscopic"), SpecificCharacterSet=None, PatientName="Иванова^Мария"))
    assert errors_in(data, tmp_path) == []
    assert parsed(data).PatientName == "Иванова^Мария"


def test_quoted_identifiers_keep_their_quotes():
    output = parsed(drawn(kind("siim")))
    assert output.PatientID == output.PatientName == '"ISIC_0015719"'


def test_a_source_without_uids_gets_the_same_study_each_time():
    first, second = (parsed(drawn(kind("without uids"))) for _ in range(2))
    assert first.StudyInstanceUID == second.StudyInstanceUID
    assert first.SOPInstanceUID != second.SOPInstanceUID


@pytest.mark.parametrize("script", NAMES)
def test_a_name_in_any_script_stays_the_same_patients(script, orthanc, tmp_path):
    source = changed(named(script), SOPInstanceUID=uid.generate_uid())
    data = drawn(source)
    assert errors_in(data, tmp_path) == []
    assert parsed(data).PatientName == parsed(source).PatientName
    assert store(orthanc, data)["ParentStudy"] == store(orthanc, source)["ParentStudy"]


@pytest.mark.parametrize("name", ["dermoscopic", "siim", "anonymised", "lossless jpeg"])
def test_orthanc_stores_it_in_the_sources_study_and_gives_back_the_mask(name, orthanc, client):
    image = store(orthanc, changed(kind(name), SOPInstanceUID=uid.generate_uid()))
    source = orthanc.get(f"/instances/{image['ID']}/file").content
    reply = client.post("/segment?format=dicom-seg", content=source)
    assert reply.headers["content-type"] == "application/dicom"
    kept = store(orthanc, reply.content)
    assert kept["ParentStudy"] == image["ParentStudy"] and kept["ParentSeries"] != image["ParentSeries"]
    mask = decoded(client.post("/segment?format=mask", content=source).content)
    assert mask.any()
    assert np.array_equal(parsed(orthanc.get(f"/instances/{kept['ID']}/file").content).pixel_array, mask > 0)


def test_a_source_that_is_not_dicom_is_a_clear_error():
    error = refusal(drawn, form("jpeg"))
    assert error.code == "not_dicom" and "format=mask" in error.message


TELLTALE = {"SpecificCharacterSet": "MARIGOLD", "StudyInstanceUID": "1.02.4711", "PatientID": "Marigold" * 9}


def test_the_service_quotes_no_metadata_in_errors_or_logs(client, server):
    source = changed(kind("siim"), **TELLTALE)
    flaws = ("SOPClassUID", "NumberOfFrames")
    errors = [client.post("/segment", content=changed(source, **{flaw: "Marigold"})) for flaw in flaws]
    assert [error.status_code for error in errors] == [415, 422]
    assert client.post("/segment?format=dicom-seg", content=source).status_code == 200
    said = (server.log() + "".join(error.text for error in errors)).lower()
    assert "marigold" not in said and "1.02.4711" not in said


def test_python_warns_of_and_logs_no_metadata():
    script = (
        "import logging, sys, lesionseg; logging.basicConfig(level='INFO');"
        "border = lesionseg.measure(sys.stdin.buffer.read(), outlines=[[(9, 9), (99, 9), (9, 99)]]);"
        "lesionseg.export(border, 'dicom-seg')"
    )
    source = changed(kind("siim"), **TELLTALE)
    said = subprocess.run([sys.executable, "-c", script], input=source, capture_output=True, check=True).stderr
    assert said == b""
