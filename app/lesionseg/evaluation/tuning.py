"""Fits a model's style, threshold and confidence to a set of masks. The network itself does not change."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
from scipy.special import expit

from lesionseg.analysis.confidence import features_of
from lesionseg.analysis.cutting import cut
from lesionseg.analysis.measurements import measure_border
from lesionseg.analysis.outlining import outline
from lesionseg.errors import LesionsegError
from lesionseg.evaluation.datasets import Pair
from lesionseg.evaluation.drawing import group_of
from lesionseg.evaluation.metrics import FAILURE_JACCARD, Overlap
from lesionseg.evaluation.scoring import each_pair
from lesionseg.evaluation.splits import folds
from lesionseg.imaging.arrays import Floats, Mask, Pixels
from lesionseg.imaging.resizing import resized
from lesionseg.methods.cards import Calibration, Card
from lesionseg.methods.models import Model
from lesionseg.methods.prediction import Prediction
from lesionseg.options import Method, Options, Style
from lesionseg.reading import Photo

STYLES: tuple[Style, ...] = get_args(Style)
THRESHOLDS = (0.02, 0.05, *(round(0.05 * step, 2) for step in range(2, 19)), 0.95, 0.98)
AS_GOOD_JACCARD = 0.002
LEAST_USEFUL_JACCARD = 0.3  # the paper's clustering, the weakest model here, scores 0.47
FOLDS = 5
PHOTOS_FOR_REVIEW_LIMIT, PHOTOS_FOR_WEIGHTS = 100, 200  # with fewer, only the confidence's level is fitted
RIDGE = 0.002
NETWORK_FEATURES = ("expected_overlap", "margin", "sharpness")  # under cross-validation, more found failures no better
REVIEW_LIMITS = (FAILURE_JACCARD, 0.8)  # within these, the least confident share is flagged
SHARE_TO_FLAG: dict[Method, float] = {"unet": 0.26, "clustering": 0.3}


def remembering(model: Model) -> Model:
    """The same model, but it works out each photo's prediction only once."""
    known: dict[bytes, Prediction] = {}

    def predict(pixels: Pixels) -> Prediction:
        key = hashlib.sha256(pixels.tobytes()).digest()
        if key not in known:
            known[key] = model.predict(pixels)
        return known[key]

    return replace(model, predict=predict)


def even_weights(groups: Sequence[str]) -> Floats:
    """A weight for each photo, with which every group counts alike. They sum to 1."""
    sizes = Counter(groups)
    return np.array([1 / (sizes[group] * len(sizes)) for group in groups])


@dataclass(frozen=True)
class Sweep:
    jaccard: Floats  # by photo, style and each of THRESHOLDS, at the resolution of the lesion map
    groups: list[str]  # of each mask's way of drawing and collection


def sweep(pairs: list[Pair], model: Model, threads: int, styles: Sequence[Style] = STYLES) -> Sweep:
    def scores(pair: Pair, photo: Photo, truth: Mask) -> tuple[list[list[float]], str, bool]:
        prediction = model.predict_for(photo)
        small = resized(truth * np.uint8(255), prediction.size) > 127
        masks = (
            (cut(prediction, model.card, s, level, photo.visible).region.mask for level in THRESHOLDS) for s in styles
        )
        return (
            [[Overlap.of(mask, small).jaccard for mask in row] for row in masks],
            group_of(pair.name, truth),
            bool(small.any()),
        )

    jaccard, groups, drawn = zip(*each_pair(scores, pairs, threads, "Trying styles and thresholds"), strict=True)
    if not any(drawn):
        raise LesionsegError("bad_dataset", "Every mask is empty, so there is no border to fit to.")
    return Sweep(np.array(jaccard), list(groups))


def best_setting(jaccard: Floats) -> tuple[int, int]:
    """The places in STYLES and THRESHOLDS.

    Of those about as good as the best on average: the one with fewest failures, then the threshold nearest one half.
    """
    means, failures = jaccard.mean(axis=0), (jaccard < FAILURE_JACCARD).sum(axis=0)
    good = map(tuple, np.argwhere(means >= means.max() - AS_GOOD_JACCARD).tolist())
    style, level = min(good, key=lambda at: (failures[at], abs(THRESHOLDS[at[1]] - 0.5), -means[at]))
    return style, level


def cross_validated(pairs: list[Pair], jaccard: Floats) -> Floats | None:
    """Each photo's score at the setting that the other folds choose. None with one lesion or patient alone."""
    parts = folds(pairs, FOLDS)
    if len(parts) < 2:
        return None
    scores = np.empty(len(pairs))
    for part in map(set, parts):
        held_out = np.array([pair in part for pair in pairs])
        scores[held_out] = jaccard[held_out][:, *best_setting(jaccard[~held_out])]
    return scores


def check_is_useful(mean_jaccard: float) -> None:
    if mean_jaccard < LEAST_USEFUL_JACCARD:
        raise LesionsegError(
            "bad_dataset",
            f"At best the model scores a mean Jaccard of {mean_jaccard:.3f} on these masks, so none was written. "
            "Check that each mask belongs to its photo, and marks the lesion and not the skin.",
        )


def logistic_fit(inputs: Floats, offset: Floats, labels: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Ridge logistic regression by Newton's method, with soft labels, weighted rows and a free intercept."""
    design = np.column_stack([np.ones(len(inputs)), inputs])
    penalty = np.diag([1e-6] + [RIDGE] * inputs.shape[1])
    weights = np.zeros(design.shape[1])
    for _ in range(25):
        expected = expit(offset + design @ weights)
        curvature = (design.T * (shares * expected * (1 - expected))) @ design + penalty
        weights += np.linalg.solve(curvature, design.T @ (shares * (labels - expected)) - penalty @ weights).clip(-1, 1)
    return weights, expected


def _weights(features: list[dict[str, float]], jaccard: Floats, shares: Floats, card: Card) -> dict[str, float]:
    names = sorted(features[0]) if card.method == "clustering" else list(NETWORK_FEATURES)
    inputs = np.array([[photo[name] for name in names] for photo in features])
    deviation = inputs.std(axis=0) + 1e-3
    fitted = logistic_fit((inputs - inputs.mean(axis=0)) / deviation, np.zeros(len(inputs)), jaccard, shares)[0]
    return dict(zip(names, (fitted[1:] / deviation).round(4).tolist(), strict=True))


def calibration_of(features: list[dict[str, float]], jaccard: Floats, shares: Floats, card: Card) -> Calibration:
    weights, review_below = card.confidence.weights, card.confidence.review_below
    refits_review = len(features) >= PHOTOS_FOR_REVIEW_LIMIT or not weights
    if len(features) >= PHOTOS_FOR_WEIGHTS or not weights:
        weights = _weights(features, jaccard, shares, card)
    offset = np.array([sum(weight * photo[name] for name, weight in weights.items()) for photo in features])
    (level,), expected = logistic_fit(np.empty((len(features), 0)), offset - offset.mean(), jaccard, shares)
    if refits_review:
        limit = np.quantile(expected, SHARE_TO_FLAG[card.method])
        review_below = float(np.clip(limit, *REVIEW_LIMITS))
    return Calibration(
        intercept=round(float(level - offset.mean()), 4), weights=weights, review_below=round(review_below, 3)
    )


def calibrated(pairs: list[Pair], model: Model, threads: int, evenly: bool = False) -> Model:
    """The model with its confidence fitted to these masks, or `evenly` to their groups. Its old scores go."""

    def observe(pair: Pair, photo: Photo, truth: Mask) -> tuple[dict[str, float], float, str] | None:
        found = outline(photo, model.predict_for(photo), model, Options())
        if not found.border.rings:
            return None
        features = features_of(found.view, model.card, measure_border(photo, found.border, None))
        return features, Overlap.of(found.border.runs.drawn(), truth).jaccard, group_of(pair.name, truth) * evenly

    confidence = model.card.confidence
    if seen := [one for one in each_pair(observe, pairs, threads, "Fitting confidence") if one]:
        features, jaccard, groups = zip(*seen, strict=True)
        confidence = calibration_of(list(features), np.array(jaccard), even_weights(groups), model.card)
    return model.with_card(confidence=confidence, scores={})
