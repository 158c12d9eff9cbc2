"""The batch for each step. It depends on the seed and the step alone, so a resumed run sees what it would have."""

from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats
from lesionseg.methods.framing import Framing
from lesionseg_training.data.augment import augmented, gently_augmented
from lesionseg_training.data.examples import Example
from lesionseg_training.recipes import Recipe

PAPER_VIEWS = 4  # each photo as it is, flipped either way, and turned by 180 degrees: 1,800 become 7,200


@lru_cache(2)
def _order(count: int, seed: int, epoch: int) -> list[int]:
    order: list[int] = np.random.default_rng([seed, 0, epoch]).permutation(count).tolist()
    return order


def stacked(examples: Iterable[Example], framing: Framing) -> tuple[Floats, Floats]:
    inputs, targets = zip(*((framing.input_for(e.pixels), framing.target_for(e.target)) for e in examples), strict=True)
    return np.stack(inputs), np.stack(targets)[..., None]


def _flipped(example: Example, view: int) -> Example:
    if view == 0:
        return example
    return Example(cv2.flip(example.pixels, view - 2), cv2.flip(example.target, view - 2))


def batch(examples: list[Example], recipe: Recipe, step: int) -> tuple[Floats, Floats]:
    rng = np.random.default_rng([recipe.seed, 1, step])
    framing, as_in_paper = recipe.framing, recipe.network == "paper"
    count = len(examples) * (PAPER_VIEWS if as_in_paper else 1)
    augment = augmented if step < recipe.steps - recipe.settling_steps else gently_augmented
    chosen = []
    for position in range(step * recipe.batch, (step + 1) * recipe.batch):
        epoch, place = divmod(position, count)
        view, index = divmod(_order(count, recipe.seed, epoch)[place], len(examples))
        example = examples[index]
        if as_in_paper:
            chosen.append(_flipped(example, view))
        else:
            chosen.append(augment(Example(framing.scaled(example.pixels), framing.scaled(example.target)), rng))
    return stacked(chosen, framing)
