"""Fits a model's threshold and confidence to a set of masks. The network itself does not change."""

from dataclasses import replace

import numpy as np

from lesionseg.evaluation.datasets import Pair
from lesionseg.evaluation.metrics import FAILURE_JACCARD, Overlap
from lesionseg.evaluation.scoring import each_pair
from lesionseg.imaging.arrays import Floats, Mask
from lesionseg.methods.cards import Calibration, Card, Method
from lesionseg.methods.lesion_map import LesionMap
from lesionseg.methods.models import Model
from lesionseg.options import Options
from lesionseg.pipeline import analyse, cut
from lesionseg.reading import Photo

THRESHOLDS = (0.02, 0.05, *(round(0.05 * step, 2) for step in range(2, 19)), 0.95, 0.98)
AS_GOOD_JACCARD = 0.002
PHOTOS_FOR_REVIEW_LIMIT, PHOTOS_FOR_WEIGHTS = 100, 200  # with fewer, only the confidence's level is fitted
RIDGE = 0.002
NETWORK_SIGNS = ("expected_overlap", "halo", "contrast")  # under cross-validation, more found failures no better
REVIEW_LIMITS = (FAILURE_JACCARD, 0.8)  # within these, the least confident share is flagged
SHARE_TO_FLAG: dict[Method, float] = {"unet": 0.28, "clustering": 0.3}


def remembering(model: Model) -> Model:
    """The same model, but it works out each photo's lesion map only once."""
    maps: dict[int, LesionMap] = {}

    def lesion_map(pixels: Floats) -> LesionMap:
        key = hash(pixels.tobytes())
        if key not in maps:
            maps[key] = model.lesion_map(pixels)
        return maps[key]

    return replace(model, lesion_map=lesion_map)


def jaccard_by_threshold(pairs: list[Pair], model: Model, threads: int) -> Floats:
    """One row a photo, one column for each of THRESHOLDS."""

    def sweep(pair: Pair, photo: Photo, truth: Mask) -> list[float]:
        lesion_map = model.lesion_map(photo.pixels)
        return [
            Overlap.of(cut(photo, lesion_map, model.card, level)[1].runs.drawn(), truth).jaccard for level in THRESHOLDS
        ]

    return np.array(each_pair(sweep, pairs, threads, "Trying thresholds"))


def best_threshold(pairs: list[Pair], model: Model, threads: int) -> float:
    """Of those about as good as the best on average: the one with fewest failures, then the tightest."""
    jaccard = jaccard_by_threshold(pairs, model, threads)
    means, failures = jaccard.mean(axis=0), (jaccard < FAILURE_JACCARD).sum(axis=0)
    good = np.flatnonzero(means >= means.max() - AS_GOOD_JACCARD)
    return THRESHOLDS[int(good[failures[good] == failures[good].min()][-1])]


def _logistic_fit(inputs: Floats, offset: Floats, jaccard: Floats) -> tuple[Floats, Floats]:
    """Ridge logistic regression by Newton's method, with the Jaccard index as a soft label and a free intercept."""
    design = np.column_stack([np.ones(len(inputs)), inputs])
    penalty = np.diag([1e-6] + [RIDGE] * inputs.shape[1]) * len(inputs)
    weights = np.zeros(design.shape[1])
    for _ in range(25):
        expected = 0.5 + 0.5 * np.tanh((offset + design @ weights) / 2)
        curvature = (design.T * (expected * (1 - expected))) @ design + penalty
        weights += np.linalg.solve(curvature, design.T @ (jaccard - expected) - penalty @ weights).clip(-1, 1)
    return weights, expected


def _weights(signs: list[dict[str, float]], jaccard: Floats, method: Method) -> dict[str, float]:
    names = list(signs[0] if method == "clustering" else NETWORK_SIGNS)
    inputs = np.array([[photo[name] for name in names] for photo in signs])
    deviation = inputs.std(axis=0) + 1e-3
    fitted = _logistic_fit((inputs - inputs.mean(axis=0)) / deviation, np.zeros(len(inputs)), jaccard)[0]
    return dict(zip(names, (fitted[1:] / deviation).round(4).tolist(), strict=True))


def calibration_of(signs: list[dict[str, float]], jaccard: Floats, card: Card) -> Calibration:
    weights, review_below = card.confidence.weights, card.confidence.review_below
    refits_review = len(signs) >= PHOTOS_FOR_REVIEW_LIMIT or not weights
    if len(signs) >= PHOTOS_FOR_WEIGHTS or not weights:
        weights = _weights(signs, jaccard, card.method)
    offset = np.array([sum(weight * photo[name] for name, weight in weights.items()) for photo in signs])
    (level,), expected = _logistic_fit(np.empty((len(signs), 0)), offset - offset.mean(), jaccard)
    if refits_review:
        review_below = float(np.clip(np.quantile(expected, SHARE_TO_FLAG[card.method]), *REVIEW_LIMITS))
    return Calibration(
        intercept=round(float(level - offset.mean()), 4), weights=weights, review_below=round(review_below, 3)
    )


def calibrated(pairs: list[Pair], model: Model, threads: int, threshold: float) -> Model:
    """The model at `threshold`, with its confidence fitted there. Its old scores no longer hold, and go."""

    def observe(pair: Pair, photo: Photo, truth: Mask) -> tuple[dict[str, float], float]:
        found = analyse(photo, model.lesion_map(photo.pixels), model.card, Options(threshold=threshold))
        return found.signs, Overlap.of(found.border.runs.drawn(), truth).jaccard

    seen = [(signs, jaccard) for signs, jaccard in each_pair(observe, pairs, threads, "Fitting confidence") if signs]
    confidence = model.card.confidence
    if seen:
        confidence = calibration_of(
            [signs for signs, _ in seen], np.array([jaccard for _, jaccard in seen]), model.card
        )
    return replace(
        model, card=model.card.model_copy(update={"threshold": threshold, "confidence": confidence, "scores": {}})
    )
