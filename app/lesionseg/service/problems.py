"""Errors as RFC 9457 problem details."""

from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from lesionseg.errors import LesionsegError

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 408: {"Connection": "close"}, 503: {"Retry-After": "1"}}
_CODES = {  # every other code is 422
    400: "bad_request bad_upload empty_file missing_file",
    401: "unauthorized",
    404: "not_found unknown_model",
    405: "method_not_allowed",
    408: "upload_timeout",
    413: "too_many_bytes too_many_pixels",
    415: "not_a_photograph not_an_image unsupported_encoding",
    431: "headers_too_large",
    500: "bad_model internal_error",
    503: "out_of_memory overloaded shutting_down",
}
_STATUSES = {code: HTTPStatus(status) for status, codes in _CODES.items() for code in codes.split()}
_MEANINGS = {
    400: "The upload is empty or malformed.",
    401: "The API key is missing or wrong.",
    404: "There is no such model.",
    408: "The upload stalled.",
    413: "The upload is past the limit on bytes or pixels.",
    415: "The file is not a photo in a format that is read.",
    422: "A parameter is wrong, or the file is cut off, damaged, too small or more than one picture.",
    503: "The service is busy. Try again after Retry-After seconds.",
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs.")
    detail: str = Field(description="The cause and the remedy, for people.")


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """OpenAPI's responses for these statuses, or for all that an upload can get."""
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses or _MEANINGS}


def problem(error: LesionsegError) -> Response:
    status = _STATUSES.get(error.code, HTTPStatus.UNPROCESSABLE_ENTITY)
    body = Problem(title=status.phrase, status=status, code=error.code, detail=error.message)
    return Response(body.model_dump_json(), status, _HEADERS.get(status), MEDIA_TYPE)


async def answer_error(request: Request, error: Exception) -> Response:
    """The framework's own refusals, in our form."""
    assert isinstance(error, HTTPException)
    status = HTTPStatus(error.status_code)
    refusal = LesionsegError(status.name.lower(), f"{status.description}. See /docs for the routes.")
    response = problem(request.state.job.refusal(refusal))
    response.headers.update(error.headers or {})
    return response
