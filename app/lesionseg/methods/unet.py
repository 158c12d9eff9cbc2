"""A trained network, run with ONNX Runtime."""

import numpy as np
import onnxruntime

from lesionseg.arrays import Floats, Pixels
from lesionseg.methods.framing import Framing
from lesionseg.methods.lesion_map import LesionMap

_ERRORS_ONLY = 3


class UNet:
    def __init__(self, network: bytes, framing: Framing, threads: int) -> None:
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
        self._input_name, self._framing = photo.name, framing

    def logits(self, inputs: Floats) -> Floats:
        return np.asarray(self._session.run(None, {self._input_name: inputs[None]})[0][0, :, :, 0])

    def __call__(self, pixels: Pixels) -> LesionMap:
        logits = self._framing.over_photo(self.logits(self._framing.input_for(pixels)), pixels.shape)
        return LesionMap(0.5 + 0.5 * np.tanh(0.5 * logits))  # the logistic function, without overflow
