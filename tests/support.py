"""What many tests need: synthetic photos as files, real data and programs where present, and a real server."""

import base64
import io
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
import pytest
from PIL import Image

from lesionseg.reading.synthetic import synthetic_photo

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
LESIONSEG = str(Path(sys.executable).with_name("lesionseg"))


def missing(reason):
    """Skip on a user's machine; fail in CI, which installs everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or missing(f"{name} is not installed")


def real_data(name):
    if not SHARED.exists():
        pytest.skip("the ISIC 2017 photos are not here")
    return SHARED / name if (SHARED / name).exists() else missing(f"the ISIC 2017 photos ({name}) are not here")


def encoded(pixels, format="PNG", **options):
    buffer = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(buffer, format, **options)
    return buffer.getvalue()


def jpeg(seed=0, size=(640, 480)):
    return encoded(synthetic_photo(seed, size)[0], "JPEG", quality=92)


def decoded(png):
    """The pixels of a PNG given as bytes or base64."""
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(png) if isinstance(png, str) else png)))


def jaccard(first, second):
    first, second = first > 0, second > 0
    return (first & second).sum() / (first | second).sum()


def write_dataset(folder, count, size=(256, 192)):
    """Synthetic photos with their masks beside them."""
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(count):
        pixels, mask = synthetic_photo(seed, size)
        Image.fromarray(pixels).save(folder / f"photo{seed}.jpg", quality=95)
        Image.fromarray(mask).save(folder / f"photo{seed}_segmentation.png")
    return folder


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@dataclass
class Server:
    url: str
    port: int
    process: subprocess.Popen
    log_file: Path

    def log(self):
        """Standard output and standard error so far."""
        return self.log_file.read_text()


@contextmanager
def running_server(command=(LESIONSEG,), **settings):
    """`lesionseg serve` on loopback; `max_bytes=9` sets LESIONSEG_MAX_BYTES."""
    port = free_port()
    environment = os.environ | {f"LESIONSEG_{name.upper()}": str(value) for name, value in settings.items()}
    with tempfile.NamedTemporaryFile(suffix=".log") as log:
        arguments = [*command, "serve", "--port", str(port)]
        process = subprocess.Popen(arguments, env=environment, stdout=log, stderr=log)
        server = Server(f"http://127.0.0.1:{port}", port, process, Path(log.name))
        try:
            deadline = time.monotonic() + 120
            while True:
                assert process.poll() is None and time.monotonic() < deadline, server.log()
                try:
                    httpx.get(f"{server.url}/health", verify=False).raise_for_status()
                    break
                except httpx.TransportError:
                    time.sleep(0.03)
            yield server
        finally:
            process.kill()
            process.wait()
