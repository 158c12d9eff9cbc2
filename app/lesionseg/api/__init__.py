"""The Python interface."""

from lesionseg.api.many import evaluate, segment_many
from lesionseg.api.models import own_models
from lesionseg.api.photos import compare, export, measure, segment
from lesionseg.api.results import ComparisonResult, Evaluation, Failure, Result

__all__ = [
    "ComparisonResult",
    "Evaluation",
    "Failure",
    "Result",
    "compare",
    "evaluate",
    "export",
    "measure",
    "own_models",
    "segment",
    "segment_many",
]
