"""The routes. Each upload's work runs on one of the engine's threads, off the event loop."""

import json
from urllib.parse import quote

import simplejpeg
from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic_core import to_json

from lesionseg import __version__
from lesionseg.analysis.finding import Finding
from lesionseg.engine import Job
from lesionseg.options import Checked
from lesionseg.pipeline import measure_photo
from lesionseg.service import schemas
from lesionseg.service.answering import answer, described, job_of, query_of, sent_border
from lesionseg.service.problems import documented
from lesionseg.service.schemas import BORDER_FORM, EXPORTS, PHOTO_FORM, MeasureQuery, ReplyQuery, SegmentQuery
from lesionseg.service.uploads import Fields
from lesionseg.writing.formats import MEDIA_TYPES
from lesionseg.writing.origin import as_stated
from lesionseg.writing.reply import Reply
from lesionseg.writing.tables import row_of

PREVIEW_LONGER_SIDE_PX = 2560
PREVIEW_QUALITY = 92

router = APIRouter()


def _reply(job: Job, finding: Finding, query: ReplyQuery) -> Response:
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
    if query.row and query.format == "json":
        reply = Reply.of(finding)
        body = to_json(reply.model_dump() | {"row": row_of(reply)})
        job.record.watch.lap("writing")
    else:
        body = job.encode(finding, query.format, query)
    return Response(body, headers=headers, media_type=MEDIA_TYPES[query.format])


@router.post("/segment", response_model=Reply, responses=EXPORTS, openapi_extra=described(SegmentQuery, PHOTO_FORM))
async def segment(request: Request) -> Response:
    """Outline and measure the lesion in a photo, sent as the multipart field `file` or as the whole body."""
    query = query_of(request, SegmentQuery)
    model = job_of(request).engine.model(query.method, query.model)

    def work(fields: Fields, job: Job) -> Response:
        return _reply(job, job.segment(fields["file"], model, query), query)

    return await answer(request, PHOTO_FORM, work)


@router.post("/measure", response_model=Reply, responses=EXPORTS, openapi_extra=described(MeasureQuery, BORDER_FORM))
async def measure(request: Request) -> Response:
    """Measure and export a border that a person drew, corrected or checked."""
    query = query_of(request, MeasureQuery)

    def work(fields: Fields, job: Job) -> Response:
        photo = job.read_photo(fields["file"])
        border = sent_border(job, photo, fields.get("mask"), fields.get("outlines"))
        finding = measure_photo(
            photo, border, as_stated(query.of_border(), fields.get("mask"), border), job.engine.model
        )
        job.record.watch.lap("analysis")
        return _reply(job, finding, query)

    return await answer(request, BORDER_FORM, work)


@router.post("/preview", response_class=Response, responses=schemas.PREVIEW, openapi_extra=described(form=PHOTO_FORM))
async def preview(request: Request) -> Response:
    """The photo as it is decoded, at most 2,560 pixels long: for showing HEIC or DICOM in a browser."""
    query_of(request, Checked)

    def work(fields: Fields, job: Job) -> Response:
        pixels = job.read_photo(fields["file"]).larger(PREVIEW_LONGER_SIDE_PX)
        response = Response(simplejpeg.encode_jpeg(pixels, PREVIEW_QUALITY), media_type="image/jpeg")
        job.record.watch.lap("writing")
        return response

    return await answer(request, PHOTO_FORM, work)


@router.get("/models", responses=documented(401, 422), openapi_extra=described())
async def models(request: Request) -> schemas.ModelList:
    """Each method's models, with checksum, style, threshold and measured scores."""
    query_of(request, Checked)
    shown = {"method", "description", "style", "threshold", "scores"}
    return schemas.ModelList(
        models=[
            schemas.ModelEntry(name=model.name, sha256=model.sha256, **model.card.model_dump(include=shown))
            for model in job_of(request).engine.models.values()
        ]
    )


@router.get("/key", status_code=204, responses=documented(401), openapi_extra=described())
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
    openapi_extra=described(),
)
async def metrics(request: Request) -> Response:
    """Prometheus metrics."""
    return Response(generate_latest(job_of(request).engine.metrics.registry), media_type=CONTENT_TYPE_LATEST)
