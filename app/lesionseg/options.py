"""What a caller may choose, checked once for every interface."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WithJsonSchema, model_validator

from lesionseg.errors import LesionsegError, reasons

Format = Literal[
    "json", "mask", "overlay", "overlay-jpeg", "crop", "crop-jpeg", "geojson", "dicom-seg", "dicom-sr", "dicom-sc"
]
Method = Literal["unet", "clustering"]
Style = Literal["tight", "balanced", "wide"]
ProvenanceKind = Literal["automatic", "checked", "corrected", "drawn"]
type Point = tuple[float, float]  # x and y, in pixels of the upright original

MAX_POINTS = 20
_POINT_PATTERN = r"[0-9.]+,[0-9.]+"


def _point(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        x, y = map(float, value.split(","))
    except ValueError:
        raise ValueError("write a point in pixels as x,y, and several as x,y;x,y") from None
    return x, y


def _parted(separator: str) -> BeforeValidator:
    return BeforeValidator(
        lambda value: [part for part in value.split(separator) if part.strip()] if isinstance(value, str) else value
    )


PointOption = Annotated[
    Point, BeforeValidator(_point), WithJsonSchema({"type": "string", "pattern": f"^{_POINT_PATTERN}$"})
]
PointsOption = Annotated[
    tuple[PointOption, ...],
    Field(max_length=MAX_POINTS),
    _parted(";"),
    WithJsonSchema({"type": "string", "pattern": f"^{_POINT_PATTERN}(;{_POINT_PATTERN}){{0,{MAX_POINTS - 1}}}$"}),
]
_Codes = Annotated[tuple[str, ...], _parted(","), WithJsonSchema({"type": "string"})]


class Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, /, **values: object) -> Self:
        """A value of None counts as not given."""
        try:
            return cls.model_validate({name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            raise LesionsegError("bad_parameter", f"{reasons(error.errors())}.") from None


class PictureOptions(Checked):
    """What an overlay shows beside the border, and how much skin a crop keeps."""

    caption: bool = Field(
        default=False, description="Adds the sizes, the warnings and who made the border below an overlay."
    )
    scale_bar: bool = Field(default=False, description="Draws a scale bar on an overlay.")
    diameter: bool = Field(default=False, description="Draws the longest and the shortest diameter on an overlay.")
    margin: float = Field(
        default=0.1,
        ge=0,
        le=10,
        description="The skin that a crop keeps on each side, as a share of the lesion's longer side.",
    )


class ScaleOptions(Checked):
    mm_per_pixel: float | None = Field(
        default=None,
        ge=1e-6,
        le=1000,
        description="The scale. Without it, a DICOM file's pixel spacing is used.",
    )
    mm_per_pixel_y: float | None = Field(
        default=None, ge=1e-6, le=1000, description="The scale down the photo, where its pixels are not square."
    )
    scale: Literal["ruler"] | None = Field(
        default=None, description="`ruler` reads the dermatoscope's ruler where no other scale is known."
    )

    @model_validator(mode="after")
    def _down_needs_across(self) -> Self:
        if self.mm_per_pixel_y and not self.mm_per_pixel:
            raise ValueError("mm_per_pixel_y needs mm_per_pixel, the scale across")
        return self


class Options(ScaleOptions):
    """How a model is to outline a photo."""

    style: Style | None = Field(
        default=None,
        description="`tight` follows the pigment, and `wide` includes the faint margin. "
        "The default is the model's own, which is `balanced` unless it was tuned.",
    )
    threshold: float | None = Field(
        default=None, ge=0.01, le=0.99, description="Replaces the model's own. Higher draws tighter borders."
    )
    points: PointsOption = Field(
        default=(), description="`x,y;x,y`: up to 20 points that the border must pass through."
    )
    at: PointOption | None = Field(
        default=None, description="`x,y`: outline the lesion there, in place of the strongest."
    )


class MeasureOptions(ScaleOptions):
    """Where a border that is sent in came from. The fields after `provenance` repeat the reply that it began as."""

    provenance: ProvenanceKind = Field(
        default="drawn",
        description="`drawn` afresh by a person; a model's border that a person `corrected`, or `checked` and left "
        "as it was; or an `automatic` one that nobody has checked.",
    )
    method: Method | None = Field(default=None, description="The method that found the border.")
    model: str | None = Field(default=None, pattern=r"^[^\x00-\x1f]{1,255}$", description="The model's name.")
    model_sha256: str | None = Field(
        default=None,
        pattern="^([0-9a-f]{64}|unknown)$",
        description="The model's checksum, or `unknown`. Without it, the model of that name is looked up.",
    )
    style: Style | None = Field(default=None, description="The style that it was drawn in.")
    threshold: float | None = Field(default=None, gt=0, lt=1, description="The level that it was cut at.")
    points: PointsOption = Field(default=(), description="`x,y;x,y`: the points that it was made to pass through.")
    confidence: float | None = Field(default=None, ge=0, le=1, description="Dropped if the border was corrected.")
    warnings: _Codes = Field(
        default=(), description="The reply's codes, comma-separated. Only an `automatic` border keeps the model's."
    )

    @model_validator(mode="after")
    def _drawn_has_no_model(self) -> Self:
        given = sorted(self.model_fields_set & _OF_A_MODEL)
        if self.provenance == "drawn" and given:
            raise ValueError(f"a drawn border has no {given[0]}; set provenance to automatic, checked or corrected")
        return self


_OF_A_MODEL = MeasureOptions.model_fields.keys() - ScaleOptions.model_fields.keys() - {"provenance"}
