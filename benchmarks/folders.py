"""Time and peak memory of folder runs over 2,000 and 20,000 small synthetic photos:

python -m benchmarks.folders
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.timing import hardware, print_table
from tests.support import LESIONSEG, jpeg

PER_FOLDER = 500


def run(photos, out):
    started = time.perf_counter()
    command = [LESIONSEG, "segment", photos, "--out", out, "--model", "fast"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError("The run failed.")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def main():
    files, rows = [jpeg(seed, (256, 192)) for seed in range(20)], []
    for count in (2_000, 20_000):
        with tempfile.TemporaryDirectory() as folder:
            photos, out = Path(folder, "photos"), Path(folder, "out")
            for index in range(count):
                path = photos / str(index // PER_FOLDER) / f"{index}.jpg"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(files[index % len(files)])
            (elapsed, memory), (again, _) = run(photos, out), run(photos, out)
            written = len((out / "results.csv").read_bytes().splitlines()) - 1
            rows.append(
                [f"{written:,}", f"{elapsed:.1f}", f"{elapsed / count * 1000:.2f}", f"{memory:.0f}", f"{again:.1f}"]
            )
    print(f"{hardware()}\n")
    print_table(["Photos", "Seconds", "ms a photo", "Peak memory, MB", "Seconds to resume when all is done"], rows)


if __name__ == "__main__":
    main()
