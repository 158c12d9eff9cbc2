"""Outlines and measures skin lesions in dermoscopic photos. It does not diagnose."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from lesionseg.errors import LesionsegError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads it once, on import

if TYPE_CHECKING:
    from lesionseg.api import measure, segment
    from lesionseg.results import Measured, Result
    from lesionseg.writing.formats import export

__version__ = "0.1.0"
__all__ = ["LesionsegError", "Measured", "Result", "export", "measure", "segment"]

_HOMES = {
    "segment": "api",
    "measure": "api",
    "Result": "results",
    "Measured": "results",
    "export": "writing.formats",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `lesionseg --help` loads no numerical library."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
