"""What a caller may choose, checked once for every interface."""

from typing import Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lesionseg.errors import LesionsegError, reasons

Format: TypeAlias = Literal["json", "mask", "overlay", "geojson", "dicom-seg"]


class Scale(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    mm_per_pixel: float | None = Field(
        default=None,
        ge=1e-6,
        le=1000,
        description="The scale. Without it, a DICOM file's pixel spacing is used.",
    )

    @property
    def spacing(self) -> tuple[float, float] | None:
        return None if self.mm_per_pixel is None else (self.mm_per_pixel, self.mm_per_pixel)

    @classmethod
    def checked(cls, **values: object) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise LesionsegError("bad_parameter", f"{reasons(error.errors())}.") from None


class Options(Scale):
    threshold: float | None = Field(
        default=None, ge=0.01, le=0.99, description="Replaces the model's own. Higher draws tighter borders."
    )
