import select
import socket
from contextlib import suppress

import httpx
import numpy as np
import pytest

from tests.service.support import audit_line, eventually, head, json_lines, metric, problem_code, reply, sending
from tests.support import encoded, jpeg, running_server


@pytest.fixture(scope="module")
def impatient():
    with running_server(stall_timeout_s=1, upload_timeout_s=2) as server:
        yield server


def trickle(connection):
    """Send a byte now and then, until the service says something or hangs up."""
    for _ in range(300):
        if select.select([connection], [], [], 0.2)[0]:
            return connection
        connection.sendall(b"a")
    raise AssertionError("the service waited for a minute")


def rest(connection):
    """What arrives until the service hangs up."""
    received = bytearray()
    with connection, suppress(ConnectionError):
        while data := connection.recv(1 << 20):
            received += data
    return received


def test_silent_clients_are_cut_off(impatient):
    starts = [b"", b"POST /segm", head("/nowhere", Content_Length=99), head(Content_Length=99) + b"abc"]
    mute, in_headers, refused, in_body = (sending(impatient.port, start) for start in starts)
    assert rest(mute) == rest(in_headers) == b""
    assert rest(refused).startswith(b"HTTP/1.1 404")
    assert problem_code(reply(in_body), 408) == "upload_timeout"


def test_headers_that_trickle_are_cut_off(impatient):
    assert rest(trickle(sending(impatient.port, b"GET /health HTTP/1.1\r\nSlow: "))) == b""


def test_a_body_that_trickles_is_cut_off(impatient):
    assert reply(trickle(sending(impatient.port, head(Content_Length=9999)))).status_code == 408


@pytest.mark.parametrize("further_request", [b"", head("/health", "GET")], ids=len)
def test_a_reply_that_is_not_read_counts_as_memory_until_it_is_dropped(impatient, further_request):
    noise = encoded(np.random.default_rng(0).integers(0, 256, (1800, 2400, 3), np.uint8), "BMP")
    connection = sending(impatient.port, head("/segment?format=overlay", Content_Length=len(noise)) + noise)
    assert connection.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
    with httpx.Client(base_url=impatient.url) as client:
        assert metric(client, "lesionseg_budget_bytes") > len(noise) * 0.8
        connection.sendall(further_request)  # which must not buy it time
        eventually(lambda: metric(client, "lesionseg_budget_bytes") == 0)
        assert further_request or metric(client, "lesionseg_requests_total", status="499") == 1
    assert len(rest(connection)) < len(noise) * 0.8


def test_endless_headers_are_refused(server):
    connection = sending(server.port, b"GET /health HTTP/1.1\r\nLong: " + b"a" * 65_536)
    response = reply(connection)
    assert problem_code(response, 431) == audit_line(server, response)["outcome"] == "headers_too_large"


@pytest.mark.parametrize("start", [b"hello\r\n\r\n", head(Content_Length=-1), head("localhost:1", "CONNECT")])
def test_what_is_not_a_request_gets_a_problem(server, start):
    response = reply(sending(server.port, start))
    assert problem_code(response, 400) == "bad_request" and audit_line(server, response)["status"] == 400


@pytest.mark.parametrize(
    ("target", "rest_of_body", "status", "code"),
    [
        ("/segment", b"no size\r\n", 400, "bad_request"),
        ("/segment", b"0\r\nLong: " + b"a" * 65_536, 431, "headers_too_large"),
        ("/nowhere", b"no size\r\n", 404, "not_found"),
    ],
    ids=["chunk", "trailer", "already refused"],
)
def test_a_body_that_breaks_off_gets_one_answer_and_one_audit_line(server, target, rest_of_body, status, code):
    def lines_until(response):
        line, lines = audit_line(server, response), json_lines(server.log())
        return lines[: lines.index(line)]

    earlier = len(lines_until(httpx.get(f"{server.url}/health"))) + 1
    connection = sending(server.port, head(target, Transfer_Encoding="chunked") + b"3\r\nabc\r\n")
    audit_line(server, httpx.get(f"{server.url}/health"))  # by now the request has begun
    connection.sendall(rest_of_body)
    answers = rest(connection)
    assert answers.startswith(b"HTTP/1.1 %d" % status) and answers.count(b"x-request-id") == 1
    lines = lines_until(httpx.get(f"{server.url}/health"))[earlier:]
    assert [(line["status"], line["outcome"]) for line in lines if line["route"] != "/health"] == [(status, code)]


def test_an_offer_of_http2_is_declined_and_the_upload_taken(server):
    photo = jpeg()
    offer = head(Content_Length=len(photo), Connection="Upgrade, HTTP2-Settings", Upgrade="h2c")
    assert reply(sending(server.port, offer + photo)).json()["image"] == {"width": 640, "height": 480}


@pytest.mark.parametrize("body", [b"", bytes(5_000_000)], ids=len)
def test_connection_close_is_honoured(server, body):
    connection = sending(server.port, head("/nowhere", Content_Length=len(body), Connection="close") + body)
    connection.settimeout(10)  # below the time after which any idle connection is closed
    assert rest(connection).startswith(b"HTTP/1.1 404")
