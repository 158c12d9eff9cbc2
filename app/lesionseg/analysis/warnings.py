"""Reasons to look at a result. The codes are stable; the sentences may be reworded."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from lesionseg.analysis.measurements import Measurements
from lesionseg.analysis.scene import is_blurred, looks_like_skin
from lesionseg.methods.postprocessing import Region
from lesionseg.reading import Photo

Code: TypeAlias = Literal[
    "no_lesion",
    "not_dermoscopy",
    "low_confidence",
    "several_lesions",
    "touches_edge",
    "blurred",
    "low_contrast",
]

MESSAGES: dict[Code, str] = {
    "no_lesion": "No lesion was found, so the mask is empty. If there is one, draw its border by hand.",
    "not_dermoscopy": "This does not look like a clear colour photo of skin, so any border is unreliable.",
    "low_confidence": "The border may be wrong. Check it against the photo.",
    "several_lesions": "There seems to be more than one lesion. Check that the right one is outlined.",
    "touches_edge": "The lesion reaches the edge of the photo, so it may be larger than measured.",
    "blurred": "The photo looks blurred, so the border may be imprecise. Retake it if you can.",
    "low_contrast": "The lesion differs little from the skin around it, so its border is uncertain.",
}
NEED_REVIEW: frozenset[Code] = frozenset({"no_lesion", "not_dermoscopy", "low_confidence", "several_lesions"})
LOW_CONTRAST_DELTA_E = 7.0
EDGE_CONTACT_PX = 4  # of the lesion map


class Caution(BaseModel):
    model_config = ConfigDict(frozen=True)

    code: Code
    message: str


def warnings_for(photo: Photo, region: Region, measured: Measurements, doubtful: bool) -> list[Caution]:
    mask, found = region.mask, measured.area_px > 0
    contrast = measured.contrast_delta_e
    applies: dict[Code, bool] = {
        "no_lesion": not found,
        "not_dermoscopy": not looks_like_skin(photo.pixels),
        "low_confidence": found and doubtful,
        "several_lesions": region.rivals > 0,
        "touches_edge": mask[[0, -1]].sum() + mask[:, [0, -1]].sum() >= EDGE_CONTACT_PX,
        "blurred": found and is_blurred(photo.pixels),
        "low_contrast": contrast is not None and contrast < LOW_CONTRAST_DELTA_E,
    }
    return [Caution(code=code, message=MESSAGES[code]) for code, holds in applies.items() if holds]
