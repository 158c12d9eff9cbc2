"""Model folders of format 1: their cards as today's, and the steps that their networks need to draw as they did."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import simplejpeg
from scipy.special import expit, logit

from lesionseg.imaging.arrays import Floats, Mask, Pixels
from lesionseg.imaging.colour import lab_of
from lesionseg.methods.cards import Card, Format1
from lesionseg.methods.framing import Framing, enlarged
from lesionseg.methods.prediction import ONLY_HEAD, Prediction

SOFTENING_PX, SOFTENING_QUALITY = 0.7, 90
FAINT_DELTA_E, DISTINCT_DELTA_E = 15, 35
CLUSTERING_STYLES = {"tight": {"heads": {"region": 1}, "offset": 0.5}, "balanced": {}, "wide": {"offset": 2.0}}


def upgraded(card: Any) -> Any:
    """A model.json of format 1 as one of format 2. Anything else comes back as it is, for `Card` to judge."""
    if not isinstance(card, dict) or card.get("format_version", 1) != 1:
        return card
    card = card | {"format_version": 2}
    steps, views, algorithm = card.get("postprocessing", {}), card.pop("views", {}), card.pop("algorithm", None)
    if not (isinstance(steps, dict) and isinstance(views, dict)):
        raise ValueError("postprocessing and views must be objects")
    boost = {name: steps[name] for name in ("faint_boost", "full_boost_share") if name in steps}
    card["postprocessing"] = {name: value for name, value in steps.items() if name not in boost}
    if card.get("method") == "unet":
        card["format_1"] = views | boost
    elif algorithm != "paper":
        card |= {"clustering": {}, "styles": CLUSTERING_STYLES}
    return card


def describes(behaviour: dict[str, Any], card: Card) -> bool:
    """Whether the card that a folder run's manifest holds, of either format, decides results as `card` does."""
    return Card.model_validate(upgraded(behaviour)).behaviour() == card.behaviour()


def _softened(pixels: Pixels) -> Pixels:
    """Make a reduced original look like the small JPEGs that the network learnt from, or it draws too wide."""
    blurred = cv2.GaussianBlur(pixels, (0, 0), SOFTENING_PX)
    encoded = simplejpeg.encode_jpeg(blurred, SOFTENING_QUALITY, colorsubsampling="420")
    return np.asarray(simplejpeg.decode_jpeg(encoded))


def faint_boost(lesion: Mask, pixels: Pixels, steps: Format1) -> float:
    """Experts draw wide of a faint lesion, so it is cut lower, and the more so the larger it is."""
    if not (steps.faint_boost and lesion.any()):
        return 0
    inside = cv2.resize(lesion.view(np.uint8), pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    near, far = (cv2.dilate(inside, np.ones((side, side), np.uint8)) for side in (5, 21))
    around = cv2.bitwise_and(far - near, cv2.inRange(pixels, (40, 0, 0), (255, 255, 255)))  # not the black rim
    if not around.any():
        return 0
    colour, skin = lab_of(np.array([[cv2.mean(pixels, where)[:3] for where in (inside, around)]], np.float32))[0]
    faintness = np.interp(np.linalg.norm(colour - skin), (FAINT_DELTA_E, DISTINCT_DELTA_E), (1, 0))
    share = np.count_nonzero(inside) / inside.size
    return float(steps.faint_boost * faintness * share / max(share, steps.full_boost_share))


def predict(run: Callable[[Floats], dict[str, Floats]], framing: Framing, steps: Format1, pixels: Pixels) -> Prediction:
    size = framing.size_over(pixels.shape)

    def first_output(inputs: Floats) -> Floats:
        return next(iter(run(inputs).values()))

    def placed(output: Floats) -> Floats:
        return enlarged(framing.over_photo(output, pixels.shape), size)

    inputs = framing.input_for(_softened(framing.scaled(pixels)) if steps.softened else pixels)
    logits = placed(first_output(inputs))
    if steps.turned_too:
        turned = placed(cv2.flip(first_output(cv2.flip(inputs, -1)), -1))
        logits = logit(((expit(logits) + expit(turned)) / 2).clip(1e-7, 1 - 1e-7))
    return Prediction({ONLY_HEAD: logits}, size, boost=faint_boost(logits > 0, pixels, steps))
