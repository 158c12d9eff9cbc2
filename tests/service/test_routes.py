import io
import mimetypes
import re

import numpy as np
import pydicom
import pytest
from starlette.testclient import TestClient

import lesionseg
from lesionseg.engine import Engine
from lesionseg.reading.synthetic import synthetic_photo
from lesionseg.runtime.keys import Keys
from lesionseg.service.app import PAGE, create_app
from lesionseg.service.settings import Settings
from tests.service.support import head, patients_dicom, png_claiming, problem_code, reply, sending
from tests.support import decoded, encoded, jaccard, jpeg

PHOTO = jpeg()
MULTIPART = {"content-type": "multipart/form-data; boundary=b"}


@pytest.fixture(scope="module")
def result(client):
    return client.post("/segment?method=clustering&mm_per_pixel=0.02", content=PHOTO).json()


@pytest.mark.parametrize("method", ["unet", "clustering"])
def test_the_reply_is_what_python_returns(client, method):
    response = client.post(f"/segment?method={method}", files={"file": ("a.jpg", PHOTO)})
    assert response.json() == lesionseg.segment(PHOTO, method).model_dump(mode="json")


def test_the_mask_is_the_lesion_at_the_photos_size(result):
    assert result["image"] == {"width": 640, "height": 480}
    assert jaccard(decoded(result["mask_png"]), synthetic_photo(0, (640, 480))[1]) > 0.6
    measured = result["measurements"]
    assert measured["area_mm2"] == pytest.approx(measured["area_px"] * 0.02**2, rel=1e-4)


def test_a_form_that_arrives_in_small_pieces_gives_the_same_result(client, result):
    form = b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n' + PHOTO + b"\r\n--b--\r\n"
    pieces = (form[start : start + 37] for start in range(0, len(form), 37))
    response = client.post("/segment?method=clustering&mm_per_pixel=0.02", content=pieces, headers=MULTIPART)
    assert response.json() == result


@pytest.mark.parametrize(
    ("format", "media_type"),
    [("mask", "image/png"), ("overlay", "image/png"), ("geojson", "application/geo+json")],
)
def test_other_formats_carry_the_verdict_in_headers(client, result, format, media_type):
    response = client.post(f"/segment?method=clustering&format={format}", content=PHOTO)
    assert response.headers["content-type"] == media_type
    assert response.headers["x-model-sha256"] == result["model"]["sha256"]
    assert float(response.headers["x-confidence"]) == result["confidence"]
    assert response.headers["x-needs-review"] == str(result["needs_review"]).lower()
    if format == "mask":
        assert np.array_equal(decoded(response.content), decoded(result["mask_png"]))


def test_a_row_for_a_table_is_added_on_request(client, result):
    with_row = client.post("/segment?method=clustering&mm_per_pixel=0.02&row=true", content=PHOTO).json()
    assert with_row.pop("row")["area_mm2"] == result["measurements"]["area_mm2"] and with_row == result


def test_a_checked_border_is_restated_with_its_model(client, result):
    query = {"provenance": "checked", "method": "clustering", "confidence": 0.3, "warnings": "low_confidence"}
    response = client.post("/measure", params=query, files={"file": PHOTO}, data={"outlines": str(result["outlines"])})
    checked = response.json()
    assert (checked["provenance"], checked["model"], checked["confidence"]) == ("checked", result["model"], 0.3)
    assert not checked["warnings"] and response.headers["x-needs-review"] == "false"


def test_a_dicom_photo_gets_a_dicom_segmentation_that_measure_takes_back(client):
    dicom = patients_dicom()
    response = client.post("/segment?method=clustering&format=dicom-seg", content=dicom)
    assert response.headers["content-type"] == "application/dicom"
    assert pydicom.dcmread(io.BytesIO(response.content)).pixel_array.any()
    files = {"file": dicom, "mask": response.content}
    restated = client.post("/measure?row=true", files=files).json()
    assert (restated["provenance"], restated["method"]) == ("automatic", "clustering")


def test_measure_agrees_with_segment_on_its_own_border(client, result):
    mask = encoded(decoded(result["mask_png"]))
    for border in ({"files": {"mask": mask}}, {"data": {"outlines": str(result["outlines"]), "mask": ""}}):
        files = {"file": PHOTO} | border.pop("files", {})
        measured = client.post("/measure?mm_per_pixel=0.02", files=files, **border).json()
        assert measured.keys() == result.keys() and (measured["provenance"], measured["model"]) == ("drawn", None)
        assert measured["measurements"]["area_mm2"] == result["measurements"]["area_mm2"]


@pytest.mark.parametrize(
    ("outlines", "code"), [("", "missing_border"), ("[[", "bad_outlines"), ("[" * 9999, "bad_outlines")], ids=len
)
def test_measure_refuses_a_bad_border(client, outlines, code):
    assert problem_code(client.post("/measure", files={"file": PHOTO}, data={"outlines": outlines}), 422) == code


def test_preview_shows_a_dicom_photo_as_jpeg(client):
    response = client.post("/preview", content=patients_dicom())
    assert np.abs(decoded(response.content) - synthetic_photo(0, (800, 600))[0].astype(int)).mean() < 5


def test_models_lists_the_checksum_that_results_carry(client, result):
    listed = {(entry["method"], entry["name"]): entry for entry in client.get("/models").json()["models"]}
    assert {("unet", "default"), ("clustering", "paper-2")} <= listed.keys()
    assert listed["clustering", "default"]["sha256"] == result["model"]["sha256"]


@pytest.mark.parametrize(
    ("request_", "status", "code"),
    [
        ({"content": b""}, 400, "empty_file"),
        ({"files": {"file": b""}}, 400, "empty_file"),
        ({"content": b"", "headers": MULTIPART}, 400, "missing_file"),
        ({"content": b"no form", "headers": MULTIPART}, 400, "bad_upload"),
        ({"content": b"--b\r\nContent-Disp", "headers": MULTIPART}, 400, "bad_upload"),
        ({"content": PHOTO, "headers": {"content-type": "multipart/form-data"}}, 400, "bad_upload"),
        ({"files": {"image": PHOTO}}, 422, "bad_field"),
        ({"files": [("file", PHOTO), ("file", PHOTO)]}, 422, "bad_field"),
        ({"content": b"a letter"}, 415, "not_an_image"),
        ({"content": PHOTO[: len(PHOTO) // 2]}, 422, "truncated_file"),
        ({"content": png_claiming(60_000, 60_000)}, 413, "too_many_pixels"),
    ],
)
def test_a_bad_upload_is_told_what_is_wrong(client, request_, status, code):
    assert problem_code(client.post("/segment", **request_), status) == code


@pytest.mark.parametrize(
    ("target", "status", "code"),
    [
        ("/segment?methd=unet", 422, "bad_parameter"),
        ("/segment?method=magic", 422, "bad_parameter"),
        ("/segment?mm_per_pixel=nan", 422, "bad_parameter"),
        ("/segment?format=mask&format=json", 422, "bad_parameter"),
        ("/segment?model=../default", 404, "unknown_model"),
        ("/segment?format=dicom-seg", 422, "not_dicom"),
        ("/segment/", 404, "not_found"),
        ("/models", 405, "method_not_allowed"),
    ],
)
def test_a_bad_url_is_told_what_is_wrong(client, target, status, code):
    assert problem_code(client.post(target, content=PHOTO), status) == code


@pytest.mark.parametrize("path", ["/static/../app.py", "/static/%00", "/static/" + "a" * 999], ids=len)
def test_only_the_pages_own_files_are_served(server, path):
    assert problem_code(reply(sending(server.port, head(path, "GET"))), 404) == "not_found"


def test_the_pages_content_types_do_not_come_from_the_system(monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    app = create_app(Engine(Settings(threads=1)), Keys(()))
    script = next(PAGE.glob("*.js")).name
    assert TestClient(app).get(f"/static/{script}").headers["content-type"].startswith("text/javascript")


def test_the_openapi_page_loads_everything_from_the_service(client):
    links = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert links and all(link.startswith("/docs-static/") and client.get(link).is_success for link in links)


@pytest.mark.parametrize("path", ["/", "/health", "/docs", "/nowhere"])
def test_replies_have_security_headers_and_allow_no_other_origin(client, path):
    headers = client.get(path, headers={"Origin": "https://elsewhere.example"}).headers
    assert "default-src 'self'" in headers["content-security-policy"]
    assert (headers["x-content-type-options"], headers["cache-control"]) == ("nosniff", "no-store")
    assert not [name for name in headers if name.startswith(("access-control", "server"))]
