"""Installation stops early where the lock cannot be installed."""

import platform
import runpy
import shutil

import pytest

from tests.support import ROOT

LINUX = {"system": "Linux", "machine": "x86_64", "python_version": "3.14.8", "libc_ver": ("glibc", "2.36")}
MAC = LINUX | {"system": "Darwin", "machine": "arm64", "mac_ver": ("15.2", (), "")}
WINDOWS = LINUX | {"system": "Windows", "machine": "AMD64", "python_compiler": "MSC v.1942 64 bit (AMD64)"}


def check(monkeypatch, answers, compiler="/usr/bin/c++"):
    monkeypatch.setattr(shutil, "which", lambda name: compiler)
    for name, answer in (answers | {"platform": "that platform"}).items():
        monkeypatch.setattr(platform, name, lambda answer=answer: answer)
    return runpy.run_path(str(ROOT / "deploy/check_platform.py"), run_name="__main__")


@pytest.mark.parametrize("answers", [LINUX, LINUX | {"machine": "aarch64", "python_version": "3.14.0"}, MAC, WINDOWS])
def test_supported_platforms_pass(monkeypatch, answers):
    assert check(monkeypatch, answers)["obstacle"]() == ""


@pytest.mark.parametrize(
    ("answers", "remedy"),
    [
        (LINUX | {"python_version": "3.13.1"}, "Install 3.14"),
        (MAC | {"python_version": "3.15.0rc1"}, "Install 3.14"),
        (LINUX | {"libc_ver": ("", "")}, "docker compose up"),
        (LINUX | {"libc_ver": ("glibc", "2.17")}, "docker compose up"),
        (MAC | {"machine": "x86_64"}, "docker compose up"),
        (MAC | {"mac_ver": ("14.7", (), "")}, "docker compose up"),
        (WINDOWS | {"python_compiler": "MSC v.1942 64 bit (ARM64)"}, "docker compose up"),
    ],
)
def test_others_are_told_what_works(monkeypatch, answers, remedy):
    with pytest.raises(SystemExit, match=f"(?s)needs Python 3.14.*{remedy}"):
        check(monkeypatch, answers)


def test_a_compiler_is_asked_for_except_on_windows(monkeypatch):
    with pytest.raises(SystemExit, match=r"needs a C\+\+ compiler"):
        check(monkeypatch, LINUX, compiler=None)
    assert check(monkeypatch, WINDOWS, compiler=None)["obstacle"]() == ""
