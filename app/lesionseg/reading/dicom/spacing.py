"""The size and shape of a pixel on the skin, where a file truly states them."""

import math
from contextlib import suppress

from pydicom import Dataset

from lesionseg.imaging.arrays import Spacing
from lesionseg.reading.dicom.attributes import frame_items, plain

_LEAST_SPACING_MM, _MOST_SPACING_MM = 1e-6, 1e3
_MOST_ASPECT = 10
_INCH_MM = 25.4
# What converters copy from a JPEG's header, and how closely a spacing must match. A true scale can lie near the finer.
_PLACEHOLDER_DPI = {72: 0.02, 96: 0.02} | dict.fromkeys((100, 120, 144, 150, 180, 200, 240, 300, 350, 600), 0.0005)
_AT_THE_SENSOR = ("ImagerPixelSpacing", "NominalScannedPixelSpacing")


def _pair(dataset: Dataset, keyword: str) -> Spacing | None:
    """DICOM lists the spacing of rows first."""
    with suppress(ValueError):
        between_rows, between_columns = map(float, plain(dataset, keyword).split("\\"))
        if all(_LEAST_SPACING_MM <= mm <= _MOST_SPACING_MM for mm in (between_rows, between_columns)):
            return between_columns, between_rows
    return None


def _holder(dataset: Dataset) -> Dataset | None:
    holders = [*frame_items(dataset, "PixelMeasuresSequence"), dataset]
    return next((holder for holder in holders if plain(holder, "PixelSpacing")), None)


def _doubt(dataset: Dataset, spacing: Spacing | None) -> str | None:
    if spacing is None:
        return "is not two usable numbers"
    if 1 in spacing:
        return "is 1 mm, a placeholder"
    for dpi, tolerance in _PLACEHOLDER_DPI.items():
        if all(math.isclose(mm, _INCH_MM / dpi, rel_tol=tolerance) for mm in spacing):
            return f"is that of {dpi} dpi, a placeholder"
    for holder in (dataset, *frame_items(dataset, "FramePixelDataPropertiesSequence")):
        for keyword in _AT_THE_SENSOR:  # PS3.3 10.7.1.1
            other = _pair(holder, keyword)
            if other and all(math.isclose(a, b, rel_tol=1e-4) for a, b in zip(spacing, other, strict=True)):
                return f"equals its {keyword}, which means that it was not calibrated to the skin"
    return None


def spacing_of(dataset: Dataset) -> tuple[Spacing | None, str | None]:
    """PixelSpacing, or else a sentence on why the one that the file states is not used."""
    if (holder := _holder(dataset)) is None:
        return None, None
    if doubt := _doubt(dataset, spacing := _pair(holder, "PixelSpacing")):
        return None, f"The DICOM file's PixelSpacing {doubt}, so it gives no millimetres. Give the scale another way."
    return spacing, None


def pixel_aspect(dataset: Dataset) -> float:
    """A pixel's height over its width. A spacing that is not calibrated still tells that."""
    pairs = [_pair(_holder(dataset) or dataset, keyword) for keyword in ("PixelSpacing", *_AT_THE_SENSOR)]
    ratios = [height / width for width, height in filter(None, pairs)]
    with suppress(ValueError, ZeroDivisionError):
        height, width = map(float, plain(dataset, "PixelAspectRatio").split("\\"))
        ratios.insert(0, height / width)
    return next((ratio for ratio in ratios if 1 / _MOST_ASPECT <= ratio <= _MOST_ASPECT), 1.0)
