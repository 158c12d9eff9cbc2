"""The routes. Each upload's work runs on a worker thread, off the event loop."""

import json
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote

import simplejpeg
from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from lesionseg import __version__
from lesionseg.analysis.finding import Finding
from lesionseg.api import drawn_border
from lesionseg.errors import LesionsegError
from lesionseg.methods.models import Model, unknown_model
from lesionseg.options import Checked, Format, Method
from lesionseg.pipeline import measure_photo, segment_photo
from lesionseg.reading import Photo, read_photo
from lesionseg.service import schemas
from lesionseg.service.audit import Record
from lesionseg.service.metrics import Metrics
from lesionseg.service.problems import documented
from lesionseg.service.settings import Settings
from lesionseg.service.workers import Workers
from lesionseg.writing.formats import MEDIA_TYPES, encode
from lesionseg.writing.reply import Reply

PREVIEW_LONGER_SIDE_PX = 2560
PREVIEW_QUALITY = 92
MAX_OUTLINES_BYTES = 5_000_000
KEY_NEEDED: dict[str, Any] = {"security": [{"key": []}, {}]}

Query = TypeVar("Query", bound=Checked)
router = APIRouter()


@dataclass(frozen=True)
class Service:
    settings: Settings
    models: dict[tuple[Method, str], Model]
    workers: Workers
    metrics: Metrics

    def model(self, method: Method | None, name: str) -> Model:
        if (model := self.models.get((method or "unet", name))) is None:
            raise unknown_model(method or "unet", list(self.models))
        return model


def _context(request: Request, kind: type[Query]) -> tuple[Service, Record, Query]:
    if len(request.query_params.multi_items()) > len(request.query_params):
        raise LesionsegError("bad_parameter", "A query parameter is given twice. Give each once.")
    return request.app.state.service, request.state.record, kind.checked(**request.query_params)


def _photo(fields: dict[str, bytes], service: Service, record: Record) -> Photo:
    photo = read_photo(fields["file"], service.settings.max_pixels)
    record.watch.lap("reading")
    return photo


def _reply(finding: Finding, format: Format, record: Record) -> Response:
    provenance = finding.provenance
    headers = {
        "X-Needs-Review": json.dumps(finding.needs_review),
        "X-Warnings": ",".join(warning.code for warning in finding.warnings),
    }
    if provenance.method and provenance.model:
        headers["X-Method"] = provenance.method
        headers["X-Model"], headers["X-Model-Sha256"] = quote(provenance.model.name), provenance.model.sha256
    if finding.confidence is not None:
        headers["X-Confidence"] = str(finding.confidence)
    response = Response(encode(finding, format), headers=headers, media_type=MEDIA_TYPES[format])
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
    response_model=Reply,
    responses=schemas.EXPORTS,
    openapi_extra=schemas.parameters(schemas.SegmentQuery) | schemas.PHOTO_BODY | KEY_NEEDED,
)
async def segment(request: Request) -> Response:
    """Outline and measure the lesion in a photo, sent as the multipart field `file` or as the whole body."""
    service, record, query = _context(request, schemas.SegmentQuery)
    model = service.model(query.method, query.model)
    record.method, record.model, record.model_sha256 = query.method, model.name, model.sha256

    def work(fields: dict[str, bytes]) -> Response:
        finding = segment_photo(_photo(fields, service, record), model, query, record.watch)
        record.needs_review = finding.needs_review
        return _reply(finding, query.format, record)

    return await service.workers.run(request, ("file",), work)


@router.post(
    "/measure",
    response_model=Reply,
    responses=schemas.EXPORTS,
    openapi_extra=schemas.parameters(schemas.MeasureQuery) | schemas.BORDER_BODY | KEY_NEEDED,
)
async def measure(request: Request) -> Response:
    """Measure and export a border that a person drew or corrected."""
    service, record, query = _context(request, schemas.MeasureQuery)

    def work(fields: dict[str, bytes]) -> Response:
        photo = _photo(fields, service, record)
        # A form sends the fields that were left blank too.
        outlines = _outlines(fields["outlines"]) if fields.get("outlines") else None
        border = drawn_border(photo, fields.get("mask") or None, outlines, service.settings.max_pixels)
        finding = measure_photo(photo, border, query, service.model)
        record.watch.lap("analysis")
        return _reply(finding, query.format, record)

    return await service.workers.run(request, ("file", "mask", "outlines"), work)


@router.post(
    "/preview",
    response_class=Response,
    responses=schemas.PREVIEW,
    openapi_extra=schemas.PHOTO_BODY | KEY_NEEDED,
)
async def preview(request: Request) -> Response:
    """The photo as it is decoded, at most 2,560 pixels long: for showing HEIC or DICOM in a browser."""
    service, record, _ = _context(request, Checked)

    def work(fields: dict[str, bytes]) -> Response:
        pixels = _photo(fields, service, record).larger(PREVIEW_LONGER_SIDE_PX)
        response = Response(simplejpeg.encode_jpeg(pixels, PREVIEW_QUALITY), media_type="image/jpeg")
        record.watch.lap("writing")
        return response

    return await service.workers.run(request, ("file",), work)


@router.get("/models", responses=documented(401, 422), openapi_extra=KEY_NEEDED)
async def models(request: Request) -> schemas.ModelList:
    """Each method's models, with checksum, threshold and measured scores."""
    shown = {"method", "description", "threshold", "scores"}
    return schemas.ModelList(
        models=[
            schemas.ModelEntry(name=model.name, sha256=model.sha256, **model.card.model_dump(include=shown))
            for model in _context(request, Checked)[0].models.values()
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
