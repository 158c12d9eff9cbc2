"""Masks for unlabelled photos, drawn by the network in training, so that it also meets their skin and cameras."""

from collections.abc import Callable
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
from scipy.special import expit

from lesionseg.evaluation.drawing import Way
from lesionseg.imaging.arrays import Floats, Pixels
from lesionseg.methods.framing import enlarged
from lesionseg.runtime.files import replacing
from lesionseg_training.data.examples import Example
from lesionseg_training.recipes import Recipe

LABELLED_AT_SHARES = (0.35, 0.7)  # of the steps
MIN_AGREEMENT = 0.7  # the Jaccard index between the masks of a photo and of its turned copy
MAX_LESION_SHARE = 0.7


def labelling_step(recipe: Recipe, step: int) -> int | None:
    """The step whose network draws the masks that `step` learns from."""
    return max((at for share in LABELLED_AT_SHARES if (at := round(share * recipe.steps)) <= step), default=None)


def _masks(pixels: Pixels, predict: Callable[[Floats], Floats], recipe: Recipe) -> Floats:
    """A mask for each way of drawing. They are empty unless the network is sure of the photo."""
    inputs = recipe.framing.input_for(pixels)
    upright, turned = predict(np.stack([inputs, inputs[::-1, ::-1]]))
    turned = turned[::-1, ::-1]
    first, second = upright.mean(-1) > 0, turned.mean(-1) > 0
    sure = (first & second).sum() > MIN_AGREEMENT * (first | second).sum() and first.mean() < MAX_LESION_SHARE
    masks = []
    for way in get_args(Way):
        heads = [index for index, head in enumerate(recipe.heads) if head.startswith(way)] or [0]
        logits = recipe.framing.over_photo((upright + turned)[..., heads].mean(-1), pixels.shape)
        logits = enlarged(logits, recipe.framing.size_over(pixels.shape))
        masks.append(cv2.resize(np.rint(expit(logits) * 255 * sure).astype(np.uint8), pixels.shape[1::-1]))
    return np.stack(masks)


def pseudo_labelled(
    photos: list[Pixels], predict: Callable[[Floats], Floats], recipe: Recipe, file: Path
) -> list[Example]:
    """The masks are kept in `file`, so that a resumed run learns from the same ones."""
    if not file.exists():
        with replacing(file) as saving:
            np.savez_compressed(saving, *(_masks(pixels, predict, recipe) for pixels in photos))
    with np.load(file) as saved:
        return [
            Example(pixels, mask, way)
            for pixels, masks in zip(photos, saved.values(), strict=True)
            for way, mask in zip(get_args(Way), masks, strict=True)
            if mask.max() > 127
        ]
