"""A finding as the JSON reply."""

import base64
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Self

import cv2
import numpy as np
from pydantic import Field, TypeAdapter

from lesionseg.analysis.finding import Finding, ModelIdentity, ScaleSource
from lesionseg.analysis.measurements import Measurements
from lesionseg.analysis.warnings import Caution
from lesionseg.imaging.arrays import Mask
from lesionseg.imaging.border import Border
from lesionseg.options import Method, Point, ProvenanceKind, Style
from lesionseg.writing.png import mask_png

Outlines = Annotated[
    list[list[Point]], Field(description="Every ring of the mask, as x, y. The photo's top left corner is 0, 0.")
]


@dataclass(frozen=True)
class ImageSize:
    """Upright, as a viewer shows the photo."""

    width: int
    height: int


@dataclass(frozen=True)
class ScaleUsed:
    """Where the millimetres come from. The value is in `measurements.mm_per_pixel_x` and `_y`."""

    source: ScaleSource
    ends: Annotated[tuple[Point, Point] | None, Field(description="Of the stretch of ruler that was read.")]
    length_mm: Annotated[float | None, Field(description="Of that stretch.")]


@dataclass(frozen=True)
class OtherLesion:
    at: Annotated[Point, Field(description="Send this as `at` to outline and measure the lesion.")]
    outlines: Outlines = field(repr=False)
    area_px: int


def _outlines(border: Border) -> list[list[Point]]:
    return [list(zip(*ring.T.tolist(), strict=True)) for ring in border.rings]


class AsJson:
    """Writes the fields of a reply, and none that a subclass adds."""

    _schema: ClassVar[TypeAdapter[Any]]

    def json(self) -> bytes:
        return self._schema.dump_json(self)

    def model_dump(self, **options: Any) -> dict[str, Any]:
        """What the service sends, as a dictionary. The options are pydantic's."""
        return dict(self._schema.dump_python(self, **options))

    def model_dump_json(self, **options: Any) -> str:
        return self._schema.dump_json(self, **options).decode()


@dataclass(frozen=True)
class Reply(AsJson):
    """A border, its measurements and where it came from."""

    image: ImageSize
    mask_png: Annotated[str, Field(description="Base64 PNG of the photo's size: 255 lesion, 0 skin.")] = field(
        repr=False
    )
    outlines: Outlines = field(repr=False)
    measurements: Measurements
    scale: ScaleUsed | None
    provenance: ProvenanceKind
    method: Method | None
    model: ModelIdentity | None
    style: Style | None
    threshold: Annotated[float | None, Field(description="The level at which the lesion map was really cut.")]
    points: Annotated[list[Point], Field(description="The points that the border was made to pass through.")]
    confidence: Annotated[
        float | None, Field(description="The Jaccard index to expect against an expert's border.", ge=0, le=1)
    ]
    needs_review: bool
    warnings: list[Caution]
    other_lesions: list[OtherLesion]

    @classmethod
    def of(cls, finding: Finding) -> Self:
        scale, provenance = finding.scale, finding.provenance
        return cls(
            image=ImageSize(*finding.photo.size),
            mask_png=base64.b64encode(mask_png(finding.border.runs)).decode(),
            outlines=_outlines(finding.border),
            measurements=finding.measurements,
            scale=ScaleUsed(scale.source, scale.ends, scale.length_mm) if scale else None,
            provenance=provenance.kind,
            method=provenance.method,
            model=provenance.model,
            style=provenance.style,
            threshold=provenance.threshold,
            points=list(provenance.points),
            confidence=finding.confidence,
            needs_review=finding.needs_review,
            warnings=list(finding.warnings),
            other_lesions=[
                OtherLesion(other.at, _outlines(other.border), other.border.runs.area)
                for other in finding.other_lesions
            ],
        )

    @property
    def png(self) -> bytes:
        return base64.b64decode(self.mask_png)

    @property
    def mask(self) -> Mask:
        """uint8 (height, width): 255 lesion, 0 skin."""
        return np.asarray(cv2.imdecode(np.frombuffer(self.png, np.uint8), cv2.IMREAD_GRAYSCALE))

    @classmethod
    def model_validate(cls, values: object) -> Self:
        return cls(**vars(cls._schema.validate_python(values)))

    @classmethod
    def model_validate_json(cls, text: str | bytes) -> Self:
        return cls(**vars(cls._schema.validate_json(text)))


Reply._schema = TypeAdapter(Reply)
