"""The shipped nginx configuration in front of two real replicas. The last tests kill them."""

import re
import ssl
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import numpy as np
import pytest

from tests.deploy.proxy import running_proxy
from tests.service.scripted_server import WAIT
from tests.service.support import (
    AUTHORIZED,
    KEY,
    KEYS,
    PATIENT,
    SCRIPTED,
    eventually,
    head,
    json_lines,
    problem_code,
    reply,
    sending,
)
from tests.service.tracing import file_writes, strace
from tests.support import decoded, encoded, jpeg, running_server

PHOTO = jpeg()
LIMIT = 128_000_000


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clinic")
    gate, trace = folder / "closed", folder / "calls"
    with ExitStack() as stack:
        command = ("env", f"CLOSED_GATE={gate}", *SCRIPTED)
        replicas = [stack.enter_context(running_server(command, api_keys=KEYS, threads=1)) for _ in range(2)]
        proxy = stack.enter_context(running_proxy(replicas, strace(trace)))
        client = httpx.Client(base_url=proxy.url, verify=proxy.tls, headers=AUTHORIZED, timeout=60)
        yield SimpleNamespace(
            replicas=replicas,
            proxy=proxy,
            client=stack.enter_context(client),
            send=lambda data: sending(proxy.port, data, proxy.tls),
            gate=gate,
            trace=trace,
        )


def test_both_replicas_answer_over_tls(clinic):
    for _ in range(4):
        response = clinic.client.post("/segment?method=clustering", files={"file": PHOTO})
        assert response.json()["measurements"]["area_px"] > 0
        assert "max-age" in response.headers["strict-transport-security"]
    eventually(lambda: all('"/segment"' in replica.log() for replica in clinic.replicas))


def test_the_replicas_refusals_pass_unchanged(clinic):
    assert problem_code(clinic.client.post("/segment", content=b"a letter"), 415) == "not_an_image"
    assert problem_code(reply(clinic.send(head("/models", "GET"))), 401) == "unauthorized"
    assert reply(clinic.send(head("/health", "GET"))).status_code == 200


def test_the_key_is_checked_before_any_body_is_taken(clinic):
    response = reply(clinic.send(head(Content_Length=5_000_000)))
    assert problem_code(response, 401) == "unauthorized"
    assert response.headers["www-authenticate"] == "Bearer"


def test_every_route_that_takes_a_body_is_given_room_and_named_in_the_log(clinic):
    routes = [path for path, methods in clinic.client.get("/openapi.json").json()["paths"].items() if "post" in methods]
    assert "/segment" in routes
    for route in routes:
        assert clinic.client.post(route, content=bytes(100_000)).status_code in (400, 415, 422), route
    eventually(lambda: {line["route"] for line in json_lines(clinic.proxy.log())} >= set(routes))


@pytest.mark.parametrize("connection", ["keep-alive", "close"])
def test_a_client_that_sends_everything_before_it_reads_sees_its_refusal(clinic, connection):
    for length, key, status in ((20_000_000, {}, 401), (LIMIT + 1, AUTHORIZED, 413)):
        sent = clinic.send(head(Content_Length=length, Connection=connection, **key) + bytes(length))
        assert problem_code(reply(sent), status)


def test_a_chunked_body_has_the_same_limit(clinic):
    response = clinic.client.post("/segment", content=(bytes(1_000_000) for _ in range(129)))
    assert problem_code(response, 413) == "too_many_bytes"


def test_nginxs_own_errors_are_problems(clinic):
    assert problem_code(reply(sending(clinic.proxy.port, head("/health", "GET"))), 400) == "bad_request"
    for request, status in (
        (head("/health", "GET", Long="a" * 9000), 400),
        (head("/" + "a" * 9000, "GET"), 400),
        (head("/../x", "GET"), 400),
        (head("/health", "TRACE"), 405),
        (head("/_key", "GET"), 404),
        (head("/_problem", "GET"), 404),
        (head("/models", Content_Length=5000), 413),
    ):
        assert problem_code(reply(clinic.send(request)), status)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_old_tls_is_refused(clinic):
    old = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    old.set_ciphers("ALL:@SECLEVEL=0")
    old.minimum_version, old.maximum_version = ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_1
    with pytest.raises(ssl.SSLError, match="PROTOCOL_VERSION"):
        sending(clinic.proxy.port, b"", old)


def test_uploads_in_memory_are_bounded_and_clients_without_a_key_take_no_place(clinic):
    announced = {"Content_Length": 50_000_000, "Expect": "100-continue"}
    with ExitStack() as stack:
        for key, answer in (({}, b"HTTP/1.1 401"), (AUTHORIZED, b"HTTP/1.1 100")):
            for _ in range(6):
                assert stack.enter_context(clinic.send(head(**announced, **key))).recv(12) == answer
        response = clinic.client.post("/segment", content=bytes(10_000_000))
        assert (problem_code(response, 503), response.headers["retry-after"]) == ("overloaded", "1")
        assert clinic.client.post("/segment", content=PHOTO).status_code == 200


def test_neither_uploads_nor_replies_touch_the_disk(clinic):
    noise = encoded(np.random.default_rng(0).integers(0, 256, (1500, 2000, 3), np.uint8), "BMP")
    request = head("/segment?format=overlay", Content_Length=len(noise), **AUTHORIZED) + noise
    slow_reader = clinic.send(request)
    chunked = clinic.client.post("/segment?format=overlay", content=iter([noise]))
    assert decoded(chunked.content).shape == decoded(reply(slow_reader).content).shape == (1500, 2000, 3)
    assert clinic.client.post("/segment", content=iter([bytes(LIMIT)])).status_code == 415
    writes = file_writes(clinic.trace.read_text())
    assert [call for call in writes if "nginx.pid" in call]
    assert [call for call in writes if not re.search(r'(nginx\.pid|/no-spool|/dev/\w+)"', call)] == []


def test_requests_in_a_replica_that_is_killed_are_answered_by_the_other(clinic):
    clinic.gate.touch()
    request = head(f"/segment?threshold={WAIT}", Content_Length=len(PHOTO), **AUTHORIZED) + PHOTO
    in_flight = [clinic.send(request) for _ in range(6)]
    victim = eventually(lambda: [replica for replica in clinic.replicas if "waiting" in replica.log()])[0]
    victim.process.kill()
    victim.process.wait()
    clinic.gate.unlink()
    assert [reply(connection).status_code for connection in in_flight] == [200] * 6
    assert [clinic.client.post("/segment", content=PHOTO).status_code for _ in range(4)] == [200] * 4
    eventually(lambda: "502, 200" in clinic.proxy.log())


def test_with_no_replica_it_says_to_try_again_and_logs_nothing_the_client_sent(clinic):
    for replica in clinic.replicas:
        replica.process.kill()
        replica.process.wait()
    logged = len(json_lines(clinic.proxy.log()))
    for target in (f"/segment?model={PATIENT}", f"/{PATIENT}.jpg"):
        response = clinic.client.post(target, files={"file": (PATIENT, b"x")}, headers={"Referer": PATIENT})
        assert (problem_code(response, 503), response.headers["retry-after"]) == ("overloaded", "1")
    eventually(lambda: len(json_lines(clinic.proxy.log())) >= logged + 2)
    log = clinic.proxy.log()
    assert PATIENT not in log and KEY not in log and "?" not in log
