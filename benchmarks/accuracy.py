"""The model card's figures that `lesionseg evaluate` does not give, all through the served pipeline.

python -m benchmarks.accuracy points ISIC_FOLDER --split test     # Jaccard after each simulated click
python -m benchmarks.accuracy shape ISIC_FOLDER                   # shape measurements against those of traced masks
python -m benchmarks.accuracy copies FOLDER_OF_ORIGINALS...       # an original against its 1,024-pixel JPEG
python -m benchmarks.accuracy flags FOLDER...                     # how often each warning is given
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.stats import spearmanr

import lesionseg
from benchmarks.timing import print_table
from lesionseg.evaluation.drawing import way_of
from lesionseg.evaluation.metrics import FAILURE_JACCARD, Overlap
from lesionseg.evaluation.scoring import each_pair
from lesionseg.evaluation.splits import chosen_pairs
from lesionseg.evaluation.tuning import STYLES, remembering
from lesionseg.methods.models import find_folder, load_model
from lesionseg.options import Options
from lesionseg.pipeline import segment_photo
from lesionseg.runtime.cpus import available_cpus
from tests.support import encoded

CLICKS = 5
SLIP_SHARE = 1 / 256  # of the photo's width: the deviation of a click
SHAPES = ("circularity", "solidity", "asymmetry_major", "asymmetry_minor")


def edge(mask):
    mask = (mask > 0).view(np.uint8)
    return mask - cv2.erode(mask, np.ones((3, 3), np.uint8), borderValue=0)


def click(found, truth, rng):
    """Where the expert's border is farthest from ours, with a slip."""
    away = cv2.distanceTransform(1 - edge(found), cv2.DIST_L2, 5) if found.any() else np.ones(truth.shape)
    row, column = np.unravel_index((away * edge(truth)).argmax(), truth.shape)
    size = truth.shape[::-1]
    return np.clip(np.array([column, row]) + 0.5 + rng.normal(0, SLIP_SHARE * size[0], 2), 0, size).tolist()


def points(model, pairs):
    def scores(pair, photo, truth):
        rng, clicks, row, quick = np.random.default_rng(list(pair.name.encode())), [], [], remembering(model)
        for _ in range(CLICKS + 1):
            found = segment_photo(photo, quick, Options(points=clicks)).mask
            row.append(Overlap.of(found, truth).jaccard)
            clicks.append(click(found, truth, rng))
        return row

    table = np.array(each_pair(scores, pairs, available_cpus(), "Clicking"))
    print_table(
        ["Points", *range(CLICKS + 1)],
        [
            ["Mean Jaccard", *(f"{value:.3f}" for value in table.mean(axis=0))],
            ["Share below 0.65", *(f"{value:.1%}" for value in (table < FAILURE_JACCARD).mean(axis=0))],
        ],
    )


def shape(model, pairs):
    def figures(pair, photo, truth):
        if way_of(truth) != "traced":
            return None
        quick = remembering(model)
        measured = [segment_photo(photo, quick, Options(style=style)).measurements for style in STYLES]
        measured.append(lesionseg.measure(pair.photo.read_bytes(), truth).measurements)
        return [[getattr(each, name) for name in SHAPES] for each in measured] if measured[0].area_px else None

    table = np.array([row for row in each_pair(figures, pairs, available_cpus(), "Measuring") if row], float)
    rows = [["Traced masks", *(f"{value:.3f}" for value in table[:, -1].mean(axis=0))]]
    for index, style in enumerate(STYLES):
        both = zip(table[:, index].T, table[:, -1].T, strict=True)
        rows.append([style, *(f"{ours.mean():.3f} ({spearmanr(ours, theirs)[0]:.2f})" for ours, theirs in both)])
    print_table([f"Mean (Spearman) on {len(table)}", *SHAPES], rows)


def photos_in(folders):
    return [path for folder in folders for path in sorted(folder.glob("*.jpg"))]


def copies(arguments):
    rows = []
    for path in photos_in(arguments.folders):
        (image := Image.open(path).convert("RGB")).thumbnail((1024, 1024), Image.Resampling.LANCZOS)
        both = [
            lesionseg.segment(each, arguments.method, arguments.model)
            for each in (path, encoded(image, "JPEG", quality=90))
        ]
        agreement = Overlap.of(
            cv2.resize(both[0].mask, image.size, interpolation=cv2.INTER_AREA) > 127, both[1].mask
        ).jaccard
        rows.append((agreement >= 0.9, both[0].needs_review or both[1].needs_review))
    agree, flagged = np.array(rows).T
    print(
        f"{agree.sum()} of {len(agree)} agree at 0.90; of the unflagged, {agree[~flagged].sum()} of {(~flagged).sum()}."
    )


def flags(arguments):
    for folder in arguments.folders:
        results = (lesionseg.segment(path, arguments.method, arguments.model) for path in photos_in([folder]))
        counts = Counter(
            code
            for r in results
            for code in ["photos", *["needs_review"] * r.needs_review, *(w.code for w in r.warnings)]
        )
        print(folder.name, dict(counts.most_common()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("check", choices=["points", "shape", "copies", "flags"])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--split", default="development")
    parser.add_argument("--method")
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    if arguments.check in ("copies", "flags"):
        {"copies": copies, "flags": flags}[arguments.check](arguments)
    else:
        model = load_model(find_folder(arguments.method, arguments.model))
        pairs = chosen_pairs(arguments.folders[0], None, arguments.split, "validation")[1]
        {"points": points, "shape": shape}[arguments.check](model, pairs)


if __name__ == "__main__":
    main()
