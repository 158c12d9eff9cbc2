"""The Python interface."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from lesionseg.errors import LesionsegError
from lesionseg.imaging.border import Border
from lesionseg.methods.cards import CARD_FILE, Method
from lesionseg.methods.models import Model, find_folder, load_model
from lesionseg.options import Options, Scale
from lesionseg.pipeline import measure_photo, segment_photo
from lesionseg.reading import Photo, Source, read_mask, read_photo
from lesionseg.reading.limits import MAX_PIXELS
from lesionseg.results import Measured, Result
from lesionseg.runtime.cpus import available_cpus

Outlines = Sequence[Sequence[Sequence[float]]]

MAX_NETWORK_THREADS = 4  # these networks are too small to gain from more


def own_models() -> Path | None:
    return Path(folder) if (folder := os.environ.get("LESIONSEG_MODELS_DIR")) else None


_find_folder = lru_cache(32)(find_folder)


@lru_cache(8)
def _loaded(folder: Path, card_changed_at: int, process: int) -> Model:
    """Loaded anew when the folder is rewritten, and in a forked child, which inherits no threads."""
    return load_model(folder, min(available_cpus(), MAX_NETWORK_THREADS))


def segment(
    source: Source,
    method: Method | None = None,
    model: str | Path = "default",
    *,
    threshold: float | None = None,
    mm_per_pixel: float | None = None,
) -> Result:
    """Outline and measure the lesion in a file, a file's bytes or an RGB array.

    `method` is `unet` unless `model` belongs to `clustering`. `model` is a name or the path of a model folder; it
    is loaded once. Bad input raises `LesionsegError`.
    """
    options = Options.checked(threshold=threshold, mm_per_pixel=mm_per_pixel)
    folder = _find_folder(method, model, own_models())
    return segment_photo(
        read_photo(source), _loaded(folder, (folder / CARD_FILE).stat().st_mtime_ns, os.getpid()), options
    )


def drawn_border(photo: Photo, mask: Source | None, outlines: Outlines | None, max_pixels: int = MAX_PIXELS) -> Border:
    if mask is not None and outlines is None:
        return Border.of_mask(read_mask(mask, photo.size, max_pixels))
    if outlines is not None and mask is None:
        return Border.of_outlines(outlines, photo.size)
    raise LesionsegError("missing_border", "Give the border as either mask or outlines: one of them, not both.")


def measure(
    source: Source,
    mask: Source | None = None,
    *,
    outlines: Outlines | None = None,
    mm_per_pixel: float | None = None,
) -> Measured:
    """Measure a border that a person drew, given as a mask of the photo's size or as rings of x, y."""
    scale, photo = Scale.checked(mm_per_pixel=mm_per_pixel), read_photo(source)
    return measure_photo(photo, drawn_border(photo, mask, outlines), scale)
