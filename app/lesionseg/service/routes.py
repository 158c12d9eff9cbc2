"""The routes. Each upload's work runs on a worker thread, off the event loop."""

import json
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote

import simplejpeg
from fastapi import APIRouter, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from lesionseg import __version__
from lesionseg.api import drawn_border
from lesionseg.errors import LesionsegError
from lesionseg.methods.cards import Method
from lesionseg.methods.models import Model, unknown_model
from lesionseg.options import Format
from lesionseg.pipeline import measure_photo, segment_photo
from lesionseg.reading import Photo, read_photo
from lesionseg.results import Measured, Result
from lesionseg.service import schemas
from lesionseg.service.audit import Record
from lesionseg.service.metrics import Metrics
from lesionseg.service.problems import documented
from lesionseg.service.settings import Settings
from lesionseg.service.workers import Workers
from lesionseg.writing.formats import MEDIA_TYPES, export

PREVIEW_LONGER_SIDE_PX = 2560
PREVIEW_QUALITY = 92
MAX_OUTLINES_BYTES = 5_000_000
KEY_NEEDED: dict[str, Any] = {"security": [{"key": []}, {}]}

router = APIRouter()


@dataclass(frozen=True)
class Service:
    settings: Settings
    models: dict[tuple[Method, str], Model]
    workers: Workers
    metrics: Metrics


def _context(request: Request) -> tuple[Service, Record]:
    if len(request.query_params.multi_items()) > len(request.query_params):
        raise LesionsegError("bad_parameter", "A query parameter is given twice. Give each once.")
    return request.app.state.service, request.state.record


def _photo(fields: dict[str, bytes], service: Service, record: Record) -> Photo:
    photo = read_photo(fields["file"], service.settings.max_pixels)
    record.watch.lap("reading")
    return photo


def _reply(result: Measured, format: Format, record: Record) -> Response:
    headers = {}
    if isinstance(result, Result):
        record.needs_review = result.needs_review
        headers = {
            "X-Method": result.method,
            "X-Model": quote(result.model.name),
            "X-Model-Sha256": result.model.sha256,
            "X-Confidence": str(result.confidence),
            "X-Needs-Review": json.dumps(result.needs_review),
            "X-Warnings": ",".join(warning.code for warning in result.warnings),
        }
    response = Response(export(result, format), headers=headers, media_type=MEDIA_TYPES[format])
    record.watch.lap("writing")
    return response


def _outlines(text: bytes) -> Any:
    try:
        if len(text) <= MAX_OUTLINES_BYTES:
            return json.loads(text)
    except (ValueError, RecursionError):
        pass
    raise LesionsegError("bad_outlines", "outlines must be at most 5 MB of JSON, as POST /segment returns them.")


@router.post(
    "/segment",
    response_model=Result,
    responses=schemas.EXPORTS,
    openapi_extra=schemas.PHOTO_BODY | KEY_NEEDED,
)
async def segment(request: Request, query: Annotated[schemas.SegmentQuery, Query()]) -> Response:
    """Outline and measure the lesion in a photo, sent as the multipart field `file` or as the whole body."""
    service, record = _context(request)
    if (model := service.models.get((query.method, query.model))) is None:
        raise unknown_model(query.method, list(service.models))
    record.method, record.model, record.model_sha256 = query.method, model.name, model.sha256

    def work(fields: dict[str, bytes]) -> Response:
        return _reply(segment_photo(_photo(fields, service, record), model, query, record.watch), query.format, record)

    return await service.workers.run(request, ("file",), work)


@router.post(
    "/measure",
    response_model=Measured,
    responses=schemas.EXPORTS,
    openapi_extra=schemas.BORDER_BODY | KEY_NEEDED,
)
async def measure(request: Request, query: Annotated[schemas.MeasureQuery, Query()]) -> Response:
    """Measure and export a border that a person drew or corrected."""
    service, record = _context(request)

    def work(fields: dict[str, bytes]) -> Response:
        photo = _photo(fields, service, record)
        # A form sends the fields that were left blank too.
        outlines = _outlines(fields["outlines"]) if fields.get("outlines") else None
        border = drawn_border(photo, fields.get("mask") or None, outlines, service.settings.max_pixels)
        measured = measure_photo(photo, border, query)
        record.watch.lap("analysis")
        return _reply(measured, query.format, record)

    return await service.workers.run(request, ("file", "mask", "outlines"), work)


@router.post(
    "/preview",
    response_class=Response,
    responses=schemas.PREVIEW,
    openapi_extra=schemas.PHOTO_BODY | KEY_NEEDED,
)
async def preview(request: Request, query: Annotated[schemas.NoQuery, Query()]) -> Response:
    """The photo as it is decoded, at most 2,560 pixels long: for showing HEIC or DICOM in a browser."""
    service, record = _context(request)

    def work(fields: dict[str, bytes]) -> Response:
        pixels = _photo(fields, service, record).larger(PREVIEW_LONGER_SIDE_PX)
        response = Response(simplejpeg.encode_jpeg(pixels, PREVIEW_QUALITY), media_type="image/jpeg")
        record.watch.lap("writing")
        return response

    return await service.workers.run(request, ("file",), work)


@router.get("/models", responses=documented(401, 422), openapi_extra=KEY_NEEDED)
async def models(request: Request, query: Annotated[schemas.NoQuery, Query()]) -> schemas.ModelList:
    """Each method's models, with checksum, threshold and measured scores."""
    shown = {"method", "description", "threshold", "scores"}
    return schemas.ModelList(
        models=[
            schemas.ModelEntry(name=model.name, sha256=model.sha256, **model.card.model_dump(include=shown))
            for model in _context(request)[0].models.values()
        ]
    )


@router.get("/key", status_code=204, responses=documented(401), openapi_extra=KEY_NEEDED)
async def key() -> None:
    """204 if the key is accepted or none is needed. A proxy asks this before it takes in an upload."""


@router.get("/health")
async def health() -> schemas.Health:
    """200 once the models are loaded and warm. Needs no key."""
    return schemas.Health(version=__version__)


@router.get(
    "/metrics",
    response_class=Response,
    responses=documented(401) | {200: {"content": {"text/plain": {}}}},
    openapi_extra=KEY_NEEDED,
)
async def metrics(request: Request) -> Response:
    """Prometheus metrics."""
    return Response(generate_latest(request.app.state.service.metrics.registry), media_type=CONTENT_TYPE_LATEST)
