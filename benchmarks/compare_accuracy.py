"""How well two photos are aligned, the noise between retakes, and how often a change is called.

    python -m benchmarks.compare_accuracy [--model NAME] [--each]

It reads isic2017-originals/, rulers/ and acral-unlabelled/ in ../shared, and takes about two minutes on one core.
Its tables stand in docs/compare.md, and bound the constants in app/lesionseg/analysis/change/noise.py.
"""

import argparse
import csv
from collections import defaultdict
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table
from lesionseg.analysis.change.options import CompareOptions
from lesionseg.analysis.change.transforms import magnification
from lesionseg.methods.models import find_folder, load_model
from lesionseg.options import Options
from lesionseg.pipeline import compare_photos, segment_photo
from lesionseg.reading import read_photo
from tests.change.retakes import Skin, dermatoscope, grown, photographed, smoothed, spread, swollen

SIZE = (600, 450)
GROWTH = 1.3
OF_DIFFERENT_PARTS = "IL_6585280"  # its photos show different parts of one large lesion
REAL, RETAKEN, GROWN, DIFFERENT = "Real retakes", "Simulated retakes", "Simulated 30% growth", "Different lesions"


def real_pairs(folder):
    lesions = defaultdict(list)
    with (folder / "images.csv").open() as table:
        for row in csv.DictReader(table):
            lesions[row["lesion_id"]].append(folder / f"{row['image_id']}.jpg")
    del lesions[""]
    for lesion, files in lesions.items():
        for before, after in combinations(files if lesion != OF_DIFFERENT_PARTS else [], 2):
            yield REAL, f"{before.stem} {after.stem}", before, after
    for before, after in list(pairwise(files[0] for files in lesions.values()))[:10]:
        yield DIFFERENT, f"{before.stem} {after.stem}", before, after


def simulated_pairs(files, model):
    """A third have faint skin. Half are taken through a lens with a rim, dust and a ruler, which two in a row share."""
    skins = []
    for file in files:
        pixels = read_photo(file).larger(1024)
        finding = segment_photo(read_photo(pixels), model, Options())
        if not any(warning.code in ("no_lesion", "fills_frame", "touches_edge") for warning in finding.warnings):
            skins.append((file.stem, Skin(pixels, finding.mask)))
    last = None
    for number, (name, skin) in enumerate(skins):
        rng, lens = np.random.default_rng(number), dermatoscope(number // 2, SIZE) if number // 2 % 2 else None
        skin = smoothed(skin, 0.4) if number % 3 == 0 else skin
        close = max(2 * skin.reach * SIZE[0] / SIZE[1] * rng.uniform(1.3, 1.7), 350)
        fields = rng.permutation([close, close * 3 ** rng.uniform()])
        degrees = rng.uniform(0, 360) if number % 5 else 0
        before = photographed(skin, 3 * number, fields[0], 0, SIZE, lens)[0]
        yield RETAKEN, name, before, photographed(skin, 3 * number + 1, fields[1], degrees, SIZE, lens)[0]
        way, towards = (grown, spread, swollen)[rng.integers(3)], rng.choice([None, rng.uniform(0, 7)])
        larger = swollen(skin, GROWTH) if way is swollen else way(skin, GROWTH, towards)
        label = f"{name} {way.__name__}"
        yield GROWN, label, before, photographed(larger, 3 * number + 2, fields[1], degrees, SIZE, lens)[0]
        if number % 4 == 3:
            yield DIFFERENT, name, last, before
        last = before


def through_one_dermatoscope(shared):
    """Real photos of different lesions that show the same kind of ruler, and so often the same lens."""
    kinds = defaultdict(list)
    with (shared / "rulers/scales.csv").open() as table:
        for row in csv.DictReader(table):
            if row["ruler"] == "clear":
                kinds[row["kind"]].append(shared / row["photo"])
    for files in kinds.values():
        for before, after in pairwise(files):
            yield DIFFERENT, f"{before.stem} {after.stem}", before, after


def noises(comparison, model):
    """Each figure that should be zero between retakes."""
    alone = [
        segment_photo(found.photo, model, Options()).border.runs.area for found in (comparison.before, comparison.after)
    ]
    radius = np.sqrt(comparison.after.border.runs.area / np.pi)
    shape, colour = comparison.shape_change, comparison.colour_change
    return {
        "Area, as a share": [comparison.area_change],
        "Area, if each photo is outlined alone": [
            alone[1] / max(1, alone[0]) / magnification(comparison.transform) ** 2 - 1
        ],
        "Diameters, as a share": [comparison.size_change.max_diameter, comparison.size_change.min_diameter],
        "Shift of the border, in radii": [part.shift_px / radius for part in comparison.border_shifts],
        "Circularity": [shape.circularity],
        "Asymmetry": [shape.asymmetry_major, shape.asymmetry_minor],
        "Colour, ΔE": [colour.delta_e] if colour else [],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="default")
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    parser.add_argument("--each", action="store_true", help="print every pair")
    arguments = parser.parse_args()
    model = load_model(find_folder(None, arguments.model))
    sources = sorted(
        file for name in ("isic2017-originals", "rulers") for file in (arguments.shared / name).glob("*.jpg")
    )
    outcomes, noise = defaultdict(list), defaultdict(lambda: defaultdict(list))
    for pairs in (
        real_pairs(arguments.shared / "acral-unlabelled"),
        through_one_dermatoscope(arguments.shared),
        simulated_pairs(sources, model),
    ):
        for kind, name, *photos in pairs:
            found = compare_photos(list(map(read_photo, photos)), (None, None), model, CompareOptions())
            outcomes[kind].append((found.transform is not None, found.change))
            if kind in (REAL, RETAKEN) and found.area_change is not None:
                for figure, values in noises(found, model).items():
                    noise[figure][kind] += values
            if arguments.each:
                print(
                    kind,
                    name,
                    found.change,
                    found.area_change,
                    found.area_change_range,
                    *(w.code for w in found.warnings),
                )

    changes = ("larger", "smaller", "none_detected", "unknown")
    print_table(
        ("Pairs", "Number", "Aligned", *changes),
        [
            (kind, len(rows), sum(aligned for aligned, _ in rows), *(sum(row[1] == c for row in rows) for c in changes))
            for kind, rows in outcomes.items()
        ],
    )
    print_table(
        ("Difference between retakes: median, 95th percentile", REAL, RETAKEN, "Together"),
        [
            (
                figure,
                *(
                    "{:.3f}, {:.3f}".format(*np.percentile(np.abs(values), (50, 95)))
                    for values in (of[REAL], of[RETAKEN], of[REAL] + of[RETAKEN])
                ),
            )
            for figure, of in noise.items()
        ],
    )


if __name__ == "__main__":
    main()
