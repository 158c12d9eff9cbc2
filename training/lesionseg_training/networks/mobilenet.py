"""A U-Net whose encoder is MobileNetV4-Conv-Small (Qin et al. 2024; timm's ImageNet weights, Apache 2.0)."""

import keras
import numpy as np
from keras import layers

from lesionseg_training.networks.parts import Tensor, convolution, heads, pretrained_weights, rising, standardised
from lesionseg_training.recipes import Recipe

REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
REVISION = "331fb803779522b685cf942e15f914fb6741c1eb"
# Per block: the first depthwise kernel, the expanded width, the middle depthwise kernel (0 for none).
SIXTEENTH = ((5, 192, 5), (0, 192, 3), (0, 192, 3), (0, 192, 3), (0, 192, 3), (3, 384, 0))
THIRTY_SECOND = ((3, 576, 3), (5, 512, 5), (0, 512, 5), (0, 384, 5), (0, 512, 3), (0, 512, 3))


def _stage(x: Tensor, stage: int, blocks: tuple[tuple[int, int, int], ...], width: int) -> Tensor:
    """Universal inverted bottlenecks, of which the first halves the resolution. Names follow timm's."""
    for index, (first, expanded, middle) in enumerate(blocks):
        name = f"blocks.{stage}.{index}"
        y = convolution(x, None, first, f"{name}.dw_start", relu=False) if first else x
        y = convolution(y, expanded, 1, f"{name}.pw_exp")
        if middle:
            y = convolution(y, None, middle, f"{name}.dw_mid", stride=1 if index else 2)
        y = convolution(y, width, 1, f"{name}.pw_proj", relu=False)
        x = layers.Add()([x, y]) if index else y
    return x


def build(recipe: Recipe) -> keras.Model:
    inputs = keras.Input(recipe.framing.shape, name="photo")
    x = convolution(standardised(inputs), 32, 3, "stem", stride=2)
    quarter = convolution(convolution(x, 32, 3, "blocks.0.0", stride=2), 32, 1, "blocks.0.1")
    eighth = convolution(convolution(quarter, 96, 3, "blocks.1.0", stride=2), 64, 1, "blocks.1.1")
    sixteenth = _stage(eighth, 2, SIXTEENTH, 96)
    x = convolution(_stage(sixteenth, 3, THIRTY_SECOND, 128), 96, 3, "decoder_bottom")
    x = rising(x, [sixteenth, eighth, quarter], [(64, 3), (32, 3), (16, 3)])
    return keras.Model(inputs, heads(x, len(recipe.heads), 3))


def load_pretrained(network: keras.Model) -> None:
    source = pretrained_weights(REPOSITORY, REVISION)
    for layer in network.layers:
        if not isinstance(layer, layers.Conv2D | layers.DepthwiseConv2D) or layer.name.startswith("decoder"):
            continue
        kernel_key = "conv_stem" if layer.name == "stem" else f"{layer.name}.conv"
        norm_key = next(k for k in (f"{layer.name}.bn", f"{layer.name}.bn1", "bn1") if f"{k}.bias" in source)
        axes = (2, 3, 1, 0) if isinstance(layer, layers.Conv2D) else (2, 3, 0, 1)
        pretrained = source[f"{kernel_key}.weight"].transpose(axes)
        kernel = np.zeros(layer.kernel.shape, np.float32)  # channels beyond RGB start with no say
        kernel[:, :, : pretrained.shape[2]] = pretrained
        layer.set_weights([kernel])
        statistics = [source[f"{norm_key}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")]
        network.get_layer(f"{layer.name}_norm").set_weights(statistics)


def relative_rates(network: keras.Model) -> list[float]:
    return [1.0 if "decoder" in weight.path else 0.5 for weight in network.trainable_variables]
