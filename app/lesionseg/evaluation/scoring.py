"""Scores a model through the pipeline that is served."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, get_args

import numpy as np

from lesionseg.errors import LesionsegError, listed
from lesionseg.evaluation import groups
from lesionseg.evaluation.boundary import Boundary
from lesionseg.evaluation.datasets import Pair
from lesionseg.evaluation.drawing import Way, way_of
from lesionseg.evaluation.metrics import FAILURE_JACCARD, Overlap, failure_auroc, mean_interval
from lesionseg.imaging.arrays import Mask
from lesionseg.methods.models import Model
from lesionseg.options import Options
from lesionseg.pipeline import segment_photo
from lesionseg.reading import Photo
from lesionseg.reading.photo import STANDARD_SHORTER_SIDE_PX
from lesionseg.runtime.parallel import in_parallel

type Summary = dict[str, float | None]


@dataclass(frozen=True)
class Score:
    image: str
    jaccard: float
    dice: float
    sensitivity: float
    specificity: float
    confidence: float
    needs_review: bool
    warnings: str
    lesion_share: float
    found_share: float
    ita: float | None
    large_and_tight: bool
    drawing: Way
    hd95_px: float
    hd95_mm: float | None
    boundary_f: float
    diameter_error_px: float
    diameter_error_mm: float | None
    diameter_error_share: float | None
    file: str
    metadata: Mapping[str, str]

    def row(self) -> dict[str, Any]:
        """The photo's row of scores.csv. A column of the metadata gives way to one of ours."""
        ours = {
            name: round(v, 6) if isinstance(v, float) else v for name, v in vars(self).items() if name != "metadata"
        }
        return ours | {f"metadata_{name}" if name in ours else name: value for name, value in self.metadata.items()}


def each_pair[T](
    work: Callable[[Pair, Photo, Mask], T],
    pairs: list[Pair],
    threads: int,
    title: str | None,
    shorter_side: int = STANDARD_SHORTER_SIDE_PX,
) -> list[T]:
    """`work` on every pair. Those that cannot be read are all named at the end; none is left out silently."""

    def attempt(pair: Pair) -> T | LesionsegError:
        try:
            return work(pair, *pair.read(shorter_side))
        except LesionsegError as error:
            return error

    outcomes = list(in_parallel(attempt, pairs, threads, title))
    if faults := [str(outcome) for outcome in outcomes if isinstance(outcome, LesionsegError)]:
        raise LesionsegError("bad_dataset", "Mend or remove these first:\n" + listed(faults, 50, "\n"))
    return [outcome for outcome in outcomes if not isinstance(outcome, LesionsegError)]


def score_pairs(
    pairs: list[Pair], model: Model, options: Options, threads: int, title: str | None = "Scoring"
) -> list[Score]:
    def score(pair: Pair, photo: Photo, truth: Mask) -> Score:
        finding = segment_photo(photo, model, options)
        found = finding.mask
        ita, large_and_tight = groups.skin_and_style(photo.standard_pixels, truth)
        return Score(
            image=pair.name,
            **asdict(Overlap.of(found, truth)),
            **asdict(Boundary.of(found, truth, finding.scale.spacing if finding.scale else None)),
            confidence=finding.confidence or 0.0,
            needs_review=finding.needs_review,
            warnings=" ".join(warning.code for warning in finding.warnings),
            lesion_share=float(np.count_nonzero(truth) / truth.size),
            found_share=finding.measurements.area_px / truth.size,
            ita=ita,
            large_and_tight=large_and_tight,
            drawing=way_of(truth),
            file=pair.file,
            metadata=pair.metadata,
        )

    return each_pair(score, pairs, threads, title, model.card.working_px)


def summarise(scores: list[Score]) -> Summary:
    """Means over photos, each photo counting alike."""
    jaccard, confidence, flagged = (
        np.array([getattr(s, n) for s in scores]) for n in ("jaccard", "confidence", "needs_review")
    )
    failed = jaccard < FAILURE_JACCARD
    errors = np.array([s.diameter_error_share for s in scores if s.diameter_error_share is not None])
    errors_mm = [abs(s.diameter_error_mm) for s in scores if s.diameter_error_mm is not None]
    figures = {
        **dict(zip(("jaccard", "jaccard_low", "jaccard_high"), mean_interval(jaccard), strict=True)),
        **{
            name: np.mean([getattr(score, name) for score in scores]) for name in ("dice", "sensitivity", "specificity")
        },
        "thresholded_jaccard": (jaccard * ~failed).mean(),
        "share_below_0.65": failed.mean(),
        "boundary_f": np.mean([score.boundary_f for score in scores]),
        "hd95_px": np.mean([score.hd95_px for score in scores]),
        "hd95_px_median": np.median([score.hd95_px for score in scores]),
        "diameter_error": np.abs(errors).mean() if errors.size else None,
        "diameter_bias": errors.mean() if errors.size else None,
        "diameter_error_mm": np.mean(errors_mm) if errors_mm else None,
        "mean_confidence": confidence.mean(),
        "failure_auroc": failure_auroc(confidence, failed),
        "share_flagged": flagged.mean(),
        "failures_flagged": flagged[failed].mean() if failed.any() else None,
    }
    return {"photos": len(scores)} | {name: None if v is None else round(float(v), 4) for name, v in figures.items()}


def grouped(scores: list[Score]) -> dict[str, list[Score]]:
    bands = {
        f"lesion {band}": [s for s in scores if groups.size_band(s.lesion_share) == band] for band in groups.SIZE_BANDS
    }
    bands["large and tightly drawn"] = [score for score in scores if score.large_and_tight]
    for way in get_args(Way):
        bands[f"drawn: {way}"] = [score for score in scores if score.drawing == way]
    for band in (*reversed(groups.TONE_BANDS), groups.UNKNOWN_TONE):
        bands[f"skin {band}"] = [score for score in scores if groups.tone_band(score.ita) == band]
    by_value: dict[str, list[Score]] = defaultdict(list)
    for score in scores:
        for column, value in score.metadata.items():
            by_value[f"{column} = {value}"].append(score)
    return {name: members for name, members in (*bands.items(), *sorted(by_value.items())) if members}
