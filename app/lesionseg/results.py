"""What every interface returns."""

import base64
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from lesionseg.analysis.measurements import Measurements
from lesionseg.analysis.warnings import Caution
from lesionseg.imaging.arrays import Mask
from lesionseg.imaging.border import Border
from lesionseg.methods.cards import Method
from lesionseg.reading import Photo


class ImageSize(BaseModel):
    """Upright, as a viewer shows the photo."""

    width: int
    height: int


class ModelIdentity(BaseModel):
    name: str
    sha256: str


class Measured(BaseModel):
    """A border and its measurements."""

    model_config = ConfigDict(frozen=True)

    image: ImageSize
    mask_png: str = Field(description="Base64 PNG of the photo's size: 255 lesion, 0 skin.", repr=False)
    outlines: list[list[tuple[float, float]]] = Field(
        description="Every ring of the mask, as x, y. The photo's top left corner is 0, 0.", repr=False
    )
    measurements: Measurements

    _photo: Photo = PrivateAttr()
    _border: Border = PrivateAttr()

    def of(self, photo: Photo, border: Border) -> Self:
        self._photo, self._border = photo, border
        return self

    @property
    def photo(self) -> Photo:
        return self._photo

    @property
    def border(self) -> Border:
        return self._border

    @property
    def mask(self) -> Mask:
        """uint8 (height, width): 255 lesion, 0 skin."""
        return self._border.runs.drawn()

    @property
    def png(self) -> bytes:
        return base64.b64decode(self.mask_png)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.__dict__ == other.__dict__

    def __getstate__(self) -> dict[str, object]:
        """A pickled result, as a process pool returns it, keeps its border and leaves the photo behind."""
        return super().__getstate__() | {"__pydantic_private__": {"_border": self._border}}


class Result(Measured):
    """A border that a model found."""

    method: Method
    model: ModelIdentity
    threshold: float = Field(description="The level at which the lesion map was cut; a U-Net cuts faint lesions lower.")
    confidence: float = Field(description="The Jaccard index to expect against an expert's border.", ge=0, le=1)
    needs_review: bool
    warnings: list[Caution]
