"""Random framings of a photo: turned, zoomed, bare of its lesion, or with another photo's lesion laid on it."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from lesionseg.imaging.arrays import Floats, Size
from lesionseg.imaging.resizing import resized
from lesionseg_training.data.examples import Example

BARE_SKIN_MARGIN_SHARE = 0.05  # of the longer side
GRAFT_WIDTH_SHARES = (0.02, 0.25)  # of the frame's width


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def size_of(example: Example) -> Floats:
    return np.array(example.target.shape[::-1], float)


def warped(example: Example, size: Size, centre: Floats, scale: Floats, rng: Generator, turn: bool) -> Example:
    """A flipped and slightly stretched view of `size`, with `centre` in its middle, enlarged by `scale` (x, y)."""
    angle = rng.uniform(-np.pi, np.pi) if turn else rng.normal(0, 0.08)
    stretch = log_uniform(rng, 0.9, 1.11)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    over = 2 if scale.min() < 0.45 else 1  # a warp does not average, so a strong reduction is made in two steps
    linear = rotation * rng.choice([-1, 1], 2) * (stretch, 1 / stretch) * scale * over
    large = (size[0] * over, size[1] * over)
    matrix = np.column_stack([linear, (np.array(large) - 1) / 2 - linear @ centre])
    pixels, target = (
        resized(cv2.warpAffine(image, matrix, large, borderMode=cv2.BORDER_REFLECT), size)
        for image in (example.pixels, example.target)
    )
    return replace(example, pixels=pixels, target=target)


def whole(example: Example, size: Size, rng: Generator, zoom: float, shift: float, turn: bool) -> Example:
    centre = size_of(example) * (0.5 + rng.normal(0, shift, 2))
    return warped(example, size, centre, size / size_of(example) * zoom, rng, turn)


def close_up(example: Example, size: Size, rng: Generator) -> Example:
    """Zoomed on the lesion, until it takes anything from half of the frame to more than all of it."""
    left, top, width, height = cv2.boundingRect((example.target > 127).view(np.uint8))
    if not width:
        return whole(example, size, rng, 1, 0, True)
    zoom = np.clip(rng.uniform(0.55, 1.25) * np.sqrt(example.target.size / (width * height)), 1, 4)
    centre = np.array([left + width / 2, top + height / 2]) + rng.normal(0, 0.05, 2) * (width, height)
    return warped(example, size, centre, size / size_of(example) * zoom, rng, rng.random() < 0.5)


def bare_skin(example: Example, size: Size, rng: Generator) -> Example | None:
    """A random part of the photo that keeps clear of the lesion, if a few tries find one. It has no group."""
    height, width = example.target.shape
    margin = round(BARE_SKIN_MARGIN_SHARE * width)
    for _ in range(12):
        w, h = int(width * rng.uniform(0.25, 0.6)), int(height * rng.uniform(0.25, 0.95))
        x, y = rng.integers(0, width - w), rng.integers(0, height - h)
        if example.target[max(0, y - margin) : y + h + margin, max(0, x - margin) : x + w + margin].max() < 32:
            skin = Example(example.pixels[y : y + h, x : x + w], np.zeros((h, w), np.uint8))
            scale = np.full(2, size[0] / width * log_uniform(rng, 1, 3.5))
            return warped(skin, size, size_of(skin) / 2, scale, rng, rng.random() < 0.5)
    return None


def grafted(example: Example, skin: Example, rng: Generator) -> Example | None:
    """The lesion, made small, as a stain on other skin: it absorbs there what it absorbed on its own.

    None where the frame cuts the lesion, or leaves too little skin around it to tell its colour.
    """
    left, top, width, height = cv2.boundingRect((example.target > 127).view(np.uint8))
    rows, columns = example.target.shape
    if min(left, top, columns - left - width, rows - top - height) < max(1, 0.15 * max(width, height)):
        return None
    size = (skin.target.shape[1], skin.target.shape[0])
    across = log_uniform(rng, *GRAFT_WIDTH_SHARES) * size[0]
    scale = across / max(width, height)
    small = (max(8, round(columns * scale)), max(8, round(rows * scale)))
    pixels, target = resized(example.pixels, small).astype(np.float32), resized(example.target, small)
    outside = cv2.distanceTransform((target < 128).view(np.uint8), cv2.DIST_L2, 3) / (0.15 * across + 1)
    around = (outside > 0.6) & (outside < 1.4)
    if not around.any():
        return None
    absorbed = np.log((np.median(pixels[around], axis=0) + 4) / (pixels + 4)) * rng.uniform(0.6, 1.2)
    absorbed *= np.clip((1 - outside) * 1.5, 0, 1)[..., None]
    place = np.array(size) * np.clip(0.5 + rng.normal(0, 0.15, 2), 0.1, 0.9)
    centre = np.array([left + width / 2, top + height / 2]) * small / (columns, rows)
    matrix = cv2.getRotationMatrix2D(centre.tolist(), rng.uniform(0, 360), 1)
    matrix[:, 2] += place - centre
    stained = skin.pixels * np.exp(-cv2.warpAffine(absorbed.astype(np.float32), matrix, size))
    return replace(example, pixels=cv2.convertScaleAbs(stained), target=cv2.warpAffine(target, matrix, size))


def with_even_oval(skin: Example, rng: Generator) -> Example:
    """A lesion with no structure at all, anywhere in the frame, as a blue naevus or a blood spot can be."""
    size = size_of(skin)
    axes = size[0] * log_uniform(rng, 0.05, 0.55) * np.array([1, rng.uniform(0.5, 1)])
    target = np.zeros_like(skin.target)
    oval = ((size * rng.uniform(0.15, 0.85, 2)).tolist(), axes.tolist(), rng.uniform(0, 180))
    cv2.ellipse(target, oval, 255, cv2.FILLED, cv2.LINE_AA)
    cover = cv2.GaussianBlur(target, (0, 0), log_uniform(rng, 0.4, 1 + axes[1] / 20))[..., None] / np.float32(255)
    colour = np.array(cv2.mean(skin.pixels)[:3]) * np.exp(
        -rng.uniform(0.5, 2) * rng.uniform((0.6, 0.9, 0.8), (1, 1.2, 1.4))
    )
    return Example(cv2.convertScaleAbs(skin.pixels * (1 - cover) + colour.astype(np.float32) * cover), target)
