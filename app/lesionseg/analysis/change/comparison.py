"""Two findings -> one comparison: align, outline again in one frame, take the scale from the skin, and measure."""

from dataclasses import replace

import cv2
import numpy as np

from lesionseg.analysis.change import noise
from lesionseg.analysis.change.alignment import SAME_LESION, by_skin, confirmed, matched
from lesionseg.analysis.change.differences import (
    border_shifts,
    colour_change,
    on_one_grid,
    shape_change,
    size_change,
)
from lesionseg.analysis.change.landmarks import Landmarks, all_on_skin, by_landmarks
from lesionseg.analysis.change.lens_marks import without_lens_marks
from lesionseg.analysis.change.one_frame import Outlined, Outliner, Shot, outlined_together
from lesionseg.analysis.change.options import CompareOptions
from lesionseg.analysis.change.outcome import Change, Comparison
from lesionseg.analysis.change.relative_scale import Scaled, best_scale, to_millimetres
from lesionseg.analysis.change.transforms import magnification
from lesionseg.analysis.change.views import view_of
from lesionseg.analysis.change.warnings import ComparisonCode, cautions
from lesionseg.analysis.finding import Finding
from lesionseg.analysis.measurements import measure_border
from lesionseg.analysis.warnings import border_warnings, in_order

LARGEST_COPY_PX = 1600
RIM_CONTACT_SHARE = 0.05  # of the border
WIDEST_RANGE = 0.3  # a range wider than this to each side says nothing, unless all of it is on one side of zero
_OF_THE_BORDER = {"no_lesion", "low_confidence", "fills_frame", "touches_edge", "blurred", "low_contrast"}


def _shot(finding: Finding) -> Shot:
    longer = max(finding.photo.size)
    while longer > LARGEST_COPY_PX:
        longer //= 2  # a JPEG is quickest to decode at a half, a quarter or an eighth
    pixels = finding.photo.larger(longer)
    return Shot(finding, pixels, view_of(pixels, finding.border, finding.scale.spacing if finding.scale else None))


def _with_border(shot: Shot, outlined: Outlined | None) -> Shot:
    if outlined is None:
        return shot
    own, border, typical = shot.finding, outlined.border, outlined.typical
    measurements = measure_border(own.photo, border, own.scale.spacing if own.scale else None)
    view = shot.view.outlined(border)
    finding = replace(
        own,
        border=border,
        measurements=measurements,
        provenance=typical.provenance,
        confidence=typical.confidence,
        warnings=in_order(
            (warning for warning in own.warnings if warning.code not in _OF_THE_BORDER),
            (warning for warning in typical.warnings if warning.code == "low_confidence"),
            border_warnings(own.photo, border, measurements),
        ),
        other_lesions=tuple(other for other in own.other_lesions if all_on_skin(view, (other.at,))),
        lesion_map=None,
    )
    return Shot(finding, shot.pixels, view)


def _cut_off(shot: Shot) -> bool:
    """By the edge of the photo, or by the dermatoscope's rim."""
    if any(warning.code in ("touches_edge", "fills_frame") for warning in shot.finding.warnings):
        return True
    small = shot.view.scaled(min(1, 400 / max(shot.view.size)))
    edge = cv2.morphologyEx(small.lesion, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return cv2.mean(~small.usable, edge)[0] > 255 * RIM_CONTACT_SHARE


def _failed(outlined: Outlined) -> bool:
    """The lesion was lost in the shared frame, outgrew it, or is cut by the closer photo."""
    return not outlined.border.rings or any(warning.code == "touches_edge" for warning in outlined.typical.warnings)


def _of_the_files(before: Finding, after: Finding) -> dict[ComparisonCode, bool]:
    first, second = before.photo.dicom, after.photo.dicom
    if first is None or second is None:
        return {}
    patients, dates = (
        [str(file.get(name) or "").strip() for file in (first, second)] for name in ("PatientID", "StudyDate")
    )
    return {
        "different_patients": all(patients) and patients[0] != patients[1],
        "dates_reversed": all(dates) and dates[0] > dates[1],
    }


def _measured(
    shots: tuple[Shot, Shot], scaled: Scaled, wavering: float | None, applies: dict[ComparisonCode, bool]
) -> Comparison:
    """`wavering` is the deviation of the area's log ratio from look to look; None if the borders were found apart."""
    before, after = shots[0].finding, shots[1].finding
    known = Comparison(before, after, (), scaled.transform, scaled.source)
    applies = applies | {"doubtful_border": before.needs_review or after.needs_review}
    if not (before.border.rings and after.border.rings):
        return replace(known, warnings=cautions(applies | {"no_lesion": True, "doubtful_border": False}))
    grid = on_one_grid(shots[0].view, shots[1].view, scaled.transform)
    applies |= {
        "lesion_cut_off": any(map(_cut_off, shots)),
        "different_lesions": not (grid[0].lesion & grid[1].lesion).any(),
    }
    if applies["lesion_cut_off"] or applies["different_lesions"]:
        return replace(known, warnings=cautions(applies))
    known = replace(known, shape_change=shape_change(before, after), colour_change=colour_change(shots, grid))
    if scaled.source is None:
        return replace(known, warnings=cautions(applies | {"scale_unknown": True}))

    after_to_skin = to_millimetres(after)
    before_to_skin = to_millimetres(before) if scaled.source == "millimetres" else after_to_skin @ scaled.transform
    ratio = after.border.runs.area / before.border.runs.area
    ratio *= (magnification(after_to_skin) / magnification(before_to_skin)) ** 2
    retakes = np.log1p(noise.AREA_APART if wavering is None else noise.AREA)
    half_width = float(np.hypot(retakes, 1.96 * np.hypot(wavering or 0, 2 * scaled.sd)))
    low, high = ratio * np.exp([min(0, scaled.skin_says) - half_width, max(0, scaled.skin_says) + half_width]) - 1
    change: Change = "larger" if low > 0 else "smaller" if high < 0 else "none_detected"
    applies["scales_disagree"] = bool(scaled.skin_says)
    says_nothing = change == "none_detected" and (scaled.skin_says or half_width > np.log1p(WIDEST_RANGE))
    if says_nothing or (wavering is None and applies["doubtful_border"]):
        return replace(known, warnings=cautions(applies | {"too_uncertain": not scaled.skin_says}))
    return replace(
        known,
        warnings=cautions(applies | {"outlined_apart": wavering is None}),
        change=change,
        area_change=round(ratio - 1, 4),
        area_change_range=(round(float(low), 4), round(float(high), 4)),
        size_change=size_change(before.border, after.border, before_to_skin, after_to_skin),
        border_shifts=border_shifts(grid, (before, after), half_width / np.log1p(noise.AREA)),
    )


def _leads(findings: tuple[Finding, Finding], options: CompareOptions) -> list[int]:
    """Which photos say what lesion is meant: those where a person drew or chose one; else both, the surer first."""
    places = (options.before_at, options.after_at)
    chosen = [index for index in (0, 1) if places[index] or findings[index].provenance.kind != "automatic"]
    return chosen or sorted((0, 1), key=lambda index: -(findings[index].confidence or 0))


def compare_findings(before: Finding, after: Finding, outline: Outliner, options: CompareOptions) -> Comparison:
    """Each finding is of its photo alone. Automatic borders are found again; a person's are kept."""
    landmarks = Landmarks(options.before_landmarks, options.after_landmarks) if options.before_landmarks else None
    shots, applies = (_shot(before), _shot(after)), _of_the_files(before, after)
    views = without_lens_marks(shots[0].view, shots[1].view)
    if landmarks:
        by_hand, _ = by_landmarks(*views, landmarks)
        transform = confirmed(*views, by_hand)
        applies["aligned_by_hand"] = transform is None
        transform = by_hand if transform is None else transform
    elif (transform := matched(*views)) is None:
        return Comparison(before, after, cautions(applies | {"not_aligned": True}))

    automatic = [finding.provenance.kind == "automatic" for finding in (before, after)]
    first, second = outlined_together(*shots, transform, _leads((before, after), options), automatic, outline)
    if any(_failed(outlined) for outlined in (first, second) if outlined):
        first = second = None
    shots = _with_border(shots[0], first), _with_border(shots[1], second)
    wavering = float(np.log((second.areas + 1) / (first.areas + 1)).std()) if first and second else None
    skin = by_skin(views[0].outlined(shots[0].finding.border), views[1].outlined(shots[1].finding.border), transform)
    if skin and skin.evidence >= SAME_LESION:
        applies["aligned_by_hand"] = False
    return _measured(shots, best_scale(*shots, transform, skin, landmarks), wavering, applies)
