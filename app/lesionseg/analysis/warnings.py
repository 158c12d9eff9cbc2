"""Reasons to look at a result. The codes are stable; the sentences may be reworded."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from lesionseg.analysis.measurements import Measurements
from lesionseg.analysis.scene import Doubts, is_blurred
from lesionseg.imaging.border import Border
from lesionseg.reading import Photo

Code = Literal[
    "no_lesion",
    "not_dermoscopy",
    "low_confidence",
    "several_lesions",
    "fills_frame",
    "impossible_colour",
    "touches_edge",
    "blurred",
    "low_contrast",
    "no_scale",
    "uncalibrated_spacing",
    "implausible_scale",
]

MESSAGES: dict[Code, str] = {
    "no_lesion": "No lesion was found, so the mask is empty. If there is one, draw its border by hand.",
    "not_dermoscopy": "This does not look like a clear colour photo of skin, so any border is unreliable.",
    "low_confidence": "The border may be wrong. Check it against the photo.",
    "several_lesions": "There seems to be more than one lesion. Check that the right one is outlined.",
    "fills_frame": "The lesion seems to fill the photo, so its border cannot be seen. Retake it with skin around it.",
    "impossible_colour": "No skin has these colours, so the file may describe its pixels wrongly. Export it again.",
    "touches_edge": "The lesion reaches the edge of the photo, so it may be larger than measured.",
    "blurred": "The photo looks blurred, so the border may be imprecise. Retake it if you can.",
    "low_contrast": "The lesion differs little from the skin around it, so its border is uncertain.",
    "no_scale": "No ruler could be read, so there are no millimetres. Give the scale yourself.",
    "uncalibrated_spacing": "The file's pixel spacing is not calibrated to the skin, so there are no millimetres.",
    "implausible_scale": "The scale makes the photo far larger or smaller than a dermatoscope's view. Check it.",
}
OF_THE_MODEL: frozenset[Code] = frozenset({"not_dermoscopy", "low_confidence", "several_lesions", "fills_frame"})
NEED_REVIEW: frozenset[Code] = OF_THE_MODEL | {"no_lesion", "impossible_colour"}
LOW_CONTRAST_DELTA_E = 7.0
EDGE_MARGIN_SHARE = 1 / 400  # of the shorter side: half a pixel of a lesion map
EDGE_CONTACT_SHARE = 1 / 64  # of the shorter side


class Caution(BaseModel):
    model_config = ConfigDict(frozen=True)

    code: Code
    message: str


def caution(code: Code, message: str | None = None) -> Caution:
    """A warning with its usual sentence, or with one that says more."""
    return Caution(code=code, message=message or MESSAGES[code])


def in_order(*groups: Iterable[Caution]) -> tuple[Caution, ...]:
    """Each code once, the gravest first. Of two sentences for one code, the earlier group's is kept."""
    by_code = {warning.code: warning for group in reversed(groups) for warning in group}
    if "fills_frame" in by_code:  # that is why no border was found
        by_code.pop("no_lesion", None)
    return tuple(by_code[code] for code in MESSAGES if code in by_code)


def _those_that_hold(applies: dict[Code, bool]) -> list[Caution]:
    return [caution(code) for code, holds in applies.items() if holds]


def model_warnings(scene: Doubts, doubtful: bool, several: bool) -> list[Caution]:
    """Doubts about a model's border, which end when a person checks or corrects it."""
    return _those_that_hold(
        {
            "not_dermoscopy": scene.not_dermoscopy,
            "fills_frame": scene.fills_frame,
            "low_confidence": doubtful,
            "several_lesions": several,
        }
    )


def carried_over(codes: Iterable[str]) -> list[Caution]:
    """The model's doubts among an earlier reply's codes. The other warnings are worked out anew."""
    return [caution(code) for code in OF_THE_MODEL.intersection(codes)]


def _touches_edge(border: Border) -> bool:
    runs, (width, height) = border.runs, border.runs.size
    margin = int(EDGE_MARGIN_SHARE * min(width, height))
    across = (runs.stops - runs.starts)[(runs.rows == margin) | (runs.rows == height - 1 - margin)].sum()
    down = np.count_nonzero(runs.starts <= margin) + np.count_nonzero(runs.stops >= width - margin)
    return bool(across + down >= EDGE_CONTACT_SHARE * min(width, height))


def border_warnings(photo: Photo, border: Border, measured: Measurements, by_person: bool = False) -> list[Caution]:
    """What holds for this border on this photo, whoever drew it. A person who left it empty needs no telling."""
    found, contrast = measured.area_px > 0, measured.contrast_delta_e
    return _those_that_hold(
        {
            "no_lesion": not (found or by_person),
            "impossible_colour": photo.impossible_colour,
            "touches_edge": _touches_edge(border),
            "blurred": found and is_blurred(photo.standard_pixels),
            "low_contrast": contrast is not None and contrast < LOW_CONTRAST_DELTA_E,
        }
    )
