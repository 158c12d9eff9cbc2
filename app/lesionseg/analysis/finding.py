"""All that is known of one lesion in one photo. Every format is written from this."""

from dataclasses import dataclass, field
from typing import Literal

from lesionseg.analysis.measurements import Measurements
from lesionseg.analysis.warnings import NEED_REVIEW, Caution
from lesionseg.imaging.arrays import Floats, Mask, Spacing
from lesionseg.imaging.border import Border
from lesionseg.options import Method, Point, ProvenanceKind, Style
from lesionseg.reading import Photo

ScaleSource = Literal["request", "dicom", "ruler"]


@dataclass(frozen=True)
class Scale:
    source: ScaleSource
    spacing: Spacing
    ends: tuple[Point, Point] | None = None  # of the stretch of ruler that was read
    length_mm: float | None = None  # of that stretch


@dataclass(frozen=True)
class ModelIdentity:
    """The checksum covers all that decides the model's borders."""

    name: str
    sha256: str


@dataclass(frozen=True)
class Provenance:
    """Who made the border. Only a drawn one has no method and model."""

    kind: ProvenanceKind
    method: Method | None = None
    model: ModelIdentity | None = None
    style: Style | None = None
    threshold: float | None = None  # the level at which the lesion map was really cut
    points: tuple[Point, ...] = ()  # that the border was made to pass through

    def __post_init__(self) -> None:
        if (self.kind != "drawn") != bool(self.method and self.model):
            raise ValueError("a border names its method and model unless it was drawn")


@dataclass(frozen=True, eq=False)
class OtherLesion:
    at: Point  # asking for this place outlines the lesion
    border: Border


@dataclass(frozen=True, eq=False)
class Finding:
    photo: Photo = field(repr=False)
    border: Border = field(repr=False)
    measurements: Measurements
    scale: Scale | None
    provenance: Provenance
    confidence: float | None = None  # None where the border is not a model's as it drew it
    warnings: tuple[Caution, ...] = ()
    other_lesions: tuple[OtherLesion, ...] = field(default=(), repr=False)
    lesion_map: Floats | None = field(default=None, repr=False)  # 0..1, of any resolution; its edges are the photo's

    @property
    def needs_review(self) -> bool:
        reviewed = self.provenance.kind in ("checked", "corrected")
        return not reviewed and any(warning.code in NEED_REVIEW for warning in self.warnings)

    @property
    def mask(self) -> Mask:
        """uint8 (height, width): 255 lesion, 0 skin."""
        return self.border.runs.drawn()
