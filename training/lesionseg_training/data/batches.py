"""The batch for each step. It depends on the seed and the step alone, so a resumed run sees what it would have."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats
from lesionseg_training.data.augment import as_small_copy, augmented
from lesionseg_training.data.examples import Example
from lesionseg_training.recipes import ALL_MASKS, Recipe

FLIPPED_VIEWS = 4  # each photo as it is, flipped either way, and turned by 180 degrees: the paper's 1,800 become 7,200
GROUP_EVENNESS = 0.7  # 0 takes every photo as often, 1 every group; a small group would then be learnt by heart
SMALL_COPY_CHANCE = 0.35  # while settling
PSEUDO_LABELLED_CHANCE = 0.08
PSEUDO_LABELLED_SKIN_CHANCE = 0.5  # that such a photo lends the skin for a view that needs some


class Batch(NamedTuple):
    inputs: Floats
    targets: Floats
    head_weights: Floats  # (photos, heads); each row sums to 1


@lru_cache(2)
def _order(count: int, seed: int, epoch: int) -> list[int]:
    order: list[int] = np.random.default_rng([seed, 0, epoch]).permutation(count).tolist()
    return order


def _head_weights(group: str, heads: Sequence[str], known: set[str]) -> Floats:
    """A head whose own group is missing learns from the other masks of its way, or failing those from all."""
    ways = {name.partition("_")[0] for name in known}

    def weight(head: str) -> float:
        way = head.partition("_")[0]
        if head == ALL_MASKS or way not in ways:
            return 0.5
        return head.startswith(group) or (head not in known and group.startswith(way))

    weights = np.array([weight(head) for head in heads], np.float32)
    return np.asarray(weights / weights.sum())


def stacked(examples: Sequence[Example], recipe: Recipe, known: set[str]) -> Batch:
    return Batch(
        np.stack([recipe.framing.input_for(example.pixels) for example in examples]),
        np.stack([recipe.framing.target_for(example.target) for example in examples])[..., None],
        np.stack([_head_weights(example.group, recipe.heads, known) for example in examples]),
    )


def _flipped(examples: list[Example], recipe: Recipe, position: int) -> Example:
    count = len(examples) * FLIPPED_VIEWS
    epoch, place = divmod(position, count)
    view, index = divmod(_order(count, recipe.seed, epoch)[place], len(examples))
    example = examples[index]
    if view == 0:
        return example
    return replace(example, pixels=cv2.flip(example.pixels, view - 2), target=cv2.flip(example.target, view - 2))


def _landscape(example: Example) -> Example:
    if example.target.shape[0] <= example.target.shape[1]:
        return example
    return replace(example, pixels=cv2.transpose(example.pixels), target=cv2.transpose(example.target))


def batch(examples: list[Example], recipe: Recipe, step: int, pseudo_labelled: Sequence[Example] = ()) -> Batch:
    sizes = Counter(example.group for example in examples)
    if recipe.augmentation == "flips":
        positions = range(step * recipe.batch, (step + 1) * recipe.batch)
        return stacked([_flipped(examples, recipe, position) for position in positions], recipe, set(sizes))
    rng = np.random.default_rng([recipe.seed, 1, step])
    settling = step >= recipe.steps
    chances = np.array([sizes[example.group] for example in examples]) ** -(1.0 if settling else GROUP_EVENNESS)
    size, mild = (recipe.framing.width, recipe.framing.height), step >= recipe.steps * (1 - recipe.mild_share)

    def drawn(pseudo_labelled_chance: float) -> Example:
        if pseudo_labelled and rng.random() < pseudo_labelled_chance:
            return _landscape(pseudo_labelled[int(rng.integers(len(pseudo_labelled)))])
        return _landscape(examples[rng.choice(len(examples), p=chances / chances.sum())])

    views = [
        augmented(drawn(PSEUDO_LABELLED_CHANCE), drawn(PSEUDO_LABELLED_SKIN_CHANCE), size, rng, mild)
        for _ in range(recipe.batch)
    ]
    if settling:
        views = [
            replace(view, pixels=as_small_copy(view.pixels, rng, 190)) if rng.random() < SMALL_COPY_CHANCE else view
            for view in views
        ]
    return stacked(views, recipe, set(sizes))
