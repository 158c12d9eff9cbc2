import sys

import pytest

from tests.service.scripted_server import WAIT
from tests.service.support import (
    AUTHORIZED,
    eventually,
    head,
    memory_mb,
    metric,
    png_claiming,
    problem_code,
    reply,
    sending,
)
from tests.support import jpeg

PHOTO = jpeg()


def upload(server, body, target="/segment", **headers):
    return sending(server.port, head(target, **{"Content_Length": len(body)} | AUTHORIZED | headers) + body)


@pytest.fixture
def full_queue(strict_server, strict):
    """One request at work and one waiting, until the test ends."""
    strict_server.gate.touch()
    admitted = [upload(strict_server, PHOTO, f"/segment?threshold={WAIT}") for _ in range(2)]
    eventually(lambda: metric(strict, "lesionseg_queue_depth") == 1)
    yield
    strict_server.gate.unlink()
    assert [reply(connection).status_code for connection in admitted] == [200, 200]


def test_too_many_bytes_are_refused_from_the_header(strict_server):
    response = reply(upload(strict_server, b"", Content_Length=20_000_001))
    assert problem_code(response, 413) == "too_many_bytes"
    assert "20 MB" in response.text


def test_a_body_at_the_limit_is_taken(strict):
    assert strict.post("/segment", content=PHOTO.ljust(20_000_000, b"\0")).status_code == 200


def test_a_chunked_body_is_refused_before_it_ends(strict_server, strict):
    chunks = (b"f4240\r\n" + bytes(1_000_000) + b"\r\n") * 21
    connection = sending(strict_server.port, head(Transfer_Encoding="chunked", **AUTHORIZED) + chunks)
    assert problem_code(reply(connection), 413) == "too_many_bytes"
    assert metric(strict, "lesionseg_held_bytes") == 0


def test_too_many_pixels_are_refused_from_the_header_of_a_photo_or_mask(strict):
    claim = png_claiming(1001, 1000)
    assert problem_code(strict.post("/segment", content=claim), 413) == "too_many_pixels"
    assert problem_code(strict.post("/measure", files={"file": PHOTO, "mask": claim}), 413) == "too_many_pixels"


def test_overload_gets_503_while_health_answers(strict, full_queue):
    response = strict.post("/segment", content=PHOTO)
    assert (problem_code(response, 503), response.headers["retry-after"]) == ("overloaded", "1")
    assert strict.get("/health").status_code == 200


@pytest.mark.parametrize("connection", ["keep-alive", "close"])
def test_a_client_that_sends_everything_before_it_reads_sees_its_refusal(strict_server, full_queue, connection):
    for status, length, key in ((401, 19, {"Authorization": "none"}), (413, 21, {}), (503, 19, {})):
        sent = upload(strict_server, bytes(length * 10**6), Connection=connection, **key)
        assert reply(sent).status_code == status


def test_the_bytes_of_all_uploads_together_are_bounded_and_given_back(strict_server, strict):
    with upload(strict_server, bytes(18_000_000), Content_Length=19_000_000):
        eventually(lambda: metric(strict, "lesionseg_held_bytes") == 18_000_000)
        assert problem_code(strict.post("/segment", content=bytes(18_000_000)), 503) == "overloaded"
        assert strict.post("/segment", content=PHOTO).status_code == 200
    eventually(lambda: metric(strict, "lesionseg_held_bytes") == 0)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("start", [PHOTO, png_claiming(300, 300)[:60], b"junk"], ids=["good", "damaged", "junk"])
def test_no_upload_stays_in_memory_after_its_reply(strict_server, strict, start):
    body, before = start.ljust(15_000_000, b"\0"), memory_mb(strict_server.process)
    for _ in range(15):
        strict.post("/segment", files={"file": body})
    assert memory_mb(strict_server.process) - before < 120
