"""One photo, or two of one lesion."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from PIL import Image

from lesionseg.analysis.change.options import SIDES, CompareOptions, naming
from lesionseg.analysis.finding import Finding
from lesionseg.api.models import PathLike, model_for
from lesionseg.api.results import ComparisonResult, Failure, Result
from lesionseg.errors import LesionsegError
from lesionseg.methods.models import Model
from lesionseg.options import Format, MeasureOptions, Method, Options, PictureOptions, ProvenanceKind, Style
from lesionseg.pipeline import compare_photos, measure_photo, segment_photo
from lesionseg.reading import Source, read_photo
from lesionseg.reading.borders import Outlines, drawn_border
from lesionseg.reading.masks import naming_the_mask
from lesionseg.reading.sources import file_of
from lesionseg.writing.comparison import ComparisonReply
from lesionseg.writing.comparison_picture import encode_comparison
from lesionseg.writing.formats import encode
from lesionseg.writing.origin import as_stated


def segmented(source: Source, model: Model, options: Options) -> Finding:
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
    return Result.of(segmented(source, model_for(method, model), options), source)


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
        with naming_the_mask():
            mask = file_of(mask)[0]  # read once, since a Segmentation also states its provenance
    border = drawn_border(photo, mask, outlines)
    return Result.of(measure_photo(photo, border, as_stated(options, mask, border), model_for), source)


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
    found = compare_photos(photos, borders, model_for(method, model), chosen)
    reply = ComparisonReply.of(found)
    parts = vars(reply).copy()
    for side in SIDES:
        parts[side] = Result(**vars(parts[side]), finding=getattr(found, side))
    return ComparisonResult(**parts, comparison=found)


def export(
    result: Result | Failure | ComparisonResult,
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
        LesionsegError: For a `Failure`, a crop of no lesion, or a DICOM format of a photo that is not DICOM.
    """
    if isinstance(result, Failure):
        raise LesionsegError(result.error.code, f"{result.file or result.name} has no result. {result.error}")
    if not (isinstance(result, Result | ComparisonResult) and isinstance(format, str)):
        raise LesionsegError("bad_parameter", "Give a result of segment, measure or compare, and a format's name.")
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
