"""Simulated retakes: one photo stands for the skin, and is photographed again through a simulated dermatoscope."""

from dataclasses import dataclass

import cv2
import numpy as np
import simplejpeg

from lesionseg.analysis.change.transforms import inverse, moved, similarity


@dataclass(frozen=True)
class Skin:
    pixels: np.ndarray
    mask: np.ndarray  # 255 on the lesion

    @property
    def centre(self):
        moments = cv2.moments(self.mask, True)
        return np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5

    @property
    def radius(self):
        return np.sqrt(np.count_nonzero(self.mask) / np.pi)

    @property
    def reach(self):
        """From the lesion's centre to its farthest point."""
        return np.hypot(*(cv2.findNonZero(self.mask).reshape(-1, 2) - self.centre).T).max()


def _noise(rng, size, cells):
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), size, interpolation=cv2.INTER_CUBIC)


def grown(skin, area_factor, towards=None):
    """The lesion alone is enlarged, over the skin: about its centre, or to one side (an angle in radians)."""
    anchor = (
        skin.centre if towards is None else skin.centre - skin.radius * np.array([np.cos(towards), np.sin(towards)])
    )
    matrix, size = similarity(np.sqrt(area_factor), anchor - 0.5, anchor - 0.5)[:2], skin.mask.shape[::-1]
    pixels = cv2.warpAffine(skin.pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    mask = (cv2.warpAffine(skin.mask, matrix, size) > 127) * np.uint8(255)
    away = cv2.distanceTransform(~(mask | skin.mask), cv2.DIST_L2, 3) / skin.radius
    cover = np.clip(2 - away / 0.1, 0, 1).astype(np.float32)  # the faint margin grows too
    return Skin(cv2.blendLinear(pixels, skin.pixels, cover, 1 - cover), mask)


def spread(skin, area_factor, towards=None):
    """Only the lesion's outer part moves, so that its middle matches at the same scale as the skin."""
    larger = grown(skin, area_factor, towards)
    middle = np.clip(cv2.distanceTransform(skin.mask, cv2.DIST_L2, 3) / skin.radius / 0.15 - 1.6, 0, 1).astype(
        np.float32
    )
    return Skin(cv2.blendLinear(skin.pixels, larger.pixels, middle, 1 - middle), larger.mask)


def swollen(skin, area_factor):
    """The lesion is enlarged evenly and pushes the skin aside, less and less out to twice its reach."""
    offsets = np.indices(skin.mask.shape[::-1], np.float32).T + 0.5 - skin.centre
    distance, reach = np.linalg.norm(offsets, axis=2) + 1e-6, skin.reach
    source = np.interp(distance, (0, reach * np.sqrt(area_factor), 2 * reach, 1e5), (0, reach, 2 * reach, 1e5))
    places = (offsets * (source / distance)[..., None] + skin.centre - 0.5).astype(np.float32)
    return Skin(cv2.remap(skin.pixels, places, None, cv2.INTER_CUBIC), cv2.remap(skin.mask, places, None, 0))


def smoothed(skin, kept):
    """Keeps only a share of the contrast of the skin's own texture."""
    side = max(skin.mask.shape) // 30 | 1
    away = cv2.distanceTransform(~skin.mask, cv2.DIST_L2, 3) / side
    lost = (np.clip(away - 0.5, 0, 1) * (1 - kept)).astype(np.float32)
    flat = cv2.blur(cv2.blur(skin.pixels, (side, side)), (side, side))
    return Skin(cv2.blendLinear(flat, skin.pixels, lost, 1 - lost), skin.mask)


def dermatoscope(seed, size, specks=40):
    """The share of the light that gets through: a dark rim, dust and a ruler, all fixed to the lens."""
    rng, (width, height) = np.random.default_rng(seed), size
    glass, unit = np.full((height, width), 255, np.uint8), max(1, width // 500)
    for x, y in rng.uniform(0, size, (specks, 2)).astype(int):
        cv2.circle(glass, (x, y), int(rng.integers(1, 4)) * unit, int(rng.integers(90, 220)), -1, cv2.LINE_AA)
    for tick in range(41):
        x, y = int(width * (0.25 + tick / 80)), int(height * 0.93)
        cv2.line(glass, (x, y), (x, y - height // (20 if tick % 5 == 0 else 40)), 70, unit, cv2.LINE_AA)
    cv2.putText(glass, "10 mm", (int(width * 0.76), int(height * 0.93)), 0, width / 1200, 70, unit, cv2.LINE_AA)
    y, x = np.indices((height, width), np.float32)
    out = np.hypot(x - width / 2, y - height / 2) / (width * rng.uniform(0.52, 0.62))
    return (cv2.GaussianBlur(glass, (0, 0), 0.7 * unit) / 255 * np.clip((1 - out) * 25, 0.04, 1)).astype(np.float32)


def photographed(skin, seed, field_px, degrees=0.0, size=(640, 480), lens=None, aside=(0, 0)):
    """A JPEG that shows `field_px` of the skin's pixels across, and the transform from the skin's pixels to its own."""
    rng, (width, height) = np.random.default_rng(seed), size
    stretch = np.eye(3)
    stretch[:2, :2] += np.array([[1, 0], [0, -1]]) * rng.normal(0, 0.012) + np.eye(2)[::-1] * rng.normal(0, 0.012)
    middle = np.divide(size, 2) + np.multiply(aside, size) + rng.normal(0, 0.015 * height, 2)
    factor = width / field_px * np.exp(1j * np.radians(degrees))
    transform = similarity(factor, target=middle) @ stretch @ similarity(1, skin.centre)
    places = (moved(np.indices(size).T + 0.5, inverse(transform)) - 0.5).astype(np.float32)
    places += np.dstack([_noise(rng, size, 4) for _ in "xy"]) * np.float32(0.002 * field_px)  # skin is not rigid
    source = cv2.GaussianBlur(skin.pixels, (0, 0), 0.4 * field_px / width) if field_px > 1.5 * width else skin.pixels
    pixels = cv2.remap(source, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    # Beyond the source photo there is plain colour, with nothing to match.
    beyond = ((places < 0) | (places > skin.mask.shape[::-1])).any(axis=2)
    pixels[beyond] = np.median(skin.pixels[::8, ::8][skin.mask[::8, ::8] == 0], axis=0)
    soft = cv2.blur((cv2.dilate(beyond.view(np.uint8), np.ones((15, 15)))).astype(np.float32), (15, 15))
    pixels = cv2.blendLinear(cv2.blur(pixels, (31, 31)), pixels, soft, 1 - soft)
    for _ in range(rng.integers(0, 4)):  # hairs lie otherwise each time
        along = np.linspace(-1, 1, 30)[:, None]
        hair = rng.uniform(0, size) + along * rng.normal(0, width / 4, 2) + along**2 * rng.normal(0, width / 10, 2)
        cv2.polylines(pixels, [hair.astype(np.int32)], False, (90, 65, 55), max(1, width // 500), cv2.LINE_AA)
    tones = (np.arange(256)[:, None, None] / 255) ** rng.uniform(0.8, 1.25) * rng.uniform(0.8, 1.08)
    light = cv2.LUT(pixels, (255 * tones * rng.uniform(0.92, 1.08, 3)).astype(np.float32))
    shade = (1 + 0.03 * _noise(rng, size, 3)) * (1 if lens is None else lens)
    light = cv2.GaussianBlur(light * shade[..., None], (0, 0), rng.uniform(0.3, 1.3) * width / 640)
    light += rng.standard_normal((height, width, 1), np.float32) * rng.uniform(0.7, 2)
    photo = simplejpeg.encode_jpeg(
        light.clip(0, 255).astype(np.uint8), int(rng.integers(75, 96)), colorsubsampling="420"
    )
    return photo, transform
