"""The floor, our service and rembg's, interleaved in one run. Run it on an idle Linux machine:

python -m benchmarks.speed FOLDER_OF_ORIGINAL_JPEGS --rembg PATH_OF_REMBG
"""

import argparse
import subprocess
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import mean, median

from PIL import Image

from benchmarks import rival
from benchmarks.timing import Client, floor, form, hardware, median_ms, print_table, seconds
from lesionseg.runtime.memory import IDLE_AFTER_S
from tests.service.support import memory_mb
from tests.support import LESIONSEG, encoded, running_server

MODELS = {
    "`unet`": ("unet", "default"),
    "`unet`, `model=fast`": ("unet", "fast"),
    "`clustering`": ("clustering", "default"),
}
LARGE_PIXELS = 5e6
CLIENTS = 4


def path_of(model):
    return "/segment?method={}&model={}".format(*model)


def latencies(photos, small, port, rembg, rounds):
    """Seconds by contestant and photo. Each photo meets every contestant in turn, so drift hits all alike."""
    client, times = Client(port), defaultdict(lambda: defaultdict(list))
    other = Client(rembg[0]) if rembg else None
    for _ in range(rounds + 1):
        for index, (photo, reduced) in enumerate(zip(photos, small, strict=True)):
            times["floor"][index].append(seconds(floor, photo))
            for name, model in MODELS.items():
                times[name][index].append(seconds(client.post, path_of(model), form(photo)))
                times[name, "small"][index].append(seconds(client.post, path_of(model), form(reduced)))
            if other:
                times["rembg"][index].append(seconds(other.post, rembg[1], form(photo, **rival.FIELDS)))
    return {name: [median(each[1:]) for each in by_photo.values()] for name, by_photo in times.items()}


def service_rate(photos, port, model, count):
    bodies = [form(photo) for photo in photos]

    def send(offset):
        client = Client(port)
        for index in range(offset, count, CLIENTS):
            client.post(path_of(model), bodies[index % len(bodies)])

    with ThreadPoolExecutor(CLIENTS) as pool:
        return count / seconds(lambda: list(pool.map(send, range(CLIENTS))))


def folder_rate(files, model, count):
    """From the first mask to the last, since start-up is not in the service's figure either."""
    with tempfile.TemporaryDirectory() as folder:
        photos, out = Path(folder, "photos"), Path(folder, "out")
        photos.mkdir()
        for index in range(count):
            (photos / f"{index:05}.jpg").symlink_to(files[index % len(files)].resolve())
        command = [LESIONSEG, "segment", photos, "--out", out, "--method", model[0], "--model", model[1]]
        subprocess.run(command, check=True, capture_output=True)
        written = [mask.stat().st_mtime for mask in out.glob("*.png")]
        return (count - 1) / (max(written) - min(written))


def idle_memory_mb(server):
    time.sleep(IDLE_AFTER_S + 0.3)
    return memory_mb(server.process)


def start_up(photo):
    started = time.perf_counter()
    with running_server() as server:
        Client(server.port).post("/segment", form(photo))
        return time.perf_counter() - started, idle_memory_mb(server)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--rembg", help="the rembg program, from `pip install rembg[cpu,cli]`")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    files = [f for f in sorted(arguments.photos.glob("*.jpg")) if (i := Image.open(f)).width * i.height >= LARGE_PIXELS]
    photos = [file.read_bytes() for file in files]
    small = [encoded(Image.open(file).resize((1024, 768)), "JPEG", quality=90) for file in files]
    count = 2 * arguments.rounds * len(photos)
    print(f"{len(photos)} photos of 5 megapixels and more; {hardware()}\n")

    with ExitStack() as stack:
        rembg = stack.enter_context(rival.running_rembg(arguments.rembg)) if arguments.rembg else None
        server = stack.enter_context(running_server())
        times = latencies(photos, small, server.port, rembg, arguments.rounds)
        rows = []
        for name, model in MODELS.items():
            ours, rate = times[name], service_rate(photos, server.port, model, count)
            floor_s, small_s = median(times["floor"]), median(times[name, "small"])
            rows.append(
                [
                    name,
                    f"{median(ours) * 1000:.1f}",
                    f"{median(ours) / floor_s:.2f}",
                    f"{median(times['rembg']) / median(ours):.1f}" if rembg else "",
                    f"{rate:.1f} ({rate * mean(times['floor']):.2f})",
                    f"{folder_rate(files, model, count):.1f}",
                    f"{small_s * 1000:.1f} ({small_s / floor_s:.2f})",
                ]
            )
        warm = idle_memory_mb(server)
    header = ["Model", "Median, ms", "x floor", "x faster than rembg", "Photos/s (per floor time)", "Folder, photos/s"]
    print_table([*header, "1024x768, ms (x floor)"], rows)
    starts = [start_up(photos[0]) for _ in range(3)]
    print_table(
        ["Measure", "Value"],
        [
            ["The floor, median", f"{median(times['floor']) * 1000:.1f} ms"],
            ["rembg, median", f"{median(times['rembg']) * 1000:.0f} ms" if rembg else "not run"],
            ["Start to first answer", f"{median(start for start, _ in starts):.2f} s"],
            ["`lesionseg --help`", f"{median_ms(partial(subprocess.check_output, [LESIONSEG, '--help'])):.0f} ms"],
            ["Memory, idle after the first answer", f"{median(memory for _, memory in starts):.0f} MB"],
            ["Memory, idle after this whole run", f"{warm:.0f} MB"],
        ],
    )


if __name__ == "__main__":
    main()
