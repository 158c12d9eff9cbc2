"""What the benchmarks share: the floor, a light HTTP client, and Markdown tables."""

import http.client
import io
import platform
import re
import statistics
import time
from pathlib import Path

from PIL import Image

from lesionseg.runtime.cpus import available_cpus

BOUNDARY = "8c1d0f6b2a7e4935b0d4e7f1a6c3952e"


def floor(jpeg):
    """Pillow's draft decode at 1/8 size: the work that no request can avoid."""
    image = Image.open(io.BytesIO(jpeg))
    image.draft("RGB", (image.width // 8, image.height // 8))
    image.load()


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def median_ms(work, *arguments, budget_s=0.3):
    """After one call to warm up: the median of three calls, or of as many as fit the budget."""
    work(*arguments)
    times = []
    while len(times) < 3 or sum(times) < budget_s:
        times.append(seconds(work, *arguments))
    return statistics.median(times) * 1000


def form(file, **fields):
    parts = []
    for name, value in {"file": file, **fields}.items():
        filename = '; filename="photo"' if isinstance(value, bytes) else ""
        head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"{filename}\r\n\r\n'
        parts += [head.encode(), value if filename else value.encode(), b"\r\n"]
    return b"".join([*parts, f"--{BOUNDARY}--\r\n".encode()])


class Client:
    """One kept-alive connection. It shares the cores with the server, so it does as little as it can."""

    def __init__(self, port):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)

    def post(self, path, body):
        self.connection.request("POST", path, body, {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"})
        response = self.connection.getresponse()
        reply = response.read()
        if response.status != 200:
            raise RuntimeError(f"{path}: {response.status} {reply[:300]}")
        return reply


def hardware():
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{available_cpus()} cores of {name[1] if name else platform.machine()}, Python {platform.python_version()}"


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
