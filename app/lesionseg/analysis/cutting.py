"""From a prediction to a region in the style that was asked for. The styles lie inside one another."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from lesionseg.analysis.regions import Region, probabilities, select_region
from lesionseg.imaging.arrays import Floats, Mask
from lesionseg.methods.cards import Blend, Card
from lesionseg.methods.framing import enlarged
from lesionseg.methods.prediction import BARE_SKIN, Prediction
from lesionseg.options import Style

LEAST_STEP = 0.25  # in logits, between styles: where two borders met, rounding could put the inner one outside
CORE_SHARE = 0.25  # of the lesion: its surest part, which `tight` keeps even where its own heads see nothing


@dataclass(frozen=True)
class Cut:
    level: float  # the threshold that was really used
    logits: Floats  # of the style, before any region was chosen
    lesion_map: Floats  # the balanced style's probabilities, likewise
    balanced: Region
    region: Region  # in the style


def blended(prediction: Prediction, blend: Blend) -> Floats:
    return np.asarray(sum(weight * prediction.heads[name] for name, weight in blend.heads.items()) + blend.offset)


def _with_others(region: Region, prediction: Prediction, level: float, card: Card) -> Region:
    """Add the lesions that the method kept out of its heads."""
    if prediction.others is None:
        return region
    first = select_region(probabilities(prediction.others), level, card.postprocessing)
    others = [other for other in (first, *first.others) if other.mask.any() and not region.mask[other.mask].all()]
    return replace(region, rivals=region.rivals + 1, others=region.others + others)


def cut(
    prediction: Prediction, card: Card, style: Style, threshold: float, visible: Mask | None, seed: Mask | None = None
) -> Cut:
    """`seed`, of the prediction's size, picks the region in place of the strongest."""
    level, steps = float(expit(logit(threshold) - prediction.boost)), card.postprocessing
    logits = enlarged(blended(prediction, card.styles["balanced"]), prediction.size)
    lesion_map = probabilities(logits)
    balanced = _with_others(select_region(lesion_map, level, steps, visible, seed), prediction, level, card)
    if seed is None and prediction.features.get(BARE_SKIN, 0) > 0 and balanced.mask.any():
        # It stays on offer, for a person who knows better.
        balanced = Region(np.zeros_like(lesion_map), np.zeros_like(balanced.mask), 0, [balanced, *balanced.others])
    if style == "balanced" or not balanced.mask.any():
        return Cut(level, logits, lesion_map, balanced, balanced)
    styled = enlarged(blended(prediction, card.styles[style]), prediction.size)
    if style == "wide":
        values = np.maximum(probabilities(np.maximum(styled, logits + LEAST_STEP)), balanced.values)
    else:
        if np.mean(styled[balanced.mask] > logit(level)) < CORE_SHARE:
            core = float(np.quantile(logits[balanced.mask], 1 - CORE_SHARE))
            styled = np.maximum(styled, logits - max(0, core - float(logit(level))))
        values = np.minimum(probabilities(np.minimum(styled, logits - LEAST_STEP)), balanced.values)
    picked = balanced.mask if steps.single_region or seed is not None else None
    return Cut(level, styled, lesion_map, balanced, select_region(values, level, steps, visible, picked))
