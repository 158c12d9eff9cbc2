import sys
from itertools import accumulate

import httpx
import pytest
from PIL import Image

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
from tests.support import encoded, jpeg, running_server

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


def test_uploads_that_trickle_give_way_to_others(strict_server, strict):
    sizes = (18_000_000, 9_000_000, 2_999_000)
    tricklers = []
    for size, total in zip(sizes, accumulate(sizes), strict=True):
        tricklers.append(upload(strict_server, bytes(size), Content_Length=20_000_000))
        eventually(lambda total=total: metric(strict, "lesionseg_held_bytes") == total)
    eventually(lambda: strict.post("/segment", content=PHOTO).status_code == 200)
    assert problem_code(reply(tricklers[0]), 408) == "upload_timeout"
    for connection in tricklers:
        connection.close()
    eventually(lambda: metric(strict, "lesionseg_held_bytes") == 0)


def test_no_work_is_done_for_a_client_that_has_hung_up(strict_server, strict):
    def begun():
        return strict_server.log().count("waiting")

    def hung_up():
        return metric(strict, "lesionseg_requests_total", status="499", outcome="disconnected")

    begun_before, hung_up_before = begun(), hung_up()
    strict_server.gate.touch()
    with upload(strict_server, PHOTO, f"/segment?threshold={WAIT}"):
        eventually(lambda: begun() == begun_before + 1)
        with upload(strict_server, PHOTO, f"/segment?threshold={WAIT}"):
            eventually(lambda: metric(strict, "lesionseg_queue_depth") == 1)
        eventually(lambda: hung_up() == hung_up_before + 1)
        assert metric(strict, "lesionseg_queue_depth") == 0
    strict.get("/health")  # by now the service has seen the first client go too
    strict_server.gate.unlink()
    eventually(lambda: hung_up() == hung_up_before + 2)
    assert begun() == begun_before + 1 and metric(strict, "lesionseg_budget_bytes") == 0


def test_a_photo_that_needs_more_memory_than_there_is_gets_503():
    with running_server(max_memory_bytes=500_000_000) as small:
        large = encoded(Image.new("RGB", (8000, 8000)), compress_level=1)
        assert problem_code(httpx.post(f"{small.url}/segment", content=large), 503) == "out_of_memory"
        assert httpx.post(f"{small.url}/segment?model=fast", content=PHOTO, timeout=60).status_code == 200
