"""Synthetic rulers and hair to draw on any photo, and the real photos whose scales are known."""

import csv

import cv2
import numpy as np

from tests.support import real_data


def labelled_photos():
    """Each photo's path, its ruler's quality (clear, poor or none) and kind, and its model-labelled pixels a mm."""
    folder = real_data("rulers")
    return [
        (folder.parent / row["photo"], row["ruler"], row["kind"], float(row["pixels_per_mm"] or 0) or None)
        for row in csv.DictReader((folder / "scales.csv").read_text().splitlines())
    ]


def turned(pixels, degrees, zoom=1.0):
    """The whole photo, turned and rescaled on a black ground."""
    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, zoom)
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]]) @ matrix[:, :2].T
    matrix[:, 2] = -corners.min(axis=0)
    return cv2.warpAffine(pixels, matrix, np.ptp(corners, axis=0).round().astype(int).tolist())


def ticks(count=11, major_every=5, first_major=0, width=0.04, short=0.5, long=1.0):
    """Bars as (left, right, bottom, top), in pitches."""
    return [
        (k - width / 2, k + width / 2, 0, long if major_every and (k - first_major) % major_every == 0 else short)
        for k in range(count)
    ]


def comb(length_mm=10, width=0.025, heights=(0.2, 0.35, 0.5)):
    teeth = [
        (k / 10 - width / 2, k / 10 + width / 2, 0, heights[(k % 5 == 0) + (k % 10 == 0)])
        for k in range(10 * length_mm + 1)
    ]
    return [*teeth, (0, length_mm, -width, 0)]


def paper_bars(count=21):
    return [(k - 0.15, k + 0.15, 0, 2.8) if k % 5 == 0 else (k - 0.09, k + 0.09, 0, 1.8) for k in range(count)]


def _cover(shape, polygons):
    """The share of each pixel that the polygons cover, as drawn six times as large."""
    large = np.zeros((6 * shape[0], 6 * shape[1]), np.uint8)
    for corners in polygons:
        corners = 16 * (6 * np.asarray(corners) - 0.5 - 0.5j)
        cv2.fillConvexPoly(large, np.stack([corners.real, corners.imag], 1).round().astype(np.int32), 255, shift=4)
    return cv2.resize(large, shape[::-1], interpolation=cv2.INTER_AREA)[..., None] / np.float32(255)


def with_ruler(pixels, bars, pixels_per_mm, middle, degrees=0, opacity=0.85, blur_px=0.5, paper=False):
    """`middle` is the place of the ruler's middle, as x + iy. The frame cuts what does not fit."""
    half = max(bar[1] for bar in bars) / 2
    turn = pixels_per_mm * np.exp(1j * np.radians(degrees))

    def placed(left, right, bottom, top):
        corners = np.array([left - 1j * bottom, right - 1j * bottom, right - 1j * top, left - 1j * top])
        return middle + (corners - half) * turn

    drawn = pixels.astype(np.float32)
    if paper:
        drawn += _cover(pixels.shape[:2], [placed(-1, 2 * half + 1, -0.1, 8)]) * (np.float32([225, 228, 235]) - drawn)
    ink = cv2.GaussianBlur(_cover(pixels.shape[:2], [placed(*bar) for bar in bars]), (0, 0), blur_px)
    return (drawn * (1 - opacity * ink[..., None])).round().astype(np.uint8)


def with_hair(pixels, count, rng, around):
    """Curved brown and black hairs that pass near a place."""
    cover = np.zeros(pixels.shape[:2], np.uint8)
    size, along = max(cover.shape), np.linspace(-1, 1, 40)
    for _ in range(count):
        start, bend = (size * 0.12 * complex(*rng.normal(size=2)) for _ in range(2))
        hair = 16 * (around + start + along * size * 0.4 * np.exp(2j * np.pi * rng.random()) + along**2 * bend)
        points = np.stack([hair.real, hair.imag], 1).astype(np.int32)
        cv2.polylines(cover, [points], False, int(rng.integers(110, 255)), max(1, size // 500), cv2.LINE_AA, 4)
    return (pixels * (1 - cover[..., None] / np.float32(255) * np.float32([0.6, 0.72, 0.8]))).astype(np.uint8)


def random_ruler(pixels, kind, rng, hairs=0):
    """A ruler of any size, angle and faintness, of which at least 5 mm is in the frame, and its pixels a millimetre."""
    height, width = pixels.shape[:2]
    pixels_per_mm = max(height, width) / rng.uniform(9, 30)
    if kind == "comb":
        heights = np.array([rng.uniform(0.15, 0.22), rng.uniform(0.32, 0.38), rng.uniform(0.5, 0.65)])
        bars = comb(width=rng.uniform(0.018, 0.04), heights=heights * rng.uniform(0.9, 1.4))
    elif kind == "ticks":
        short = rng.uniform(0.35, 0.7)
        bars = ticks(width=rng.uniform(0.025, 0.07), short=short, long=short * rng.uniform(1.6, 2.1))
    else:
        bars = paper_bars()
    half = round(max(bar[1] for bar in bars)) / 2
    while True:
        middle, degrees = complex(rng.uniform(0, width), rng.uniform(0, height)), rng.uniform(0, 360)
        tips = middle + (np.arange(-half, half + 1) - 0.5j) * pixels_per_mm * np.exp(1j * np.radians(degrees))
        x, y = tips.real.astype(int), tips.imag.astype(int)
        inside = (x > 8) & (x < width - 8) & (y > 8) & (y < height - 8)
        if (pixels[y[inside], x[inside], 1] > 70).sum() >= 6:
            break
    opacity = rng.uniform(0.7 if kind == "paper" else 0.3, 0.9)
    blur_px = rng.uniform(0.3, 1.0) * max(height, width) / 1000
    drawn = with_ruler(pixels, bars, pixels_per_mm, middle, degrees, opacity, blur_px, kind == "paper")
    return with_hair(drawn, hairs, rng, middle), pixels_per_mm


# Marks that are no millimetre ruler of a known kind, each with the pitches that the photo's longer side may hold.
DECOYS = {
    "equal ticks": (ticks(major_every=0), (9, 30)),
    "long and short in turn": (ticks(21, major_every=2, short=1, long=2), (20, 50)),
    "four ticks": (ticks(4, first_major=1), (9, 30)),
    "reticle": (
        [(k - 0.01, k + 0.01, -h, h) for k, h in enumerate([0.35, 0.25, 0.25, 0.25, 0.35])] + [(0, 4, -0.01, 0.01)],
        (6, 13),
    ),
    "sixteenths of an inch": (
        [(k - 0.06, k + 0.06, 0, 0.8 + 0.5 * sum(k % n == 0 for n in (2, 4, 8))) for k in range(17)],
        (8, 25),
    ),
    "ridges": ([(k - 0.15, k + 0.15, -1.5, 1.5) for k in range(31)], (25, 60)),
    "a comb's tenths": ([tuple(10 * edge for edge in bar) for bar in comb(3)], (12, 35)),
}


def random_decoy(pixels, name, rng, hairs=0):
    bars, pitches = DECOYS[name]
    height, width = pixels.shape[:2]
    middle = complex(width * rng.uniform(0.3, 0.7), height * rng.uniform(0.2, 0.8))
    pitch = max(height, width) / rng.uniform(*pitches)
    return with_hair(
        with_ruler(pixels, bars, pitch, middle, rng.uniform(0, 360), rng.uniform(0.3, 0.9)), hairs, rng, middle
    )
