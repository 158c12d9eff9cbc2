"""Things that lie on the skin or in the lens in real photos, painted in place onto a training photo."""

import cv2
import numpy as np
from numpy.random import Generator

from lesionseg.imaging.arrays import Floats, Mask, Pixels

_SUBPIXEL_BITS = 3


def _blend(pixels: Pixels, colour: Floats, cover: Mask, opacity: float) -> None:
    weight = cover.astype(np.float32) * np.float32(opacity / 255)
    paint = cv2.merge([np.full_like(cover, value) for value in colour])
    pixels[:] = cv2.blendLinear(paint, pixels, weight, 1 - weight)


def _stroke(cover: Mask, points: Floats, strength: int = 255, thickness: int = 1) -> None:
    fixed = np.rint(points * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(cover, [fixed], False, strength, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def _direction(angle: float | Floats) -> Floats:
    return np.array([np.cos(angle), np.sin(angle)])


def add_ridges(pixels: Pixels, target: Mask, rng: Generator) -> None:
    """The ridges of palms and soles, with a lesion's pigment gathered in the furrows between them."""
    y, x = np.indices(target.shape, np.float32)
    dx, dy = _direction(rng.uniform(0, np.pi)).tolist()
    bend = cv2.resize(rng.normal(0, 7, (3, 4)).astype(np.float32), target.shape[::-1], interpolation=cv2.INTER_CUBIC)
    ridge = 0.5 + 0.5 * np.cos((x * dx + y * dy + bend) * (2 * np.pi / rng.uniform(3.5, 14)))
    lesion = cv2.dilate(target, np.ones((3, 3), np.uint8))
    if lesion.mean() < 200:
        _blend(
            pixels,
            np.array(cv2.mean(pixels, cv2.bitwise_not(lesion)))[:3],
            (ridge * lesion).astype(np.uint8),
            rng.uniform(0, 0.95),
        )
    _blend(pixels, np.full(3, 235), (ridge * 255).astype(np.uint8), rng.uniform(0.02, 0.16))


def add_hair(pixels: Pixels, target: Mask, rng: Generator) -> None:
    size = np.array(target.shape[::-1])
    cover = np.zeros_like(target)
    along = np.linspace(-1, 1, 14)[:, None]
    combed = rng.uniform(0, np.pi)
    for _ in range(rng.integers(2, 36)):
        angle = combed + rng.normal(0, 0.7)
        reach, bend = (
            _direction(angle) * rng.uniform(20, 130),
            _direction(angle + np.pi / 2) * rng.normal(0, 25),
        )
        _stroke(cover, rng.uniform(0, size) + along * reach + along**2 * bend, int(rng.integers(90, 256)))
    colour = np.array([225, 220, 210]) if rng.random() < 0.15 else np.array([60, 42, 35]) * rng.uniform(0.2, 1.6)
    _blend(pixels, colour, cover, rng.uniform(0.5, 1))


def add_ink(pixels: Pixels, target: Mask, rng: Generator) -> None:
    """Dots and arcs of a surgical marker around the lesion."""
    left, top, width, height = cv2.boundingRect(target)
    centre = np.array([left + width / 2, top + height / 2])
    radii = np.array([width, height]) * rng.uniform(0.55, 0.9) + rng.uniform(8, 40)
    cover = np.zeros_like(target)
    for _ in range(rng.integers(1, 6)):
        angles = rng.uniform(0, 2 * np.pi) + np.linspace(0, rng.exponential(0.4), 8)
        _stroke(
            cover,
            centre + _direction(angles).T * radii + rng.normal(0, 1, (8, 2)),
            255,
            int(rng.integers(4, 14)),
        )
    grain = rng.uniform(0.5, 1, cover.shape) * (target < 128)
    colour = np.array([70, 35, 125]) * rng.uniform(0.3, 1.3) + rng.uniform(0, 25, 3)
    _blend(pixels, colour, cv2.GaussianBlur((cover * grain).astype(np.uint8), (0, 0), 1.0), rng.uniform(0.6, 1))


def add_ruler(pixels: Pixels, target: Mask, rng: Generator) -> None:
    size = np.array(target.shape[::-1])
    angle = rng.uniform(0, 2 * np.pi)
    along, across = _direction(angle), _direction(angle + np.pi / 2)
    spacing, ticks = rng.uniform(2.5, 12), int(rng.integers(10, 40))
    start = size / 2 + across * size * rng.uniform(0.25, 0.5) - along * spacing * ticks / 2
    cover = np.zeros_like(target)
    for tick in range(ticks + 1):
        foot = start + along * spacing * tick
        _stroke(cover, np.array([foot, foot - across * (9 if tick % 5 == 0 else 5)]))
    if rng.random() < 0.6:
        _stroke(cover, np.array([start, start + along * spacing * ticks]))
    _blend(pixels, np.full(3, 240 if rng.random() < 0.2 else 30), cover, rng.uniform(0.4, 0.9))


def add_vignette(pixels: Pixels, target: Mask, rng: Generator) -> None:
    """The dark rim of a dermatoscope's round field. What it hides is not lesion."""
    height, width = target.shape
    y, x = np.ogrid[:height, :width]
    centre = np.array([width, height]) / 2 + rng.normal(0, 4, 2)
    distance = np.hypot((x - centre[0]).astype(np.float32), (y - centre[1]).astype(np.float32))
    radius, softness = rng.uniform(0.55, 0.98) * np.hypot(width, height) / 2, rng.uniform(2, 35)
    dark = np.clip((distance - radius) / softness + 0.5, 0, 1)
    _blend(pixels, np.full(3, rng.integers(0, 25)), (dark * 255).astype(np.uint8), 1)
    target[dark > 0.8] = 0
