"""Keras -> ONNX, checked against Keras."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx
from onnxruntime import quantization
from scipy.special import expit

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Floats
from lesionseg.methods.cards import Outputs
from lesionseg.methods.unet import Network
from lesionseg_training.export.fusing import fuse
from lesionseg_training.export.probe import POOLED
from lesionseg_training.networks.parts import Tensor
from lesionseg_training.recipes import Recipe

OPSET = 18
MAX_FLOAT_ERROR = 1e-3  # in probability, at any pixel
MAX_INT8_ERROR = 0.02  # in probability, on average


def to_onnx(network: keras.Model, recipe: Recipe) -> onnx.ModelProto:
    signature = [tf.TensorSpec((1, *network.input_shape[1:]), tf.float32, name="photo")]
    tapped = (
        keras.Model(network.input, [network.output, network.get_layer("encoder").output]) if recipe.dinov2 else None
    )

    def outputs(photo: Tensor) -> dict[str, Tensor]:
        logits, tokens = tapped(photo, training=False) if tapped else (network(photo, training=False), None)
        heads = dict(zip(recipe.heads, tf.split(logits, len(recipe.heads), -1), strict=True))
        return heads | {POOLED: tf.reduce_mean(tokens, (1, 2))} if tapped else heads

    function = tf.function(outputs, autograph=False)
    model: onnx.ModelProto = tf2onnx.convert.from_function(function, signature, opset=OPSET)[0]
    fuse(model)
    return model


def quantised(model: onnx.ModelProto) -> bytes:
    """Dense layers as int8. Convolutions stay float: MobileNet's lesion maps do not survive static quantisation."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(model, source)
        quantization.quantize_dynamic(
            source,
            target,
            ["MatMul"],
            per_channel=True,
            reduce_range=True,  # with all 8 bits, the products overflow on CPUs that lack VNNI
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
        return target.read_bytes()


def exported(
    network: keras.Model, recipe: Recipe, samples: Sequence[Floats]
) -> tuple[bytes, Outputs, dict[str, float]]:
    """The file to serve, its outputs, and how far its lesion maps are from Keras's on the samples."""
    expected = expit([network(photo[None], training=False).numpy()[0] for photo in samples])
    outputs = Outputs(heads=recipe.heads)

    def errors(file: bytes) -> Floats:
        served = map(Network(file, recipe.framing, outputs, 1).run, samples)
        return np.asarray(np.abs(expit([np.dstack([one[head] for head in recipe.heads]) for one in served]) - expected))

    model = to_onnx(network, recipe)
    file = model.SerializeToString()
    found = {"float_max_error": float(errors(file).max())}
    if recipe.int8:
        file = quantised(model)
        found["int8_mean_error"] = float(errors(file).mean())
    if not (found["float_max_error"] <= MAX_FLOAT_ERROR and found.get("int8_mean_error", 0) <= MAX_INT8_ERROR):
        raise LesionsegError("bad_export", f"The ONNX network does not agree with Keras: {found}.")
    return file, outputs, found
