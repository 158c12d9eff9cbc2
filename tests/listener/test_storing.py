"""What a caller is answered and what the archive gets. One traced listener takes it all, and the last test stops it."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pydicom import uid

import lesionseg
from lesionseg.reading.synthetic import synthetic_photo
from tests.analysis.rulers import comb, with_ruler
from tests.dicom.files import changed, parsed, through, with_frame, written
from tests.listener.support import RESULT_CLASSES, dcmtk, photo, running_listener, send
from tests.service.support import PATIENT, eventually
from tests.service.tracing import file_writes, outbound_calls, strace
from tests.support import encoded, jpeg

FORMATS = ("dicom-seg", "dicom-sr", "dicom-sc")


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    return tmp_path_factory.mktemp("trace") / "calls"


@pytest.fixture(scope="module")
def listener(lasting_archive, trace):
    # Python's own cache of compiled modules is written at start-up in a checkout, never in the image.
    with running_listener(lasting_archive.port, prefix=("env", "PYTHONDONTWRITEBYTECODE=1", *strace(trace))) as running:
        yield running


@pytest.fixture(scope="module")
def source():
    return photo(SpecificCharacterSet="ISO_IR 100", PatientName=f"{PATIENT}^Zoë".encode("latin-1"))


def exported(file):
    result = lesionseg.segment(file, model="fast", scale="ruler")
    return [parsed(lesionseg.export(result, format)) for format in FORMATS]


def test_it_answers_an_echo(listener):
    subprocess.run([dcmtk("echoscu"), "127.0.0.1", str(listener.port)], check=True)
    assert [line["outcome"] for line in listener.audit("C-ECHO")] == ["ok"]


def test_the_archive_gets_what_the_library_exports_and_the_same_on_a_retry(listener, archive, source):
    assert [send(listener, source).Status for _ in range(2)] == [0, 0]
    assert archive.files[:3] == archive.files[3:]
    assert [parsed(file) for file in archive.files[:3]] == exported(source)
    assert all(f"{PATIENT}^Zoë".encode("latin-1") in file for file in archive.files)
    line = listener.audit()[-1]
    assert (line["status"], line["outcome"], line["model"], len(line["model_sha256"])) == (0, "ok", "fast", 64)


@pytest.mark.parametrize(
    ("converter", "option"),
    [("dcmconv +ti", "-xi"), ("dcmconv +tb", "-xb"), ("dcmconv +td", "-xd"), ("dcmcrle", "-xr"), ("dcmcjpls", "-xt")],
)
def test_storescu_may_send_any_encoding(listener, archive, source, tmp_path, converter, option):
    plain = through("dcmdjpeg", source)
    (tmp_path / "photo").write_bytes(through(converter, plain))
    subprocess.run([dcmtk("storescu"), option, "127.0.0.1", str(listener.port), tmp_path / "photo"], check=True)
    assert np.array_equal(parsed(archive.files[0]).pixel_array, exported(plain)[0].pixel_array)


def test_the_ruler_is_read_unless_the_file_has_a_spacing(listener, archive):
    pixels = with_ruler(synthetic_photo(0)[0], comb(), pixels_per_mm=50, middle=512 + 680j, degrees=5)
    ruled = photo(picture=encoded(pixels, "JPEG", quality=92))
    for file, spacing in ((ruled, 0.02), (changed(ruled, PixelSpacing="0.03\\0.03"), 0.03)):
        assert send(listener, file).Status == 0
        (measures,) = parsed(archive.files[-3]).SharedFunctionalGroupsSequence[0].PixelMeasuresSequence
        assert measures.PixelSpacing == pytest.approx([spacing] * 2, rel=0.02)


def test_a_photo_of_no_lesion_gets_results_that_say_so(listener, archive):
    assert send(listener, photo(picture=encoded(np.full((240, 320, 3), (215, 170, 150), np.uint8), "JPEG"))).Status == 0
    segmentation, report, _ = map(parsed, archive.files)
    assert not segmentation.pixel_array.any() and "no lesion" in str(report).lower()
    assert listener.audit()[-1]["needs_review"]


def test_its_own_results_are_taken_and_ignored(listener, archive, source):
    results = exported(source)
    results.append(through("dcmconv +td", through("dcmdjpeg", written(results[-1]))))
    assert [send(listener, result).Status for result in results] == [0] * 4
    assert archive.files == [] and [line["outcome"] for line in listener.audit()[-4:]] == ["own_result"] * 4


def test_a_fault_in_the_photo_is_final_and_named(listener, archive, source):
    whole = jpeg(0, (320, 240))
    for file, code in (
        (with_frame(source, uid.JPEGBaseline8Bit, whole[: len(whole) // 2], "YBR_FULL_422"), "truncated_file"),
        (with_frame(source, uid.MPEG2MPML, whole, "YBR_FULL_422"), "unsupported_encoding"),
        (changed(source, SOPClassUID=str(uid.CTImageStorage), Modality="CT"), "not_a_photograph"),
        (changed(written(exported(source)[0]), Manufacturer="Another"), "not_a_photograph"),
        (photo(picture=jpeg(0, (64, 48))), "too_small"),
    ):
        status = send(listener, file)
        assert status.Status == 0xC000 and status.ErrorComment.startswith(f"{code}: The")
    assert archive.files == []


def test_success_waits_for_the_archive(listener, archive, source):
    archive.gate.clear()
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(send, listener, source)
        eventually(lambda: archive.files)
        assert not answer.done()
        archive.gate.set()
        assert answer.result().Status == 0 and len(archive.files) == 3


@pytest.mark.parametrize(("theirs", "ours"), [(0xB000, 0), (0x0111, 0), (0xA700, 0xA702), (0xC000, 0xA702)])
def test_the_archives_answer_to_any_one_result_decides(listener, archive, source, theirs, ours):
    archive.status = lambda event: theirs if event.request.AffectedSOPClassUID == uid.EnhancedSRStorage else 0
    assert send(listener, source).Status == ours


def test_an_archive_that_is_down_hangs_up_or_rejects_us_is_a_passing_fault(listener, archive, source):
    archive.status = lambda event: event.assoc.abort()
    assert send(listener, source).Status == 0xA701
    archive.stop()
    assert send(listener, source).Status == 0xA701
    archive.reset(callers=["ANOTHER"])
    assert send(listener, source).Status == 0xA702
    for classes in ([uid.CTImageStorage], RESULT_CLASSES[1:]):
        archive.reset(classes)
        assert send(listener, source).Status == 0xA702
    assert len(archive.files) == 2 and "The archive does not accept Segmentation Storage." in listener.log()


def test_an_archive_that_takes_only_the_default_encoding_gets_the_same(listener, archive, source):
    archive.reset(syntaxes=[uid.ImplicitVRLittleEndian])
    assert send(listener, source).Status == 0
    for file, expected in zip(archive.files, exported(source), strict=True):
        assert parsed(file).SOPInstanceUID == expected.SOPInstanceUID and f"{PATIENT}^Zoë".encode("latin-1") in file
        assert "PixelData" not in expected or np.array_equal(parsed(file).pixel_array, expected.pixel_array)


def test_it_wrote_no_file_called_only_the_archive_and_logged_no_patient(listener, archive, source, trace):
    assert send(listener, source).Status == 0
    listener.process.terminate()
    assert listener.process.wait(60) == 0
    calls = trace.read_text()
    assert "model.onnx" in calls and file_writes(calls) == []
    places = {re.search(r"\{.*\}", call)[0] for call in outbound_calls(calls)}
    assert places == {f'{{sa_family=AF_INET, sin_port=htons({archive.port}), sin_addr=inet_addr("127.0.0.1")}}'}
    dataset = parsed(source)
    for text in (PATIENT, dataset.PatientID, dataset.StudyInstanceUID, dataset.SOPInstanceUID, "CAMERA", "Traceback"):
        assert text not in listener.log()
