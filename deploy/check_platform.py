"""Stops an installation where the pinned packages have no wheels. It runs on old Pythons too."""

import platform
import sys

SUPPORTED = (
    "Python 3.11, 3.12 or 3.13, on Linux with glibc 2.28 or later (x86-64 or ARM64), macOS 15 or later on Apple "
    "silicon, or Windows on x86-64"
)


def _numbers(version: str) -> tuple:
    return tuple(int(part) for part in version.split(".")[:2] if part.isdigit())


def obstacle() -> str:
    """What is unsupported here and the remedy, or nothing."""
    system, machine = platform.system(), platform.machine().lower()
    if not (3, 11) <= _numbers(platform.python_version()) <= (3, 13):
        return f"This is Python {platform.python_version()}. Name another, as in `make run PYTHON=python3.13`."
    if system == "Linux":
        works = machine in ("x86_64", "aarch64") and _numbers(platform.libc_ver()[1]) >= (2, 28)
    elif system == "Darwin":
        works = machine == "arm64" and _numbers(platform.mac_ver()[0]) >= (15,)
    else:
        works = system == "Windows" and "AMD64" in platform.python_compiler()
    return "" if works else f"This is {platform.platform()}. Use the container instead: `docker compose up`."


if __name__ == "__main__" and obstacle():
    sys.exit(f"lesionseg needs {SUPPORTED}.\n{obstacle()}")
