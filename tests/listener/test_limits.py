"""The engine's limits, metrics and clean stop, seen through DICOM."""

import struct
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from tests.dicom.files import changed, parsed
from tests.listener.support import calling, is_listening, photo, running_listener, send
from tests.service.support import AUTHORIZED, KEYS, eventually, sending
from tests.support import encoded, free_port, jpeg

LIMIT, BEGUN = 2_000_000, 200_000


@pytest.fixture(scope="module")
def listener(lasting_archive):
    limits = {"max_bytes": LIMIT, "max_held_bytes": LIMIT, "max_pixels": 500_000, "stall_timeout_s": 3}
    with running_listener(lasting_archive.port, metrics_port=free_port(), api_keys=KEYS, **limits) as running:
        yield running


def padded(size):
    return changed(photo(), EncapsulatedDocument=bytes(size))


def metric(listener, name, **labels):
    families = text_string_to_metric_families(httpx.get(f"{listener.url}/metrics", headers=AUTHORIZED).text)
    samples = (sample for family in families for sample in family.samples if sample.name == f"lesionseg_{name}")
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def begin_upload(association):
    """Sends the start of a data set."""
    fragment = struct.pack(">IBB", BEGUN + 2, association.accepted_contexts[0].context_id, 0) + bytes(BEGUN)
    association.dul.socket.send(struct.pack(">BxI", 4, len(fragment)) + fragment)


def test_too_much_is_refused_for_good_and_the_association_goes_on(listener, archive):
    datasets = [parsed(file) for file in (padded(3 * LIMIT), photo(picture=jpeg(0, (1024, 768))), photo())]
    with calling(listener, datasets[0]) as association:
        large, wide, good = [association.send_c_store(dataset) for dataset in datasets]
    assert (large.Status, wide.Status, good.Status) == (0xC000, 0xC000, 0)
    assert large.ErrorComment.startswith("too_many_bytes") and wide.ErrorComment.startswith("too_many_pixels")
    assert len(archive.files) == 3 and metric(listener, "budget_bytes") == 0


def test_with_memory_full_it_says_to_try_again(listener, archive):
    file = padded(LIMIT - 100_000)
    with calling(listener, parsed(file)) as association:
        begin_upload(association)
        eventually(lambda: metric(listener, "held_bytes") == BEGUN)
        status = send(listener, file)
        assert status.Status == 0xA700 and status.ErrorComment.startswith("overloaded")
        association.abort()
    eventually(lambda: metric(listener, "held_bytes") == 0)
    assert listener.audit()[-1]["outcome"] == "disconnected"
    assert send(listener, file).Status == 0


def test_a_photo_that_could_never_fit_in_memory_is_refused_for_good(archive):
    with running_listener(archive.port, max_memory_bytes=500_000_000) as small:
        status = send(small, photo(picture=encoded(Image.new("RGB", (8000, 8000)), "JPEG")))
        assert status.Status == 0xC000 and status.ErrorComment.startswith("out_of_memory")
        assert send(small, photo()).Status == 0


def test_silent_callers_hold_nobody_up_and_are_dropped(listener, archive):
    half_a_request = struct.pack(">BxI", 1, 200) + bytes(10)
    silent = [sending(listener.port, data) for data in (b"", b"\1", half_a_request)]
    with calling(listener, parsed(photo())) as association:
        begin_upload(association)
        assert send(listener, photo()).Status == 0
        eventually(lambda: association.is_aborted)
    for connection in silent:
        with connection:
            assert connection.recv(100) == b""
    eventually(lambda: metric(listener, "held_bytes") == 0)


@pytest.mark.parametrize("data", [struct.pack(">BxI", 1, 2**32 - 1), b"GET / HTTP/1.1\r\n\r\n"])
def test_what_is_not_dicom_is_dropped(listener, archive, data):
    with sending(listener.port, data) as connection:
        assert connection.recv(1) in (b"", b"\7")  # nothing, or A-ABORT
    assert send(listener, photo()).Status == 0 and "Traceback" not in listener.log()


def test_a_slow_archive_is_not_held_against_the_caller(listener, archive):
    archive.status = lambda event: time.sleep(1.2) or 0
    dataset = parsed(photo())
    with calling(listener, dataset) as association:
        assert association.send_c_store(dataset).Status == 0
        archive.status = lambda event: 0
        assert association.send_c_store(dataset).Status == 0


def test_an_archive_that_never_answers_is_a_passing_fault(listener, archive):
    archive.gate.clear()
    assert send(listener, photo()).Status == 0xA701


def test_metrics_need_a_key_and_health_does_not(listener, archive):
    assert [httpx.get(listener.url + path).status_code for path in ("/health", "/metrics", "/")] == [200, 401, 404]
    counted = metric(listener, "requests_total", route="C-STORE", outcome="ok")
    assert send(listener, photo()).Status == 0
    assert metric(listener, "requests_total", route="C-STORE", outcome="ok") == counted + 1
    assert metric(listener, "stage_seconds_count", stage="archive") == metric(listener, "results_total") == counted + 1


def test_a_destination_that_is_the_listener_itself_is_no_success():
    port = free_port()
    with running_listener(port, port) as listener:
        assert send(listener, photo()).Status == 0xA702
        assert "The destination is a listener" in listener.log()


def test_a_stop_finishes_the_photo_in_hand_and_takes_no_other(archive):
    archive.gate.clear()
    with (
        running_listener(archive.port) as listener,
        ThreadPoolExecutor() as pool,
        calling(listener, parsed(photo())) as idle,
    ):
        answer = pool.submit(send, listener, photo())
        eventually(lambda: archive.files)
        listener.process.terminate()
        eventually(lambda: not is_listening(listener.port) and idle.is_aborted)
        archive.gate.set()
        assert answer.result().Status == 0 and len(archive.files) == 3
        assert listener.process.wait(60) == 0 and "Traceback" not in listener.log()
