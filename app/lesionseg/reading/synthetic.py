"""Synthetic dermoscopic photos, for a first try, for warming up and for tests. They show no real person."""

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats, Mask, Pixels, Size

_DRAWN_LONGER_SIDE_PX = 768


def synthetic_photo(seed: int = 0, size: Size = (1024, 768), lesion: bool = True) -> tuple[Pixels, Mask]:
    """A mottled brown lesion on skin with a few hairs, and its mask (255 lesion, 0 skin)."""
    rng = np.random.default_rng(seed)
    scale = min(1, _DRAWN_LONGER_SIDE_PX / max(size))
    width, height = round(size[0] * scale), round(size[1] * scale)
    unit = min(width, height)

    def texture(cells: int) -> Floats:
        noise = rng.standard_normal((cells * height // unit, cells * width // unit), np.float32)
        return cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)

    y, x = np.indices((height, width), np.float32)
    x, y = (x - width * rng.uniform(0.44, 0.56)) / unit, (y - height * rng.uniform(0.44, 0.56)) / unit
    angle = np.arctan2(y, x)
    lobes = sum(rng.uniform(0.3, 1) * 0.16 / k * np.cos(k * angle + rng.uniform(0, 7)) for k in range(2, 9))
    depth = (
        1 + lobes - np.hypot(x / rng.uniform(1, 1.25), y) / rng.uniform(0.17, 0.29) if lesion else np.full_like(x, -1)
    )
    cover = np.clip(depth * 9 + 0.45 + 0.1 * texture(60) * (depth > -0.1), 0, 1)
    melanin = cover * np.clip(0.75 + 0.6 * depth + 0.1 * texture(9) + 0.09 * texture(70), 0.3, None)
    shade = 0.012 * texture(6) + 0.008 * texture(40) + 0.012 * texture(150) + 0.1 * (x**2 + y**2)
    skin = np.array([222, 178, 160]) * rng.uniform(0.9, 1.04) + rng.uniform(-5, 5, 3)
    absorbed = melanin[..., None] * np.array([0.55, 0.85, 1.05]) + shade[..., None]
    pixels = np.clip(skin * np.exp(-absorbed), 0, 255).astype(np.uint8)
    along = np.linspace(-1, 1, 30)[:, None]
    for _ in range(4):
        hair = (
            rng.uniform(0, (width, height))
            + along * rng.normal(0, unit / 4, 2)
            + along**2 * rng.normal(0, unit / 12, 2)
        )
        cv2.polylines(pixels, [hair.astype(np.int32)], False, (110, 80, 68), 1, cv2.LINE_AA)
    mask = cv2.resize(depth.astype(np.float32), size) > 0
    return cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC), mask * np.uint8(255)
