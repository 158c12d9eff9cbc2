"""The Jaccard index to expect against an expert's border: a logistic formula over a few features.

Each model's weights are fitted on photos that it was not trained on, and stand in its model.json.
"""

import math
from collections.abc import Callable, Iterable

import cv2
import numpy as np
from scipy.special import expit

from lesionseg.analysis.cutting import blended
from lesionseg.analysis.measurements import Measurements
from lesionseg.analysis.outlining import View
from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Floats, Mask
from lesionseg.methods.cards import Calibration, Card
from lesionseg.options import Style

DOUBTFUL_LOGIT = -1.5


def _logit(share: float) -> float:
    share = min(max(share, 0.02), 0.98)
    return math.log(share / (1 - share))


def _agreement(first: Mask, second: Mask) -> float:
    return _logit(int(np.count_nonzero(first & second)) / max(1, int(np.count_nonzero(first | second))))


def features_of(view: View, card: Card, measured: Measurements, names: Iterable[str] | None = None) -> dict[str, float]:
    """The named features of a lesion that was found, or all of them."""
    values, mask, prediction = view.cut.lesion_map, view.cut.balanced.mask, view.prediction
    area = int(np.count_nonzero(mask))
    inside = cv2.mean(values, mask.view(np.uint8))[0] * area
    sharpness = [sector for sector in measured.border_sharpness if sector is not None]

    def above(level: float) -> int:
        return int(np.count_nonzero(values > level))

    def styled(style: Style) -> Floats:
        return blended(prediction, card.styles[style])

    formulas: dict[str, Callable[[], float]] = {
        "expected_overlap": lambda: _logit(inside / (area + cv2.sumElems(values)[0] - inside)),
        "stability": lambda: _logit(above(0.9) / max(1, above(0.1))),
        "halo": lambda: _logit(area / max(1, above(0.02))),
        "certainty": lambda: _logit(inside / area),
        "margin": lambda: _agreement(styled("balanced") > 0, styled("wide") > DOUBTFUL_LOGIT),
        "size": lambda: math.log(area / values.size),
        "contrast": lambda: math.log(1 + (measured.contrast_delta_e or 0)),
        "circularity": lambda: measured.circularity or 0,
        "sharpness": lambda: sum(sharpness) / max(1, len(sharpness)),
        "mottling": lambda: math.log(1 + (measured.lab_l_std or 0)),
    }
    wanted = formulas if names is None else formulas.keys() & names
    return prediction.features | {name: float(formulas[name]()) for name in wanted}


def confidence_of(features: dict[str, float], calibration: Calibration) -> float:
    if unknown := calibration.weights.keys() - features.keys():
        raise LesionsegError("bad_model", f"The model's confidence weighs unknown features: {sorted(unknown)}.")
    return float(
        expit(calibration.intercept + sum(weight * features[name] for name, weight in calibration.weights.items()))
    )
