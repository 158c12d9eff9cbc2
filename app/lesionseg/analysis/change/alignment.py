"""How one photo lies on the other, and whether the skin alone says how much it is magnified.

Every `transform` here leads from before's photo to after's. Evidence is defined in `patches.Fit`.
"""

from dataclasses import dataclass, replace
from operator import attrgetter

import cv2
import numpy as np
from scipy import fft

from lesionseg.analysis.change.guesses import guesses
from lesionseg.analysis.change.patches import fitted, matched_patches
from lesionseg.analysis.change.transforms import Transform, corners, inverse, magnification, moved, similarity
from lesionseg.analysis.change.views import View
from lesionseg.imaging.arrays import Mask

SWEEP_PX, COARSE_PX, FINE_PX = 192, 288, 576  # the longer side of the field that is matched
FIELD_RADII = 6  # skin farther from the lesion than this stretches in its own way
MOST_MAGNIFICATION = 5
NEAR_PATCHES = 40
NEAR_SKIN_RADII = 0.12  # a lesion's faint margin grows with it
FAR_SKIN_RADII, FAR_SKIN_SHARE = 1.5, 0.35  # far skin lies beyond this, or is the outermost share of what is seen
GROWTH_FACTORS = np.exp(np.arange(-0.56, 0.57, 0.02))  # of the diameter: up to three times the area
PEAK_WIDTH = 0.09  # to each side, in the factor's logarithm
CLEAR_PEAK = 1.2  # times the best score beyond that width

# Photos of different lesions give evidence of up to 7 (benchmarks/compare_accuracy.py), and retakes mostly above 20.
PROMISING, CONFIRMS, SAME_SKIN, SAME_LESION, PLAIN = 2.5, 4.0, 7.0, 10.0, 30.0
CONFIRMING_SHIFT_PX = 1.2
MOST_SCALE_SD = 0.015
FAINT_SCALE_SD = 0.03  # as found on simulated pairs whose scale rests on the sweep; their patches claim far less


@dataclass(frozen=True)
class Trial:
    transform: Transform  # refined
    evidence: float = 0
    near_lesion: float = 0  # the evidence of the lesion alone, or of the skin next to it
    scale_sd: float = np.inf  # of the magnification's logarithm
    shift_px: float = np.inf  # how far refining moved the patches, in a coarse field


_evidence = attrgetter("evidence")


def _apart(first: Transform, second: Transform) -> float:
    """In the logarithm of their magnifications."""
    return abs(float(np.log(magnification(first) / magnification(second))))


def _laid(before: View, after: View, transform: Transform, side: int) -> tuple[View, View]:
    """Both in before's frame, cut to the field that both show near the lesion, with about `side` pixels along it."""
    onto_before = before.from_photo @ inverse(after.from_photo @ transform)
    seen, coarser_pixel = moved(corners(after.size), onto_before), max(1, magnification(onto_before))
    reach = max(FIELD_RADII * before.radius, COARSE_PX / 2 * coarser_pixel, max(before.size) / 6)
    low = np.maximum(seen.min(axis=0), before.centre - reach).clip(0)
    extent = np.maximum(np.minimum(seen.max(axis=0), before.centre + reach).clip(0, before.size) - low, 16)
    factor = min(side / extent.max(), 1.2 / coarser_pixel if side == FINE_PX else np.inf)
    width, height = np.maximum(extent * factor, 16).astype(int).tolist()
    frame = similarity(factor, low)
    return before.through(frame, (width, height)), after.through(frame @ onto_before, (width, height))


def _skin(view: View, lesion: Mask, margin: float) -> Mask:
    return np.asarray(view.usable * (cv2.distanceTransform(~lesion, cv2.DIST_L2, 3) > margin * view.radius))


def _tried(before: View, after: View, transform: Transform, side: int, margin: float | None) -> Trial:
    """With a `margin`, only the skin that is so many radii away from both borders counts."""
    first, second = _laid(before, after, transform, side)
    either = first.lesion | second.lesion
    fixed, moving = (
        view.texture(view.usable if margin is None else _skin(view, either, margin)) for view in (first, second)
    )
    fit = fitted(*matched_patches(fixed * (moving != 0), moving))
    if fit is None:
        return Trial(transform)
    nearest = np.argsort(np.hypot(*(fit.source - first.centre).T))
    x, y = np.minimum(fit.source[nearest], np.subtract(first.size, 1)).astype(int).T
    on_lesion = either[y, x] > 0
    groups = (nearest[on_lesion], nearest[~on_lesion][:NEAR_PATCHES], nearest[:NEAR_PATCHES])
    shift = np.median(np.hypot(*(moved(fit.source, fit.transform) - fit.source).T)) * COARSE_PX / max(first.size)
    refined = inverse(second.from_photo) @ fit.transform @ first.from_photo
    return Trial(refined, fit.evidence(nearest), max(map(fit.evidence, groups)), fit.scale_sd, float(shift))


def _refined(before: View, after: View, transform: Transform, margin: float | None) -> Trial:
    coarse = _tried(before, after, transform, COARSE_PX, margin)
    if coarse.evidence >= PLAIN and margin is None:
        return coarse
    fine = _tried(before, after, coarse.transform if coarse.evidence >= PROMISING else transform, FINE_PX, margin)
    best = max(fine, coarse, key=_evidence)
    if not PROMISING <= best.evidence < PLAIN:
        return best
    again = _tried(before, after, best.transform, FINE_PX if best is fine else COARSE_PX, margin)
    return max(best, again, key=_evidence)


def _plausible(before: View, after: View, transform: Transform) -> bool:
    """Not too far apart in magnification, and one photo's lesion is in sight in the other."""
    between = after.from_photo @ transform @ inverse(before.from_photo)
    if not 1 / MOST_MAGNIFICATION < magnification(between) * max(before.size) / max(after.size) < MOST_MAGNIFICATION:
        return False
    places = (moved(before.centre, between) / after.size, moved(after.centre, inverse(between)) / before.size)
    return any(((place > 0) & (place < 1)).all() for place in places)


def confirmed(before: View, after: View, guess: Transform) -> Transform | None:
    """The guess refined, if the lesion or the skin next to it bears it out. A ruler or a rim lies farther off."""
    if not _plausible(before, after, guess):
        return None
    trial = _refined(before, after, guess, margin=None)
    return trial.transform if trial.near_lesion >= SAME_LESION else None


def matched(before: View, after: View) -> Transform | None:
    """Lays lesion on lesion or skin on skin, whichever matches better. The two differ if the lesion has grown."""
    found = (confirmed(before, after, guess) for guess in guesses(before, after))
    return next((transform for transform in found if transform is not None), None)


def _swept(before: View, after: View, transform: Transform, margin: float) -> tuple[Transform, bool]:
    """A lesion that grew evenly matches itself at the wrong magnification. Try the others, on all the skin at once.

    Gives the best, and whether it stands clear of those that are not next to it.
    """
    first, second = _laid(before, after, transform, SWEEP_PX)
    fixed, moving = (view.texture(_skin(view, view.lesion, margin)) for view in (first, second))
    reach = int(0.4 * min(first.radius, SWEEP_PX)) + 3  # growth to one side moves the lesion's centre
    shape = [fft.next_fast_len(length + reach, True) for length in fixed.shape]
    spectrum, peaks, found = fft.rfft2(fixed, shape).conj(), [], []
    for factor in GROWTH_FACTORS:
        guess = similarity(factor, first.centre, first.centre)
        trial = cv2.warpAffine(moving, guess[:2], first.size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        scores = np.roll(fft.irfft2(spectrum * fft.rfft2(trial, shape), shape), (reach, reach), (0, 1))
        _, peak, _, place = cv2.minMaxLoc(scores[: 2 * reach + 1, : 2 * reach + 1])
        peaks.append(peak)
        found.append(guess @ similarity(1, (reach, reach), place))
    best = np.argmax(peaks)
    rival = np.max(peaks, where=np.abs(np.log(GROWTH_FACTORS / GROWTH_FACTORS[best])) > PEAK_WIDTH, initial=0)
    return inverse(second.from_photo) @ found[best] @ first.from_photo, bool(peaks[best] > CLEAR_PEAK * rival)


def _far_margin(before: View, after: View, transform: Transform) -> float:
    first, second = _laid(before, after, transform, SWEEP_PX)
    away = (
        cv2.distanceTransform(~np.maximum(first.lesion, second.lesion), cv2.DIST_L2, 3).clip(0, SWEEP_PX) / first.radius
    )
    seen = away[(first.usable & second.usable > 0) & (away > NEAR_SKIN_RADII)]
    return min(FAR_SKIN_RADII, float(np.quantile(seen, 1 - FAR_SKIN_SHARE))) if seen.size else NEAR_SKIN_RADII


def _with_near_skin(before: View, after: View, far: Trial) -> Trial:
    """All the skin gives a closer fit at the lesion, if it agrees with the far skin on the magnification."""
    whole = _tried(before, after, far.transform, COARSE_PX, NEAR_SKIN_RADII)
    agrees = _apart(whole.transform, far.transform) < MOST_SCALE_SD
    return whole if agrees and whole.evidence >= SAME_SKIN and whole.scale_sd <= MOST_SCALE_SD else far


def by_skin(before: View, after: View, transform: Transform) -> Trial | None:
    """The transform that the skin alone gives, starting from a near one; None if the skin shows too little.

    The far skin is asked first, since a lesion that swells may push the near skin aside.
    """
    for margin in (_far_margin(before, after, transform), NEAR_SKIN_RADII):
        swept, is_clear = _swept(before, after, transform, margin)
        best = from_sweep = _refined(before, after, swept, margin)
        # The lesion's faint margin bears out the lesion's own match, so that is no start where the skin says otherwise.
        gainsaid = is_clear and _apart(swept, transform) > FAINT_SCALE_SD
        if best.evidence < SAME_SKIN and not gainsaid:
            best = max(best, _refined(before, after, transform, margin), key=_evidence)
        if best.evidence >= SAME_SKIN and best.scale_sd <= MOST_SCALE_SD:
            return best if margin == NEAR_SKIN_RADII else _with_near_skin(before, after, best)
    # Less evidence will do where the skin, left free to settle anywhere, settles where it was put.
    for side in () if gainsaid else (COARSE_PX, FINE_PX):
        trial = _tried(before, after, transform, side, NEAR_SKIN_RADII)
        if trial.evidence >= CONFIRMS and trial.shift_px < CONFIRMING_SHIFT_PX and trial.scale_sd <= MOST_SCALE_SD:
            return trial
    # Or where the patches bear out the one magnification at which all the skin matches.
    agrees = _apart(from_sweep.transform, swept) < FAINT_SCALE_SD
    if is_clear and agrees and from_sweep.evidence >= CONFIRMS and from_sweep.scale_sd <= MOST_SCALE_SD:
        return replace(from_sweep, scale_sd=FAINT_SCALE_SD)
    return None
