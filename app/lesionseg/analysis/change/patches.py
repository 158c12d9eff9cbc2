"""Testing and refining a transform: small patches of texture are each looked for near where it puts them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft
from scipy.special import bdtrc

from lesionseg.analysis.change.transforms import Transform, moved
from lesionseg.imaging.arrays import Floats

PATCH_PX, SEARCH_PX = 24, 8
MIN_PATCH_COVER = 0.3
MIN_PATCHES = 5
TOLERANCES_PX = (0.7, 1.4, 2.5)
SHEAR_SD = 0.03  # what a tilted lens or stretched skin usually adds to a turn and a magnification


@dataclass(frozen=True)
class Fit:
    transform: Transform
    source: Floats  # the patches' centres
    misses: Floats  # how far each was found from where the transform puts it
    scale_sd: float  # the standard error of the logarithm of the magnification

    def evidence(self, among: NDArray[np.intp]) -> float:
        """Minus the decimal logarithm of the chance that so many patches of unrelated skin would agree."""
        misses = self.misses[among]
        tolerances = np.array(TOLERANCES_PX)
        agreeing = (misses[:, None] < tolerances).sum(axis=0) - 2  # any two can be made to agree
        chance = bdtrc(agreeing - 1, max(1, len(misses) - 2), np.pi * tolerances**2 / (2 * SEARCH_PX - 1) ** 2)
        return float(-np.log10(np.where(agreeing > 0, chance, 1).min() + 1e-99))


def matched_patches(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """The centres of the first texture's patches, and where each fits the second best. Patches do not overlap."""
    side, span = PATCH_PX + 2 * SEARCH_PX, 2 * SEARCH_PX + 1
    spare = [(0, -length % PATCH_PX) for length in first.shape]
    patches = sliding_window_view(np.pad(first, spare), (PATCH_PX, PATCH_PX))[::PATCH_PX, ::PATCH_PX]
    windows = sliding_window_view(np.pad(second, np.add(spare, SEARCH_PX)), (side, side))[::PATCH_PX, ::PATCH_PX]
    rows, columns = np.nonzero((patches != 0).mean(axis=(2, 3)) >= MIN_PATCH_COVER)
    spectra = fft.rfft2(patches[rows, columns], (side, side)).conj() * fft.rfft2(windows[rows, columns])
    scores = fft.irfft2(spectra)[:, :span, :span]
    y, x = np.divmod(scores.reshape(-1, span**2).argmax(axis=1), span)
    inner = np.flatnonzero((np.minimum(x, y) > 0) & (np.maximum(x, y) < span - 1))  # else it is a slope, not a peak
    y, x = y[inner], x[inner]

    def between(dx: int, dy: int) -> Floats:
        low, peak, high = (scores[inner, y + step * dy, x + step * dx] for step in (-1, 0, 1))
        return np.asarray((high - low) / (4 * peak - 2 * low - 2 * high + 1e-6))

    centres = (np.column_stack([columns, rows])[inner] + 0.5) * PATCH_PX
    return centres, centres + np.column_stack([x + between(1, 0), y + between(0, 1)]) - SEARCH_PX


def fitted(source: Floats, target: Floats) -> Fit | None:
    """The affine transform that most patches agree on, held near a similarity where they say little of shear."""
    if len(source) < MIN_PATCHES:
        return None
    matrix, _ = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=1.5, maxIters=500)
    if matrix is None:
        return None
    transform, middle = np.vstack([matrix, [0, 0, 1]]), source.mean(axis=0)
    (x, y), one, zero = (source - middle).T, np.ones(len(source)), np.zeros(len(source))
    design = np.array([[x, -y, x, y, one, zero], [y, x, -y, x, zero, one]]).transpose(2, 0, 1)
    for _ in range(6):
        misses = np.hypot(*(moved(source, transform) - target).T)
        weights = np.clip(1 - (misses / 4) ** 2, 0, None) ** 2  # Tukey's
        variance = (weights @ misses**2 + 2) / max(1, weights.sum() - 2)
        normal = np.einsum("n,nij,nik->jk", weights, design, design) / variance
        covariance = np.linalg.inv(normal + np.diag([1, 1, SHEAR_SD**-2, SHEAR_SD**-2, 1e-6, 1e-6]))
        a, b, c, d, *shift = covariance @ np.einsum("n,nij,ni->j", weights, design, target - source) / variance
        linear = np.array([[1 + a + c, d - b], [d + b, 1 + a - c]])
        transform[:2] = np.column_stack([linear, middle + shift - linear @ middle])
    return Fit(transform, source, np.hypot(*(moved(source, transform) - target).T), float(np.sqrt(covariance[0, 0])))
