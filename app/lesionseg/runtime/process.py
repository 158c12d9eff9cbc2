"""The set-up of a process that is ours. The library never calls this: its host's process is not ours to change."""

import logging
import os
import sys
import warnings

from lesionseg.runtime.cpus import available_cpus

AUDIT_LOG = "lesionseg.audit"


def set_up_process() -> None:
    """Call this before the numerical libraries are imported, since they read their settings once."""
    # Photos are worked on side by side, so threads inside a library would only fight over the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # The libraries' warnings and logs quote file metadata, which is patient data.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())
    from PIL import AvifImagePlugin, Image

    Image.MAX_IMAGE_PIXELS = None  # our own limit is checked before anything is decoded
    AvifImagePlugin.DEFAULT_MAX_THREADS = available_cpus()  # by itself it takes a thread for each of the host's cores


def set_up_server(*other_logs: str) -> None:
    """Audit lines go to standard output, and our messages and those of `other_logs` to standard error."""
    for name, stream in (dict.fromkeys(("lesionseg", *other_logs), sys.stderr) | {AUDIT_LOG: sys.stdout}).items():
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [logging.StreamHandler(stream)], False
        logger.setLevel(logging.INFO)
    sys.dont_write_bytecode = True  # decoders are imported on first use, and a request must write no file
