"""A trained network, run with ONNX Runtime."""

import cv2
import numpy as np
import onnxruntime

from lesionseg.arrays import Floats, Pixels
from lesionseg.methods.framing import Framing
from lesionseg.methods.lesion_map import LesionMap

_ERRORS_ONLY = 3


class UNet:
    def __init__(self, network: bytes, framing: Framing, threads: int, turned_too: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = _ERRORS_ONLY
        # Threads that spin between requests take the cores from the next photo's decoding.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        self._session._model_bytes = None  # kept only to retry with other providers
        (photo,) = self._session.get_inputs()
        if tuple(photo.shape[1:]) != framing.shape:
            raise ValueError(f"it takes {photo.shape[1:]}, not the {framing.shape} that model.json states")
        self._input_name, self._framing, self._turned_too = photo.name, framing, turned_too

    def logits(self, inputs: Floats) -> Floats:
        return np.asarray(self._session.run(None, {self._input_name: inputs[None]})[0][0, :, :, 0])

    def _probabilities(self, logits: Floats, pixels: Pixels) -> Floats:
        return 0.5 + 0.5 * np.tanh(0.5 * self._framing.over_photo(logits, pixels.shape))  # logistic, with no overflow

    def __call__(self, pixels: Pixels) -> LesionMap:
        inputs = self._framing.input_for(pixels)
        values = self._probabilities(self.logits(inputs), pixels)
        if self._turned_too:
            values = (values + self._probabilities(cv2.flip(self.logits(cv2.flip(inputs, -1)), -1), pixels)) / 2
        return LesionMap(values)
