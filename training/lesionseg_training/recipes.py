"""Named recipes: everything that decides a training run, apart from its data."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from lesionseg.methods.cards import Postprocessing, Views
from lesionseg.methods.channels import PAPER_CHANNELS, Channel
from lesionseg.methods.framing import Framing

FINE_TUNING_EPOCHS = 12
FINE_TUNING_STEPS = (100, 3000)  # at least and at most
FINE_TUNING_RATE = 0.3  # of the original learning rate


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    description: str
    network: Literal["dinov2", "mobilenet", "paper"]
    framing: Framing = Framing(width=256, height=192, channels=("rgb", *PAPER_CHANNELS))
    steps: int = Field(gt=0)
    settling_steps: int = Field(default=0, ge=0)  # the last of `steps`: a second, lower cycle on almost plain photos
    batch: int = 8
    learning_rate: float = 1e-3
    pretrained: bool = True
    bfloat16: bool = False  # where the CPU has it; it helps dense layers and slows depthwise ones
    seed: int = Field(default=0, ge=0)
    int8: bool = False  # for the dense layers
    postprocessing: Postprocessing = Postprocessing(min_peak=0.9, faint_boost=0.8, full_boost_share=0.2)
    views: Views = Views()
    tunes_threshold: bool = True

    def but(self, **changes: object) -> "Recipe":
        return Recipe.model_validate(self.model_dump() | changes)

    def for_fine_tuning(self, photos: int) -> "Recipe":
        least, most = FINE_TUNING_STEPS
        return self.but(
            description=f"{self.description}, fine-tuned",
            steps=min(max(FINE_TUNING_EPOCHS * photos // self.batch, least), most),
            settling_steps=0,
            learning_rate=self.learning_rate * FINE_TUNING_RATE,
        )


def _paper(name: str, channels: tuple[Channel, ...], processed: bool) -> Recipe:
    return Recipe(
        description=f"Algorithm {name} of Lin et al. 2017, for comparison with the paper",
        network="paper",
        framing=Framing(width=250, height=250, fit="pad", margin=46, channels=channels),
        steps=10_000,
        batch=1,
        learning_rate=2e-4,
        pretrained=False,
        bfloat16=True,
        postprocessing=Postprocessing(fill_holes=processed, single_region=False),
        tunes_threshold=processed,
    )


_SMALL = Recipe(description="A small U-Net with a MobileNetV4 encoder", network="mobilenet", steps=2000)

RECIPES = {
    "default": Recipe(
        description="A U-Net with a DINOv2-small encoder",
        network="dinov2",
        steps=4240,
        settling_steps=640,
        views=Views(softened=True, turned_too=True),
        bfloat16=True,
        int8=True,
    ),
    "fast": _SMALL.but(steps=8000),
    "ablation-with": _SMALL,
    "ablation-without": _SMALL.but(framing=Framing(width=256, height=192, channels=("rgb",))),
    "tiny": _SMALL.but(
        description="A minute's training with no download, to try the tools",
        framing=Framing(width=128, height=96, channels=("rgb", *PAPER_CHANNELS)),
        steps=200,
        learning_rate=3e-3,
        pretrained=False,
    ),
    "paper-1a": _paper("1A", ("rgb",), processed=False),
    "paper-1b": _paper("1B", PAPER_CHANNELS, processed=True),
}
