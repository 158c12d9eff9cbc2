"""What Compose makes of docker-compose.yml. No Docker engine is needed."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

from lesionseg.errors import LesionsegError
from lesionseg.listener.settings import ListenerSettings
from lesionseg.runtime.settings import read_settings
from lesionseg.service.settings import Settings
from tests.service.support import AUTHORIZED, KEYS
from tests.support import LESIONSEG, ROOT, jpeg, program, running_server


def configured(*words, **variables):
    docker = shutil.which("docker")
    has_plugin = docker and subprocess.run([docker, "compose", "version"], capture_output=True).returncode == 0
    command = [docker, "compose"] if has_plugin else [program("docker-compose")]
    command += ["--env-file", os.devnull, *words, "--format", "json"]
    environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ} | variables
    return json.loads(subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def local_service(**variables):
    """The container's own command and settings, run here on loopback."""
    (service,) = configured("config", **variables)["services"].values()
    command = [word.replace("$$", "$") for word in service["entrypoint"] + service["command"]]
    settings = service["environment"] | {"LESIONSEG_MODELS_DIR": ROOT / "deploy/own-models"}
    settings["PATH"] = f"{Path(LESIONSEG).parent}:{os.environ['PATH']}"
    # running_server adds `serve --port PORT`, which this shell turns into the setting.
    launcher = ("sh", "-c", f"LESIONSEG_PORT=$2 exec {shlex.join(command)}")
    return running_server(("env", *(f"{name}={value}" for name, value in settings.items()), *launcher))


@pytest.fixture(scope="module")
def clinic():
    return configured("--profile", "clinic", "config", "proxy")


def test_without_a_profile_only_the_local_service_starts_and_on_loopback():
    (service,) = configured("config")["services"].values()
    assert [(port["host_ip"], port["published"]) for port in service["ports"]] == [("127.0.0.1", "8000")]


def test_profiles_have_names_that_the_compose_specification_allows():
    services = configured("--profile", "*", "config")["services"].values()
    assert {name for service in services for name in service.get("profiles", ())} == {"clinic", "archive"}


def test_the_local_service_needs_the_key_in_the_link_that_it_prints():
    with local_service() as server:
        key = re.search(r"Open http://127.0.0.1:8000/#key=(\S{43})\n", server.log())[1]
        assert httpx.get(server.url).status_code == 200
        assert httpx.post(f"{server.url}/segment", content=jpeg()).status_code == 401
        response = httpx.post(f"{server.url}/segment", content=jpeg(), headers={"Authorization": f"Bearer {key}"})
        assert response.json()["measurements"]["area_px"] > 0


@pytest.mark.parametrize(
    ("variables", "headers"), [({"LESIONSEG_API_KEYS": KEYS}, AUTHORIZED), ({"LESIONSEG_ALLOW_NO_KEYS": "true"}, {})]
)
def test_the_local_service_makes_no_key_when_given_one_or_told_to_need_none(variables, headers):
    with local_service(**variables) as server:
        assert httpx.get(f"{server.url}/key", headers=headers).status_code == 204
        assert "#key" not in server.log()


def test_the_clinic_profile_starts_nothing_without_keys(clinic):
    assert clinic["services"].keys() == {"replica", "proxy"}
    replica = clinic["services"]["replica"]
    assert "LESIONSEG_ALLOW_NO_KEYS" not in replica["environment"] and "ports" not in replica
    assert replica["environment"]["LESIONSEG_API_KEYS_FILE"] == f"/run/secrets/{replica['secrets'][0]['source']}"
    assert replica["deploy"]["replicas"] == 2


def test_the_image_does_not_opt_out_of_keys():
    assert "ALLOW_NO_KEYS" not in (ROOT / "Dockerfile").read_text()


def test_the_containers_are_locked_down(clinic):
    for service in configured("--profile", "*", "config")["services"].values():
        assert service["read_only"] and service["cap_drop"] == ["ALL"]
        assert int(service["mem_limit"]) == int(service["memswap_limit"]) > 0
        assert all(volume["read_only"] for volume in service.get("volumes", []))
    assert all(clinic["networks"][name]["internal"] for name in clinic["services"]["replica"]["networks"])


def test_the_proxy_and_the_replicas_agree_on_the_limit(clinic):
    environment = clinic["services"]["replica"]["environment"]
    assert {name.removeprefix("LESIONSEG_").lower() for name in environment} <= Settings.model_fields.keys()
    limit = re.search(r"client_max_body_size (\d+);", (ROOT / "deploy/nginx/nginx.conf").read_text())[1]
    assert environment["LESIONSEG_MAX_BYTES"] == limit


def test_the_listener_starts_only_once_the_archive_and_the_callers_are_named(monkeypatch):
    def settings(**variables):
        (service,) = configured("--profile", "archive", "config", "listener", **variables)["services"].values()
        assert service["command"] == ["listen"] and [port["target"] for port in service["ports"]] == [11112]
        for name, value in (service["environment"] | {"LESIONSEG_HOST": "0.0.0.0"}).items():  # as in the image
            monkeypatch.setenv(name, value)
        return read_settings(ListenerSettings)

    with pytest.raises(LesionsegError, match="list of callers"):
        settings(LESIONSEG_SEND_TO="ORTHANC@127.0.0.1:4242")
    assert settings(LESIONSEG_SEND_TO="ORTHANC@127.0.0.1:4242", LESIONSEG_CALLERS="ORTHANC").port == 11112
