"""Stops an installation where the pinned packages cannot be installed. It runs on old Pythons too."""

import platform
import shutil
import sys

SUPPORTED = (
    "Python 3.14, on Linux with glibc 2.28 or later (x86-64 or ARM64), macOS 15 or later on Apple silicon, "
    "or Windows on x86-64"
)


def _numbers(version: str) -> tuple:
    return tuple(int(part) for part in version.split(".")[:2] if part.isdigit())


def obstacle() -> str:
    """What is unsupported here and the remedy, or nothing."""
    system, machine = platform.system(), platform.machine().lower()
    if _numbers(platform.python_version()) != (3, 14):
        return f"This is Python {platform.python_version()}. Install 3.14, or name it: `make run PYTHON=/its/path`."
    if system == "Linux":
        works = machine in ("x86_64", "aarch64") and _numbers(platform.libc_ver()[1]) >= (2, 28)
    elif system == "Darwin":
        works = machine == "arm64" and _numbers(platform.mac_ver()[0]) >= (15,)
    else:
        works = system == "Windows" and "AMD64" in platform.python_compiler()
    if works and system != "Windows" and not shutil.which("c++"):
        return "The JPEG-LS decoder needs a C++ compiler: `apt install g++`, or `xcode-select --install` on macOS."
    return "" if works else f"This is {platform.platform()}. Use the container instead: `docker compose up`."


if __name__ == "__main__" and obstacle():
    sys.exit(f"lesionseg needs {SUPPORTED}.\n{obstacle()}")
