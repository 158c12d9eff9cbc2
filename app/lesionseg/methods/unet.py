"""A trained network, run with ONNX Runtime."""

from collections.abc import Callable

import onnxruntime

from lesionseg.imaging.arrays import Floats, Pixels
from lesionseg.methods.cards import Card, Outputs
from lesionseg.methods.framing import Framing
from lesionseg.methods.prediction import Prediction

_ERRORS_ONLY = 3


def _session(file: bytes, threads: int, spinning: bool = False) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _ERRORS_ONLY
    options.enable_cpu_mem_arena = False  # an arena never gives memory back
    options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spinning)))
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    session._model_bytes = None  # kept only to retry with other providers
    return session


class Network:
    """Threads that spin are quickest, but take the cores from other photos' decoding.

    So they are used only where `crowded` can say when other photos are in hand. One thread then does the work.
    """

    def __init__(
        self, file: bytes, framing: Framing, outputs: Outputs, threads: int, crowded: Callable[[], bool] | None = None
    ) -> None:
        self._crowded = crowded if threads > 1 else None
        self._session = _session(file, threads, spinning=self._crowded is not None)
        self._one_thread = _session(file, 1) if self._crowded else self._session
        (photo,) = self._session.get_inputs()
        if tuple(photo.shape[1:]) != framing.shape:
            raise ValueError(f"it takes {photo.shape[1:]}, not the {framing.shape} that model.json states")
        self.framing, self._input = framing, photo.name
        self._outputs = [output.name for output in self._session.get_outputs()]
        if missing := {*outputs.heads, *outputs.features}.difference(self._outputs):
            raise ValueError(f"it lacks the outputs {', '.join(sorted(missing))}, which model.json states")

    def run(self, inputs: Floats) -> dict[str, Floats]:
        """Every output by its name, without the axes of length one."""
        session = self._one_thread if self._crowded and self._crowded() else self._session
        outputs = session.run(self._outputs, {self._input: inputs[None]})
        return {name: output.squeeze() for name, output in zip(self._outputs, outputs, strict=True)}


def predict(network: Network, card: Card, pixels: Pixels) -> Prediction:
    outputs = network.run(network.framing.input_for(pixels))
    return Prediction(
        {name: network.framing.over_photo(outputs[name], pixels.shape) for name in card.outputs.heads},
        network.framing.size_over(pixels.shape),
        {name: float(outputs[name]) for name in card.outputs.features},
    )
