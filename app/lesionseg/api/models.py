"""The models that callers name, each loaded once."""

import os
from functools import lru_cache
from pathlib import Path

from lesionseg.errors import LesionsegError
from lesionseg.methods.cards import CARD_FILE
from lesionseg.methods.models import Model, find_folder, load_model
from lesionseg.options import Method
from lesionseg.runtime.cpus import MAX_NETWORK_THREADS, available_cpus

PathLike = str | os.PathLike[str]


def own_models() -> Path | None:
    return Path(folder).absolute() if (folder := os.environ.get("LESIONSEG_MODELS_DIR")) else None


_folder_of_name = lru_cache(32)(find_folder)


@lru_cache(8)
def _loaded(folder: Path, threads: int, card_changed_at: int, process: int) -> Model:
    """Loaded anew when the folder is rewritten, and in a forked child, which inherits no threads."""
    return load_model(folder, threads)


def model_for(method: Method | None, model: PathLike, threads: int | None = None) -> Model:
    """Only a name's folder is remembered, since a path follows the working directory."""
    if not isinstance(method, str | None):
        raise LesionsegError("unknown_method", "Give the method as a name: unet or clustering.")
    if not isinstance(model, str | os.PathLike):
        raise LesionsegError("unknown_model", "Give the model as a name, or as the path of its folder.")
    if not isinstance(model, str):
        folder = find_folder(method, Path(model))
    else:
        folder = (find_folder if Path(model).is_dir() else _folder_of_name)(method, model, own_models())
    changed_at = (folder / CARD_FILE).stat().st_mtime_ns if (folder / CARD_FILE).exists() else 0
    return _loaded(folder, threads or min(available_cpus(), MAX_NETWORK_THREADS), changed_at, os.getpid())
