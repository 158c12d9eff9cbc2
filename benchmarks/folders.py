"""Time and peak memory over 2,000 and 20,000 tiny synthetic photos, laid out as HAM10000 is:

python -m benchmarks.folders [segment] [resume] [measure] [evaluate]

The default is `segment resume`. `resume` runs `segment` again when all is done.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import hardware, print_table
from lesionseg.reading.synthetic import synthetic_photo
from tests.support import LESIONSEG, encoded

COUNTS = (2_000, 20_000)
SEGMENT = "segment data --out out --method clustering --formats mask,coco"
COMMANDS = {
    "segment": SEGMENT,
    "resume": SEGMENT,
    "measure": "measure data --out measured",
    "evaluate": "evaluate data --method clustering --metadata metadata.csv --group-by dx --out report",
}


def write_data(folder, count):
    drawn = [synthetic_photo(seed, (128, 96)) for seed in range(20)]
    files = [(encoded(pixels, "JPEG"), encoded(mask)) for pixels, mask in drawn]
    for index in range(count):
        names = f"part_{index % 2}/{index}.jpg", f"segmentations/{index}_segmentation.png"
        for name, data in zip(names, files[index % len(files)], strict=True):
            (path := folder / "data" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    rows = "".join(f"L{index // 2},{index},{index % 7}\n" for index in range(count))
    (folder / "metadata.csv").write_text(f"lesion_id,image_id,dx\n{rows}")


def run(command, folder, count):
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen([LESIONSEG, *command.split()], cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"lesionseg {command} failed.")
    cpu_ms = (usage.ru_utime + usage.ru_stime) * 1000
    return [f"{time.perf_counter() - started:.1f}", f"{cpu_ms / count:.2f}", f"{usage.ru_maxrss * 1024 / 1e6:.0f}"]


def main():
    rows = []
    for count in COUNTS:
        with tempfile.TemporaryDirectory() as folder:
            write_data(Path(folder), count)
            for name in sys.argv[1:] or ("segment", "resume"):
                rows.append([name, f"{count:,}", *run(COMMANDS[name], folder, count)])
    print(f"{hardware()}\n")
    print_table(["Command", "Photos", "Seconds", "CPU ms a photo", "Peak memory, MB"], rows)


if __name__ == "__main__":
    main()
