"""Rough transforms that might lay one photo on the other, the likeliest first. None is trusted until it is tested."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import fft

from lesionseg.analysis.change.transforms import Transform, inverse, similarity
from lesionseg.analysis.change.views import View
from lesionseg.imaging.arrays import Floats

KEYPOINT_FRAME_PX = 480
CLOSER_LOOK = 2
MOST_KEYPOINTS = 1500
MOST_MATCHES = 400
MIN_AGREEING = 4
_POLAR_ANGLES, _POLAR_RADII, _POLAR_LESION_PX = 180, 48, 40


@dataclass(frozen=True)
class _Keypoints:
    places: Floats  # as complex numbers
    axes: Floats  # each one's size and direction, as a complex number
    descriptors: Floats  # RootSIFT
    from_photo: Transform


def _keypoints(view: View) -> _Keypoints:
    picture = (128 + 40 * view.detail(view.usable, 17)).clip(0, 255).astype(np.uint8)
    sift = cv2.SIFT.create(MOST_KEYPOINTS, contrastThreshold=0.02, enable_precise_upscale=True)
    found, descriptors = sift.detectAndCompute(picture, view.usable)
    if not found:
        return _Keypoints(np.empty(0), np.empty(0), np.empty(0), view.from_photo)
    x, y, size, angle = np.array([(*point.pt, point.size, point.angle) for point in found]).T
    rooted = np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1e-6))
    return _Keypoints(x + 0.5 + 1j * (y + 0.5), size * np.exp(1j * np.radians(angle)), rooted, view.from_photo)


def _by_keypoints(before: _Keypoints, after: _Keypoints) -> Iterator[Transform]:
    """Each match proposes a whole transform, so a few right ones among hundreds are enough."""
    source, target = before.places, after.places
    if min(len(source), len(target)) < MIN_AGREEING:
        return
    likeness = before.descriptors @ after.descriptors.T
    nearest, best = likeness.argmax(axis=1), likeness.max(axis=1)
    likeness[np.arange(len(nearest)), nearest] = 0
    kept = np.argsort((1 - best) / (1.0001 - likeness.max(axis=1)))[:MOST_MATCHES]
    for places in (source, target[nearest]):  # one spot with several directions, or matched many times, counts once
        kept = kept[np.sort(np.unique(np.round(places[kept] / 2), return_index=True)[1])]
    source, target, factor = source[kept], target[nearest[kept]], after.axes[nearest[kept]] / before.axes[kept]
    expected = factor[:, None] * (source - source[:, None])
    agree = np.abs(target - target[:, None] - expected) < 3 + 0.2 * np.abs(expected)
    agree &= np.abs(factor / factor[:, None] - 1) < 0.4
    for _ in range(3):
        group = agree[agree.sum(axis=1).argmax()].copy()
        if group.sum() < MIN_AGREEING:
            return
        agree[:, group] = False
        starts, ends = (np.column_stack([points.real, points.imag])[group] for points in (source, target))
        matrix, inliers = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=4)
        if matrix is not None and inliers.sum() >= MIN_AGREEING:
            yield inverse(after.from_photo) @ np.vstack([matrix, [0, 0, 1]]) @ before.from_photo


def _by_turning(before: View, after: View) -> Iterator[Transform]:
    """Lay lesion on lesion, and find the turns at which their coarse patterns agree best."""

    def rings(view: View) -> Floats:
        small = view.around_lesion(_POLAR_LESION_PX / view.radius, 2 * _POLAR_LESION_PX)
        detail = small.detail(small.usable, 17).clip(-1.5, 1.5)
        shape, flags = (_POLAR_RADII, _POLAR_ANGLES), cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
        polar = cv2.warpPolar(detail, shape, tuple(small.centre - 0.5), 1.5 * _POLAR_LESION_PX, flags)
        return np.asarray(fft.rfft(polar * np.sqrt(np.arange(_POLAR_RADII)), axis=0))

    score = fft.irfft((rings(before).conj() * rings(after)).sum(axis=1))
    peaks = np.flatnonzero((score > np.roll(score, 1)) & (score >= np.roll(score, -1)))
    for peak in peaks[np.argsort(-score[peaks])][:2]:
        factor = after.radius / before.radius * np.exp(2j * np.pi * peak / _POLAR_ANGLES)
        yield inverse(after.from_photo) @ similarity(factor, before.centre, after.centre) @ before.from_photo


def guesses(before: View, after: View) -> Iterator[Transform]:
    """From before's photo to after's. The first two ways lean on the borders; the rest hold if a border is wrong."""
    views = (before, after)
    reach = min(max(view.size) / view.radius for view in views)  # the closer photo's field, in lesion radii
    radius = min(KEYPOINT_FRAME_PX / min(reach, 12), 1.5 * min(view.radius for view in views))
    alike = [view.around_lesion(radius / view.radius, KEYPOINT_FRAME_PX / 2) for view in views]
    yield from _by_keypoints(*map(_keypoints, alike))
    yield from _by_turning(*alike)

    def middle(view: View, zoom: float) -> _Keypoints:
        centred = replace(view, centre=np.divide(view.size, 2))
        return _keypoints(centred.around_lesion(zoom * KEYPOINT_FRAME_PX / max(view.size), KEYPOINT_FRAME_PX / 2))

    whole = middle(before, 1), middle(after, 1)
    yield from _by_keypoints(*whole)
    yield from _by_keypoints(whole[0], middle(after, CLOSER_LOOK))
    yield from _by_keypoints(middle(before, CLOSER_LOOK), whole[1])
