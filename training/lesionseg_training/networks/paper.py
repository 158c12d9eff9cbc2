"""The U-Net of Lin et al., section IV-A1. docs/paper.md lists the choices that the paper leaves open."""

import keras
import tensorflow as tf
from keras import layers

from lesionseg_training.networks.parts import Tensor
from lesionseg_training.recipes import Recipe

ROOT_FEATURES = 16
POOLINGS = 3  # four resolutions: the only depth at which 342 px in gives at least 250 px out
DROPOUT_RATE = 0.5


def _two_convolutions(x: Tensor, features: int) -> Tensor:
    for _ in range(2):
        x = layers.Conv2D(features, 3, padding="valid", activation="relu", kernel_initializer="he_normal")(x)
    return x


def _centre(x: Tensor, side: int) -> Tensor:
    """Crop with `tf.slice`: the gradient of Cropping2D takes a quarter of a whole training step."""
    start = (x.shape[1] - side) // 2
    return layers.Lambda(lambda t: tf.slice(t, (0, start, start, 0), (-1, side, side, -1)))(x)


def build(recipe: Recipe) -> keras.Model:
    inputs = keras.Input(recipe.framing.shape, name="photo")
    x, skips = layers.Rescaling(2, -1)(inputs), []
    for level in range(POOLINGS):
        skips.append(_two_convolutions(x, ROOT_FEATURES * 2**level))
        x = layers.MaxPooling2D(2)(skips[-1])
    x = layers.Dropout(DROPOUT_RATE)(_two_convolutions(x, ROOT_FEATURES * 2**POOLINGS))
    for skip in reversed(skips):
        x = layers.Conv2DTranspose(skip.shape[-1], 2, 2, activation="relu", kernel_initializer="he_normal")(x)
        x = _two_convolutions(layers.Concatenate()([_centre(skip, x.shape[1]), x]), skip.shape[-1])
    classes = layers.Conv2D(2, 1, dtype="float32")(_centre(x, recipe.framing.height))
    # The soft-max of two classes is the logistic function of their difference, which every model here outputs.
    return keras.Model(inputs, classes[..., 1:] - classes[..., :1])


def relative_rates(network: keras.Model) -> list[float]:
    return [1.0] * len(network.trainable_variables)
