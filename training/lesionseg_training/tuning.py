"""Fits what follows a new network, on the development photos: its styles, its cut, "no lesion" and its confidence."""

import numpy as np
from scipy.special import expit, logit

from lesionseg.analysis.cutting import blended
from lesionseg.evaluation import tuning
from lesionseg.evaluation.datasets import Pair
from lesionseg.evaluation.drawing import Way
from lesionseg.imaging.arrays import Pixels
from lesionseg.methods.cards import ONE_HEAD_STYLES
from lesionseg.methods.models import Model
from lesionseg.options import Style
from lesionseg.reading import read_photo
from lesionseg_training.data.examples import Example
from lesionseg_training.data.views import bare_skin
from lesionseg_training.recipes import Recipe

WAYS: dict[Style, Way] = {"tight": "traced", "wide": "polygon"}
PHOTOS_FOR_STYLE, PHOTOS_FOR_MIN_PEAK = 30, 200
MIN_PEAKS = (0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97)
LOST_LESION_COST = 3  # against that of an outline on bare skin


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


def _with_fitted_min_peak(examples: list[Example], unlabelled: list[Pixels], model: Model) -> Model:
    """The peak that best parts photos of lesions from crops of the bare skin beside them."""
    rng, size = np.random.default_rng(0), (256, 192)
    bare = [skin.pixels for example in examples if (skin := bare_skin(example, size, rng))]
    if len(bare) < PHOTOS_FOR_MIN_PEAK:
        return model
    lesions, skins = (
        expit(
            [blended(model.predict_for(read_photo(pixels)), model.card.styles["balanced"]).max() for pixels in photos]
        )
        for photos in ([example.pixels for example in examples] + unlabelled, bare)
    )
    min_peak = min(MIN_PEAKS, key=lambda peak: LOST_LESION_COST * np.mean(lesions < peak) + np.mean(skins >= peak))
    return model.with_card(postprocessing=model.card.postprocessing.model_copy(update={"min_peak": min_peak}))


def tuned(
    pairs: list[Pair], examples: list[Example], unlabelled: list[Pixels], model: Model, recipe: Recipe, threads: int
) -> Model:
    """`examples` are the `pairs` in memory."""
    if recipe.postprocessing.min_peak:
        model = _with_fitted_min_peak(examples, unlabelled, model)
    if len(recipe.heads) > 1:
        model = _with_fitted_styles(pairs, model, threads)
    if recipe.tunes_threshold:
        style, level = tuning.best_setting(tuning.sweep(pairs, model, threads).jaccard)
        model = model.with_card(style=tuning.STYLES[style], threshold=tuning.THRESHOLDS[level])
    return tuning.calibrated(pairs, model, threads, evenly=not recipe.tunes_threshold)
