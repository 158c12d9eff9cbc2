"""What Compose makes of docker-compose.yml. No Docker engine is needed."""

import json
import os
import re
import shutil
import subprocess

import pytest

from lesionseg.service.settings import Settings
from tests.support import ROOT, program


def configured(*options):
    docker = shutil.which("docker")
    has_plugin = docker and subprocess.run([docker, "compose", "version"], capture_output=True).returncode == 0
    command = [docker, "compose"] if has_plugin else [program("docker-compose")]
    command += [*options, "config", "--format", "json"]
    environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    return json.loads(subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, check=True).stdout)


@pytest.fixture(scope="module")
def clinic():
    return configured("--profile", "clinic")


def test_without_a_profile_only_the_local_service_starts_and_on_loopback():
    (service,) = configured()["services"].values()
    assert [(port["host_ip"], port["published"]) for port in service["ports"]] == [("127.0.0.1", "8000")]


def test_the_clinic_profile_starts_nothing_without_keys(clinic):
    assert clinic["services"].keys() == {"replica", "proxy"}
    replica = clinic["services"]["replica"]
    assert "LESIONSEG_ALLOW_NO_KEYS" not in replica["environment"] and "ports" not in replica
    assert replica["environment"]["LESIONSEG_API_KEYS_FILE"] == f"/run/secrets/{replica['secrets'][0]['source']}"
    assert replica["deploy"]["replicas"] == 2


def test_the_image_does_not_opt_out_of_keys():
    assert "ALLOW_NO_KEYS" not in (ROOT / "Dockerfile").read_text()


def test_the_clinics_containers_are_locked_down(clinic):
    for service in clinic["services"].values():
        assert service["read_only"] and service["cap_drop"] == ["ALL"]
        assert int(service["mem_limit"]) == int(service["memswap_limit"]) > 0
        assert all(volume["read_only"] for volume in service.get("volumes", []))
    assert all(clinic["networks"][name]["internal"] for name in clinic["services"]["replica"]["networks"])


def test_the_proxy_and_the_replicas_agree_on_the_limit(clinic):
    environment = clinic["services"]["replica"]["environment"]
    assert {name.removeprefix("LESIONSEG_").lower() for name in environment} <= Settings.model_fields.keys()
    limit = re.search(r"client_max_body_size (\d+);", (ROOT / "deploy/nginx/nginx.conf").read_text())[1]
    assert environment["LESIONSEG_MAX_BYTES"] == limit
