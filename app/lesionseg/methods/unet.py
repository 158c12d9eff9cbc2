"""A trained network, run with ONNX Runtime."""

import cv2
import numpy as np
import onnxruntime
import simplejpeg

from lesionseg.imaging.arrays import Floats, Pixels
from lesionseg.methods.cards import Views
from lesionseg.methods.framing import Framing
from lesionseg.methods.lesion_map import LesionMap

SOFTENING_PX, SOFTENING_QUALITY = 0.7, 90
_ERRORS_ONLY = 3


def _softened(pixels: Pixels) -> Pixels:
    """Make a reduced original look like the small JPEGs that the network learnt from, or it draws too wide."""
    blurred = cv2.GaussianBlur(pixels, (0, 0), SOFTENING_PX)
    return np.asarray(
        simplejpeg.decode_jpeg(simplejpeg.encode_jpeg(blurred, SOFTENING_QUALITY, colorsubsampling="420"))
    )


class UNet:
    def __init__(self, network: bytes, framing: Framing, threads: int, views: Views) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = _ERRORS_ONLY
        options.enable_cpu_mem_arena = False  # an arena never gives memory back
        # Threads that spin take the cores from other photos' decoding.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        self._session._model_bytes = None  # kept only to retry with other providers
        (photo,) = self._session.get_inputs()
        if tuple(photo.shape[1:]) != framing.shape:
            raise ValueError(f"it takes {photo.shape[1:]}, not the {framing.shape} that model.json states")
        self._input_name, self._framing, self._views = photo.name, framing, views

    def logits(self, inputs: Floats) -> Floats:
        return np.asarray(self._session.run(None, {self._input_name: inputs[None]})[0][0, :, :, 0])

    def _probabilities(self, logits: Floats, pixels: Pixels) -> Floats:
        return 0.5 + 0.5 * np.tanh(0.5 * self._framing.over_photo(logits, pixels.shape))  # logistic, with no overflow

    def __call__(self, pixels: Pixels) -> LesionMap:
        inputs = self._framing.input_for(_softened(self._framing.scaled(pixels)) if self._views.softened else pixels)
        values = self._probabilities(self.logits(inputs), pixels)
        if self._views.turned_too:
            values = (values + self._probabilities(cv2.flip(self.logits(cv2.flip(inputs, -1)), -1), pixels)) / 2
        return LesionMap(values)
