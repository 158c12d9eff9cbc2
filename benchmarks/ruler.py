"""How well rulers are read, and what reading them costs.

python -m benchmarks.ruler time        a request with scale=ruler over a plain one
python -m benchmarks.ruler real        the labelled photos, and turned, rescaled and compressed copies
python -m benchmarks.ruler synthetic   rulers and look-alikes drawn on the photos that have none
python -m benchmarks.ruler FOLDER      what is read in photos without labels
"""

import argparse
import statistics
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.timing import Client, form, hardware, median_ms, print_table
from lesionseg.analysis.ruler import read_ruler
from lesionseg.reading import read_photo
from tests.analysis.rulers import DECOYS, labelled_photos, random_decoy, random_ruler, turned
from tests.support import encoded, running_server

TOLERANCE = 0.02
HAIRS = (0, 5, 15)


class Tally:
    def __init__(self):
        self.groups = defaultdict(list)

    def add(self, group, source, pixels_per_mm=None):
        """Note the error of the reading: None if there is none, and NaN if there is no true scale."""
        scale = read_ruler(read_photo(source))
        error = None if isinstance(scale, str) else abs(1 / scale.spacing[0] / (pixels_per_mm or np.nan) - 1)
        self.groups[group].append(error)

    def print(self):
        rows = []
        for group, errors in sorted(self.groups.items()):
            read = [error for error in errors if error is not None]
            right = [error for error in read if error <= TOLERANCE]
            wrong = sum(error > TOLERANCE for error in read)
            rows.append([group, len(errors), len(read), len(right), wrong, f"{max(right):.1%}" if right else ""])
        print_table(["", "Photos", "Read", "Within 2%", "Beyond 2%", "Largest error within"], rows)


def compressed(pixels, rng):
    return encoded(pixels, "JPEG", quality=int(rng.integers(60, 96)))


def real(rng):
    tally = Tally()
    for path, quality, kind, pixels_per_mm in labelled_photos():
        tally.add(f"{quality} {kind}", path, pixels_per_mm)
        photo = read_photo(path)
        pixels = photo.larger(1200)
        for _ in range(6 if pixels_per_mm else 1):
            zoom = rng.uniform(0.6, 1.2)
            truth = pixels_per_mm and pixels_per_mm * zoom * pixels.shape[1] / photo.size[0]
            copy = compressed(turned(pixels, rng.uniform(0, 360), zoom), rng)
            tally.add(f"copies: {quality} {kind}", copy, truth)
    tally.print()


def synthetic(rng):
    skins = [read_photo(path).larger(800) for path, quality, *_ in labelled_photos() if quality == "none"]
    tally = Tally()
    for hairs in HAIRS:
        for kind in ("comb", "ticks", "paper"):
            for skin in skins:
                pixels, pixels_per_mm = random_ruler(skin, kind, rng, hairs)
                tally.add(f"{kind}, {hairs:2} hairs", compressed(pixels, rng), pixels_per_mm)
        for name in DECOYS:
            for index in rng.choice(len(skins), 20):
                tally.add(f"look-alike: {name}", compressed(random_decoy(skins[index], name, rng, hairs), rng))
    tally.print()


def unlabelled(folder):
    reasons = Counter()
    for path in sorted(folder.glob("*.jpg")):
        scale = read_ruler(photo := read_photo(path))
        reasons[scale if isinstance(scale, str) else "read"] += 1
        if not isinstance(scale, str):
            print(f"{path.name}: {max(photo.size) * scale.spacing[0]:.1f} mm long, from {scale.ends}")
    print(dict(reasons))


def timing():
    photos = [(path.read_bytes(), "with" if scale else "without") for path, _, _, scale in labelled_photos()[::3]]
    cases = [(f"JPEG {ruler} a ruler", data) for data, ruler in photos]
    cases.append(("PNG with a ruler", encoded(Image.open(labelled_photos()[8][0]), compress_level=1)))
    times = defaultdict(list)
    with running_server() as server:
        client = Client(server.port)
        for name, data in cases:
            paths, body = ("/segment", "/segment?scale=ruler"), form(data)
            times[name].append([median_ms(client.post, path, body, budget_s=0.25) for path in paths])
    print(hardware(), "\n")
    rows = []
    for name, pairs in times.items():
        ratios = [ruler / plain for plain, ruler in pairs]
        medians = (f"{statistics.median(column):.1f}" for column in zip(*pairs, strict=True))
        rows.append([name, len(pairs), *medians, f"{statistics.median(ratios):.2f}", f"{max(ratios):.2f}"])
    print_table(["", "Photos", "Plain, ms", "scale=ruler, ms", "Median ratio", "Largest ratio"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.what == "time":
        timing()
    elif arguments.what in ("real", "synthetic"):
        {"real": real, "synthetic": synthetic}[arguments.what](np.random.default_rng(arguments.seed))
    else:
        unlabelled(Path(arguments.what))
