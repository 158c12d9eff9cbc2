"""Named recipes: everything that decides a training run, apart from its data."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from lesionseg.methods.cards import ONE_HEAD_STYLES, Blend, Postprocessing
from lesionseg.methods.channels import PAPER_CHANNELS, Channel
from lesionseg.methods.framing import Framing
from lesionseg.options import Style

FINE_TUNING_EPOCHS = 12
FINE_TUNING_STEPS = (100, 3000)  # at least and at most
FINE_TUNING_RATE = 0.3  # of the original learning rate

ALL_MASKS = "all"  # the head that learns from every mask; each other head is named after its group of masks
GROUP_HEADS = ("traced_early", "traced_late", "polygon_early", "polygon_late")


def _mean_of(*heads: str) -> Blend:
    return Blend(heads=dict.fromkeys(heads, 1 / len(heads)))


SINGLE_STYLES = {style: Blend(heads={ALL_MASKS: 1}, offset=blend.offset) for style, blend in ONE_HEAD_STYLES.items()}
GROUP_STYLES: dict[Style, Blend] = {
    "tight": _mean_of("traced_early", "traced_late"),
    "balanced": _mean_of(ALL_MASKS),
    "wide": _mean_of("polygon_late", ALL_MASKS),
}


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Dinov2(_Part):
    """How much of DINOv2-small is kept, and the U-Net around it."""

    patches: tuple[int, int] = (12, 9)  # across and down
    tapped_blocks: tuple[int, ...] = (1, 2, 4, 5)  # these feed the decoder; the encoder ends with the last
    frozen_blocks: int = 1
    detail_widths: tuple[int, int, int] = (16, 16, 32)  # of the convolutional path, at 1/2, 1/4 and 1/8 size
    bottom_widths: tuple[int, int] = (96, 64)
    rising: tuple[tuple[int, int], ...] = ((32, 3), (16, 3), (16, 1))  # width and kernel, from 1/8 size up
    last_kernel: int | None = None  # of one more convolution before the heads


class Recipe(_Part):
    description: str
    network: Literal["dinov2", "mobilenet", "paper"]
    dinov2: Dinov2 | None = None
    heads: tuple[str, ...] = (ALL_MASKS,)
    framing: Framing = Framing(width=256, height=192, channels=("rgb", *PAPER_CHANNELS))
    steps: int = Field(gt=0)
    batch: int = 8
    learning_rate: float = 1e-3
    schedule: Literal["cosine", "constant"] = "cosine"
    jaccard_loss: bool = True  # beside cross entropy
    augmentation: Literal["full", "flips"] = "full"
    mild_share: float = Field(default=0, ge=0, le=1)  # the last part of the steps, in which most views stay plain
    settling_steps: int = Field(default=0, ge=0)  # more steps: a second, lower cycle, with every group as often
    pretrained: bool = True
    bfloat16: bool = False  # where the CPU has it; it helps dense layers and slows depthwise ones
    seed: int = Field(default=0, ge=0)
    int8: bool = False  # for the dense layers
    postprocessing: Postprocessing = Postprocessing(min_peak=0.9)
    styles: dict[Style, Blend] = SINGLE_STYLES
    tunes_threshold: bool = True  # and the style; without it, the model serves all ways of drawing alike

    @property
    def working_px(self) -> int:
        """The shorter side at which to read a photo. A padded one is as long as the frame, and taken as 4:3."""
        return self.framing.height if self.framing.fit == "stretch" else max(192, self.framing.width * 3 // 4)

    @property
    def all_steps(self) -> int:
        return self.steps + self.settling_steps

    def but(self, **changes: Any) -> Self:
        return self.model_validate(self.model_dump() | changes)

    def for_fine_tuning(self, photos: int) -> Self:
        least, most = FINE_TUNING_STEPS
        return self.but(
            description=f"{self.description}, fine-tuned",
            steps=min(max(FINE_TUNING_EPOCHS * photos // self.batch, least), most),
            learning_rate=self.learning_rate * FINE_TUNING_RATE,
            settling_steps=0,
            tunes_threshold=True,
        )


def _paper(name: str, channels: tuple[Channel, ...], processed: bool) -> Recipe:
    return Recipe(
        description=f"Algorithm {name} of Lin et al. 2017, for comparison with the paper",
        network="paper",
        framing=Framing(width=250, height=250, fit="pad", margin=46, channels=channels),
        steps=10_000,
        batch=1,
        learning_rate=2e-4,
        schedule="constant",
        jaccard_loss=False,
        augmentation="flips",
        pretrained=False,
        bfloat16=True,
        postprocessing=Postprocessing(fill_holes=processed, single_region=False),
        tunes_threshold=processed,
    )


_SMALL = Recipe(description="A small U-Net with a MobileNetV4 encoder", network="mobilenet", steps=2000)

RECIPES = {
    "default": Recipe(
        description="A U-Net on the first six blocks of DINOv2-small, with a head for each way of drawing",
        network="dinov2",
        dinov2=Dinov2(),
        heads=(*GROUP_HEADS, ALL_MASKS),
        styles=GROUP_STYLES,
        steps=6400,
        batch=16,
        learning_rate=1.5e-3,
        mild_share=0.25,
        settling_steps=1300,
        bfloat16=True,
        int8=True,
        tunes_threshold=False,
    ),
    "fast": _SMALL.but(steps=8000),
    "ablation-with": _SMALL,
    "ablation-without": _SMALL.but(framing=Framing(width=256, height=192, channels=("rgb",))),
    "tiny": _SMALL.but(
        description="A minute's training with no download, to try the tools",
        heads=(*GROUP_HEADS, ALL_MASKS),
        styles=GROUP_STYLES,
        framing=Framing(width=128, height=96, channels=("rgb", *PAPER_CHANNELS)),
        steps=200,
        learning_rate=3e-3,
        pretrained=False,
    ),
    "paper-1a": _paper("1A", ("rgb",), processed=False),
    "paper-1b": _paper("1B", PAPER_CHANNELS, processed=True),
}
