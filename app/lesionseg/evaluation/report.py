"""What `lesionseg evaluate` prints and writes."""

import csv
import json
from dataclasses import asdict, fields
from pathlib import Path

import cv2
import numpy as np

from lesionseg.errors import LesionsegError
from lesionseg.evaluation.datasets import Pair
from lesionseg.evaluation.metrics import mean_interval
from lesionseg.evaluation.scoring import Score, Summary, grouped, summarise
from lesionseg.evaluation.sheets import write_sheet
from lesionseg.imaging.resizing import resized
from lesionseg.imaging.rings import boundary_chains
from lesionseg.methods.models import Model
from lesionseg.options import Options
from lesionseg.pipeline import segment_photo
from lesionseg.runtime.files import write_whole
from lesionseg.writing.overlay import BLUE, with_rings
from lesionseg.writing.tables import write_table

WORST_CASES = 12
_TILE_LONGER_SIDE_PX = 640
_LABELS = {
    "dice": "Dice",
    "thresholded_jaccard": "Thresholded Jaccard",
    "share_below_0.65": "Share below 0.65",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "mean_confidence": "Mean confidence",
    "failure_auroc": "AUROC for failures",
    "share_flagged": "Share flagged",
    "failures_flagged": "Failures flagged",
}


def _jaccard(summary: Summary) -> str:
    return "{jaccard:.3f} (95% CI {jaccard_low:.3f} to {jaccard_high:.3f})".format_map(summary)


def as_text(scores: list[Score]) -> str:
    summary = summarise(scores)
    lines = [f"{'Photos':22}{len(scores)}", f"{'Mean Jaccard':22}{_jaccard(summary)}"]
    lines += [f"{label:22}{summary[name]:.3f}" for name, label in _LABELS.items() if summary[name] is not None]
    lines += ["", f"{'Group':36}{'Photos':>6}  Mean Jaccard"]
    lines += [f"{name:36}{len(part):6}  {_jaccard(summarise(part))}" for name, part in grouped(scores).items()]
    return "\n".join(lines)


def read_jaccards(table: Path) -> dict[str, float]:
    try:
        with table.open(encoding="utf-8-sig", newline="") as file:
            return {row["image"]: float(row["jaccard"]) for row in csv.DictReader(file)}
    except (KeyError, ValueError, TypeError, csv.Error):
        raise LesionsegError("bad_table", f"{table} is not a scores.csv as `lesionseg evaluate` writes it.") from None


def compared(scores: list[Score], earlier: dict[str, float]) -> str:
    """The mean difference in Jaccard on the same photos, with its paired interval."""
    differences = [s.jaccard - earlier[name] for s in scores if (name := s.image) in earlier]
    if not differences:
        return "The earlier scores are of other photos, so there is nothing to compare."
    mean, low, high = mean_interval(differences)
    return f"Against the earlier scores of {len(differences)} photos: {mean:+.4f} (95% CI {low:+.4f} to {high:+.4f})"


def write_scores(path: Path, scores: list[Score]) -> None:
    rounded = ({k: round(v, 6) if isinstance(v, float) else v for k, v in asdict(score).items()} for score in scores)
    write_table(path, [field.name for field in fields(Score)], rounded)


def write_report(out: Path, pairs: list[Pair], scores: list[Score], model: Model, options: Options) -> None:
    write_scores(out / "scores.csv", scores)
    summary = {
        "method": model.card.method,
        "model": {"name": model.name, "sha256": model.sha256},
        "threshold": options.threshold or model.card.threshold,
        **summarise(scores),
        "groups": {name: summarise(part) for name, part in grouped(scores).items()},
    }
    write_whole(out / "summary.json", json.dumps(summary, indent=2).encode())
    tiles = []
    for pair, score in sorted(zip(pairs, scores, strict=True), key=lambda both: both[1].jaccard)[:WORST_CASES]:
        photo, truth = pair.read()
        pixels = photo.larger(_TILE_LONGER_SIDE_PX)
        scale = _TILE_LONGER_SIDE_PX / max(pixels.shape)
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        size = (pixels.shape[1], pixels.shape[0])
        expert = [chain + 0.5 for chain in boundary_chains(resized(truth * np.uint8(255), size) > 127)]
        ours = segment_photo(photo, model, options).border.rings_at(size)
        caption = f"{score.image[-16:]}  J {score.jaccard:.2f}  conf {score.confidence:.2f}"
        tiles.append(
            (with_rings(with_rings(pixels, expert, BLUE, 3), ours, width=3), caption + "  flagged" * score.needs_review)
        )
    write_sheet(out / "worst.png", "The worst cases. Blue: the expert's border. Green: ours.", tiles, 4)
