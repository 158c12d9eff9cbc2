"""One traced server, from its start to its stop, is sent every kind of request about a named patient."""

import io
from types import SimpleNamespace
from typing import get_args

import httpx
import pillow_heif
import pytest
from PIL import Image

from lesionseg.options import Format
from tests.service.support import AUTHORIZED, KEY, KEYS, PATIENT, json_lines, patients_dicom, patients_photo
from tests.service.tracing import file_writes, outbound_calls, strace
from tests.support import LESIONSEG, running_server

FORMATS = get_args(Format)


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    pillow_heif.register_heif_opener()
    dicom, trace = patients_dicom(), tmp_path_factory.mktemp("trace") / "calls"
    photos = [patients_photo(kind, (256, 192)) for kind in ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF")]
    assert len(dicom) > 1 << 20 and all(PATIENT.encode() in file for file in (dicom, *photos))
    # Python's own cache of compiled modules is written at start-up in a checkout, never in the image.
    command = ("env", "PYTHONDONTWRITEBYTECODE=1", *strace(trace), LESIONSEG)
    with (
        running_server(command, api_keys=KEYS) as server,
        httpx.Client(base_url=server.url, headers=AUTHORIZED, timeout=120) as client,
    ):

        def post(target, file, **more):
            return client.post(target, files={"file": (f"{PATIENT}.jpg", file)}, **more)

        exports = {format: post(f"/segment?format={format}", dicom) for format in FORMATS}
        pictures = [post("/segment?format=overlay", photo) for photo in photos]
        pictures += [exports[format] for format in ("mask", "overlay", "overlay-jpeg", "crop", "crop-jpeg")]
        pictures += [post("/preview", dicom), post("/preview", photos[0])]
        others = [post(f"/segment?method=clustering&model={name}", dicom) for name in ("default", "paper-2")]
        others += [post("/measure", dicom, data={"outlines": "[[[9, 9], [99, 9], [99, 99]]]"})]
        others += [post("/segment?scale=ruler&at=400,300&row=true", dicom), post("/review/photo", dicom)]
        others += [client.post("/compare?model=fast", files={"before": dicom, "after": photos[0]})]
        others += [client.get(path) for path in ("/", "/docs", "/openapi.json", "/models", "/metrics")]
        refusals = [post("/segment", file[: len(file) // 2]) for file in (dicom, *photos)]
        refusals += [post(f"/segment?{name}={PATIENT}", dicom) for name in ("model", "format", "patient")]
        refusals += [post(f"/{PATIENT}", dicom), client.post("/segment", files={PATIENT: dicom})]
        refusals += [post("/segment", dicom, headers={"Authorization": f"Bearer {PATIENT}"})]
        assert all(reply.is_success for reply in (*exports.values(), *pictures, *others))
        assert all(reply.is_client_error for reply in refusals)
        metrics = client.get("/metrics")
        server.process.terminate()
        server.process.wait(60)
        texts = [reply.text for reply in (*refusals, metrics, exports["json"], exports["geojson"])]
        return SimpleNamespace(trace=trace.read_text(), log=server.log(), texts=texts, pictures=pictures)


def test_no_file_is_written(visit):
    assert "model.onnx" in visit.trace
    assert file_writes(visit.trace) == []


def test_no_connection_is_opened(visit):
    assert "accept" in visit.trace
    assert outbound_calls(visit.trace) == []


def test_no_log_error_or_metric_names_the_patient_or_the_key(visit):
    assert len(json_lines(visit.log)) > 30
    assert not [text for text in (visit.log, *visit.texts) if PATIENT in text or KEY in text]


def test_pictures_carry_no_metadata(visit):
    for reply in visit.pictures:
        assert PATIENT.encode() not in reply.content
        assert not Image.open(io.BytesIO(reply.content)).getexif()
