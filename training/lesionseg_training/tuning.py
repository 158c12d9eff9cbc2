"""Fits what follows a new network, on the development photos: its styles, its cut and its confidence."""

import numpy as np
from scipy.special import logit

from lesionseg.evaluation import tuning
from lesionseg.evaluation.datasets import Pair
from lesionseg.evaluation.drawing import Way
from lesionseg.methods.cards import ONE_HEAD_STYLES
from lesionseg.methods.models import Model
from lesionseg.options import Style
from lesionseg_training.recipes import Recipe

WAYS: dict[Style, Way] = {"tight": "traced", "wide": "polygon"}
PHOTOS_FOR_STYLE = 30


def _with_fitted_styles(pairs: list[Pair], model: Model, threads: int) -> Model:
    """Shift `tight` to fit the traced masks and `wide` the polygons. With too few, the shift is a fixed one."""
    found, styles = tuning.sweep(pairs, model, threads, list(WAYS)), dict(model.card.styles)
    for column, (style, way) in enumerate(WAYS.items()):
        own = [index for index, group in enumerate(found.groups) if group.startswith(way)]
        offset = ONE_HEAD_STYLES[style].offset
        if len(own) >= PHOTOS_FOR_STYLE:
            means = tuning.even_weights([found.groups[index] for index in own]) @ found.jaccard[own, column]
            good = np.array(tuning.THRESHOLDS)[means >= means.max() - tuning.AS_GOOD_JACCARD]
            offset = styles[style].offset - round(float(logit(good).mean()), 2)
        styles[style] = styles[style].model_copy(update={"offset": offset})
    return model.with_card(styles=styles)


def tuned(pairs: list[Pair], model: Model, recipe: Recipe, threads: int) -> Model:
    if len(recipe.heads) > 1:
        model = _with_fitted_styles(pairs, model, threads)
    if recipe.tunes_threshold:
        style, level = tuning.best_setting(tuning.sweep(pairs, model, threads).jaccard)
        model = model.with_card(style=tuning.STYLES[style], threshold=tuning.THRESHOLDS[level])
    return tuning.calibrated(pairs, model, threads, evenly=not recipe.tunes_threshold)
