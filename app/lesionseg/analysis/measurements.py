"""A border and its photo -> the figures that users get."""

from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from lesionseg.analysis.colours import SECTORS, colours
from lesionseg.analysis.shape import asymmetry, lengths, moments
from lesionseg.imaging.arrays import Spacing
from lesionseg.imaging.border import Border
from lesionseg.reading import Photo


class Measurements(BaseModel):
    """Millimetres are null without a scale. With no lesion, sizes are 0 and the rest is null."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    area_px: int
    area_mm2: float | None = None
    perimeter_px: float
    perimeter_mm: float | None = None
    max_diameter_px: float
    max_diameter_mm: float | None = None
    min_diameter_px: float
    min_diameter_mm: float | None = None
    mm_per_pixel_x: float | None = None
    mm_per_pixel_y: float | None = None
    centroid_x_px: float | None = None
    centroid_y_px: float | None = None
    bbox_x_px: int | None = None
    bbox_y_px: int | None = None
    bbox_width_px: int | None = None
    bbox_height_px: int | None = None
    circularity: float | None = None
    solidity: float | None = None
    asymmetry_major: float | None = None
    asymmetry_minor: float | None = None
    border_sharpness: list[float | None] = [None] * SECTORS
    lab_l_mean: float | None = None
    lab_a_mean: float | None = None
    lab_b_mean: float | None = None
    lab_l_std: float | None = None
    lab_a_std: float | None = None
    lab_b_std: float | None = None
    contrast_delta_e: float | None = None
    contrast_delta_l: float | None = None

    def flat(self) -> dict[str, float | None]:
        """One number a name, for tables."""
        values = self.model_dump()
        sectors = values.pop("border_sharpness")
        return values | {f"border_sharpness_{index}": value for index, value in enumerate(sectors, 1)}


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return float(f"{round(float(value), 9):.6g}") if isinstance(value, float) else value


def measure_border(photo: Photo, border: Border, spacing: Spacing | None) -> Measurements:
    runs, area = border.runs, border.runs.area
    scale = np.array(spacing or (1.0, photo.pixel_aspect))
    in_pixels = lengths(border.rings)
    on_skin = lengths([ring * scale for ring in border.rings]) if (scale != 1).any() else in_pixels
    area_on_skin = area * float(scale.prod())
    values: dict[str, Any] = {"area_px": area}
    for name in ("perimeter", "max_diameter", "min_diameter"):
        values |= {
            f"{name}_px": getattr(in_pixels, name),
            f"{name}_mm": getattr(on_skin, name) if spacing else None,
        }
    if spacing:
        values |= {"area_mm2": area_on_skin, "mm_per_pixel_x": spacing[0], "mm_per_pixel_y": spacing[1]}
    if area:
        centroid, covariance = moments(runs)
        left, top = int(runs.starts.min()), int(runs.rows.min())
        major, minor = asymmetry(
            [(ring - centroid) * scale for ring in border.rings], covariance * np.outer(scale, scale)
        )
        seen = colours(photo, border, centroid)
        values |= {
            "centroid_x_px": centroid[0],
            "centroid_y_px": centroid[1],
            "bbox_x_px": left,
            "bbox_y_px": top,
            "bbox_width_px": int(runs.stops.max()) - left,
            "bbox_height_px": int(runs.rows.max()) + 1 - top,
            "circularity": min(1.0, 4 * np.pi * area_on_skin / on_skin.perimeter**2),
            "solidity": area_on_skin / max(area_on_skin, on_skin.hull_area),
            "asymmetry_major": major,
            "asymmetry_minor": minor,
            "border_sharpness": seen.sharpness,
        }
        for axis, mean, deviation in zip("lab", seen.mean, seen.deviation, strict=True):
            values |= {f"lab_{axis}_mean": mean, f"lab_{axis}_std": deviation}
        if seen.skin is not None:
            values["contrast_delta_e"] = float(np.linalg.norm(seen.skin - seen.mean))
            values["contrast_delta_l"] = seen.skin[0] - seen.mean[0]
    return Measurements(**{name: _rounded(value) for name, value in values.items()})
