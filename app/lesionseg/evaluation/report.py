"""What `lesionseg evaluate` prints and writes."""

import json
from pathlib import Path

import cv2
import numpy as np

from lesionseg.errors import LesionsegError
from lesionseg.evaluation.datasets import Pair
from lesionseg.evaluation.metrics import mean_interval
from lesionseg.evaluation.scoring import Score, Summary, grouped, summarise
from lesionseg.imaging.arrays import Pixels
from lesionseg.imaging.resizing import resized
from lesionseg.imaging.rings import boundary_chains
from lesionseg.methods.models import Model
from lesionseg.options import Options
from lesionseg.pipeline import segment_photo
from lesionseg.reading.pairing import Picture
from lesionseg.reading.photo_tables import read_photo_table
from lesionseg.reading.tables import Row, Table, read_table
from lesionseg.runtime.files import write_whole
from lesionseg.writing.drawing import BLUE, draw_rings
from lesionseg.writing.sheets import write_sheet
from lesionseg.writing.tables import write_table

SCORES, SUMMARY, WORST = "scores.csv", "summary.json", "worst.png"
WORST_CASES = 12
_TILE_LONGER_SIDE_PX = 640
_LINES = {
    "dice": ("Dice", ".3f"),
    "thresholded_jaccard": ("Thresholded Jaccard", ".3f"),
    "share_below_0.65": ("Share below 0.65", ".3f"),
    "sensitivity": ("Sensitivity", ".3f"),
    "specificity": ("Specificity", ".3f"),
    "boundary_f": ("Boundary F-score", ".3f"),
    "hd95_px": ("HD95, mean px", ".1f"),
    "hd95_px_median": ("HD95, median px", ".1f"),
    "diameter_error": ("Diameter error", ".1%"),
    "diameter_bias": ("Diameter bias", "+.1%"),
    "diameter_error_mm": ("Diameter error, mm", ".2f"),
    "mean_confidence": ("Mean confidence", ".3f"),
    "failure_auroc": ("AUROC for failures", ".3f"),
    "share_flagged": ("Share flagged", ".3f"),
    "failures_flagged": ("Failures flagged", ".3f"),
}


def _jaccard(summary: Summary) -> str:
    return "{jaccard:.3f} (95% CI {jaccard_low:.3f} to {jaccard_high:.3f})".format_map(summary)


def _shown(text: str) -> str:
    """A table's text must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def as_text(scores: list[Score]) -> str:
    summary = summarise(scores)
    lines = [f"{'Photos':22}{len(scores)}", f"{'Mean Jaccard':22}{_jaccard(summary)}"]
    lines += [f"{label:22}{summary[n]:{form}}" for n, (label, form) in _LINES.items() if summary[n] is not None]
    lines += ["", f"{'Group':36}{'Photos':>6}  Mean Jaccard"]
    lines += [f"{_shown(name):36}{len(part):6}  {_jaccard(summarise(part))}" for name, part in grouped(scores).items()]
    return "\n".join(lines)


def _jaccard_in(table: Table, row: Row) -> float:
    value = table.number(row, table.column("jaccard"))
    if value is None or not 0 <= value <= 1:
        raise table.fault("jaccard must be a number from 0 to 1.", row)
    return value


def read_jaccards(path: Path) -> dict[str, float]:
    """All of a scores.csv, by `image`."""
    table = read_table(path.read_bytes(), str(path), ("image", "jaccard"))
    return {row.cells[table.column("image")]: _jaccard_in(table, row) for row in table.rows}


def earlier_jaccards(path: Path, pairs: list[Pair]) -> dict[str, float]:
    """What a scores.csv says of these photos, by `file`."""
    found = read_photo_table(path, [Picture(pair.file, pair.photo) for pair in pairs], ["jaccard"])
    return {file: _jaccard_in(found.table, row) for file, row in found.rows.items()}


def compared(scores: list[Score], earlier: dict[str, float]) -> str:
    """The mean difference in Jaccard on the same photos, with its paired interval."""
    differences = [score.jaccard - earlier[score.file] for score in scores if score.file in earlier]
    mean, low, high = mean_interval(differences)
    return f"Against the earlier scores of {len(differences)} photos: {mean:+.4f} (95% CI {low:+.4f} to {high:+.4f})"


def write_scores(path: Path, scores: list[Score]) -> None:
    write_table(path, list(scores[0].row()), (score.row() for score in scores))


def check_no_report(out: Path) -> None:
    if taken := [name for name in (SCORES, SUMMARY, WORST) if (out / name).exists()]:
        message = f"{out} already holds {', '.join(taken)}, and nothing is overwritten. Name another --out."
        raise LesionsegError("folder_in_use", message)
    out.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made is met before the scoring


def _tile(pair: Pair, score: Score, model: Model, options: Options) -> tuple[Pixels, str]:
    photo, truth = pair.read(model.card.working_px)
    pixels = photo.larger(_TILE_LONGER_SIDE_PX)
    scale = _TILE_LONGER_SIDE_PX / max(pixels.shape)
    pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    size = (pixels.shape[1], pixels.shape[0])
    draw_rings(pixels, [chain + 0.5 for chain in boundary_chains(resized(truth * np.uint8(255), size) > 127)], BLUE, 3)
    draw_rings(pixels, segment_photo(photo, model, options).border.rings_at(size), width=3)
    caption = f"{score.image[-16:]}  J {score.jaccard:.2f}  conf {score.confidence:.2f}"
    return pixels, caption + "  flagged" * score.needs_review


def write_report(out: Path, pairs: list[Pair], scores: list[Score], model: Model, options: Options) -> None:
    check_no_report(out)
    write_scores(out / SCORES, scores)
    summary = {
        "method": model.card.method,
        "model": {"name": model.name, "sha256": model.sha256},
        "style": options.style or model.card.style,
        "threshold": options.threshold or model.card.threshold,
        **summarise(scores),
        "groups": {name: summarise(part) for name, part in grouped(scores).items()},
    }
    write_whole(out / SUMMARY, json.dumps(summary, indent=2).encode())
    worst = sorted(zip(pairs, scores, strict=True), key=lambda both: both[1].jaccard)[:WORST_CASES]
    tiles = [_tile(pair, score, model, options) for pair, score in worst]
    write_sheet(out / WORST, "The worst cases. Blue: the expert's border. Green: ours.", tiles, 4)
