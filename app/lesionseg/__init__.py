"""Outlines and measures skin lesions in dermoscopic photos. It does not diagnose."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from lesionseg.errors import LesionsegError

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reads it once, on import

if TYPE_CHECKING:
    from lesionseg.api import (
        ComparisonResult,
        Evaluation,
        Failure,
        Result,
        compare,
        evaluate,
        export,
        measure,
        segment,
        segment_many,
    )

__version__ = "0.2.0"
__all__ = [
    "ComparisonResult",
    "Evaluation",
    "Failure",
    "LesionsegError",
    "Result",
    "compare",
    "evaluate",
    "export",
    "measure",
    "segment",
    "segment_many",
]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> object:
    """Import on first use, so that `lesionseg --help` loads no numerical library."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api"), name)
