"""Many photos in one call, on every core."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from io import IOBase
from pathlib import Path
from typing import Literal

import numpy as np

from lesionseg.api.models import PathLike, model_for
from lesionseg.api.photos import segmented
from lesionseg.api.results import Evaluation, Failure, Result, path_of
from lesionseg.errors import LesionsegError
from lesionseg.options import Method, Options, Style
from lesionseg.reading import Source
from lesionseg.reading.choosing import Choice
from lesionseg.reading.pairing import sort_out
from lesionseg.reading.photo_files import Entry, files_in, image_ids
from lesionseg.runtime.cpus import available_cpus
from lesionseg.runtime.parallel import in_parallel


def _threads(threads: int | None) -> int:
    if threads is not None and not (isinstance(threads, int | np.integer) and threads > 0):
        raise LesionsegError("bad_parameter", "threads must be a whole number from 1 up.")
    return int(threads or available_cpus())


def _path(name: str, given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise LesionsegError("bad_parameter", f"{name} must be a path, not {type(given).__name__}.")
    return Path(given)


def _optional_path(name: str, given: object) -> Path | None:
    return None if given is None else _path(name, given)


def _columns(name: str, given: str | Iterable[str] | None) -> list[str]:
    columns = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given] * bool(given)
    if not all(isinstance(column, str) for column in columns):
        raise LesionsegError("bad_parameter", f"{name} must be the name of a column, or a list of names.")
    return [str(column) for column in columns]


@contextmanager
def _reading_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LesionsegError("unreadable_file", f"{error.filename} cannot be read. {error.strerror}.") from error


def _named(sources: PathLike | Iterable[Source]) -> list[tuple[str | None, Source | Entry]]:
    if isinstance(sources, str | os.PathLike):
        if Path(sources).is_file() and Path(sources).suffix.lower() != ".zip":
            return [(path_of(sources), sources)]
        if not (photos := sort_out(files_in(Path(sources))).photos):
            raise LesionsegError("no_photos", f"There are no photos in {sources}.")
        return [(file, entry) for file, entry in photos]
    one_array = isinstance(sources, np.ndarray) and sources.ndim < 4 and sources.dtype.kind not in "OU"
    if one_array or isinstance(sources, bytes | bytearray | memoryview | IOBase) or not isinstance(sources, Iterable):
        raise LesionsegError("bad_parameter", "Give a folder or a list of photos. For one photo, call segment.")
    return [(path_of(source), source) for source in sources]


def segment_many(
    sources: PathLike | Iterable[Source],
    method: Method | None = None,
    model: PathLike = "default",
    *,
    style: Style | None = None,
    threshold: float | None = None,
    mm_per_pixel: float | None = None,
    scale: Literal["ruler"] | None = None,
    keep_going: bool = False,
    threads: int | None = None,
    progress: bool = True,
) -> Iterator[Result | Failure]:
    """Outline many photos on every core. The results come one by one, in order, so memory stays flat.

    Args:
        sources: A folder or zip archive, whose masks are left out, or a list of what `segment` takes.
        method: As for `segment`.
        model: As for `segment`.
        style: As for `segment`.
        threshold: As for `segment`.
        mm_per_pixel: The scale of every photo. Without it, DICOM files use their own.
        scale: `ruler` reads each photo's ruler where no other scale is known.
        keep_going: Give a `Failure` for a photo that cannot be read, in place of raising its error.
        threads: How many photos to work on at once. The default is one for each core.
        progress: Show a progress bar on standard error.

    Raises:
        LesionsegError: For bad arguments at once, and for a bad photo, which it names, when its turn comes.
    """
    options = Options.checked(style=style, threshold=threshold, mm_per_pixel=mm_per_pixel, scale=scale)
    loaded = model_for(method, model, threads=1)
    with _reading_files():
        named = _named(sources)
    names = image_ids([file or f"#{index}" for index, (file, _) in enumerate(named)])

    def one(index: int) -> Result | Failure:
        (file, source), name = named[index], names[index]
        try:
            finding = segmented(source.read_bytes() if isinstance(source, Entry) else source, loaded, options)
            return replace(Result.of(finding), file=file, name=name)
        except (LesionsegError, OSError) as error:
            code = getattr(error, "code", "file_error")
            if keep_going:
                return Failure(file, name, LesionsegError(code, str(error)))
            raise LesionsegError(code, f"{file or name}: {error}") from error

    return in_parallel(one, range(len(named)), _threads(threads), "Segmenting" if progress else None)


def evaluate(
    data: PathLike,
    method: Method | None = None,
    model: PathLike = "default",
    *,
    masks: PathLike | None = None,
    split: Literal["training", "development", "validation", "test"] | None = None,
    only: PathLike | None = None,
    skip_missing: bool = False,
    metadata: PathLike | None = None,
    group_by: str | Sequence[str] = (),
    keep_together: str | Sequence[str] = (),
    style: Style | None = None,
    threshold: float | None = None,
    mm_per_pixel: float | None = None,
    scale: Literal["ruler"] | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Evaluation:
    """Score a model against experts' masks on every core, as `lesionseg evaluate` does.

    Args:
        data: A folder or zip archive of photos and masks, as published.
        method: As for `segment`.
        model: As for `segment`.
        masks: The masks' folder or zip archive, if they are not in `data`.
        split: Which part of an ISIC folder to score. The default is `test`.
        only: A CSV file that names the photos to score.
        skip_missing: Go on without photos that have no mask, or that `only` names in vain.
        metadata: A CSV file with a row for each photo.
        group_by: The columns of `metadata` to give scores by.
        keep_together: The columns of `metadata` that tie photos to one side of the `development` split.
        style: As for `segment`.
        threshold: As for `segment`.
        mm_per_pixel: The scale of every photo, for errors in millimetres.
        scale: `ruler` reads each photo's ruler where no other scale is known.
        threads: How many photos to work on at once. The default is one for each core.
        progress: Show a progress bar on standard error.

    Raises:
        LesionsegError: It names every photo that has no mask, has two, or cannot be read.
    """
    from lesionseg.evaluation.datasets import Dataset
    from lesionseg.evaluation.metadata import Metadata
    from lesionseg.evaluation.scoring import grouped, score_pairs, summarise
    from lesionseg.evaluation.splits import chosen_pairs

    options = Options.checked(style=style, threshold=threshold, mm_per_pixel=mm_per_pixel, scale=scale)
    choice = Choice(_optional_path("only", only), skip_missing)
    columns = _columns("group_by", group_by), _columns("keep_together", keep_together)
    described = Metadata(_optional_path("metadata", metadata), *columns)
    dataset = Dataset(_path("data", data), _optional_path("masks", masks), choice, described)
    with _reading_files():
        pairs = chosen_pairs(dataset, None, split, "test")[1]
    loaded, title = model_for(method, model, threads=1), "Scoring" if progress else None
    scores = score_pairs(pairs, loaded, options, _threads(threads), title)
    groups = {name: summarise(part) for name, part in grouped(scores).items()}
    return Evaluation(summarise(scores), groups, [score.row() for score in scores])
