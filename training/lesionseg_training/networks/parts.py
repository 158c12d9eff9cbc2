"""What the U-Nets share: pretrained weights, convolution blocks and the decoder."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from huggingface_hub import hf_hub_download
from keras import layers
from safetensors.numpy import load_file

from lesionseg.imaging.arrays import Floats

type Tensor = Any

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)
BATCH_NORM_MOMENTUM = 0.97


def pretrained_weights(repository: str, revision: str) -> dict[str, Floats]:
    return load_file(hf_hub_download(repository, "model.safetensors", revision=revision))


def standardised(inputs: Tensor) -> Tensor:
    """RGB as the pretrained encoders expect it, and any further channels on a like scale."""
    extra = inputs.shape[-1] - 3
    mean = np.array(IMAGENET_MEAN + (0.5,) * extra)
    deviation = np.array(IMAGENET_DEVIATION + (0.25,) * extra)
    return layers.Rescaling((1 / deviation).tolist(), (-mean / deviation).tolist())(inputs)


def convolution(x: Tensor, filters: int | None, size: int, name: str, stride: int = 1, relu: bool = True) -> Tensor:
    """Convolution (depthwise without `filters`), batch norm and ReLU, padded symmetrically as PyTorch pads."""
    if stride > 1:
        x = layers.ZeroPadding2D(size // 2)(x)
    options = {
        "strides": stride,
        "padding": "valid" if stride > 1 else "same",
        "use_bias": False,
        "name": name,
    }
    x = (layers.Conv2D(filters, size, **options) if filters else layers.DepthwiseConv2D(size, **options))(x)
    x = layers.BatchNormalization(momentum=BATCH_NORM_MOMENTUM, epsilon=1e-5, name=f"{name}_norm")(x)
    return layers.ReLU()(x) if relu else x


def rising(x: Tensor, skips: Sequence[Tensor], levels: Sequence[tuple[int, int]]) -> Tensor:
    """The rising half of the U: at each level, given by width and kernel, enlarge, join the skip and convolve."""
    for level, (skip, (width, kernel)) in enumerate(zip(skips, levels, strict=False)):
        x = layers.Resizing(*skip.shape[1:3], dtype=x.dtype)(x)
        x = convolution(layers.Concatenate()([x, skip]), width, kernel, f"decoder_{level}")
    return x


def heads(x: Tensor, count: int, last_kernel: int | None) -> Tensor:
    """One logit a pixel for each head."""
    if last_kernel:
        x = convolution(x, x.shape[-1], last_kernel, "decoder_last")
    mostly_skin = keras.initializers.Constant(-1.5)
    return layers.Conv2D(count, 1, bias_initializer=mostly_skin, dtype="float32", name="decoder_logits")(x)
