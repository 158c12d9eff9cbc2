"""Fine-tuning a model folder of format 1: its recipe as today's."""

from typing import Any

from lesionseg_training.recipes import RECIPES, Dinov2, Recipe

_DINOV2 = Dinov2(
    patches=(16, 12),
    tapped_blocks=(2, 5, 8, 11),
    frozen_blocks=3,
    detail_widths=(16, 32, 32),
    bottom_widths=(128, 96),
    rising=((48, 3), (16, 3)),
    last_kernel=3,
)
_KEPT = ("description", "framing", "steps", "batch", "learning_rate", "pretrained", "bfloat16", "seed")


def recipe_of(stored: dict[str, Any]) -> Recipe:
    """The recipe that a model.json holds, in either format."""
    if "heads" in stored:
        return Recipe.model_validate(stored)
    paper = RECIPES["paper-1b" if stored.get("tunes_threshold", True) else "paper-1a"]
    like = {
        "dinov2": RECIPES["fast"].but(network="dinov2", dinov2=_DINOV2, int8=True),
        "mobilenet": RECIPES["fast"],
        "paper": paper,
    }
    return like[stored["network"]].but(**{name: stored[name] for name in _KEPT})
