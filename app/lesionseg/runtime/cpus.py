"""How many cores this process may really use."""

import math
import os
from contextlib import suppress
from pathlib import Path

MAX_NETWORK_THREADS = 4  # these networks are too small to gain from more


def available_cpus(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The affinity mask, capped by a container's CPU quota (cgroup v2 or v1), which libraries ignore."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in files).split())
            if quota > 0:
                return min(cpus, math.ceil(quota / period))
    return cpus
