"""The one path from a photo to a result. The service, the command line, Python and evaluation all take it."""

import base64
from dataclasses import dataclass, replace
from typing import Any

from lesionseg.analysis.confidence import confidence_of, signs_of
from lesionseg.analysis.measurements import Measurements, measure_border
from lesionseg.analysis.warnings import NEED_REVIEW, warnings_for
from lesionseg.imaging.border import Border
from lesionseg.imaging.rings import rings_of_map
from lesionseg.methods.cards import Card
from lesionseg.methods.lesion_map import LesionMap
from lesionseg.methods.models import Model
from lesionseg.methods.postprocessing import Region, select_region, threshold_for
from lesionseg.options import Options, Scale
from lesionseg.reading import Photo
from lesionseg.results import ImageSize, Measured, ModelIdentity, Result
from lesionseg.runtime.stopwatch import Stopwatch
from lesionseg.writing.png import mask_png


@dataclass(frozen=True)
class Analysis:
    region: Region
    border: Border
    measurements: Measurements
    signs: dict[str, float]  # empty where there is no lesion


def cut(photo: Photo, lesion_map: LesionMap, card: Card, threshold: float) -> tuple[Region, Border]:
    threshold = threshold_for(lesion_map.values, photo.pixels, threshold, card.postprocessing)
    region = select_region(lesion_map.values, threshold, card.postprocessing, photo.visible)
    region = replace(region, rivals=region.rivals + lesion_map.rivals)
    return region, Border.of_rings(rings_of_map(region.values, threshold, photo.size), photo.size)


def analyse(photo: Photo, lesion_map: LesionMap, card: Card, options: Options) -> Analysis:
    region, border = cut(photo, lesion_map, card, options.threshold or card.threshold)
    measurements = measure_border(photo, border, options.spacing or photo.spacing)
    return Analysis(region, border, measurements, signs_of(lesion_map, region, measurements) if border.rings else {})


def _described(photo: Photo, border: Border, measurements: Measurements) -> dict[str, Any]:
    return {
        "image": ImageSize(width=photo.size[0], height=photo.size[1]),
        "mask_png": base64.b64encode(mask_png(border.runs)).decode(),
        "outlines": [ring.tolist() for ring in border.rings],
        "measurements": measurements,
    }


def segment_photo(photo: Photo, model: Model, options: Options, watch: Stopwatch | None = None) -> Result:
    watch, card = watch or Stopwatch(), model.card
    lesion_map = model.lesion_map(photo.pixels)
    watch.lap("method")
    found = analyse(photo, lesion_map, card, options)
    confidence = confidence_of(found.signs, card.confidence)
    warnings = warnings_for(photo, found.region, found.measurements, confidence < card.confidence.review_below)
    watch.lap("analysis")
    return Result(
        **_described(photo, found.border, found.measurements),
        method=card.method,
        model=ModelIdentity(name=model.name, sha256=model.sha256),
        threshold=options.threshold or card.threshold,
        confidence=round(confidence, 3),
        needs_review=any(warning.code in NEED_REVIEW for warning in warnings),
        warnings=warnings,
    ).of(photo, found.border)


def measure_photo(photo: Photo, border: Border, scale: Scale) -> Measured:
    measurements = measure_border(photo, border, scale.spacing or photo.spacing)
    return Measured(**_described(photo, border, measurements)).of(photo, border)
