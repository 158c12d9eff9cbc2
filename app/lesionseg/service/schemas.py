"""The queries and replies of the routes, and how OpenAPI describes their bodies."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from lesionseg.options import Checked, Format, MeasureOptions, Method, Options
from lesionseg.service.problems import documented
from lesionseg.writing.formats import MEDIA_TYPES

_FILE = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
_PHOTO = _FILE | {"description": "JPEG, PNG, TIFF, BMP, WebP, AVIF, HEIC, JPEG 2000 or DICOM."}


class MeasureQuery(MeasureOptions):
    format: Format = "json"


class SegmentQuery(Options):
    format: Format = "json"
    method: Method = "unet"
    model: str = Field(default="default", description="One of the method's models in GET /models.")


class ModelEntry(BaseModel):
    method: Method
    name: str
    description: str
    sha256: str
    threshold: float
    scores: dict[str, dict[str, int | float | None]] = Field(description="Measured scores, by set of photos.")


class ModelList(BaseModel):
    models: list[ModelEntry]


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str


def parameters(query: type[Checked]) -> dict[str, Any]:
    """OpenAPI's description of a query. FastAPI's own reading of one would take `points` for a repeated parameter."""
    described = []
    for name, field in query.model_json_schema()["properties"].items():
        schema = field.pop("anyOf", [{}])[0] | field  # a parameter is left out, never null
        schema = {key: value for key, value in schema.items() if value not in (None, [])}
        described.append({"name": name, "in": "query", "description": schema.pop("description", ""), "schema": schema})
    return {"parameters": described}


def _body(**fields: dict[str, str]) -> dict[str, Any]:
    form = {
        "type": "object",
        "properties": {"file": _PHOTO, **fields},
        "required": ["file"],
        "additionalProperties": False,
    }
    whole = {} if fields else {"application/octet-stream": {"schema": _PHOTO}}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": form}, **whole}}}


PHOTO_BODY = _body()
BORDER_BODY = _body(
    mask=_FILE | {"description": "The lesion white on black, at the photo's upright size. Give this or outlines."},
    outlines={"type": "string", "description": "JSON: a list of rings, each a list of [x, y]."},
)
EXPORTS = documented() | {
    200: {
        "description": "The result in the chosen format.",
        "content": {kind: {} for name, kind in MEDIA_TYPES.items() if name != "json"},
    }
}
PREVIEW = documented() | {200: {"description": "The photo, upright and in sRGB.", "content": {"image/jpeg": {}}}}
