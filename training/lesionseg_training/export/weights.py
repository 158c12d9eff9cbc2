"""weights.npz: a model's Keras weights by name, from which a clinic fine-tunes it."""

from pathlib import Path

import numpy as np

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Floats
from lesionseg.methods.cards import WEIGHTS_FILE
from lesionseg.runtime.files import replacing

_LARGE_MATRIX = 100_000  # values; these are served as int8 too, and take a quarter of the room so


def save_weights(folder: Path, weights: dict[str, Floats]) -> None:
    arrays = {}
    for name, weight in weights.items():
        if weight.ndim == 2 and weight.size >= _LARGE_MATRIX:
            scale = arrays[f"scale_{name}"] = np.abs(weight).max(axis=0) / 127 + np.float32(1e-12)
            weight = np.rint(weight / scale).astype(np.int8)
        arrays[f"weight_{name}"] = weight
    with replacing(folder / WEIGHTS_FILE) as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load_weights(folder: Path) -> dict[str, Floats]:
    """In a folder of format 1, the names are the weights' positions."""
    if not (folder / WEIGHTS_FILE).exists():
        raise LesionsegError("bad_model", f"{folder} has no {WEIGHTS_FILE}, so it cannot be trained further.")
    with np.load(folder / WEIGHTS_FILE) as saved:
        names = [key.removeprefix("weight_") for key in saved if key.startswith("weight_")]
        return {name: saved[f"weight_{name}"] * saved.get(f"scale_{name}", np.float32(1)) for name in names}
