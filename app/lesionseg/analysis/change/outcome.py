"""All that is known of two photos of one lesion. The reply and the picture are written from this."""

from dataclasses import dataclass
from typing import Literal

from lesionseg.analysis.change.transforms import Transform
from lesionseg.analysis.change.warnings import NEED_REVIEW, ComparisonCaution
from lesionseg.analysis.finding import Finding

Change = Literal["larger", "smaller", "none_detected", "unknown"]
RelativeScale = Literal["millimetres", "skin", "landmarks"]


@dataclass(frozen=True)
class SizeChange:
    """Each is after / before - 1, on the skin."""

    max_diameter: float
    min_diameter: float
    perimeter: float


@dataclass(frozen=True)
class ShapeChange:
    """Each is after minus before."""

    circularity: float
    solidity: float
    asymmetry_major: float
    asymmetry_minor: float


@dataclass(frozen=True)
class ColourChange:
    """The lesion's mean colour, after minus before, with after's light made the same on the surrounding skin."""

    lab_l: float
    lab_a: float
    lab_b: float
    delta_e: float
    beyond_noise: bool


@dataclass(frozen=True)
class BorderShift:
    """How far the border moved outward (or inward, if negative), around an hour of the clock in after's photo."""

    hour: int
    shift_px: float
    shift_mm: float | None
    beyond_noise: bool


@dataclass(frozen=True, eq=False)
class Comparison:
    before: Finding
    after: Finding
    warnings: tuple[ComparisonCaution, ...]
    transform: Transform | None = None  # from before's pixels to after's
    relative_scale: RelativeScale | None = None
    change: Change = "unknown"
    area_change: float | None = None
    area_change_range: tuple[float, float] | None = None
    size_change: SizeChange | None = None
    shape_change: ShapeChange | None = None
    colour_change: ColourChange | None = None
    border_shifts: tuple[BorderShift, ...] = ()

    @property
    def needs_review(self) -> bool:
        return any(warning.code in NEED_REVIEW for warning in self.warnings)
