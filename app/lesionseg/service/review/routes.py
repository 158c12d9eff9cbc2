"""The page's own routes. They change with the page, so OpenAPI does not list them."""

import base64
import hashlib

import simplejpeg
from fastapi import APIRouter, Request, Response
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from lesionseg.engine import Job
from lesionseg.errors import LesionsegError
from lesionseg.reading.photo_files import image_ids
from lesionseg.service.answering import answer
from lesionseg.service.review.listing import GivenFile, sorted_out
from lesionseg.service.routes import PREVIEW_LONGER_SIDE_PX, PREVIEW_QUALITY
from lesionseg.service.schemas import PHOTO_FORM
from lesionseg.service.uploads import Fields, Form
from lesionseg.writing.tables import COLUMNS, table_bytes

MAX_JSON_BYTES = 50_000_000
MEMORY_PER_JSON_BYTE = 30  # the most that parsing makes of short values

router = APIRouter(prefix="/review", include_in_schema=False)
_FILES = TypeAdapter(list[GivenFile])
_ROWS = TypeAdapter(list[dict[str, str | bool | int | float | None]])


def _text_form(field: str) -> Form:
    return Form({field: {"type": "string"}}, {})


def _parsed[T](shape: TypeAdapter[T], text: bytes, job: Job) -> T:
    if len(text) > MAX_JSON_BYTES:
        raise LesionsegError("too_many_bytes", "These are too many files for the page. Add fewer at a time.")
    job.reserve(MEMORY_PER_JSON_BYTE * len(text))
    try:
        return shape.validate_json(text)
    except ValidationError:
        raise LesionsegError("bad_field", "The field is not what the web page sends. Reload the page.") from None


def _json(value: object) -> Response:
    return Response(to_json(value), media_type="application/json")


@router.post("/photo")
async def photo(request: Request) -> Response:
    """A photo's preview, and what the page must know of its file."""

    def work(fields: Fields, job: Job) -> Response:
        photo = job.read_photo(fields["file"])
        preview = simplejpeg.encode_jpeg(photo.larger(PREVIEW_LONGER_SIDE_PX), PREVIEW_QUALITY)
        patient = None
        if photo.dicom is not None:
            from lesionseg.service.review.patient import patient_of  # pydicom is slow to import

            patient = patient_of(photo.dicom)
        across, down = photo.spacing or (1, photo.pixel_aspect)
        return _json(
            {
                "sha256": hashlib.sha256(fields["file"]).hexdigest(),
                "image": {"width": photo.size[0], "height": photo.size[1]},
                "pixel_aspect": down / across,
                "dicom": patient,
                "preview_jpeg": base64.b64encode(preview).decode(),
            }
        )

    return await answer(request, PHOTO_FORM, work)


@router.post("/files")
async def files(request: Request) -> Response:
    """What each of the files is, what a photo's downloads are called, and which mask is its own."""

    def work(fields: Fields, job: Job) -> Response:
        return _json(sorted_out(_parsed(_FILES, fields["files"], job)))

    return await answer(request, _text_form("files"), work)


@router.post("/table")
async def table(request: Request) -> Response:
    """The replies' rows as CSV, with the columns of a folder run's results.csv."""

    def work(fields: Fields, job: Job) -> Response:
        rows = _parsed(_ROWS, fields["rows"], job)
        ids = image_ids([str(row.get("file", "")) for row in rows])
        named = (row | {"image": image} for row, image in zip(rows, ids, strict=True))
        return Response(table_bytes(COLUMNS, named), media_type="text/csv")

    return await answer(request, _text_form("rows"), work)
