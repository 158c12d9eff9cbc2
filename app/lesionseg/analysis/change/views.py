"""A photo as the alignment sees it: which pixels show skin or lesion, and their texture whatever the light."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lesionseg.analysis.change.transforms import Transform, magnification, moved, similarity, size_of, stretch, warped
from lesionseg.imaging.arrays import Floats, Mask, Pixels, Size, Spacing
from lesionseg.imaging.border import Border
from lesionseg.imaging.resizing import resized

RIM_BRIGHTNESS = 0.35  # of the bright skin's
GRAIN_PX = 1.0  # finer detail is the sensor's and JPEG's
DARK_OFFSET = 12  # grey levels: without it, the logarithm would make much of the noise in the darkest parts
_FLAT_CONTRAST = 2e-4
_LOG = np.log(np.arange(256, dtype=np.float32) + DARK_OFFSET)
_RIM_PX = 200


@dataclass(frozen=True)
class View:
    green: Pixels  # pigment and blood both absorb green
    usable: Mask  # 255 or 0
    lesion: Mask  # 255 or 0
    centre: Floats  # the lesion's
    radius: float
    from_photo: Transform

    @property
    def size(self) -> Size:
        return size_of(self.green)

    def through(self, transform: Transform, size: Size) -> View:
        usable, lesion = (warped(mask, transform, size) for mask in (self.usable, self.lesion))
        return View(
            warped(self.green, transform, size, cv2.BORDER_REPLICATE),
            (usable > 250) * np.uint8(255),
            (lesion > 127) * np.uint8(255),
            moved(self.centre, transform),
            self.radius * magnification(transform),
            transform @ self.from_photo,
        )

    def outlined(self, border: Border) -> View:
        """With another border. Only for a view of the whole photo."""
        lesion = border.mask_at(self.size)
        return View(self.green, self.usable, lesion, *centre_and_radius(lesion), self.from_photo)

    def scaled(self, factor: float) -> View:
        return self.through(
            similarity(factor), (max(1, int(self.size[0] * factor)), max(1, int(self.size[1] * factor)))
        )

    def around_lesion(self, factor: float, reach: float) -> View:
        """Scaled by `factor`, and cut to `reach` of the new pixels on each side of the lesion's centre."""
        low = np.maximum(self.centre * factor - reach, 0)
        width, height = np.maximum(np.minimum(self.centre * factor + reach, np.multiply(self.size, factor)) - low, 1)
        return self.through(similarity(factor, low / factor), (int(width), int(height)))

    def detail(self, where: Mask, coarsest_px: int) -> Floats:
        """Band-passed, with a local deviation of 1. Pixels outside `where` are 0, and leave no halo inside it."""
        weight = (where > 0).astype(np.float32)
        values = self._logarithm * weight

        def mean(image: Floats, side: int) -> Floats:
            return cv2.blur(cv2.blur(image, (side, side)), (side, side))

        fine = cv2.GaussianBlur(values, (5, 5), GRAIN_PX) / (cv2.GaussianBlur(weight, (5, 5), GRAIN_PX) + 1e-6)
        support = mean(weight, coarsest_px) + 1e-6
        band = (fine - mean(values, coarsest_px) / support) * weight
        # A slope looks like detail where the window is cut off, alike in any two photos.
        return np.asarray(band * (support > 0.8) / (1.25 * mean(np.abs(band), 2 * coarsest_px + 1) + _FLAT_CONTRAST))

    def texture(self, where: Mask) -> Floats:
        """The detail, clipped: faint skin then counts as much as a hair, a speck of dust or a ruler's stroke."""
        return np.clip(self.detail(where, 7), -1, 1)

    @cached_property
    def _logarithm(self) -> Floats:
        return cv2.LUT(self.green, _LOG)


def _lit_part(pixels: Pixels, lesion: Mask) -> Mask:
    """All but the dermatoscope's dark rim, and whatever lies beyond it."""
    step = max(1, max(lesion.shape) // _RIM_PX)
    red, inside = cv2.medianBlur(pixels[::step, ::step, 0].copy(), 7), lesion[::step, ::step] > 0
    lit = (red >= RIM_BRIGHTNESS * np.quantile(red, 0.9)) | inside
    labels = cv2.connectedComponents(lit.view(np.uint8))[1]
    field = (labels == np.bincount(labels[inside if inside.any() else lit]).argmax()) * np.uint8(255)
    cv2.fillPoly(field, cv2.findContours(field, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], (255,))
    clear = cv2.erode(field, np.ones((3, 3), np.uint8))
    return cv2.resize(clear, size_of(lesion), interpolation=cv2.INTER_NEAREST_EXACT)


def view_of(pixels: Pixels, border: Border, spacing: Spacing | None) -> View:
    """From a photo's pixels at any size. The view's own are square on the skin."""
    width, height = size_of(pixels)
    aspect = spacing[1] / spacing[0] if spacing else 1
    size = max(16, round(width / max(aspect, 1))), max(16, round(height * min(aspect, 1)))
    pixels, lesion = resized(pixels, size), border.mask_at(size)
    green, from_photo = cv2.extractChannel(pixels, 1), stretch(border.runs.size, size)
    return View(green, _lit_part(pixels, lesion), lesion, *centre_and_radius(lesion), from_photo)


def centre_and_radius(lesion: Mask) -> tuple[Floats, float]:
    """Without a lesion, those of a usual one."""
    moments = cv2.moments(lesion, True)
    if not (area := moments["m00"]):
        return np.divide(size_of(lesion), 2), min(lesion.shape) / 4
    return np.array([moments["m10"], moments["m01"]]) / area + 0.5, float(np.sqrt(area / np.pi))
