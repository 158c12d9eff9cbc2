"""The Python interface."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from io import IOBase
from pathlib import Path
from typing import Any, Literal, Self

import cv2
import numpy as np
from PIL import Image

from lesionseg.analysis.change.options import SIDES, CompareOptions, naming
from lesionseg.analysis.change.outcome import Comparison
from lesionseg.analysis.finding import Finding
from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Floats, Mask
from lesionseg.methods.cards import CARD_FILE
from lesionseg.methods.models import Model, find_folder, load_model
from lesionseg.options import Format, MeasureOptions, Method, Options, PictureOptions, ProvenanceKind, Style
from lesionseg.pipeline import compare_photos, measure_photo, segment_photo
from lesionseg.reading import Source, read_photo
from lesionseg.reading.borders import Outlines, drawn_border
from lesionseg.reading.choosing import Choice
from lesionseg.reading.pairing import sort_out
from lesionseg.reading.photo_files import Entry, files_in, image_ids
from lesionseg.reading.sources import file_of
from lesionseg.runtime.cpus import MAX_NETWORK_THREADS, available_cpus
from lesionseg.runtime.parallel import in_parallel
from lesionseg.writing.comparison import ComparisonReply
from lesionseg.writing.comparison_picture import encode_comparison
from lesionseg.writing.formats import encode
from lesionseg.writing.origin import as_stated
from lesionseg.writing.overlay import overlay
from lesionseg.writing.png import picture_png
from lesionseg.writing.reply import Reply
from lesionseg.writing.tables import row_of

PathLike = str | os.PathLike[str]

_NOTEBOOK_LONGER_SIDE_PX = 640


@dataclass(frozen=True)
class Result(Reply):
    """A border, its measurements and where it came from, under the names of the service's reply.

    Attributes:
        finding: The photo and the lesion map behind it. None if the result was read back from JSON.
        file: The photo's path, if it was given by one.
        name: The photo's `image` in tables: its bare name, or more where it has namesakes.
    """

    finding: Finding | None = field(default=None, compare=False, repr=False)
    file: str | None = field(default=None, compare=False)
    name: str | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, finding: Finding, source: object = None) -> Self:
        file = _path_of(source)
        return cls(**vars(Reply.of(finding)), finding=finding, file=file, name=file and image_ids([file])[0])

    @property
    def mask(self) -> Mask:
        """uint8 (height, width): 255 lesion, 0 skin."""
        return self.finding.mask if self.finding else super().mask

    @property
    def lesion_map(self) -> Floats | None:
        """float32 (height, width), from 0 to 1: what the model gave before the cut. None for a measured border."""
        if self.finding is None or self.finding.lesion_map is None:
            return None
        return cv2.resize(self.finding.lesion_map.astype(np.float32), self.finding.photo.size)

    def row(self) -> dict[str, Any]:
        """One plain value a name, as in results.csv, so that a list of rows makes a `pandas.DataFrame`."""
        return {"file": self.file, "image": self.name} | row_of(self)

    def _repr_png_(self) -> bytes | None:
        """What a notebook shows."""
        if self.finding is None:
            return None
        pixels = self.finding.photo.larger(_NOTEBOOK_LONGER_SIDE_PX)
        return picture_png(overlay(pixels, self.finding, PictureOptions(caption=True)))


@dataclass(frozen=True)
class Failure:
    """What `segment_many` gives with `keep_going`, in place of the result of a photo that cannot be read."""

    file: str | None
    name: str | None
    error: LesionsegError

    def row(self) -> dict[str, Any]:
        """As in results.csv."""
        return {"file": self.file, "image": self.name, "error_code": self.error.code, "error": self.error.message}


@dataclass(frozen=True)
class Evaluation:
    """Scores against experts' masks.

    Attributes:
        summary: The means over all photos, as in summary.json.
        groups: The same for each group of photos, by the group's name.
        rows: One for each photo, as in scores.csv.
    """

    summary: dict[str, float | None]
    groups: dict[str, dict[str, float | None]] = field(repr=False)
    rows: list[dict[str, Any]] = field(repr=False)


def _path_of(source: object) -> str | None:
    return Path(source).as_posix() if isinstance(source, str | os.PathLike) else None


def _optional_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


@dataclass(frozen=True)
class ComparisonResult(ComparisonReply):
    """The service's reply, with the comparison that it was written from."""

    before: Result
    after: Result
    comparison: Comparison = field(compare=False, repr=False)

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        return encode_comparison(self.comparison, "overlay")


def own_models() -> Path | None:
    return Path(folder).absolute() if (folder := os.environ.get("LESIONSEG_MODELS_DIR")) else None


_folder_of_name = lru_cache(32)(find_folder)


@lru_cache(8)
def _loaded(folder: Path, threads: int, card_changed_at: int, process: int) -> Model:
    """Loaded anew when the folder is rewritten, and in a forked child, which inherits no threads."""
    return load_model(folder, threads)


def _model(method: Method | None, model: PathLike, threads: int | None = None) -> Model:
    """Only a name's folder is remembered, since a path follows the working directory."""
    if not isinstance(model, str | os.PathLike):
        raise LesionsegError("unknown_model", "Give the model as a name, or as the path of its folder.")
    if not isinstance(model, str):
        folder = find_folder(method, Path(model))
    else:
        folder = (find_folder if Path(model).is_dir() else _folder_of_name)(method, model, own_models())
    changed_at = (folder / CARD_FILE).stat().st_mtime_ns if (folder / CARD_FILE).exists() else 0
    return _loaded(folder, threads or min(available_cpus(), MAX_NETWORK_THREADS), changed_at, os.getpid())


def _threads(threads: int | None) -> int:
    if threads is not None and not (isinstance(threads, int) and threads > 0):
        raise LesionsegError("bad_parameter", "threads must be a whole number from 1 up.")
    return threads or available_cpus()


def _segmented(source: Source, model: Model, options: Options) -> Finding:
    photo = read_photo(source, shorter_side=model.card.working_px, keep=bool(options.scale or options.at))
    return segment_photo(photo, model, options)


def segment(
    source: Source,
    method: Method | None = None,
    model: PathLike = "default",
    *,
    style: Style | None = None,
    threshold: float | None = None,
    points: str | Sequence[Sequence[float]] | None = None,
    at: str | Sequence[float] | None = None,
    mm_per_pixel: float | None = None,
    mm_per_pixel_y: float | None = None,
    scale: Literal["ruler"] | None = None,
) -> Result:
    """Outline and measure the lesion in one photo. Positions are pixels of the upright original.

    Args:
        source: A path, a file's bytes, an open file, an RGB array, a `PIL.Image` or a pydicom dataset.
        method: `unet` or `clustering`. The default is `unet`, unless `model` belongs to `clustering`.
        model: A model's name, or the path of its folder. It is loaded once.
        style: `tight` follows the pigment, `wide` includes the faint margin, and `balanced` lies between.
        threshold: Replaces the model's own, from 0.01 to 0.99. Higher draws tighter borders.
        points: Up to 20 pairs of x, y that the border must pass through.
        at: The x, y of the lesion to outline, in place of the strongest.
        mm_per_pixel: The scale. Without it, a DICOM file's own is used.
        mm_per_pixel_y: The scale down the photo, where its pixels are not square.
        scale: `ruler` reads the dermatoscope's ruler where no other scale is known.

    Raises:
        LesionsegError: For any bad input, with the service's `code`.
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
    return Result.of(_segmented(source, _model(method, model), options), source)


def _named(sources: PathLike | Iterable[Source]) -> list[tuple[str | None, Source | Entry]]:
    if isinstance(sources, str | os.PathLike):
        if Path(sources).is_file() and Path(sources).suffix.lower() != ".zip":
            return [(_path_of(sources), sources)]
        if not (photos := sort_out(files_in(Path(sources))).photos):
            raise LesionsegError("no_photos", f"There are no photos in {sources}.")
        return [(file, entry) for file, entry in photos]
    one_array = isinstance(sources, np.ndarray) and sources.ndim < 4 and sources.dtype.kind not in "OU"
    if one_array or isinstance(sources, bytes | bytearray | memoryview | IOBase) or not isinstance(sources, Iterable):
        raise LesionsegError("bad_parameter", "Give a folder or a list of photos. For one photo, call segment.")
    return [(_path_of(source), source) for source in sources]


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
    loaded, named = _model(method, model, threads=1), _named(sources)
    names = image_ids([file or f"#{index}" for index, (file, _) in enumerate(named)])

    def one(index: int) -> Result | Failure:
        (file, source), name = named[index], names[index]
        try:
            finding = _segmented(source.read_bytes() if isinstance(source, Entry) else source, loaded, options)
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
    columns = ([given] if isinstance(given, str) else given for given in (group_by, keep_together))
    choice, described = Choice(_optional_path(only), skip_missing), Metadata(_optional_path(metadata), *columns)
    pairs = chosen_pairs(Dataset(Path(data), _optional_path(masks), choice, described), None, split, "test")[1]
    loaded, title = _model(method, model, threads=1), "Scoring" if progress else None
    scores = score_pairs(pairs, loaded, options, _threads(threads), title)
    groups = {name: summarise(part) for name, part in grouped(scores).items()}
    return Evaluation(summarise(scores), groups, [score.row() for score in scores])


def measure(
    source: Source,
    mask: Source | None = None,
    *,
    outlines: Outlines | None = None,
    mm_per_pixel: float | None = None,
    mm_per_pixel_y: float | None = None,
    scale: Literal["ruler"] | None = None,
    provenance: ProvenanceKind | None = None,
    method: Method | None = None,
    model: str | None = None,
    model_sha256: str | None = None,
    style: Style | None = None,
    threshold: float | None = None,
    points: str | Sequence[Sequence[float]] | None = None,
    confidence: float | None = None,
    warnings: Sequence[str] | None = None,
) -> Result:
    """Measure a border that exists already. The arguments after `provenance` repeat the result that it began as.

    Args:
        source: The photo, as for `segment`.
        mask: The border as a picture of the photo's size, in any form that `source` may have.
        outlines: The border as rings of x, y, in place of `mask`.
        mm_per_pixel: As for `segment`.
        mm_per_pixel_y: As for `segment`.
        scale: As for `segment`.
        provenance: `drawn` afresh by a person; or a model's border that is `corrected`, `checked` or `automatic`.
            The default is `drawn`, or what our own DICOM Segmentation states when it is the mask.
        method: The method that found the border.
        model: That model's name.
        model_sha256: Its checksum. Without it, the model of that name is looked up.
        style: The style that the border was drawn in.
        threshold: The level that it was cut at.
        points: The points that it was made to pass through.
        confidence: The model's confidence. A corrected border drops it.
        warnings: The codes of the model's warnings. Only an automatic border keeps them.

    Raises:
        LesionsegError: For any bad input, with the service's `code`.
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
    photo = read_photo(source, keep=scale is not None)
    if mask is not None and not isinstance(mask, np.ndarray | Image.Image):
        try:
            mask = file_of(mask)[0]
        except LesionsegError as error:
            raise LesionsegError(error.code, f"The mask cannot be read. {error}") from None
    border = drawn_border(photo, mask, outlines)
    return Result.of(measure_photo(photo, border, as_stated(options, mask, border), _model), source)


def compare(
    before: Source,
    after: Source,
    method: Method | None = None,
    model: PathLike = "default",
    *,
    before_mask: Source | None = None,
    after_mask: Source | None = None,
    before_outlines: Outlines | None = None,
    after_outlines: Outlines | None = None,
    **options: Any,
) -> ComparisonResult:
    """Align two photos of one lesion and measure what changed. A border that is given for a photo is kept.

    Args:
        before: The earlier photo, in any form that `segment` takes.
        after: The later photo.
        method: As in `segment`.
        model: As in `segment`.
        before_mask: A person's border in the earlier photo, as in `measure`; `after_mask` is the later one's.
        before_outlines: The same as rings of x, y; `after_outlines` is the later one's.
        options: The queries of `POST /compare`: `style`, `threshold`, `scale`, `mm_per_pixel`, and with `before_` or
            `after_` in front, `mm_per_pixel`, `mm_per_pixel_y`, `at`, `provenance` and `landmarks`.

    Raises:
        LesionsegError: For any bad input. Photos that cannot be aligned are a result, not an error.
    """
    chosen, photos, borders = CompareOptions.checked(**options), [], []
    for side, source, mask, outlines in zip(
        SIDES, (before, after), (before_mask, after_mask), (before_outlines, after_outlines), strict=True
    ):
        with naming(side):
            photos.append(read_photo(source))
            borders.append(None if mask is None and outlines is None else drawn_border(photos[-1], mask, outlines))
    found = compare_photos(photos, borders, _model(method, model), chosen)
    reply = ComparisonReply.of(found)
    parts = vars(reply).copy()
    for side in SIDES:
        parts[side] = Result(**vars(parts[side]), finding=getattr(found, side))
    return ComparisonResult(**parts, comparison=found)


def export(
    result: Result | ComparisonResult,
    format: Format,
    *,
    caption: bool = False,
    scale_bar: bool = False,
    diameter: bool = False,
    margin: float | None = None,
) -> bytes:
    """The bytes that the service sends for a format.

    Args:
        result: From `segment`, `segment_many` or `measure`; or from `compare`, as `json` or an overlay.
        format: `json`, `mask`, `overlay`, `overlay-jpeg`, `crop`, `crop-jpeg`, `geojson`, `dicom-seg`, `dicom-sr` or
            `dicom-sc`.
        caption: Add the sizes, the warnings and who made the border below an overlay.
        scale_bar: Draw a scale bar on an overlay.
        diameter: Draw the longest and the shortest diameter on an overlay.
        margin: The skin that a crop keeps on each side, as a share of the lesion's longer side. The default is 0.1.

    Raises:
        LesionsegError: For a crop of no lesion, or a DICOM format of a photo that is not DICOM.
    """
    picture = PictureOptions.checked(caption=caption, scale_bar=scale_bar, diameter=diameter, margin=margin)
    if format == "json":
        return result.json()
    if isinstance(result, ComparisonResult):
        return encode_comparison(result.comparison, format)
    if format == "mask":
        return result.png
    if result.finding is None:
        message = "This result was read back from JSON, and has no photo. Pass its mask to lesionseg.measure first."
        raise LesionsegError("bad_parameter", message)
    return encode(result.finding, format, picture)
