"""A border as valid polygons with holes, for the formats that tell the two apart."""

import numpy as np
import shapely

from lesionseg.imaging.border import Border


def polygons_of(border: Border) -> list[shapely.Polygon]:
    """By the even-odd rule that the mask follows."""
    areas = np.asarray(
        shapely.make_valid([shapely.Polygon(ring) for ring in border.rings], method="structure", keep_collapsed=False)
    )
    while len(areas) > 1:  # in pairs: adding one ring at a time would take quadratic time
        half = len(areas) // 2
        areas = np.append(shapely.symmetric_difference(areas[:half], areas[half : 2 * half]), areas[2 * half :])
    return [part for part in shapely.get_parts(areas) if part.area]
