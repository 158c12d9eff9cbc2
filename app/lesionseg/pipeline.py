"""The one path from a photo to a finding. The service, the command line, Python and evaluation all take it."""

from collections.abc import Callable, Sequence
from typing import Any

from lesionseg.analysis.change.options import SIDES, CompareOptions, Side, naming
from lesionseg.analysis.change.outcome import Comparison
from lesionseg.analysis.confidence import confidence_of, features_of
from lesionseg.analysis.finding import Finding, ModelIdentity, Provenance
from lesionseg.analysis.measurements import measure_border
from lesionseg.analysis.outlining import check_places, outline
from lesionseg.analysis.scale import choose_scale
from lesionseg.analysis.scene import doubts_about
from lesionseg.analysis.warnings import border_warnings, carried_over, in_order, model_warnings
from lesionseg.imaging.arrays import Pixels
from lesionseg.imaging.border import Border
from lesionseg.methods.models import Model
from lesionseg.options import MeasureOptions, Method, Options, Point
from lesionseg.reading import Photo, read_photo
from lesionseg.runtime.stopwatch import Stopwatch


def segment_photo(photo: Photo, model: Model, options: Options, watch: Stopwatch | None = None) -> Finding:
    """A photo that was read at the model's `working_px` is not decoded again."""
    watch, card = watch or Stopwatch(), model.card
    check_places(photo, options)
    prediction = model.predict_for(photo)
    watch.lap("method")
    found = outline(photo, prediction, model, options)
    scale, scale_warnings = choose_scale(photo, options)
    measurements = measure_border(photo, found.border, scale.spacing if scale else None)
    confidence, doubts = None, []
    if not options.points:  # a border that a person corrected is no longer the model's to doubt
        confidence = 0.0
        if found.border.rings:
            features = features_of(found.view, card, measurements, card.confidence.weights)
            confidence = round(confidence_of(features, card.confidence), 3)
        doubts = model_warnings(
            doubts_about(photo.standard_pixels, prediction, found.whole.cut.balanced.mask, searched=not options.at),
            doubtful=bool(found.border.rings) and confidence < card.confidence.review_below,
            several=not options.at and found.whole.cut.balanced.rivals > 0,
        )
    finding = Finding(
        photo=photo,
        border=found.border,
        measurements=measurements,
        scale=scale,
        provenance=Provenance(
            kind="corrected" if options.points else "automatic",
            method=card.method,
            model=ModelIdentity(model.name, model.sha256),
            style=options.style or card.style,
            threshold=round(found.view.cut.level, 4),
            points=options.points,
        ),
        confidence=confidence,
        warnings=in_order(doubts, border_warnings(photo, found.border, measurements), scale_warnings),
        other_lesions=found.others,
        lesion_map=found.whole.cut.lesion_map,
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
            border_warnings(photo, border, measurements, by_person=provenance.kind in ("checked", "corrected")),
            scale_warnings,
        ),
    )


def compare_photos(
    photos: Sequence[Photo], borders: Sequence[Border | None], model: Model, options: CompareOptions
) -> Comparison:
    """Compare before's lesion with after's. A border that is sent in is kept; `model` finds the others."""
    from lesionseg.analysis.change.comparison import compare_findings  # slow to import

    drawing: dict[str, Any] = {"style": options.style, "threshold": options.threshold}

    def alone(side: Side, photo: Photo, border: Border | None) -> Finding:
        scale = options.scale_of(side)
        with naming(side):
            if border is None:
                return segment_photo(photo, model, Options.checked(**drawing, **scale, at=options.of(side, "at")))
            sent = MeasureOptions.checked(**scale, provenance=options.of(side, "provenance"))
            return measure_photo(photo, border, sent, lambda *_: model)

    def in_one_frame(pixels: Pixels, at: Point | None) -> Finding:
        return segment_photo(read_photo(pixels), model, Options.checked(**drawing, at=at))

    before, after = map(alone, SIDES, photos, borders, strict=True)
    return compare_findings(before, after, in_one_frame, options)
