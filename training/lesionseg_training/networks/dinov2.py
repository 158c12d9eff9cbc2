"""A U-Net whose encoder is DINOv2-small (Oquab et al. 2023, Apache 2.0), with a thin convolutional path for detail."""

from typing import Any

import cv2
import keras
import numpy as np
from keras import layers, ops

from lesionseg_training.networks.parts import Tensor, convolution, heads, pretrained_weights, rising, standardised
from lesionseg_training.recipes import Dinov2, Recipe

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
WIDTH, HEADS, PATCH_PX = 384, 6, 14
ENCODER_RATE = 0.06  # of the decoder's learning rate, at the last block
RATE_DECAY_PER_BLOCK = 0.85


class Norm(layers.Layer):
    """Layer normalisation, spelt the way that `fusing` recognises."""

    def build(self, shape: tuple[int | None, ...]) -> None:
        self.gain = self.add_weight((shape[-1],), "ones", name="gain")
        self.bias = self.add_weight((shape[-1],), "zeros", name="bias")

    def call(self, x: Tensor) -> Tensor:
        centred = x - ops.mean(x, -1, keepdims=True)
        variance = ops.mean(ops.square(centred), -1, keepdims=True)
        return centred / ops.sqrt(variance + 1e-6) * self.gain + self.bias


def _gelu(x: Tensor) -> Tensor:
    """TensorFlow's own uses erfc, which ONNX lacks."""
    return x * (ops.erf(x / 2**0.5) + 1) * 0.5


class Block(layers.Layer):
    """One transformer block on (batch x tokens, width) rows, so that every dense layer is a plain matrix product."""

    def __init__(self, tokens: int, **options: Any) -> None:
        super().__init__(**options)
        self.tokens = tokens
        self.norm1, self.norm2 = Norm(name="norm1"), Norm(name="norm2")
        self.qkv = layers.Dense(3 * WIDTH, name="qkv")
        self.projection = layers.Dense(WIDTH, name="projection")
        self.fc1, self.fc2 = layers.Dense(4 * WIDTH, name="fc1"), layers.Dense(WIDTH, name="fc2")

    def build(self, shape: tuple[int | None, ...]) -> None:
        for layer in (self.norm1, self.norm2, self.qkv, self.projection, self.fc1):
            layer.build((None, WIDTH))
        self.fc2.build((None, 4 * WIDTH))
        self.scale1 = self.add_weight((WIDTH,), "ones", name="scale1")
        self.scale2 = self.add_weight((WIDTH,), "ones", name="scale2")

    def call(self, x: Tensor) -> Tensor:
        qkv = ops.reshape(self.qkv(self.norm1(x)), (-1, self.tokens, 3 * HEADS, WIDTH // HEADS))
        query, key, value = ops.split(ops.transpose(qkv, (0, 2, 1, 3)), 3, axis=1)
        attention = ops.softmax(ops.matmul(query * (WIDTH // HEADS) ** -0.5, ops.swapaxes(key, -1, -2)))
        attended = ops.reshape(ops.transpose(ops.matmul(attention, value), (0, 2, 1, 3)), (-1, WIDTH))
        x = x + self.projection(attended) * self.scale1
        return x + self.fc2(_gelu(self.fc1(self.norm2(x)))) * self.scale2


class Encoder(layers.Layer):
    """Standardised RGB -> the patch tokens of the tapped blocks, side by side on their grid."""

    def __init__(self, plan: Dinov2, **options: Any) -> None:
        super().__init__(**options)
        self.grid, self.frozen = plan.patches[::-1], plan.frozen_blocks
        self.tokens = plan.patches[0] * plan.patches[1] + 1
        self.patches = layers.Dense(WIDTH, name="patches", trainable=False)
        self.blocks = [Block(self.tokens, name=f"block_{i}") for i in range(plan.tapped_blocks[-1] + 1)]
        self.norms = {str(i): Norm(name=f"decoder_tap_{i}") for i in plan.tapped_blocks}

    def build(self, shape: tuple[int | None, ...]) -> None:
        self.patches.build((None, PATCH_PX * PATCH_PX * 3))
        self.positions = self.add_weight((self.tokens, WIDTH), "zeros", trainable=False, name="positions")
        parts: list[layers.Layer] = [*self.blocks, *self.norms.values()]
        for layer in parts:
            layer.build((None, WIDTH))
        for block in self.blocks[: self.frozen]:
            block.trainable = False

    def call(self, rgb: Tensor) -> Tensor:
        rows, columns = self.grid
        x = ops.transpose(ops.reshape(rgb, (-1, PATCH_PX, columns, PATCH_PX * 3)), (0, 2, 1, 3))
        x = self.patches(ops.reshape(x, (-1, PATCH_PX * PATCH_PX * 3)))
        x = ops.pad(ops.reshape(x, (-1, rows * columns, WIDTH)), ((0, 0), (1, 0), (0, 0))) + self.positions
        x = ops.reshape(x, (-1, WIDTH))
        taps = []
        for index, block in enumerate(self.blocks):
            x = block(x)
            if str(index) in self.norms:
                taps.append(self.norms[str(index)](x))
        tokens = ops.reshape(ops.concatenate(taps, -1), (-1, self.tokens, WIDTH * len(taps)))
        return ops.reshape(tokens[:, 1:], (-1, rows, columns, WIDTH * len(taps)))


def build(recipe: Recipe) -> keras.Model:
    plan = recipe.dinov2 or Dinov2()
    inputs = keras.Input(recipe.framing.shape, name="photo")
    x = standardised(inputs)
    rgb = layers.Resizing(plan.patches[1] * PATCH_PX, plan.patches[0] * PATCH_PX, dtype=x.dtype)(x[..., :3])
    tokens = Encoder(plan, name="encoder")(rgb)
    skips: list[Tensor] = []
    for level, width in enumerate(plan.detail_widths, 1):
        x = convolution(x, width, 3, f"decoder_detail_{2**level}", stride=2)
        skips.insert(0, x)
    x = convolution(tokens, plan.bottom_widths[0], 1, "decoder_tokens")
    x = rising(convolution(x, plan.bottom_widths[1], 3, "decoder_bottom"), skips, plan.rising)
    return keras.Model(inputs, heads(x, len(recipe.heads), plan.last_kernel))


def load_pretrained(network: keras.Model) -> None:
    source = pretrained_weights(REPOSITORY, REVISION)
    encoder = network.get_layer("encoder")
    kernel = source["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0)
    encoder.patches.set_weights([kernel.reshape(-1, WIDTH), source["embeddings.patch_embeddings.projection.bias"]])
    positions = source["embeddings.position_embeddings"][0]
    side = round((len(positions) - 1) ** 0.5)
    planes = positions[1:].T.reshape(WIDTH, side, side)
    grid = np.stack([cv2.resize(plane, encoder.grid[::-1], interpolation=cv2.INTER_CUBIC) for plane in planes], -1)
    # The class token is a constant, so it rides in its position's embedding.
    encoder.positions.assign(np.vstack([positions[:1] + source["embeddings.cls_token"][0], grid.reshape(-1, WIDTH)]))
    for index, block in enumerate(encoder.blocks):
        prefix = f"encoder.layer.{index}"
        for layer, names in (
            (block.norm1, ["norm1"]),
            (block.norm2, ["norm2"]),
            (block.qkv, [f"attention.attention.{part}" for part in ("query", "key", "value")]),
            (block.projection, ["attention.output.dense"]),
            (block.fc1, ["mlp.fc1"]),
            (block.fc2, ["mlp.fc2"]),
        ):
            layer.set_weights(
                [np.concatenate([source[f"{prefix}.{n}.{kind}"] for n in names]).T for kind in ("weight", "bias")]
            )
        block.scale1.assign(source[f"{prefix}.layer_scale1.lambda1"])
        block.scale2.assign(source[f"{prefix}.layer_scale2.lambda1"])


def relative_rates(network: keras.Model) -> list[float]:
    """Each weight's learning rate against the decoder's: the earlier its block, the less it may move."""
    rates = {
        weight.path: ENCODER_RATE * RATE_DECAY_PER_BLOCK**depth
        for depth, block in enumerate(reversed(network.get_layer("encoder").blocks))
        for weight in block.weights
    }
    return [rates.get(weight.path, 1.0) for weight in network.trainable_variables]
