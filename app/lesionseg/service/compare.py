"""`POST /compare`."""

import json

from fastapi import APIRouter, Request, Response

from lesionseg.analysis.change.options import SIDES, CompareOptions, ComparisonFormat, naming
from lesionseg.engine import Job
from lesionseg.pipeline import compare_photos
from lesionseg.service.answering import answer, described, job_of, query_of, sent_border
from lesionseg.service.problems import documented
from lesionseg.service.schemas import ModelQuery
from lesionseg.service.uploads import MASK, OUTLINES, PHOTO, Fields, Form
from lesionseg.writing.comparison import ComparisonReply
from lesionseg.writing.comparison_picture import encode_comparison

WORKING_BYTES = 100_000_000  # both photos' copies and the search for keypoints
MEDIA_TYPES: dict[ComparisonFormat, str] = {
    "json": "application/json",
    "overlay": "image/png",
    "overlay-jpeg": "image/jpeg",
}
FORM = Form(
    dict.fromkeys(SIDES, PHOTO),
    {f"{side}_{name}": schema for side in SIDES for name, schema in (("mask", MASK), ("outlines", OUTLINES))},
)
REPLIES = documented() | {
    200: {"description": "The comparison, or its picture.", "content": {"image/png": {}, "image/jpeg": {}}}
}

router = APIRouter()


class CompareQuery(ModelQuery, CompareOptions):
    format: ComparisonFormat = "json"


@router.post("/compare", response_model=ComparisonReply, responses=REPLIES, openapi_extra=described(CompareQuery, FORM))
async def compare(request: Request) -> Response:
    """Align two photos of one lesion and measure what changed. A border that is sent for a photo is kept."""
    query = query_of(request, CompareQuery)
    model = job_of(request).engine.model(query.method, query.model)

    def work(fields: Fields, job: Job) -> Response:
        job.record.name_model(model.card.method, model.name, model.sha256)
        photos, borders = [], []
        for side in SIDES:
            with naming(side):
                photos.append(job.read_photo(fields[side]))
                mask, outlines = fields.get(f"{side}_mask"), fields.get(f"{side}_outlines")
                borders.append(sent_border(job, photos[-1], mask, outlines) if mask or outlines else None)
        job.reserve(WORKING_BYTES)
        comparison = compare_photos(photos, borders, model, query)
        job.record.needs_review = comparison.needs_review
        job.record.watch.lap("analysis")
        body = encode_comparison(comparison, query.format)
        job.record.watch.lap("writing")
        headers = {
            "X-Change": comparison.change,
            "X-Needs-Review": json.dumps(comparison.needs_review),
            "X-Warnings": ",".join(warning.code for warning in comparison.warnings),
        }
        return Response(body, headers=headers, media_type=MEDIA_TYPES[query.format])

    return await answer(request, FORM, work)
