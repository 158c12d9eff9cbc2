"""Reasons to doubt a comparison. The codes are stable; the sentences may be reworded."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

ComparisonCode = Literal[
    "different_patients",
    "not_aligned",
    "no_lesion",
    "lesion_cut_off",
    "different_lesions",
    "scale_unknown",
    "scales_disagree",
    "too_uncertain",
    "dates_reversed",
    "aligned_by_hand",
    "doubtful_border",
    "outlined_apart",
]

MESSAGES: dict[ComparisonCode, str] = {
    "different_patients": "The two DICOM files name different patients. Check that the right photos were chosen.",
    "not_aligned": "The photos could not be aligned, so they may not be the same lesion. If they are, align them by "
    "hand.",
    "no_lesion": "No lesion was found in one of the photos, so there is no change to measure. Draw its border by hand.",
    "lesion_cut_off": "The edge of a photo cuts the lesion, so its change in size is unknown.",
    "different_lesions": "The two borders lie on different parts of the skin. Outline the same lesion in both photos.",
    "scale_unknown": "Too little skin around the lesion could be matched to tell growth from magnification. Give both "
    "photos' scales, or mark spots on the skin by hand.",
    "scales_disagree": "The photos' scales in millimetres do not agree with the skin around the lesion. Check both.",
    "too_uncertain": "The borders or the scale are too uncertain to measure a change. Check both, and correct them.",
    "dates_reversed": "By their DICOM dates, the photo given as before was taken after the other.",
    "aligned_by_hand": "The photos were aligned by hand, and their texture did not confirm that they show one lesion.",
    "doubtful_border": "A border needs review, so the change may be wrong. Check both borders against the photos.",
    "outlined_apart": "The borders were not both found in one frame, so only a larger change can be detected.",
}
NEED_REVIEW: frozenset[ComparisonCode] = frozenset(MESSAGES) - {"outlined_apart"}


class ComparisonCaution(BaseModel):
    model_config = ConfigDict(frozen=True)

    code: ComparisonCode
    message: str


def cautions(applies: dict[ComparisonCode, bool]) -> tuple[ComparisonCaution, ...]:
    """Those that hold, the gravest first."""
    return tuple(ComparisonCaution(code=code, message=text) for code, text in MESSAGES.items() if applies.get(code))
