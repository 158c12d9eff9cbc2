"""Keras networks. Each maps (height, width, channels) in 0..1, raw RGB first, to a map of lesion logits.

A network's module has `build`, `load_pretrained` and `relative_rate`.
"""

from importlib import import_module
from types import ModuleType

import keras

from lesionseg_training.recipes import Recipe


def family(recipe: Recipe) -> ModuleType:
    return import_module(f"{__name__}.{recipe.network}")


def build(recipe: Recipe, bfloat16: bool = False) -> keras.Model:
    keras.backend.clear_session()
    keras.utils.set_random_seed(recipe.seed)
    keras.mixed_precision.set_global_policy("mixed_bfloat16" if bfloat16 else "float32")
    return family(recipe).build(recipe.framing.shape)
