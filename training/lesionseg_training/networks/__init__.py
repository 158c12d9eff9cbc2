"""Keras networks. Each maps (height, width, channels) in 0..1, raw RGB first, to a map of lesion logits a head.

A network's module has `build`, `load_pretrained` and `relative_rates`.
"""

from importlib import import_module
from types import ModuleType

import keras

from lesionseg.imaging.arrays import Floats
from lesionseg_training.recipes import Recipe


def family(recipe: Recipe) -> ModuleType:
    return import_module(f"{__name__}.{recipe.network}")


def build(recipe: Recipe, bfloat16: bool = False) -> keras.Model:
    keras.backend.clear_session()
    keras.utils.set_random_seed(recipe.seed)
    keras.mixed_precision.set_global_policy("mixed_bfloat16" if bfloat16 else "float32")
    return family(recipe).build(recipe)


def weights_of(network: keras.Model) -> dict[str, Floats]:
    return {weight.path: weight.numpy() for weight in network.weights}


def set_weights(network: keras.Model, weights: dict[str, Floats]) -> None:
    """By name or, as a model folder of format 1 has them, by position."""
    for position, weight in enumerate(network.weights):
        weight.assign(weights[str(position) if "0" in weights else weight.path])
