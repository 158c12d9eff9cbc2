"""The output that says whether a picture is a dermoscopic photo, fitted to a trained encoder's early features.

It adds two scores: the Mahalanobis distance from the training photos, and a linear discriminant against synthetic
pictures of other things. The first knows no colours that skin cannot have, and the second no unforeseen scenes.
"""

from collections.abc import Iterable

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper

from lesionseg.imaging.arrays import Floats, Pixels
from lesionseg.methods.cards import Outputs
from lesionseg.methods.prediction import UNLIKE_SKIN
from lesionseg.methods.unet import Network
from lesionseg_training.data.augment import augmented
from lesionseg_training.data.examples import Example
from lesionseg_training.data.not_skin import not_skin
from lesionseg_training.recipes import Recipe

POOLED = "pooled"  # the encoder's tapped features, averaged over the photo
FEATURES = 768  # the first two taps; the later ones have learnt to see nothing but lesions
COMPONENTS = 192
SHRINKAGE = 0.3
PHOTOS, AUGMENTED_PHOTOS, OTHER_PICTURES = 1000, 400, 1000  # at most, of each kind
UNEASY_SHARE, FLAGGED_SHARE = 0.02, 0.004  # of the photos

_GRAPH = f"""
probe (float[1, N] {POOLED}) => (float[1, 1] {UNLIKE_SKIN}) {{
    probe_early = Slice({POOLED}, probe_start, probe_stop, probe_axis)
    probe_centred = Sub(probe_early, probe_mean)
    probe_leading = MatMul(probe_centred, probe_components)
    probe_whole = ReduceSumSquare(probe_centred, probe_axis)
    probe_explained = ReduceSumSquare(probe_leading, probe_axis)
    probe_distance = Sub(probe_whole, probe_explained)
    probe_novelty = Log(probe_distance)
    probe_joined = Concat<axis = 1>(probe_centred, probe_novelty)
    {UNLIKE_SKIN} = Gemm(probe_joined, probe_weights, probe_bias)
}}
"""


def _fitted(photos: Floats, views: Floats, others: Floats) -> dict[str, Floats]:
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


def with_probe(file: bytes, recipe: Recipe, examples: list[Example], unlabelled: list[Pixels]) -> bytes:
    network, rng = Network(file, recipe.framing, Outputs(features=(POOLED,)), 1), np.random.default_rng(recipe.seed)
    size, labelled = (recipe.framing.width, recipe.framing.height), [example.pixels for example in examples]

    def pooled(pictures: Iterable[Pixels]) -> Floats:
        return np.array(
            [network.run(recipe.framing.input_for(pixels))[POOLED][:FEATURES] for pixels in pictures], float
        )

    arrays = _fitted(
        pooled(labelled[:PHOTOS] + unlabelled[:PHOTOS]),
        pooled(augmented(example, example, size, rng).pixels for example in examples[-AUGMENTED_PHOTOS:]),
        pooled(not_skin(pixels, rng) for pixels in labelled[:OTHER_PICTURES]),
    )
    constants = {name: array.astype(np.float32) for name, array in arrays.items()}
    constants |= {"start": np.array([0]), "stop": np.array([FEATURES]), "axis": np.array([1])}
    model, probe = onnx.load_from_string(file), onnx.parser.parse_graph(_GRAPH)
    model.graph.node.extend(probe.node)
    model.graph.initializer.extend(numpy_helper.from_array(array, f"probe_{name}") for name, array in constants.items())
    model.graph.output.extend(probe.output)
    return bytes(model.SerializeToString())
