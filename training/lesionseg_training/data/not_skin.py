"""Synthetic pictures that are not dermoscopic photos: heaps of things, pages, flat fields and miscoloured skin."""

import cv2
import numpy as np
from numpy.random import Generator

from lesionseg.imaging.arrays import Floats, Pixels
from lesionseg.imaging.resizing import resized
from lesionseg_training.data.views import log_uniform

SIZE = (256, 192)
_WRONG_ORDERS = ((1, 0, 2), (1, 2, 0), (2, 1, 0), (2, 0, 1))  # green or blue where the red should be


def _palette(rng: Generator) -> Floats:
    """Half of the palettes are as warm as wood, fur, food and faces are."""
    count = int(rng.integers(3, 12))
    hue = rng.normal(25, 14, count) if rng.random() < 0.5 else rng.uniform(0, 360) + rng.normal(0, 80, count)
    hsv = np.stack([hue % 360, rng.uniform(0, rng.uniform(0.3, 1), count), rng.uniform(0.08, 1, count)], -1)
    return np.asarray(cv2.cvtColor(hsv[None].astype(np.float32), cv2.COLOR_HSV2RGB)[0] * 255)


def _noise(rng: Generator, cells: int) -> Floats:
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), SIZE, interpolation=cv2.INTER_CUBIC)


def _fibres(rng: Generator) -> Floats:
    """Fur, grass or grain: noise that is drawn out along a bending direction."""
    y, x = np.indices(SIZE[::-1], np.float32)
    angle, noise = rng.uniform(0, np.pi) + 0.7 * _noise(rng, 4), _noise(rng, 170)
    along = (
        cv2.remap(noise, x + step * np.cos(angle), y + step * np.sin(angle), cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
        for step in range(-6, 7, 2)
    )
    return np.asarray(np.sum(list(along), axis=0) / 4)


def _heap(rng: Generator, photo: Pixels) -> Pixels:
    """Shapes of all sizes that hide one another: the dead leaves model, which has the statistics of everyday scenes."""
    palette = _palette(rng)
    canvas: Pixels = np.full((*SIZE[::-1], 3), palette[0], np.uint8)
    for radius in sorted((log_uniform(rng, 3, 110) for _ in range(round(log_uniform(rng, 12, 300)))), reverse=True):
        colour = (palette[rng.integers(len(palette))] * rng.uniform(0.7, 1.2)).tolist()
        box = (
            rng.uniform(0, SIZE).tolist(),
            (radius * rng.uniform(0.15, 2, 2)).tolist(),
            float(rng.choice([0, rng.uniform(0, 180)])),
        )
        if rng.random() < 0.5:
            cv2.ellipse(canvas, box, colour, cv2.FILLED, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(canvas, cv2.boxPoints(box).astype(np.int32), colour, cv2.LINE_AA)
    if rng.random() < 0.2:  # a drawing or a screen
        return canvas
    if rng.random() < 0.4:  # haze or dusk
        canvas = cv2.addWeighted(canvas, fade := rng.uniform(0.35, 0.9), np.full_like(canvas, palette[-1]), 1 - fade, 0)
    shade = np.exp(sum(rng.uniform(0, 0.2) * _noise(rng, cells) for cells in (3, 10, 40, 120)))
    furry = rng.random() < 0.3
    if furry:
        shade *= np.exp(rng.uniform(0.08, 0.25) * _fibres(rng))
    return cv2.convertScaleAbs(
        cv2.GaussianBlur(canvas, (0, 0), log_uniform(rng, 0.3, 5 if furry else 1.6)) * shade[..., None]
    )


def _page(rng: Generator, photo: Pixels) -> Pixels:
    paper = 255 - rng.uniform(0, 40) * rng.uniform(0.3, 1, 3)
    canvas, size = np.full((SIZE[1] * 2, SIZE[0] * 2, 3), paper, np.uint8), log_uniform(rng, 0.25, 1.2)
    for y in range(30, int(rng.integers(150, len(canvas))), round(size * rng.uniform(30, 60))):
        words = "".join(rng.choice(list("etaoinshrdlu   "), int(rng.uniform(10, 26) / size)))
        cv2.putText(canvas, words, (25, y), cv2.FONT_HERSHEY_SIMPLEX, size, rng.uniform(0, 70, 3).tolist())
    light = np.exp(rng.choice([0, 0.1]) * (_noise(rng, 3) - 1))[..., None]
    return np.asarray(cv2.convertScaleAbs(resized(canvas if rng.random() < 0.8 else ~canvas, SIZE) * light))


def _screenshot(rng: Generator, photo: Pixels) -> Pixels:
    """One or two pictures on a plain ground."""
    canvas = np.full((*SIZE[::-1], 3), rng.choice([0, 240, 255, 255]), np.uint8)
    for _ in range(rng.integers(1, 3)):
        width, height = (rng.uniform(0.3, 0.95, 2) * SIZE).astype(int).tolist()
        left, top = rng.integers(SIZE[0] - width), rng.integers(SIZE[1] - height)
        canvas[top : top + height, left : left + width] = resized(_heap(rng, photo), (width, height))
    return canvas


def _flat(rng: Generator, photo: Pixels) -> Pixels:
    """One colour, a lens cap or a blown-out flash."""
    if rng.random() < 0.6:
        return np.full((*SIZE[::-1], 3), _palette(rng)[0], np.uint8)
    return cv2.convertScaleAbs(photo, alpha=rng.uniform(0, 0.1), beta=float(rng.choice([0, 245])))


def _miscoloured(rng: Generator, photo: Pixels) -> Pixels:
    kind = rng.random()
    if kind < 0.25:
        return cv2.cvtColor(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if kind < 0.35:  # as red as the back of an eye
        return cv2.convertScaleAbs(photo * rng.uniform((0.9, 0.25, 0.05), (1.25, 0.5, 0.35)))
    if kind < 0.65:
        return np.ascontiguousarray(photo[..., _WRONG_ORDERS[rng.integers(len(_WRONG_ORDERS))]])
    hsv = cv2.cvtColor(photo.astype(np.float32), cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] * rng.uniform(0, 1) * (hsv[..., 0] < 90) + rng.uniform(90, 220)) % 360
    hsv[..., 1] = np.minimum(1, hsv[..., 1] * rng.uniform(1, 2) + 0.1)
    return cv2.convertScaleAbs(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB))


def not_skin(photo: Pixels, rng: Generator) -> Pixels:
    """Some are made from `photo`, which is dermoscopic and warm in colour."""
    makers = (_heap, _page, _screenshot, _flat, _miscoloured)
    return makers[rng.choice(len(makers), p=(0.5, 0.06, 0.08, 0.06, 0.3))](rng, resized(photo, SIZE))
