"""The one path from a photo to a finding. The service, the command line, Python and evaluation all take it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from lesionseg.analysis.confidence import confidence_of, signs_of
from lesionseg.analysis.finding import Finding, ModelIdentity, Provenance, Scale
from lesionseg.analysis.measurements import Measurements, measure_border
from lesionseg.analysis.scale import choose_scale
from lesionseg.analysis.warnings import border_warnings, carried_over, in_order, model_warnings
from lesionseg.imaging.border import Border
from lesionseg.imaging.rings import rings_of_map
from lesionseg.methods.cards import Card
from lesionseg.methods.lesion_map import LesionMap
from lesionseg.methods.models import Model
from lesionseg.methods.postprocessing import Region, select_region, threshold_for
from lesionseg.options import MeasureOptions, Method, Options
from lesionseg.reading import Photo
from lesionseg.runtime.stopwatch import Stopwatch


@dataclass(frozen=True)
class Analysis:
    threshold: float  # the level that was really cut
    region: Region
    border: Border
    measurements: Measurements
    signs: dict[str, float]  # empty where there is no lesion


def _cut_at(photo: Photo, lesion_map: LesionMap, card: Card, level: float) -> tuple[Region, Border]:
    region = select_region(lesion_map.values, level, card.postprocessing, photo.visible)
    region = replace(region, rivals=region.rivals + lesion_map.rivals)
    return region, Border.of_rings(rings_of_map(region.values, level, photo.size), photo.size)


def cut(photo: Photo, lesion_map: LesionMap, card: Card, threshold: float) -> tuple[Region, Border]:
    level = threshold_for(lesion_map.values, photo.pixels, threshold, card.postprocessing)
    return _cut_at(photo, lesion_map, card, level)


def analyse(photo: Photo, lesion_map: LesionMap, card: Card, options: Options, scale: Scale | None = None) -> Analysis:
    level = threshold_for(lesion_map.values, photo.pixels, options.threshold or card.threshold, card.postprocessing)
    region, border = _cut_at(photo, lesion_map, card, level)
    measurements = measure_border(photo, border, scale.spacing if scale else None)
    signs = signs_of(lesion_map, region, measurements) if border.rings else {}
    return Analysis(level, region, border, measurements, signs)


def segment_photo(photo: Photo, model: Model, options: Options, watch: Stopwatch | None = None) -> Finding:
    watch, card = watch or Stopwatch(), model.card
    lesion_map = model.lesion_map(photo.pixels)
    watch.lap("method")
    scale, scale_warnings = choose_scale(photo, options)
    found = analyse(photo, lesion_map, card, options, scale)
    confidence = confidence_of(found.signs, card.confidence)
    doubtful = found.measurements.area_px > 0 and confidence < card.confidence.review_below
    finding = Finding(
        photo=photo,
        border=found.border,
        measurements=found.measurements,
        scale=scale,
        provenance=Provenance(
            kind="automatic",
            method=card.method,
            model=ModelIdentity(model.name, model.sha256),
            style=options.style or "balanced",
            threshold=round(found.threshold, 4),
            points=options.points,
        ),
        confidence=round(confidence, 3),
        warnings=in_order(
            model_warnings(photo, found.region, doubtful),
            border_warnings(photo, found.border, found.measurements),
            scale_warnings,
        ),
        lesion_map=lesion_map.values,
    )
    watch.lap("analysis")
    return finding


def _provenance(options: MeasureOptions, find_model: Callable[[Method | None, str], Model]) -> Provenance:
    """A model that is given with its checksum need not be installed: a saved border may outlive it."""
    if options.provenance == "drawn":
        return Provenance("drawn")
    name = options.model or "default"
    if options.model_sha256:
        method, identity = options.method or "unet", ModelIdentity(name, options.model_sha256)
    else:
        model = find_model(options.method, name)
        method, identity = model.card.method, ModelIdentity(model.name, model.sha256)
    return Provenance(options.provenance, method, identity, options.style, options.threshold, options.points)


def measure_photo(
    photo: Photo, border: Border, options: MeasureOptions, find_model: Callable[[Method | None, str], Model]
) -> Finding:
    """Measure a border that was sent in. `find_model` is asked for a model that is named without its checksum."""
    provenance = _provenance(options, find_model)
    scale, scale_warnings = choose_scale(photo, options)
    measurements = measure_border(photo, border, scale.spacing if scale else None)
    return Finding(
        photo=photo,
        border=border,
        measurements=measurements,
        scale=scale,
        provenance=provenance,
        confidence=None if provenance.kind == "corrected" else options.confidence,
        warnings=in_order(
            carried_over(options.warnings) if provenance.kind == "automatic" else [],
            border_warnings(photo, border, measurements),
            scale_warnings,
        ),
    )
