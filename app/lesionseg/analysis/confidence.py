"""The Jaccard index to expect against an expert's border: a logistic formula over a few signs of trouble.

Each model's weights are fitted on photos that it was not trained on, and stand in its model.json.
"""

import math

import cv2
import numpy as np

from lesionseg.analysis.measurements import Measurements
from lesionseg.errors import LesionsegError
from lesionseg.methods.cards import Calibration
from lesionseg.methods.lesion_map import LesionMap
from lesionseg.methods.postprocessing import Region


def _logit(share: float) -> float:
    share = min(max(share, 0.02), 0.98)
    return math.log(share / (1 - share))


def signs_of(lesion_map: LesionMap, region: Region, measured: Measurements) -> dict[str, float]:
    values, area = lesion_map.values, int(np.count_nonzero(region.mask))
    inside = cv2.mean(values, region.mask.view(np.uint8))[0] * area
    sure, possible, faint = (int(np.count_nonzero(values > level)) for level in (0.9, 0.1, 0.02))
    sharpness = [sector for sector in measured.border_sharpness if sector is not None]
    return lesion_map.signs | {
        "expected_overlap": _logit(inside / (area + cv2.sumElems(values)[0] - inside)),
        "stability": _logit(sure / max(1, possible)),
        "halo": _logit(area / max(1, faint)),
        "certainty": _logit(inside / area),
        "size": math.log(area / values.size),
        "contrast": math.log(1 + (measured.contrast_delta_e or 0)),
        "circularity": measured.circularity or 0,
        "sharpness": sum(sharpness) / max(1, len(sharpness)),
        "mottling": math.log(1 + (measured.lab_l_std or 0)),
    }


def confidence_of(signs: dict[str, float], calibration: Calibration) -> float:
    if not signs:
        return 0.0
    if unknown := calibration.weights.keys() - signs.keys():
        raise LesionsegError("bad_model", f"The model's confidence weighs unknown signs: {sorted(unknown)}.")
    total = calibration.intercept + sum(weight * signs[name] for name, weight in calibration.weights.items())
    return 0.5 + 0.5 * math.tanh(total / 2)
