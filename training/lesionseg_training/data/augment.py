"""Random changes of framing, colour and camera, so that a network travels to other clinics."""

from dataclasses import replace

import cv2
import numpy as np
import simplejpeg
from numpy.random import Generator

from lesionseg.imaging.arrays import Pixels, Size
from lesionseg.imaging.resizing import resized
from lesionseg_training.data import views
from lesionseg_training.data.artefacts import add_hair, add_ink, add_ridges, add_ruler, add_vignette
from lesionseg_training.data.examples import Example
from lesionseg_training.data.views import log_uniform

FRAMING_CHANCES = {"bare": 0.05, "graft": 0.13, "oval": 0.015, "close": 0.19, "aside": 0.07, "whole": 0.545}
ARTEFACT_CHANCES = ((add_ridges, 0.08), (add_ink, 0.06), (add_hair, 0.15), (add_ruler, 0.08), (add_vignette, 0.15))
MILD_PLAIN_CHANCE = 0.6


def _reframed(example: Example, other: Example, size: Size, rng: Generator) -> Example:
    framing = rng.choice(list(FRAMING_CHANCES), p=list(FRAMING_CHANCES.values()))
    if framing in ("bare", "graft", "oval") and (skin := views.bare_skin(other, size, rng)):
        if framing == "bare":
            return skin
        if framing == "oval":
            return views.with_even_oval(skin, rng)
        if graft := views.grafted(example, skin, rng):
            return graft
    if framing == "close":
        return views.close_up(example, size, rng)
    shift = 0.18 if framing == "aside" else 0.05
    return views.whole(example, size, rng, log_uniform(rng, 0.8, 1.4), shift, rng.random() < 0.5)


def recoloured(pixels: Pixels, rng: Generator) -> Pixels:
    saturation = 0 if rng.random() < 0.02 else log_uniform(rng, 0.75, 1.3)
    pixels = cv2.transform(pixels, np.eye(3) * saturation + (1 - saturation) / 3)
    mean = np.mean(cv2.mean(pixels)[:3]) / 255
    levels = (np.linspace(0, 1, 256)[:, None] - mean) * log_uniform(rng, 0.7, 1.3) + mean
    levels = np.clip(levels, 0, 1) ** log_uniform(rng, 0.75, 1.35) * log_uniform(rng, 0.85, 1.15)
    levels = levels * np.exp(rng.normal(0, 0.05 if saturation else 0, 3))
    if saturation and rng.random() < 0.12:  # a lamp or a white balance far from neutral
        levels = levels * np.exp(-np.abs(rng.normal(0, 0.22, 3)))
    if rng.random() < 0.14:  # more melanin, which absorbs blue most
        levels = levels * np.exp(-rng.uniform(0.2, 0.95) * np.array([0.7, 1.1, 1.45]))
    return cv2.LUT(pixels, np.clip(levels * 255 + 0.5, 0, 255).astype(np.uint8).reshape(256, 1, 3))


def _unevenly_lit(pixels: Pixels, rng: Generator) -> Pixels:
    light = rng.normal(1, 0.08, (3, 3)).astype(np.float32)
    gain = cv2.resize(light, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return cv2.multiply(pixels, cv2.merge([gain] * 3), dtype=cv2.CV_8U)


def _through_another_camera(pixels: Pixels, rng: Generator) -> Pixels:
    if rng.random() < 0.6:  # a negative amount blurs
        amount = rng.uniform(-1, 0.9)
        blurred = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 1.4))
        pixels = cv2.addWeighted(pixels, 1 + amount, blurred, -amount, 0)
    if rng.random() < 0.2:
        noise = rng.standard_normal(pixels.shape[:2], np.float32) * rng.uniform(1, 4)
        pixels = cv2.add(pixels, cv2.merge([noise] * 3), dtype=cv2.CV_8U)
    if rng.random() < 0.3:
        encoded = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))])[1]
        pixels = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
    return pixels


def as_small_copy(pixels: Pixels, rng: Generator, least_width: int) -> Pixels:
    """As a JPEG of at most 256 pixels looks, which is how many data sets are passed on."""
    width = rng.uniform(least_width, 256)
    small = resized(pixels, (round(width), round(0.75 * width)))
    encoded = simplejpeg.encode_jpeg(small, int(rng.integers(60, 90)), colorsubsampling="420")
    return np.asarray(simplejpeg.decode_jpeg(encoded))


def augmented(example: Example, other: Example, size: Size, rng: Generator, mild: bool = False) -> Example:
    """A view of `size`. Some take their skin from the `other` photo.

    Most `mild` ones are as photos really come, since their framing and colour hint at how an expert will draw.
    """
    if mild and rng.random() < MILD_PLAIN_CHANCE:
        view = views.whole(example, size, rng, log_uniform(rng, 0.95, 1.15), 0.02, turn=False)
        return replace(view, pixels=_through_another_camera(view.pixels, rng))
    view = _reframed(example, other, size, rng)
    pixels = recoloured(view.pixels, rng) if rng.random() < 0.8 else view.pixels
    if rng.random() < 0.2:
        pixels = _unevenly_lit(pixels, rng)
    for add, chance in ARTEFACT_CHANCES:
        if rng.random() < chance:
            add(pixels, view.target, rng)
    return replace(view, pixels=_through_another_camera(pixels, rng))
