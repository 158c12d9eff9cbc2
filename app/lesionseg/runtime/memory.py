"""How much memory this process has and may have, and giving back what it has freed."""

import ctypes
import mmap
import platform
from contextlib import suppress
from pathlib import Path

IDLE_AFTER_S = 1.0
_NO_LIMIT_BYTES = 2**60  # cgroup v1 writes a huge number for "none"
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def container_limit_bytes(cgroup: Path = Path("/sys/fs/cgroup")) -> int | None:
    """A container's memory limit (cgroup v2 or v1), past which the process is killed."""
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            if (limit := int((cgroup / name).read_text())) < _NO_LIMIT_BYTES:
                return limit
    return None


def resident_bytes() -> int:
    """0 where the system does not say."""
    with suppress(OSError):
        return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
    return 0


def release_freed_memory() -> None:
    """glibc keeps each thread's freed photo buffers for reuse, which is quick under load and wasteful after it."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
