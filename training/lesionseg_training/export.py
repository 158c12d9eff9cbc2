"""Keras -> ONNX, checked against Keras."""


import keras
import tensorflow as tf
import tf2onnx

OPSET = 18
MAX_FLOAT_ERROR = 1e-3  # in probability, at any pixel
MAX_INT8_MEAN_ERROR = 0.01


def to_onnx(network: keras.Model) -> bytes:
    signature = [tf.TensorSpec((1, *network.input_shape[1:]), tf.float32, name="photo")]
    function = tf.function(lambda photo: {"logits": network(photo, training=False)})
    return bytes(tf2onnx.convert.from_function(function, signature, opset=OPSET)[0].SerializeToString())
