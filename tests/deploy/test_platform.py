"""Installation stops early where the lock has no wheels."""

import platform
import runpy

import pytest

from tests.support import ROOT

LINUX = {"system": "Linux", "machine": "x86_64", "python_version": "3.11.7", "libc_ver": ("glibc", "2.36")}
MAC = LINUX | {"system": "Darwin", "machine": "arm64", "mac_ver": ("15.2", (), "")}
WINDOWS = LINUX | {"system": "Windows", "machine": "AMD64", "python_compiler": "MSC v.1942 64 bit (AMD64)"}


def check(monkeypatch, answers):
    for name, answer in (answers | {"platform": "that platform"}).items():
        monkeypatch.setattr(platform, name, lambda answer=answer: answer)
    return runpy.run_path(str(ROOT / "deploy/check_platform.py"), run_name="__main__")


@pytest.mark.parametrize("answers", [LINUX, LINUX | {"machine": "aarch64", "python_version": "3.13.1"}, MAC, WINDOWS])
def test_supported_platforms_pass(monkeypatch, answers):
    assert check(monkeypatch, answers)["obstacle"]() == ""


@pytest.mark.parametrize(
    ("answers", "remedy"),
    [
        (LINUX | {"python_version": "3.10.13"}, "PYTHON=python3.13"),
        (MAC | {"python_version": "3.14.0rc1"}, "PYTHON=python3.13"),
        (LINUX | {"libc_ver": ("", "")}, "docker compose up"),
        (LINUX | {"libc_ver": ("glibc", "2.17")}, "docker compose up"),
        (MAC | {"machine": "x86_64"}, "docker compose up"),
        (MAC | {"mac_ver": ("14.7", (), "")}, "docker compose up"),
        (WINDOWS | {"python_compiler": "MSC v.1942 64 bit (ARM64)"}, "docker compose up"),
    ],
)
def test_others_are_told_what_works(monkeypatch, answers, remedy):
    with pytest.raises(SystemExit, match=f"(?s)needs Python 3.11, 3.12 or 3.13.*{remedy}"):
        check(monkeypatch, answers)
