"""Giving memory back when the service is idle."""

import ctypes
import platform

IDLE_AFTER_S = 1.0


def release_freed_memory() -> None:
    """glibc keeps each thread's freed photo buffers for reuse, which is quick under load and wasteful after it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
