"""Two outputs that judge the whole picture, fitted to a trained encoder's features.

`unlike_skin` adds the Mahalanobis distance from the training photos to a linear discriminant against synthetic
pictures of other things. The first knows no colours that skin cannot have, and the second no unforeseen scenes.
`bare_skin` is a logistic regression that parts photos of lesions from crops of the skin beside them.
"""

from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
import onnx
import onnx.parser
from numpy.random import Generator
from onnx import numpy_helper

from lesionseg.evaluation.tuning import logistic_fit
from lesionseg.imaging.arrays import Floats, Mask, Pixels
from lesionseg.methods.cards import Outputs
from lesionseg.methods.prediction import BARE_SKIN, UNLIKE_SKIN
from lesionseg.methods.unet import Network
from lesionseg_training.data.augment import as_small_copy, augmented
from lesionseg_training.data.examples import Example
from lesionseg_training.data.not_skin import not_skin
from lesionseg_training.fitting.loop import Data
from lesionseg_training.recipes import ALL_MASKS, Recipe

POOLED = "pooled"  # the encoder's tapped features, averaged over the photo
FEATURES = 768  # the first two taps; the later ones have learnt to see nothing but lesions
LATE_FEATURES = 384  # the last tap
COMPONENTS = 192
SHRINKAGE = 0.3
PHOTOS, AUGMENTED_PHOTOS, OTHER_PICTURES = 1000, 400, 1000  # at most, of each kind
UNEASY_SHARE, FLAGGED_SHARE = 0.03, 0.003  # of the photos
LOST_LESION_SHARE = 0.005
FOLDS = 4
WEAK_PEAK, PEAK_UNIT = 1.5, 0.15  # in logits. Weaker crops are empty anyway; a small unit spares the peak the ridge
LATE_UNIT = 5  # in deviations: a large unit gives the many features a strong ridge

_GRAPH = f"""
probe (float[1, N] {POOLED}, float[1, H, W, 1] {ALL_MASKS}) => (float[1, 1] {UNLIKE_SKIN}, float[1, 1] {BARE_SKIN}) {{
    probe_early = Slice({POOLED}, probe_start, probe_stop, probe_axis)
    probe_centred = Sub(probe_early, probe_mean)
    probe_leading = MatMul(probe_centred, probe_components)
    probe_whole = ReduceSumSquare(probe_centred, probe_axis)
    probe_explained = ReduceSumSquare(probe_leading, probe_axis)
    probe_distance = Sub(probe_whole, probe_explained)
    probe_novelty = Log(probe_distance)
    probe_joined = Concat<axis = 1>(probe_centred, probe_novelty)
    {UNLIKE_SKIN} = Gemm(probe_joined, probe_weights, probe_bias)
    probe_map = Flatten({ALL_MASKS})
    probe_peak = ReduceMax(probe_map, probe_axis)
    probe_all = Concat<axis = 1>({POOLED}, probe_peak)
    {BARE_SKIN} = Gemm(probe_all, probe_bare_weights, probe_bare_bias)
}}
"""


def _unlike_skin(photos: Floats, views: Floats, others: Floats) -> dict[str, Floats]:
    real = np.vstack([photos, views])
    mean, covariance = real.mean(axis=0), np.cov(real.T)
    variances, axes = np.linalg.eigh(covariance)
    floor = SHRINKAGE * variances.mean()
    # With shrinkage, whitening is the identity less a few leading components.
    components = (axes * np.sqrt(variances.clip(0) / (variances + floor)))[:, -COMPONENTS:]
    scatter = covariance + floor * np.eye(FEATURES) + SHRINKAGE * np.cov(others.T)
    direction = np.linalg.solve(scatter, others.mean(axis=0) - mean)
    centred = photos - mean
    linear, novelty = centred @ direction, np.log((centred**2).sum(axis=1) - ((centred @ components) ** 2).sum(axis=1))
    uneasy, limit = np.quantile(linear / linear.std() + novelty / novelty.std(), (1 - UNEASY_SHARE, 1 - FLAGGED_SHARE))
    weights = np.append(direction / linear.std(), 1 / novelty.std())[:, None] / (limit - uneasy)
    return {"mean": mean, "components": components, "weights": weights, "bias": np.array([-limit / (limit - uneasy)])}


def _bare_skin(lesions: Floats, skins: Floats) -> dict[str, Floats]:
    """Each row is the pooled features and then the map's peak. The limit is set under cross-validation."""
    rows = np.vstack([lesions, skins[skins[:, -1] > WEAK_PEAK]])
    late, bare = rows[:, -LATE_FEATURES - 1 :], np.arange(len(rows)) >= len(lesions)
    mean, units = late.mean(axis=0), np.append(LATE_UNIT * late[:, :-1].std(axis=0) + 1e-6, PEAK_UNIT)
    inputs, shares = (late - mean) / units, np.where(bare, 0.3 / max(1, int(bare.sum())), 0.7 / len(lesions))

    def fitted(chosen: Mask) -> Floats:
        return logistic_fit(inputs[chosen], np.zeros(chosen.sum()), bare[chosen], shares[chosen])[0]

    folds, held_out = np.arange(len(rows)) % FOLDS, np.empty(len(rows))
    for fold in range(FOLDS):
        weights = fitted(folds != fold)
        held_out[folds == fold] = weights[0] + inputs[folds == fold] @ weights[1:]
    weights, limit = fitted(folds >= 0), np.quantile(held_out[~bare], 1 - LOST_LESION_SHARE)
    slopes = weights[1:] / units
    return {
        "bare_weights": np.pad(slopes, (rows.shape[1] - len(slopes), 0))[:, None],
        "bare_bias": np.array([weights[0] - limit - mean @ slopes]),
    }


def _softened(pixels: Pixels, rng: Generator) -> Pixels:
    """As blurred as an enlarged crop can be. Without such photos, the probes learn that blur is suspect."""
    return as_small_copy(pixels, rng, 90)


def _bare_ninths(examples: list[Example]) -> Iterator[Pixels]:
    for example, row, column in product(examples, range(3), range(3)):
        height, width = np.floor_divide(example.target.shape, 3)
        ninth = np.s_[row * height : (row + 1) * height, column * width : (column + 1) * width]
        if not example.target[ninth].any():
            yield example.pixels[ninth]


def with_probes(file: bytes, recipe: Recipe, data: Data) -> bytes:
    network, rng = Network(file, recipe.framing, Outputs(features=(POOLED,)), 1), np.random.default_rng(recipe.seed)
    size, labelled = (recipe.framing.width, recipe.framing.height), [example.pixels for example in data.training]

    def seen(pictures: Iterable[Pixels]) -> Floats:
        outputs = (network.run(recipe.framing.input_for(pixels)) for pixels in pictures)
        return np.array([np.append(output[POOLED], output[ALL_MASKS].max()) for output in outputs], float)

    photos = seen(
        data.unlabelled[:PHOTOS]
        + [_softened(pixels, rng) if index % 2 else pixels for index, pixels in enumerate(labelled[:PHOTOS])]
    )
    views = seen(augmented(example, example, size, rng).pixels for example in data.training[-AUGMENTED_PHOTOS:])
    others = seen(not_skin(pixels, rng) for pixels in labelled[:OTHER_PICTURES])
    arrays = _unlike_skin(*(rows[:, :FEATURES] for rows in (photos, views, others)))
    # The network is too sure of the photos that it learnt from.
    watched = [example.pixels for example in data.watched]
    lesions = seen(watched + [_softened(pixels, rng) for pixels in watched * 2])
    lesions = np.vstack([lesions, photos[: min(PHOTOS, len(data.unlabelled))]])
    arrays |= _bare_skin(lesions, seen(_bare_ninths(data.watched)))
    constants = {name: array.astype(np.float32) for name, array in arrays.items()}
    constants |= {"start": np.array([0]), "stop": np.array([FEATURES]), "axis": np.array([1])}
    model, probe = onnx.load_from_string(file), onnx.parser.parse_graph(_GRAPH)
    model.graph.node.extend(probe.node)
    model.graph.initializer.extend(numpy_helper.from_array(array, f"probe_{name}") for name, array in constants.items())
    model.graph.output.extend(probe.output)
    return bytes(model.SerializeToString())
