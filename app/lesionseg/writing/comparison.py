"""A comparison as the JSON reply, and in sentences."""

from dataclasses import dataclass, fields
from typing import Annotated, Any, Self

from pydantic import Field, TypeAdapter

from lesionseg.analysis.change.outcome import (
    BorderShift,
    Change,
    ColourChange,
    Comparison,
    RelativeScale,
    ShapeChange,
    SizeChange,
)
from lesionseg.analysis.change.warnings import ComparisonCaution
from lesionseg.writing.reply import AsJson, Reply

_CHANGES: dict[Change, str] = {
    "larger": "Larger",
    "smaller": "Smaller",
    "none_detected": "No change in size detected",
    "unknown": "Change in size unknown",
}


@dataclass(frozen=True)
class ComparisonReply(AsJson):
    """What differs between two photos of one lesion. It does not say what a change means."""

    aligned: Annotated[bool, Field(description="False: the photos were not shown to be the same patch of skin.")]
    transform: Annotated[
        list[list[float]] | None, Field(description="`[[a, b, x], [c, d, y]]`, from before's pixels to after's.")
    ]
    relative_scale: Annotated[RelativeScale | None, Field(description="What tells growth from magnification.")]
    change: Annotated[Change, Field(description="`larger` or `smaller` only beyond the noise between retakes.")]
    area_change: Annotated[float | None, Field(description="after / before - 1, on the skin.")]
    area_change_range: Annotated[tuple[float, float] | None, Field(description="Its 95% range.")]
    size_change: SizeChange | None
    shape_change: ShapeChange | None
    colour_change: ColourChange | None
    border_shifts: tuple[BorderShift, ...]
    needs_review: bool
    warnings: tuple[ComparisonCaution, ...]
    before: Reply
    after: Reply

    @classmethod
    def of(cls, comparison: Comparison) -> Self:
        transform = comparison.transform
        written: dict[str, Any] = {
            "aligned": transform is not None,
            "transform": None if transform is None else (transform[:2].round(6) + 0).tolist(),
            "before": Reply.of(comparison.before),
            "after": Reply.of(comparison.after),
        }
        same = {
            part.name: getattr(comparison, part.name) for part in fields(ComparisonReply) if part.name not in written
        }
        return cls(**same | written)


ComparisonReply._schema = TypeAdapter(ComparisonReply)


def headline(comparison: Comparison | ComparisonReply) -> str:
    if comparison.area_change is None or comparison.area_change_range is None:
        return f"{_CHANGES[comparison.change]}."
    area, low, high = (f"{round(100 * share):+d}%" for share in (comparison.area_change, *comparison.area_change_range))
    return f"{_CHANGES[comparison.change]}: area {area} (95% range {low} to {high})."
