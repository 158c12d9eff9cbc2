"""What the tests of folder runs share."""

import csv

import numpy as np
from PIL import Image

from lesionseg.cli import main
from tests.support import decoded, jpeg

SMALL = (256, 192)


def put(folder, *names, seed=0):
    for index, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(jpeg(seed + index, SMALL))


def segment(source, out, *options):
    return main(["segment", str(source), "--out", str(out), "--method", "clustering", *map(str, options)])


def rows(out, name="results.csv"):
    with (out / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def column(out, name):
    return {row["file"]: row[name] for row in rows(out)}


def masks(out):
    return sorted(path.relative_to(out).as_posix() for path in out.rglob("*_segmentation.png"))


def correct(mask, side=40):
    """Redraws the mask as a square, and gives the file's new bytes."""
    pixels = np.zeros_like(decoded(mask.read_bytes()))
    pixels[30 : 30 + side, 50 : 50 + side] = 255
    Image.fromarray(pixels).save(mask)
    return mask.read_bytes()


def swap(first, second):
    first.rename(between := first.with_name("between"))
    second.rename(first)
    between.rename(second)
