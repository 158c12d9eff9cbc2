"""Fits the classifiers of `lesionseg.analysis.scene`, which judge a picture by its colour and texture alone."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

from lesionseg.analysis.appearance import appearance_of
from lesionseg.analysis.scene import Classifier, Classifiers
from lesionseg.imaging.arrays import Floats, Pixels
from lesionseg.methods.models import find_folder, load_model
from lesionseg.methods.prediction import ONLY_HEAD
from lesionseg.reading import read_photo
from lesionseg_training.data import views
from lesionseg_training.data.augment import recoloured
from lesionseg_training.data.examples import Example
from lesionseg_training.data.not_skin import SIZE, not_skin

TESTS = 6
RIDGE = 5e-4
NOT_DERMOSCOPY_FALSE_ALARMS, FILLS_FRAME_FALSE_ALARMS = 0.0125, 0.02
NEARER_SHARE = 0.4  # each synthetic picture also counts this much nearer to a photo, or real scenes slip between them
FILLING_SHARE, SMALL_SHARE = 0.75, 0.1  # of the frame, for a lesion


def _classifier(yes: Floats, no: Floats, names: list[str], false_alarms: float) -> Classifier:
    mean, deviation = no.mean(axis=0), no.std(axis=0) + 0.02
    design = np.column_stack([np.ones(len(yes) + len(no)), (np.vstack([yes, no]) - mean) / deviation])
    labels = np.arange(len(design)) < len(yes)
    shares = np.where(labels, 1 / len(yes), 4 / len(no))
    ridge = np.array([[0]] + [[RIDGE]] * len(names))

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(-1, TESTS)
        tests = design @ weights
        score = logsumexp(tests, axis=1)
        slope = design.T @ (softmax(tests, axis=1) * (shares * (expit(score) - labels))[:, None]) + 2 * ridge * weights
        return shares @ (np.logaddexp(0, score) - labels * score) + (ridge * weights**2).sum(), slope.ravel()

    start = np.random.default_rng(0).normal(0, 0.3, design.shape[1] * TESTS)
    weights = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 300}).x.reshape(-1, TESTS)
    limit = np.quantile(logsumexp(design[~labels] @ weights, axis=1), 1 - false_alarms)
    slopes = weights[1:] / deviation[:, None]
    return Classifier(
        intercepts=(weights[0] - limit - mean @ slopes).round(3).tolist(),
        weights=dict(zip(names, slopes.round(3).tolist(), strict=True)),
    )


def _limits(photos: Floats, names: list[str]) -> dict[str, tuple[float, float]]:
    """A box around the photos. The linear tests leave open the directions that no synthetic picture took."""
    low, middle, high = np.quantile(photos, (0.005, 0.5, 0.995), axis=0)
    below, above = middle - low + 0.01, high - middle + 0.01
    farthest = np.maximum((photos - middle) / above, (middle - photos) / below).max(axis=1)
    reach = np.quantile(farthest, 1 - NOT_DERMOSCOPY_FALSE_ALARMS)
    box = zip(names, (middle - reach * below).round(4), (middle + reach * above).round(4), strict=True)
    return {name: (float(low), float(high)) for name, low, high in box}


def _table(pictures: Iterable[Pixels]) -> Floats:
    return np.array([list(appearance_of(pixels).values()) for pixels in pictures])


def fitted_classifiers(examples: list[Example], unlabelled: list[Pixels]) -> Classifiers:
    rng, names = np.random.default_rng(0), list(appearance_of(examples[0].pixels))
    photos = _table(read_photo(pixels).pixels for pixels in [example.pixels for example in examples] + unlabelled)
    others = _table(not_skin(example.pixels, rng) for example in examples)
    nearer = others + NEARER_SHARE * (photos[rng.integers(len(photos), size=len(others))] - others)
    close_ups = [
        view for example in examples if (view := views.close_up(example, SIZE, rng)).target.mean() > 255 * FILLING_SHARE
    ]
    cores = (views.bare_skin(replace(example, target=~example.target), SIZE, rng) for example in examples * 4)
    clustering = load_model(find_folder("clustering", "default"))
    filling = _table(  # it is asked only where no border was found
        view.pixels
        for view in [*close_ups, *filter(None, cores)]
        if clustering.predict(view.pixels).heads[ONLY_HEAD].max() < 0
    )
    bare = (skin.pixels for example in examples if (skin := views.bare_skin(example, SIZE, rng)))
    skins = _table(recoloured(pixels, rng) if rng.random() < 0.5 else pixels for pixels in bare)
    small = photos[: len(examples)][[example.target.mean() < 255 * SMALL_SHARE for example in examples]]
    not_dermoscopy = _classifier(np.vstack([others, nearer]), photos, names, NOT_DERMOSCOPY_FALSE_ALARMS)
    return Classifiers(
        not_dermoscopy=not_dermoscopy.model_copy(update={"limits": _limits(photos, names)}),
        fills_frame=_classifier(filling, np.vstack([skins, small]), names, FILLS_FRAME_FALSE_ALARMS),
    )
