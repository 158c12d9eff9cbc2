"""What a caller may choose for a comparison."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from lesionseg.errors import LesionsegError
from lesionseg.options import Checked, PointOption, PointsOption, Style

Side = Literal["before", "after"]
ComparisonFormat = Literal["json", "overlay", "overlay-jpeg"]
SIDES: tuple[Side, Side] = ("before", "after")

_Scale = Annotated[float | None, Field(ge=1e-6, le=1000, description="That photo's scale.")]
_ScaleDown = Annotated[float | None, Field(ge=1e-6, le=1000, description="Where its pixels are not square.")]
_At = Annotated[PointOption | None, Field(description="`x,y`: compare the lesion there, in place of the strongest.")]
_Provenance = Annotated[
    Literal["drawn", "corrected", "checked"], Field(description="Who made the border that is sent for that photo.")
]
_Landmarks = Annotated[
    PointsOption, Field(description="`x,y;x,y`: to align by hand, two or more spots, in the same order in each photo.")
]


@contextmanager
def naming(side: Side) -> Iterator[None]:
    """Make a refusal say which of the two photos it is about."""
    try:
        yield
    except LesionsegError as error:
        raise LesionsegError(error.code, f"{side}: {error.message}") from None


class CompareOptions(Checked):
    style: Style | None = Field(default=None, description="The style of both borders.")
    threshold: float | None = Field(default=None, ge=0.01, le=0.99, description="Replaces the model's own.")
    scale: Literal["ruler"] | None = Field(default=None, description="Read the ruler where no other scale is known.")
    mm_per_pixel: float | None = Field(default=None, ge=1e-6, le=1000, description="A scale that both photos share.")
    before_mm_per_pixel: _Scale = None
    after_mm_per_pixel: _Scale = None
    before_mm_per_pixel_y: _ScaleDown = None
    after_mm_per_pixel_y: _ScaleDown = None
    before_at: _At = None
    after_at: _At = None
    before_provenance: _Provenance = "drawn"
    after_provenance: _Provenance = "drawn"
    before_landmarks: _Landmarks = ()
    after_landmarks: _Landmarks = ()

    @model_validator(mode="after")
    def _landmarks_pair_up(self) -> Self:
        if len(self.before_landmarks) != len(self.after_landmarks) or len(self.before_landmarks) == 1:
            raise ValueError("before_landmarks and after_landmarks need the same number of points, two or more")
        return self

    def of(self, side: Side, name: str) -> Any:
        return getattr(self, f"{side}_{name}")

    def scale_of(self, side: Side) -> dict[str, Any]:
        """The fields of `ScaleOptions` for one photo."""
        across = self.of(side, "mm_per_pixel") or self.mm_per_pixel
        return {"mm_per_pixel": across, "mm_per_pixel_y": self.of(side, "mm_per_pixel_y"), "scale": self.scale}
