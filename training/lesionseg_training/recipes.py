"""Named recipes: everything that decides a training run, apart from its data."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from lesionseg.methods.channels import PAPER_CHANNELS, Channel
from lesionseg.methods.framing import Framing

RGB_AND_PAPER = Framing(width=256, height=192, channels=("rgb", *PAPER_CHANNELS))


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    network: Literal["dinov2", "mobilenet", "paper"]
    framing: Framing = RGB_AND_PAPER
    steps: int = Field(gt=0)
    batch: int = 8
    learning_rate: float = 1e-3
    pretrained: bool = True
    bfloat16: bool = False  # where the CPU has it; it helps dense layers and slows depthwise ones
    seed: int = 0


def _paper(*channels: Channel) -> Recipe:
    framing = Framing(width=250, height=250, fit="pad", margin=46, channels=channels)
    return Recipe(
        network="paper",
        framing=framing,
        steps=10_000,
        batch=1,
        learning_rate=2e-4,
        pretrained=False,
        bfloat16=True,
    )


RECIPES = {
    "paper-1a": _paper("rgb"),
    "paper-1b": _paper(*PAPER_CHANNELS),
    "dinov2": Recipe(network="dinov2", steps=3600, bfloat16=True),
    "mobilenet": Recipe(network="mobilenet", steps=12000),
    "ablation-with": Recipe(network="mobilenet", steps=2000),
    "ablation-without": Recipe(
        network="mobilenet", steps=2000, framing=RGB_AND_PAPER.model_copy(update={"channels": ("rgb",)})
    ),
}
