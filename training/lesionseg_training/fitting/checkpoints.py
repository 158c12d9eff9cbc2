"""A run's whole state in one file, replaced atomically."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from lesionseg.runtime.files import replacing

CHECKPOINT = "checkpoint.npz"


class Point(BaseModel):
    step: int
    jaccard: float


class Progress(BaseModel):
    losses: list[float] = []
    curve: list[Point] = []
    cpu_seconds: float = 0

    @property
    def step(self) -> int:
        return len(self.losses)


def save_checkpoint(run: Path, variables: Sequence[Any], progress: Progress) -> None:
    with replacing(run / CHECKPOINT) as file:
        np.savez(file, *(variable.numpy() for variable in variables), progress=progress.model_dump_json())


def load_checkpoint(run: Path, variables: Sequence[Any]) -> Progress:
    """Restore the variables if `run` has a checkpoint, and say how far it had come."""
    if not (run / CHECKPOINT).exists():
        return Progress()
    with np.load(run / CHECKPOINT) as saved:
        for index, variable in enumerate(variables):
            variable.assign(saved[f"arr_{index}"])
        return Progress.model_validate_json(str(saved["progress"]))
