"""weights.npz: a model's Keras weights, from which a clinic fine-tunes it."""

from pathlib import Path

import numpy as np

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Floats
from lesionseg.methods.cards import WEIGHTS_FILE
from lesionseg.runtime.files import replacing

_LARGE_MATRIX = 100_000  # values; these are served as int8 too, and take a quarter of the room so


def save_weights(folder: Path, weights: list[Floats]) -> None:
    arrays = {}
    for index, weight in enumerate(weights):
        if weight.ndim == 2 and weight.size >= _LARGE_MATRIX:
            scale = arrays[f"scale_{index}"] = np.abs(weight).max(axis=0) / 127 + np.float32(1e-12)
            weight = np.rint(weight / scale).astype(np.int8)
        arrays[f"weight_{index}"] = weight
    with replacing(folder / WEIGHTS_FILE) as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load_weights(folder: Path) -> list[Floats]:
    if not (folder / WEIGHTS_FILE).exists():
        raise LesionsegError("bad_model", f"{folder} has no {WEIGHTS_FILE}, so it cannot be trained further.")
    with np.load(folder / WEIGHTS_FILE) as saved:
        count = sum(name.startswith("weight_") for name in saved)
        return [saved[f"weight_{index}"] * saved.get(f"scale_{index}", np.float32(1)) for index in range(count)]
