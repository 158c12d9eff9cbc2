"""The queries and replies of the routes, and how OpenAPI describes their bodies."""

from typing import Literal

from pydantic import BaseModel, Field

from lesionseg.options import Checked, Format, MeasureOptions, Method, Options, PictureOptions, Style
from lesionseg.service.problems import documented
from lesionseg.service.uploads import MASK, OUTLINES, PHOTO, Form
from lesionseg.writing.formats import MEDIA_TYPES


class ReplyQuery(PictureOptions):
    format: Format = "json"
    row: bool = Field(default=False, description="Adds `row` to the JSON reply: the cells of a folder run's table.")


class MeasureQuery(ReplyQuery, MeasureOptions):
    def of_border(self) -> MeasureOptions:
        return MeasureOptions.checked(**self.model_dump(include=set(MeasureOptions.model_fields), exclude_unset=True))


class ModelQuery(Checked):
    method: Method = "unet"
    model: str = Field(default="default", description="One of the method's models in GET /models.")


class SegmentQuery(ModelQuery, ReplyQuery, Options):
    pass


class ModelEntry(BaseModel):
    method: Method
    name: str
    description: str
    sha256: str
    style: Style
    threshold: float
    scores: dict[str, dict[str, int | float | None]] = Field(description="Measured scores, by set of photos.")


class ModelList(BaseModel):
    models: list[ModelEntry]


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str


PHOTO_FORM = Form({"file": PHOTO}, {})
BORDER_FORM = Form({"file": PHOTO}, {"mask": MASK, "outlines": OUTLINES})
EXPORTS = documented() | {
    200: {
        "description": "The result in the chosen format.",
        "content": {kind: {} for name, kind in MEDIA_TYPES.items() if name != "json"},
    }
}
PREVIEW = documented() | {200: {"description": "The photo, upright and in sRGB.", "content": {"image/jpeg": {}}}}
