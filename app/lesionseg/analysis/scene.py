"""Whether a picture is a sharp dermoscopic photo, with skin around its lesion.

`lesionseg-train scene` fits the weights in scene.json, which hold for every model.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from pydantic import BaseModel
from scipy.special import logsumexp

from lesionseg.analysis.appearance import appearance_of
from lesionseg.imaging.arrays import Mask, Pixels
from lesionseg.methods.prediction import UNLIKE_SKIN, Prediction

WEIGHTS_FILE = Path(__file__).with_name("scene.json")
UNEASY, CLEAR_LOGIT = -1.5, 1  # together they flag 0.7% of ISIC's training and validation photos
FULL_FRAME_SHARE = 0.97
MIN_SHARPNESS = 0.7  # which a Gaussian blur of about 0.4% of the width brings a typical photo down to
_ROUNDING_VARIANCE = 0.08


class Classifier(BaseModel):
    """Several linear tests of a picture's appearance, any of which can say yes."""

    intercepts: list[float]
    weights: dict[str, list[float]]  # by feature, then by test
    limits: dict[str, tuple[float, float]] = {}  # a feature outside these says yes too

    def logit(self, appearance: dict[str, float]) -> float:
        values = np.array([appearance[name] for name in self.weights])
        return float(logsumexp(values @ np.array(list(self.weights.values())) + self.intercepts))

    def says_yes(self, appearance: dict[str, float]) -> bool:
        outside = any(not low <= appearance[name] <= high for name, (low, high) in self.limits.items())
        return outside or self.logit(appearance) > 0


class Classifiers(BaseModel):
    not_dermoscopy: Classifier
    fills_frame: Classifier


@dataclass(frozen=True)
class Doubts:
    not_dermoscopy: bool
    fills_frame: bool


@cache
def _classifiers() -> Classifiers:
    return Classifiers.model_validate_json(WEIGHTS_FILE.read_bytes())


def doubts_about(pixels: Pixels, prediction: Prediction, lesion: Mask, searched: bool) -> Doubts:
    """`searched` says that an empty `lesion` means none in the whole photo.

    A network's own verdict stands where it has one. Where it is merely uneasy, a clear appearance decides.
    """
    appearance, share = cache(lambda: appearance_of(pixels)), np.count_nonzero(lesion) / lesion.size
    unlike, classifier = prediction.features.get(UNLIKE_SKIN), _classifiers().not_dermoscopy
    if unlike is None:
        other = classifier.says_yes(appearance())
    else:
        other = unlike > 0 or (unlike > UNEASY and classifier.logit(appearance()) > CLEAR_LOGIT)
    if other:
        return Doubts(not_dermoscopy=True, fills_frame=False)
    no_border = share > FULL_FRAME_SHARE or (
        searched and not share and _classifiers().fills_frame.says_yes(appearance())
    )
    return Doubts(not_dermoscopy=False, fills_frame=bool(no_border))


def is_blurred(pixels: Pixels) -> bool:
    """Compares the finest detail with the next coarser, which does not depend on the photo's contrast."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    smooth, smoother = cv2.GaussianBlur(grey, (5, 5), 1), cv2.GaussianBlur(grey, (11, 11), 2)
    fine, coarse = (cv2.norm(a, b, cv2.NORM_L2SQR) / grey.size for a, b in ((grey, smooth), (smooth, smoother)))
    return fine - _ROUNDING_VARIANCE < MIN_SHARPNESS**2 * coarse
