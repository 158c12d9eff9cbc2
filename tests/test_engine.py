"""The engine as the DICOM listener uses it: from plain threads."""

import json
import logging
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest

from lesionseg.engine import Engine, EngineSettings, Job
from lesionseg.errors import LesionsegError
from lesionseg.options import Options
from lesionseg.runtime import budget
from lesionseg.runtime.budget import Budget, Share
from lesionseg.runtime.memory import container_limit_bytes
from tests.service.support import eventually
from tests.support import jpeg


@pytest.fixture(scope="module")
def engine():
    return Engine(EngineSettings(threads=1, max_queue=2))


def code_of(call, *arguments):
    with pytest.raises(LesionsegError) as caught:
        call(*arguments)
    return caught.value.code


def test_plain_threads_share_it_and_each_job_is_audited(engine, caplog):
    caplog.set_level(logging.INFO, "lesionseg.audit")

    def store(file):
        with Job(engine, "C-STORE") as job:
            job.receive(len(file))
            return job.submit(lambda: job.segment(file, engine.model("clustering", "default"), Options())).result()

    with ThreadPoolExecutor(3) as pool:
        good, again, bad = (pool.submit(store, file) for file in (jpeg(), jpeg(), b"a letter"))
    assert good.result().measurements == again.result().measurements and bad.exception().code == "not_an_image"
    assert sorted(json.loads(line)["outcome"] for line in caplog.messages) == ["not_an_image", "ok", "ok"]
    assert engine.budget.in_use == 0


def test_work_that_outlives_its_job_keeps_its_memory_and_ends_at_its_next_step(engine):
    gate = threading.Event()
    with Job(engine, "test") as job:
        future = job.submit(lambda: (job.reserve(10**9), gate.wait(60), job.reserve(0)))
        eventually(lambda: engine.budget.in_use > 10**9)
    assert engine.budget.in_use > 10**9
    gate.set()
    assert code_of(future.result) == "disconnected"
    eventually(lambda: engine.budget.in_use == 0)


def test_stopping_ends_what_has_begun_and_refuses_the_rest(engine):
    gate = threading.Event()
    begun, queued = Job(engine, "test").submit(lambda: gate.wait(60)), Job(engine, "test").submit(print)
    eventually(begun.running)
    (stopping := threading.Thread(target=engine.stop)).start()
    eventually(queued.cancelled)
    assert code_of(Job(engine, "test").submit, print) == Job(engine, "test").refusal(CancelledError()).code
    assert stopping.is_alive()
    gate.set()
    stopping.join()
    assert begun.result() is True


def test_work_waits_for_the_memory_of_other_work():
    memory, first, second = Budget(100, 50, 40), Share(), Share()
    memory.reserve(first, 70)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(memory.reserve, second, 70)
        eventually(lambda: second.waits)
        assert memory.in_use == 70
        memory.keep(first, 10)
        waiting.result()
    assert memory.in_use == 80


def test_two_jobs_that_both_need_more_take_turns():
    memory, shares = Budget(100, 50, 40), [Share(), Share()]
    for share in shares:
        memory.reserve(share, 40)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda share: (memory.reserve(share, 90), memory.keep(share, 0)), shares))
    assert memory.in_use == 0


def test_unread_replies_count_and_what_can_never_fit_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(budget, "BRIEF_WAIT_S", 0.01)
    memory = Budget(100, 50, 40)
    memory.keep(Share(), 60)
    assert code_of(memory.reserve, Share(), 50) == "overloaded"
    assert code_of(memory.reserve, Share(), 101) == "out_of_memory"


def test_large_uploads_leave_room_for_small_ones():
    memory = Budget(1000, 400, 320)
    memory.receive(Share(), 200)
    assert code_of(memory.receive, Share(), 200) == "overloaded"
    memory.receive(Share(), 160)
    memory.receive(Share(), 40)
    assert memory.received == 400


@pytest.mark.parametrize(
    ("name", "text", "limit"),
    [
        ("memory.max", "2000000000\n", 2 * 10**9),
        ("memory.max", "max\n", None),
        ("memory/memory.limit_in_bytes", "2000000000\n", 2 * 10**9),
        ("memory/memory.limit_in_bytes", "9223372036854771712\n", None),
    ],
)
def test_the_budget_follows_a_containers_limit(tmp_path, name, text, limit):
    (tmp_path / "memory").mkdir()
    (tmp_path / name).write_text(text)
    assert container_limit_bytes(tmp_path) == limit
