"""Random changes of framing, colour and camera, so that a network travels to other clinics."""

import cv2
import numpy as np
from numpy.random import Generator

from lesionseg.imaging.arrays import Floats, Pixels
from lesionseg_training.data.artefacts import add_hair, add_ink, add_ruler, add_vignette
from lesionseg_training.data.examples import Example

BARE_SKIN_CHANCE = 0.05
FILL_FRAME_CHANCE = 0.15
ARTEFACT_CHANCES = ((add_ink, 0.07), (add_hair, 0.18), (add_ruler, 0.08), (add_vignette, 0.15))
BARE_SKIN_MARGIN_PX = 12


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _warped(
    example: Example, size: tuple[int, int], centre: Floats, zoom: float, rng: Generator, turn_chance: float = 0.5
) -> Example:
    """A flipped, turned and slightly stretched view of `size`, with `centre` in its middle."""
    angle = rng.uniform(-np.pi, np.pi) if rng.random() < turn_chance else rng.normal(0, 0.1)
    stretch = _log_uniform(rng, 0.87, 1.15)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * rng.choice([-1, 1], 2) * np.array([stretch, 1 / stretch]) * zoom
    matrix = np.column_stack([linear, (np.array(size) - 1) / 2 - linear @ centre])
    return Example(
        cv2.warpAffine(example.pixels, matrix, size, borderMode=cv2.BORDER_REFLECT),
        cv2.warpAffine(example.target, matrix, size, borderMode=cv2.BORDER_REFLECT),
    )


def _bare_skin(example: Example, rng: Generator) -> Example | None:
    """A random part of the photo that keeps clear of the lesion, if a few tries find one."""
    height, width = example.target.shape
    margin = BARE_SKIN_MARGIN_PX
    for _ in range(12):
        w, h = int(width * rng.uniform(0.25, 0.6)), int(height * rng.uniform(0.25, 0.9))
        x, y = rng.integers(0, width - w), rng.integers(0, height - h)
        around = example.target[max(0, y - margin) : y + h + margin, max(0, x - margin) : x + w + margin]
        if around.max() < 32:
            return Example(example.pixels[y : y + h, x : x + w], np.zeros((h, w), np.uint8))
    return None


def _reframed(example: Example, rng: Generator) -> Example:
    size = example.target.shape[::-1]
    chance = rng.random()
    if chance < BARE_SKIN_CHANCE and (skin := _bare_skin(example, rng)):
        return _warped(skin, size, np.array(skin.target.shape[::-1]) / 2, _log_uniform(rng, 1, 3.5), rng)
    left, top, width, height = cv2.boundingRect((example.target > 127).astype(np.uint8))
    if chance > 1 - FILL_FRAME_CHANCE and width:
        zoom = rng.uniform(0.75, 1.25) * np.sqrt(size[0] * size[1] / (width * height))
        centre = np.array([left + width / 2, top + height / 2]) + rng.normal(0, 0.05, 2) * (width, height)
        return _warped(example, size, centre, float(np.clip(zoom, 1, 2.8)), rng)
    centre = np.array(size) * (0.5 + rng.normal(0, 0.05, 2))
    return _warped(example, size, centre, _log_uniform(rng, 0.8, 1.4), rng)


def _recoloured(pixels: Pixels, rng: Generator) -> Pixels:
    saturation = 0 if rng.random() < 0.02 else _log_uniform(rng, 0.75, 1.3)
    pixels = cv2.transform(pixels, np.eye(3) * saturation + (1 - saturation) / 3)
    mean = np.mean(cv2.mean(pixels)[:3]) / 255
    levels = (np.linspace(0, 1, 256)[:, None] - mean) * _log_uniform(rng, 0.7, 1.3) + mean
    levels = np.clip(levels, 0, 1) ** _log_uniform(rng, 0.75, 1.35) * _log_uniform(rng, 0.85, 1.15)
    levels = levels * np.exp(rng.normal(0, 0.05 if saturation else 0, 3))
    if rng.random() < 0.1:  # more melanin, which absorbs blue most
        levels = levels * np.exp(-rng.uniform(0.2, 0.7) * np.array([0.7, 1.1, 1.45]))
    return cv2.LUT(pixels, np.clip(levels * 255 + 0.5, 0, 255).astype(np.uint8).reshape(256, 1, 3))


def _unevenly_lit(pixels: Pixels, rng: Generator) -> Pixels:
    light = rng.normal(1, 0.08, (3, 3)).astype(np.float32)
    gain = cv2.resize(light, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return cv2.multiply(pixels, cv2.merge([gain] * 3), dtype=cv2.CV_8U)


def _through_another_camera(pixels: Pixels, rng: Generator) -> Pixels:
    if rng.random() < 0.5:  # a negative amount blurs
        amount = rng.uniform(-1, 1.2)
        blurred = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 1.4))
        pixels = cv2.addWeighted(pixels, 1 + amount, blurred, -amount, 0)
    if rng.random() < 0.2:
        noise = rng.standard_normal(pixels.shape[:2], np.float32) * rng.uniform(1, 4)
        pixels = cv2.add(pixels, cv2.merge([noise] * 3), dtype=cv2.CV_8U)
    if rng.random() < 0.2:
        encoded = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))])[1]
        pixels = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
    return pixels


def gently_augmented(example: Example, rng: Generator) -> Example:
    """Mostly as photos really come: their framing and colour hint at how an expert will draw."""
    if rng.random() < 0.25:
        return augmented(example, rng)
    size = example.target.shape[::-1]
    view = _warped(
        example, size, np.array(size) * (0.5 + rng.normal(0, 0.02, 2)), _log_uniform(rng, 0.95, 1.15), rng, 0
    )
    return Example(_through_another_camera(view.pixels, rng), view.target)


def augmented(example: Example, rng: Generator) -> Example:
    view = _reframed(example, rng)
    pixels = _recoloured(view.pixels, rng) if rng.random() < 0.8 else view.pixels
    if rng.random() < 0.2:
        pixels = _unevenly_lit(pixels, rng)
    for add, chance in ARTEFACT_CHANCES:
        if rng.random() < chance:
            add(pixels, view.target, rng)
    return Example(_through_another_camera(pixels, rng), view.target)
