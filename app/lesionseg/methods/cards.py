"""model.json: all that serving knows of a model. docs/models.md describes the format."""

from typing import Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, model_validator

from lesionseg.methods.framing import Framing

Method: TypeAlias = Literal["unet", "clustering"]

CARD_FILE, NETWORK_FILE = "model.json", "model.onnx"
WEIGHTS_FILE = "weights.npz"  # for further training; serving never reads it


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Views(_Part):
    """How the network is shown a photo when it is served."""

    softened: bool = False
    turned_too: bool = False


class Postprocessing(_Part):
    fill_holes: bool = True
    single_region: bool = True
    min_peak: float = Field(default=0, ge=0, lt=1)  # a map that is nowhere this sure shows no lesion
    faint_boost: float = Field(default=0, ge=0)  # added to the logits of a faint lesion
    full_boost_share: float = Field(default=0, ge=0, le=1)  # of the frame: a smaller lesion gets less of the boost


class Calibration(_Part):
    """confidence = logistic(intercept + the weighted signs of `analysis.confidence`)."""

    intercept: float = 0
    weights: dict[str, float] = {}
    review_below: float = Field(default=1, ge=0, le=1)


class Card(_Part):
    format_version: Literal[1] = 1
    method: Method
    description: str = ""
    input: Framing | None = None  # for unet
    views: Views = Views()  # for unet
    sha256: str | None = None  # of model.onnx, for unet
    algorithm: Literal["refined", "paper"] | None = None  # for clustering
    threshold: float = Field(default=0.5, gt=0, lt=1)
    postprocessing: Postprocessing = Postprocessing()
    confidence: Calibration = Calibration()
    training: dict[str, Any] = {}
    scores: dict[str, dict[str, int | float | None]] = {}

    @model_validator(mode="after")
    def _fits_its_method(self) -> Self:
        if self.method == "unet" and not (self.input and self.sha256):
            raise ValueError("a unet model needs input and sha256")
        if self.method == "clustering" and not self.algorithm:
            raise ValueError("a clustering model needs algorithm")
        return self

    def behaviour(self) -> dict[str, Any]:
        """The parts that decide results."""
        return self.model_dump(mode="json", exclude={"description", "training", "scores"})
