"""What every route does with a request: read its query, take in its upload, and have the engine work on it."""

import asyncio
import json
from collections.abc import Callable
from typing import Any

from fastapi import Request, Response

from lesionseg.engine import Job
from lesionseg.errors import LesionsegError
from lesionseg.imaging.border import Border
from lesionseg.options import Checked
from lesionseg.reading import Photo
from lesionseg.reading.borders import drawn_border
from lesionseg.service.uploads import Fields, Form

MAX_OUTLINES_BYTES = 5_000_000
OUTLINES_BYTES = 100_000_000  # for the most intricate that are accepted
OUTLINES_BYTES_PER_PIXEL = 2  # outlines that cross themselves are drawn as a mask and traced again


def job_of(request: Request) -> Job:
    job: Job = request.scope["state"]["job"]
    return job


def query_of[Query: Checked](request: Request, kind: type[Query]) -> Query:
    """FastAPI's own reading of a query would take `points` for a list of repeated parameters."""
    if len(request.query_params.multi_items()) > len(request.query_params):
        raise LesionsegError("bad_parameter", "A query parameter is given twice. Give each once.")
    try:
        return kind.checked(**request.query_params)
    except LesionsegError as error:
        raise LesionsegError(error.code, f"{error.message} See /docs for the parameters.") from None


def described(query: type[Checked] = Checked, form: Form | None = None) -> dict[str, Any]:
    """The `openapi_extra` of a route that needs a key and takes this query and form."""
    parameters = []
    for name, field in query.model_json_schema()["properties"].items():
        schema = field.pop("anyOf", [{}])[0] | field  # a parameter is left out, never null
        schema = {key: value for key, value in schema.items() if value not in (None, [])}
        parameters.append({"name": name, "in": "query", "description": schema.pop("description", ""), "schema": schema})
    return {"security": [{"key": []}, {}], "parameters": parameters} | (form.described() if form else {})


async def _notice_hang_up(request: Request, job: Job) -> None:
    await request.receive()  # after the body, the only message is that the connection or the reply has ended
    job.abandon()


async def answer(request: Request, form: Form, work: Callable[[Fields, Job], Response]) -> Response:
    """Take the upload into memory, and call `work` with its fields on one of the engine's threads."""
    job = job_of(request)
    fields = await request.app.state.uploads.receive(request, form, job)
    try:
        working = job.submit(lambda: work(fields, job))
        request.state.hang_up = asyncio.create_task(_notice_hang_up(request, job))
        response = await asyncio.wrap_future(working)
    finally:
        fields.clear()
    job.keep_only(len(response.body))
    return response


def _outlines(text: bytes) -> Any:
    try:
        if len(text) <= MAX_OUTLINES_BYTES and isinstance(outlines := json.loads(text), list):
            return outlines
    except ValueError, RecursionError:
        pass
    message = "outlines must be a JSON list of rings of at most 5 MB, as POST /segment returns them."
    raise LesionsegError("bad_outlines", message)


def sent_border(job: Job, photo: Photo, mask: bytes | None, outlines: bytes | None) -> Border:
    """The border in a form's fields, read within the engine's limits."""
    if outlines:
        job.reserve(OUTLINES_BYTES + OUTLINES_BYTES_PER_PIXEL * photo.size[0] * photo.size[1])
    return drawn_border(photo, mask, _outlines(outlines) if outlines else None, job.engine.settings.max_pixels)
