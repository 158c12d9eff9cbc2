"""model.json: all that serving knows of a model. docs/models.md describes the format."""

from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from lesionseg.methods.clustering_settings import ClusteringSettings
from lesionseg.methods.framing import Framing
from lesionseg.methods.prediction import ONLY_HEAD
from lesionseg.options import Method, Style

CARD_FILE, NETWORK_FILE = "model.json", "model.onnx"
WEIGHTS_FILE = "weights.npz"  # for further training; serving never reads it


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Outputs(_Part):
    """The network's outputs by name: maps of lesion logits, and single numbers."""

    heads: tuple[str, ...] = ()
    features: tuple[str, ...] = ()


class Blend(_Part):
    """A style's lesion logits: the weighted sum of some heads, plus an offset."""

    heads: dict[str, float] = Field(default={ONLY_HEAD: 1}, min_length=1)
    offset: float = 0


ONE_HEAD_STYLES: dict[Style, Blend] = {"tight": Blend(offset=-0.8), "balanced": Blend(), "wide": Blend(offset=1.0)}


class Postprocessing(_Part):
    fill_holes: bool = True
    single_region: bool = True
    min_peak: float = Field(default=0, ge=0, lt=1)  # a map that is nowhere this sure shows no lesion
    min_region_share: float = Field(default=3e-4, ge=0)  # of the frame: a smaller speck is not taken for a lesion
    rival_share: float = Field(default=0.1, ge=0)  # of the kept region's weight: a smaller one is not warned of
    zoom_below_share: float = Field(default=0.12, ge=0, le=0.3)  # of the longer side, for a lesion chosen with `at`


class Correction(_Part):
    """How points move a border: see `analysis.points`. Lengths are in radii of the lesion."""

    logit_weight: float = Field(default=0.3, ge=0)
    logit_limit: float = Field(default=3.5, gt=0)
    distance_weight: float = Field(default=6, gt=0)
    everywhere: float = Field(default=0.3, ge=0)  # this and the next three are variances of the border's error
    near: float = Field(default=1, gt=0)
    far: float = Field(default=1.5, ge=0)
    sector: float = Field(default=1.9, ge=0)
    agreeing: float = Field(default=3, ge=0)  # added to `everywhere` for each point after the third, if all pull alike
    near_radii: float = Field(default=0.08, gt=0)
    far_radii: float = Field(default=1.2, gt=0)
    sector_radians: float = Field(default=0.4, gt=0)
    reach_gain: float = Field(default=1.5, ge=0)  # the radius grows by this much of the farthest point's distance


class Calibration(_Part):
    """confidence = logistic(intercept + the weighted features of `analysis.confidence`)."""

    intercept: float = 0
    weights: dict[str, float] = {}
    review_below: float = Field(default=1, ge=0, le=1)


class Format1(_Part):
    """The steps that only networks of format 1 take: see `methods.format1`."""

    softened: bool = False
    turned_too: bool = False
    faint_boost: float = Field(default=0, ge=0)
    full_boost_share: float = Field(default=0, ge=0, le=1)


class Card(_Part):
    format_version: Literal[2] = 2
    method: Method
    description: str = ""
    working_px: int = Field(default=192, ge=32, le=2048)  # the shorter side at which a photo is read
    input: Framing | None = None  # for unet
    outputs: Outputs = Outputs()  # for unet
    sha256: str | None = None  # of model.onnx, for unet
    format_1: Format1 | None = None  # for unet
    clustering: ClusteringSettings | None = None  # for the refined clustering; the paper's has none
    styles: dict[Style, Blend] = ONE_HEAD_STYLES
    style: Style = "balanced"
    threshold: float = Field(default=0.5, gt=0, lt=1)
    postprocessing: Postprocessing = Postprocessing()
    correction: Correction = Correction()
    confidence: Calibration = Calibration()
    training: dict[str, Any] = {}
    scores: dict[str, dict[str, int | float | None]] = {}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.method == "unet" and not (self.input and self.sha256 and (self.outputs.heads or self.format_1)):
            raise ValueError("a unet model needs input, outputs and sha256")
        if self.styles.keys() != set(get_args(Style)):
            raise ValueError("styles needs tight, balanced and wide")
        heads = self.outputs.heads or (ONLY_HEAD, *(["region"] if self.clustering else []))
        if unknown := {head for blend in self.styles.values() for head in blend.heads}.difference(heads):
            raise ValueError(f"styles names heads that the model lacks: {', '.join(sorted(unknown))}")
        return self

    def behaviour(self) -> dict[str, Any]:
        """The parts that decide results."""
        return self.model_dump(mode="json", exclude={"description", "training", "scores"})
