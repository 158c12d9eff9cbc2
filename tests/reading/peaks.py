"""Prints, for each file, the memory that reading announced and the memory that it took. Run in a process of its own."""

import json
import re
import sys
from pathlib import Path

from lesionseg.imaging.border import Border
from lesionseg.reading import read_mask, read_photo


def status(name):
    return 1024 * int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def peaks(work):
    announced = []
    Path("/proc/self/clear_refs").write_text("5")  # resets this process's high-water mark
    before = status("VmRSS")
    work(announced.append)
    return max(announced), status("VmHWM") - before


def of_photo(data):
    return {
        "reduced": peaks(lambda admit: read_photo(data, admit=admit)),
        "in full": peaks(lambda admit: read_photo(data, keep=True, admit=admit).larger()),
    }


def of_mask(data, photo):
    return {"mask": peaks(lambda admit: Border.of_mask(read_mask(data, read_photo(photo, admit=admit))))}


if __name__ == "__main__":
    files = {path.name: path.read_bytes() for path in sorted(Path(sys.argv[1]).iterdir())}
    for name in ("jpeg", "dicom"):  # so that imports are not counted
        read_photo(files[name])
    found = {n: of_mask(data, files["jpeg"]) if n.startswith("mask") else of_photo(data) for n, data in files.items()}
    print(json.dumps(found))
