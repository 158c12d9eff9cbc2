"""The load and fault figures of docs/security.md: `python -m benchmarks.load`, from the top of a checkout.

It starts its own servers on loopback, ends by itself, and exits with 1 if a requirement is not met. Linux only.
"""

import argparse
import http.client
import random
import socket
import statistics
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
from PIL import Image

from lesionseg.reading.limits import MAX_BYTES
from lesionseg.reading.synthetic import synthetic_photo
from tests.deploy.proxy import running_proxy
from tests.service.support import (
    AUTHORIZED,
    KEYS,
    head,
    json_lines,
    memory_mb,
    patients_dicom,
    png_claiming,
    reply,
    sending,
)
from tests.support import LESIONSEG, encoded, jpeg, program, running_server

RUN_LIMIT_S = 900
MEMORY_LIMIT_MB = 700
GROWTH_LIMIT_MB = 10  # the allocator's own noise
DATA_CAP_BYTES = 1_000_000_000
SHIPPED_CAP_BYTES, SHIPPED_PEAK_MB = 4_000_000_000, 3600
HUGE_SIZE = (16_320, 12_240)
QUICK_ENCODERS = {"JPEG": {}, "PNG": {"compress_level": 1}, "WEBP": {"lossless": True, "method": 0, "quality": 0}}


def drive(server, requests, clients, after_each=lambda done: None):
    """Send each (target, body, headers) once. Gives the statuses, with "failed" for no reply, and the seconds."""
    pending, outcomes, lock = iter(requests), [], threading.Lock()
    deadline = time.monotonic() + RUN_LIMIT_S

    def client(_):
        tls = {"context": server.tls} if hasattr(server, "tls") else {}
        kind = http.client.HTTPSConnection if tls else http.client.HTTPConnection
        with closing(kind("127.0.0.1", server.port, timeout=120, **tls)) as connection:
            for target, body, headers in pending:
                started = time.monotonic()
                if started > deadline:
                    raise TimeoutError(f"the run took over {RUN_LIMIT_S} s")
                try:
                    connection.request("POST", target, body, AUTHORIZED | headers)
                    response = connection.getresponse()
                    response.read()
                    status = response.status
                except OSError, http.client.HTTPException:
                    connection.close()
                    status = "failed"
                with lock:
                    outcomes.append((status, time.monotonic() - started))
                    after_each(len(outcomes))
                if status == 503:
                    time.sleep(int(response.headers["Retry-After"]))

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    return outcomes


def tally(outcomes):
    counts = Counter(status for status, _ in outcomes)
    return ", ".join(f"{counts[status]} x {status}" for status in sorted(counts, key=str))


def timed(server, request):
    started = time.monotonic()
    return reply(sending(server.port, request)).status_code, time.monotonic() - started


def crowd(options):
    with running_server(api_keys=KEYS) as server, ThreadPoolExecutor(1) as pool:
        running = pool.submit(drive, server, [("/segment", options.photo, {})] * options.crowd, options.clients)
        health = []
        while not (health and running.done()):
            health.append(timed(server, head("/health", "GET")))
            time.sleep(0.1)
        outcomes, peak = running.result(), memory_mb(server.process, "VmHWM")
    served = [seconds for status, seconds in outcomes if status == 200]
    return (
        f"{options.clients} clients, a photo of {len(options.photo) / 1e6:.1f} MB: {tally(outcomes)}; "
        f"peak memory {peak:.0f} MB; median 200 in {statistics.median(served):.2f} s; "
        f"slowest /health {max(seconds for _, seconds in health) * 1000:.0f} ms",
        {status for status, _ in outcomes + health} <= {200, 503} and peak < MEMORY_LIMIT_MB,
    )


def mixed_requests(count):
    """Half are good, and most of those use the cheap method. A tenth are photos with bytes changed at random."""
    photo, dicom = jpeg(size=(256, 192)), patients_dicom((256, 192))
    png, cheap = encoded(synthetic_photo(1, (256, 192))[0]), "/segment?method=clustering"
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    field = b'--b\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
    border = field % (b"file", photo) + field % (b"outlines", b"[[[9,9],[99,9],[99,99]]]") + b"--b--\r\n"
    kinds = [
        ("/segment", photo, {}),
        (cheap, photo, {}),
        (cheap, field % (b"file", png) + b"--b--\r\n", form),
        *((f"{cheap}&format={format}", photo, {}) for format in ("mask", "overlay", "geojson")),
        (f"{cheap}&format=dicom-seg", dicom, {}),
        ("/measure", border, form),
        ("/measure?format=mask", border, form),
        ("/preview", dicom, {}),
        (cheap, b"", {}),
        (cheap, b"a letter", {}),
        (cheap, photo[: len(photo) // 2], {}),
        (cheap, png_claiming(60_000, 60_000), {}),
        (cheap, field % (b"file", photo), form),
        ("/segment?methd=unet", photo, {}),
        ("/segment?model=none", photo, {}),
        (cheap, photo, {"Authorization": "Bearer wrong"}),
    ]
    chance = random.Random(0)

    def damaged():
        data = bytearray(chance.choice([photo, png, dicom]))
        for _ in range(4):
            data[chance.randrange(700)] = chance.randrange(256)
        return cheap, data, {}

    return [damaged() if index % 10 == 9 else chance.choice(kinds) for index in range(count)]


def soak(options):
    with running_server(api_keys=KEYS) as server:
        resident = []
        requests = mixed_requests(options.soak)
        outcomes = drive(server, requests, 4, lambda _: resident.append(memory_mb(server.process)))
    fifth = len(resident) // 5
    medians = [statistics.median(resident[index * fifth : (index + 1) * fifth]) for index in range(5)]
    return (
        f"{len(outcomes)} mixed requests: {tally(outcomes)}; "
        f"median memory in each fifth {', '.join(f'{median:.0f}' for median in medians)} MB",
        all(status != "failed" and status < 500 for status, _ in outcomes)
        and medians[-1] - medians[1] < GROWTH_LIMIT_MB,  # the first fifth loads the decoders
    )


def failover(options):
    with ExitStack() as stack:
        replicas = [stack.enter_context(running_server(api_keys=KEYS, threads=1)) for _ in range(2)]
        proxy = stack.enter_context(running_proxy(replicas))

        def kill_midway(done):
            if done == options.failover // 2:
                replicas[0].process.kill()

        outcomes = drive(proxy, [("/segment", options.photo, {})] * options.failover, 8, kill_midway)
        repeated = sum("," in line["replica_statuses"] for line in json_lines(proxy.log()))
    return (
        f"8 clients through nginx over TLS, one of two replicas killed midway: {tally(outcomes)}; "
        f"{repeated} repeated on the other replica",
        all(status == 200 for status, _ in outcomes) and repeated > 0,
    )


def oversize(options):
    claim, chunks = png_claiming(60_000, 60_000), MAX_BYTES // 1_000_000 + 1
    requests = {
        "3,600 megapixels": head(Content_Length=len(claim)) + claim,
        "10 GB announced": head(Content_Length=10**10),
        f"{chunks} MB chunked": head(Transfer_Encoding="chunked") + b"f4240\r\n%s\r\n" % bytes(10**6) * chunks,
    }
    with running_server((program("prlimit"), f"--data={DATA_CAP_BYTES}", LESIONSEG), threads=2) as server:
        outcomes = {name: timed(server, request) for name, request in requests.items()}
        afterwards = timed(server, head(Content_Length=len(options.photo)) + options.photo)[0]
        peak = memory_mb(server.process, "VmHWM")
    figures = "; ".join(f"{name}: {status} in {s * 1000:.0f} ms" for name, (status, s) in outcomes.items())
    return (
        f"memory capped at {DATA_CAP_BYTES / 1e9:g} GB. {figures}; then a photo: {afterwards}; peak {peak:.0f} MB",
        all(status == 413 and seconds < 1 for status, seconds in outcomes.values()) and afterwards == 200,
    )


def memory(options):
    """The pictures that cost most for their bytes, all at once, and then replies that nobody reads."""
    flat = Image.new("RGB", HUGE_SIZE, (200, 150, 130))
    files = {format: encoded(flat, format, **settings) for format, settings in QUICK_ENCODERS.items()}
    requests = [("/segment?model=fast", files[format], {}) for format in ("WEBP", "WEBP", "PNG", "PNG")]
    requests += [("/segment?model=fast&format=overlay", files["JPEG"], {})] * 2
    noise = encoded(np.random.default_rng(0).integers(0, 256, (6000, 8000, 3), np.uint8), "JPEG", quality=30)
    overlay = head("/segment?model=fast&format=overlay", Content_Length=len(noise)) + noise
    command = (program("prlimit"), f"--data={SHIPPED_CAP_BYTES}", LESIONSEG)
    with running_server(command, threads=4) as server, ExitStack() as connections:
        outcomes, unread = drive(server, requests, len(requests)), []
        while 503 not in unread:
            connection = connections.enter_context(sending(server.port, overlay))
            unread.append(int(connection.recv(12, socket.MSG_PEEK)[-3:]))
        afterwards = timed(server, head(Content_Length=len(options.photo)) + options.photo)[0]
        peak = memory_mb(server.process, "VmHWM")
    return (
        f"memory capped at {SHIPPED_CAP_BYTES / 1e9:g} GB. {len(requests)} pictures of 200 megapixels at once: "
        f"{tally(outcomes)}; 503 after {len(unread) - 1} unread overlays of 48 megapixels; "
        f"then a photo: {afterwards}; peak {peak:.0f} MB",
        {status for status, _ in outcomes} <= {200, 503} and afterwards == 200 and peak < SHIPPED_PEAK_MB,
    )


def main():
    runs = {run.__name__: run for run in (crowd, soak, failover, oversize, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=runs, action="append", help="default: every run")
    parser.add_argument("--photo", type=Path, help="a 6-megapixel JPEG; default: a synthetic one")
    parser.add_argument("--clients", type=int, default=64, help="of the crowd")
    for name, count in (("crowd", 1000), ("soak", 10_000), ("failover", 300)):
        parser.add_argument(f"--{name}", type=int, default=count, metavar="REQUESTS", help=f"default: {count}")
    options = parser.parse_args()
    if options.photo:
        options.photo = options.photo.read_bytes()
    else:
        options.photo = encoded(synthetic_photo(0, (3008, 2000))[0], "JPEG", quality=98)
    results = []
    for name in options.only or runs:
        figures, met = runs[name](options)
        print(f"{name}: {'met' if met else 'NOT MET'}. {figures}", flush=True)
        results.append(met)
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
