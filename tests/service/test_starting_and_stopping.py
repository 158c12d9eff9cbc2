import os
import shutil
import socket
import subprocess
import sys

import httpx
import pytest

from lesionseg.errors import LesionsegError
from lesionseg.methods.models import SHIPPED
from lesionseg.runtime.cpus import available_cpus
from lesionseg.runtime.settings import read_settings
from lesionseg.service import server as serving
from lesionseg.service.settings import Settings
from tests.service.scripted_server import WAIT
from tests.service.support import SCRIPTED, eventually, head, reply, sending
from tests.support import LESIONSEG, ROOT, jpeg, running_server


@pytest.mark.parametrize(
    ("settings", "starts"),
    [
        ({"host": "127.0.0.2"}, True),
        ({"host": "::1"}, True),
        ({"host": "localhost"}, True),
        ({"host": "0.0.0.0", "api_keys": "a:b"}, True),
        ({"host": "0.0.0.0", "allow_no_keys": True}, True),
        ({"host": "0.0.0.0"}, False),
        ({"host": "::"}, False),
        ({"host": ""}, False),
    ],
)
def test_without_keys_it_starts_only_on_loopback(settings, starts):
    if starts:
        serving.keys_for(Settings(**settings))
    else:
        with pytest.raises(LesionsegError, match="lesionseg key NAME"):
            serving.keys_for(Settings(**settings))


def test_the_opt_out_does_not_switch_off_keys_that_are_set():
    assert serving.keys_for(Settings(api_keys="a:b", allow_no_keys=True)).digests


@pytest.mark.parametrize(
    ("name", "value"),
    [("MAX_BYTES", "s3cret"), ("THREADS", "0"), ("API_KEY", "a:s3cret"), ("MAX_HELD_BYTES", "1")],
)
def test_a_bad_setting_is_named_and_its_value_is_not(monkeypatch, name, value):
    monkeypatch.setenv(f"LESIONSEG_{name}", value)
    with pytest.raises(LesionsegError, match=f"LESIONSEG_{name}") as caught:
        read_settings(Settings)
    assert "s3cret" not in str(caught.value)


def test_what_kubernetes_injects_for_a_service_is_not_taken_for_a_setting(monkeypatch):
    for service in ("LESIONSEG", "LESIONSEG_LISTENER"):
        address = "tcp://10.0.0.9:80"
        injected = {"SERVICE_HOST": "10.0.0.9", "SERVICE_PORT": "80", "SERVICE_PORT_HTTP": "80", "PORT": address}
        injected |= {"PORT_80_TCP": address, "PORT_80_TCP_PROTO": "tcp", "PORT_80_TCP_PORT": "80"}
        for name, value in (injected | {"PORT_80_TCP_ADDR": "10.0.0.9"}).items():
            monkeypatch.setenv(f"{service}_{name}", value)
    assert read_settings(Settings) == Settings()
    monkeypatch.setenv("LESIONSEG_PORT", "81")
    assert read_settings(Settings).port == 81


def test_every_setting_is_documented():
    page = (ROOT / "docs/service.md").read_text()
    assert [name for name in Settings.model_fields if f"`LESIONSEG_{name.upper()}`" not in page] == []


@pytest.mark.parametrize(
    ("files", "cpus"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "10000 100000\n"}, 1),
        ({"cpu.max": "6400000 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
    ],
)
def test_threads_follow_the_cpu_quota(monkeypatch, tmp_path, files, cpus):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert available_cpus(tmp_path) == cpus


def test_avif_takes_no_more_threads_than_the_quota():
    code = (
        "from lesionseg.runtime import process; process.available_cpus = lambda: 3; process.set_up_process(); "
        "from PIL import AvifImagePlugin; print(AvifImagePlugin._get_default_max_threads())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "3"


def test_a_damaged_model_stops_the_start(tmp_path):
    shutil.copytree(SHIPPED / "default", tmp_path / "ours", ignore=shutil.ignore_patterns("*.npz"))
    os.truncate(tmp_path / "ours/model.onnx", 1000)
    environment = os.environ | {"LESIONSEG_MODELS_DIR": str(tmp_path)}
    command = [LESIONSEG, "serve", "--port", "0"]
    ended = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 2
    assert "ours" in ended.stderr and "checksum" in ended.stderr and "Traceback" not in ended.stderr


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    shutil.copytree(SHIPPED / "clustering", folder / "ours")
    with running_server(("env", f"CLOSED_GATE={folder / 'closed'}", *SCRIPTED), models_dir=folder) as server:
        server.gate = folder / "closed"
        yield server


def test_a_clinics_own_model_is_served(own_server):
    response = httpx.post(f"{own_server.url}/segment?method=clustering&model=ours", content=jpeg(), timeout=60)
    assert response.json()["model"]["name"] == "ours"


def test_sigterm_finishes_the_requests_in_flight(own_server):
    def refuses_connections():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", own_server.port)) != 0

    photo = jpeg()
    own_server.gate.touch()
    uploading = sending(own_server.port, head(Content_Length=len(photo)) + photo[:99])
    at_work = sending(own_server.port, head(f"/segment?threshold={WAIT}", Content_Length=len(photo)) + photo)
    eventually(lambda: "waiting" in own_server.log())
    own_server.process.terminate()
    eventually(refuses_connections)
    uploading.sendall(photo[99:])
    own_server.gate.unlink()
    assert reply(at_work).status_code == reply(uploading).status_code == 200
    own_server.process.wait(30)
