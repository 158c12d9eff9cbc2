"""rembg's server on loopback, with a network that costs nothing, so that only its pipeline is timed.

The network returns a mask of two values, as a real one nearly does. One with many is far slower to encode.
"""

import json
import os
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import onnx.parser

from tests.support import free_port

FREE_NETWORK = """
<ir_version: 8, opset_import: ["" : 13]>
free (float[1, 3, 320, 320] photo) => (float[1, 1, 320, 320] mask) { mask = Identity(disc) }
"""
FIELDS = {"model": "u2net_custom", "om": "true"}  # the mask alone: its cheapest reply


@contextmanager
def running_rembg(program):
    """Yields the port, and the path to post to."""
    port = free_port()
    with tempfile.TemporaryDirectory() as home:
        network = Path(home, "free.onnx")
        model, disc = onnx.parser.parse_model(FREE_NETWORK), np.hypot(*np.indices((320, 320)) - 160) < 80
        model.graph.initializer.append(onnx.numpy_helper.from_array(disc[None, None].astype(np.float32), "disc"))
        onnx.save(model, network)
        quiet = {"BROWSER": "true", "GRADIO_ANALYTICS_ENABLED": "False", "ORT_DISABLE_TELEMETRY": "1"}
        command = [program, "s", "--host", "127.0.0.1", "--port", str(port), "--no-ui", "--log_level", "error"]
        process = subprocess.Popen(command, env=os.environ | quiet | {"U2NET_HOME": home}, stdout=subprocess.DEVNULL)
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if process.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.3)
            yield port, "/api/remove?" + urlencode({"extras": json.dumps({"model_path": str(network)})})
        finally:
            process.kill()
            process.wait()
