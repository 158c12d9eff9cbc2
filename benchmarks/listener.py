"""A photo's round trip through `lesionseg listen`: python -m benchmarks.listener --photo ORIGINAL.jpg

dcmtk's storescu sends it, and dcmtk's storescp takes the results and drops them. Both share the cores.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from benchmarks.timing import floor, hardware, median_ms, print_table, seconds
from tests.dicom.files import through
from tests.listener.support import dcmtk, is_listening, photo, running_listener
from tests.service.support import eventually
from tests.support import free_port

REPEATS = 15
NO_DELAY = os.environ | {"TCP_NODELAY": "1"}  # or dcmtk adds 40 ms to each message


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photo", type=Path, required=True)
    jpeg = parser.parse_args().photo.read_bytes()
    spaced = photo(picture=jpeg, PixelSpacing="0.005\\0.005")
    files = {
        "JPEG, with a spacing": spaced,
        "JPEG, seeking a ruler": photo(picture=jpeg),
        "Uncompressed, with a spacing": through("dcmdjpeg", spaced),
    }
    port, rows = free_port(), []
    archive = subprocess.Popen([dcmtk("storescp"), "+xa", "--ignore", "--quiet", str(port)], env=NO_DELAY)
    try:
        eventually(lambda: is_listening(port))
        with running_listener(port, model="default") as listener, tempfile.NamedTemporaryFile() as file:

            def send(count):
                command = [dcmtk("storescu"), "-xy", "127.0.0.1", str(listener.port), *[file.name] * count]
                subprocess.run(command, env=NO_DELAY, check=True)

            for name, data in files.items():
                Path(file.name).write_bytes(data)
                send(1)
                each_ms = seconds(send, REPEATS) * 1000 / REPEATS
                inside_ms = statistics.median(line["duration_ms"] for line in listener.audit()[-REPEATS:])
                rows.append([name, f"{len(data) / 1e6:.1f}", round(each_ms), round(inside_ms)])
    finally:
        archive.kill()
    print(f"{hardware()}. Decoding the JPEG at 1/8 size takes {median_ms(floor, jpeg):.0f} ms.\n")
    print_table(["Photo", "MB", "ms a photo, as the sender sees it", "ms in the audit line"], rows)


if __name__ == "__main__":
    main()
