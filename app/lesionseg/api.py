"""The Python interface."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal, Self

from lesionseg.analysis.finding import Finding
from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Mask
from lesionseg.imaging.border import Border
from lesionseg.methods.cards import CARD_FILE
from lesionseg.methods.models import Model, find_folder, load_model
from lesionseg.options import Format, MeasureOptions, Method, Options, ProvenanceKind, Style
from lesionseg.pipeline import measure_photo, segment_photo
from lesionseg.reading import Photo, Source, read_mask, read_photo
from lesionseg.reading.limits import MAX_PIXELS
from lesionseg.runtime.cpus import available_cpus
from lesionseg.writing.formats import encode
from lesionseg.writing.reply import Reply

Outlines = Sequence[Sequence[Sequence[float]]]

MAX_NETWORK_THREADS = 4  # these networks are too small to gain from more


@dataclass(frozen=True)
class Result(Reply):
    """The service's reply, with the finding that it was written from. One read back from JSON has no finding."""

    finding: Finding | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, finding: Finding) -> Self:
        return cls(**vars(Reply.of(finding)), finding=finding)

    @property
    def mask(self) -> Mask:
        """uint8 (height, width): 255 lesion, 0 skin."""
        return self.finding.mask if self.finding else super().mask


def own_models() -> Path | None:
    return Path(folder) if (folder := os.environ.get("LESIONSEG_MODELS_DIR")) else None


_find_folder = lru_cache(32)(find_folder)


@lru_cache(8)
def _loaded(folder: Path, card_changed_at: int, process: int) -> Model:
    """Loaded anew when the folder is rewritten, and in a forked child, which inherits no threads."""
    return load_model(folder, min(available_cpus(), MAX_NETWORK_THREADS))


def _model(method: Method | None, model: str | Path) -> Model:
    folder = _find_folder(method, model, own_models())
    return _loaded(folder, (folder / CARD_FILE).stat().st_mtime_ns, os.getpid())


def segment(
    source: Source,
    method: Method | None = None,
    model: str | Path = "default",
    *,
    style: Style | None = None,
    threshold: float | None = None,
    points: str | Sequence[Sequence[float]] | None = None,
    at: str | Sequence[float] | None = None,
    mm_per_pixel: float | None = None,
    mm_per_pixel_y: float | None = None,
    scale: Literal["ruler"] | None = None,
) -> Result:
    """Outline and measure the lesion in a file, a file's bytes or an RGB array.

    `method` is `unet` unless `model` belongs to `clustering`. `model` is a name or the path of a model folder; it
    is loaded once. Bad input raises `LesionsegError`.
    """
    options = Options.checked(
        style=style,
        threshold=threshold,
        points=points,
        at=at,
        mm_per_pixel=mm_per_pixel,
        mm_per_pixel_y=mm_per_pixel_y,
        scale=scale,
    )
    return Result.of(segment_photo(read_photo(source), _model(method, model), options))


def drawn_border(photo: Photo, mask: Source | None, outlines: Outlines | None, max_pixels: int = MAX_PIXELS) -> Border:
    if mask is not None and outlines is None:
        return Border.of_mask(read_mask(mask, photo, max_pixels))
    if outlines is not None and mask is None:
        return Border.of_outlines(outlines, photo.size)
    raise LesionsegError("missing_border", "Give the border as either mask or outlines: one of them, not both.")


def measure(
    source: Source,
    mask: Source | None = None,
    *,
    outlines: Outlines | None = None,
    mm_per_pixel: float | None = None,
    mm_per_pixel_y: float | None = None,
    scale: Literal["ruler"] | None = None,
    provenance: ProvenanceKind = "drawn",
    method: Method | None = None,
    model: str | None = None,
    model_sha256: str | None = None,
    style: Style | None = None,
    threshold: float | None = None,
    points: str | Sequence[Sequence[float]] | None = None,
    confidence: float | None = None,
    warnings: Sequence[str] | None = None,
) -> Result:
    """Measure a border, given as a mask of the photo's size or as rings of x, y.

    Unless `provenance` is `drawn`, the arguments after it repeat the result that the border began as.
    """
    options = MeasureOptions.checked(
        mm_per_pixel=mm_per_pixel,
        mm_per_pixel_y=mm_per_pixel_y,
        scale=scale,
        provenance=provenance,
        method=method,
        model=model,
        model_sha256=model_sha256,
        style=style,
        threshold=threshold,
        points=points,
        confidence=confidence,
        warnings=warnings,
    )
    photo = read_photo(source)
    return Result.of(measure_photo(photo, drawn_border(photo, mask, outlines), options, _model))


def export(result: Result, format: Format) -> bytes:
    """The bytes that the service sends for `format`."""
    if format == "json":
        return result.json()
    if format == "mask":
        return result.png
    if result.finding is None:
        message = "This result was read back from JSON, and has no photo. Pass its mask to lesionseg.measure first."
        raise LesionsegError("bad_parameter", message)
    return encode(result.finding, format)
