"""A border as valid polygons with holes, for the formats that tell the two apart."""

import numpy as np
import shapely

from lesionseg.imaging.border import Border


def polygons_of(border: Border) -> list[shapely.Polygon]:
    """By the even-odd rule that the mask follows. A border's rings do not cross, so one point tells where each lies."""
    if not (rings := border.rings):
        return []
    filled = np.array([shapely.Polygon(ring) for ring in rings])
    shapely.prepare(filled)
    x, y = np.transpose([ring[0] for ring in rings])
    holds = shapely.contains_xy(filled[:, None], x, y) & ~np.eye(len(rings), dtype=bool)
    depths = holds.sum(axis=0)
    area = shapely.MultiPolygon(
        [
            shapely.Polygon(
                rings[outer], [rings[hole] for hole in np.flatnonzero(holds[outer] & (depths == depth + 1))]
            )
            for outer, depth in enumerate(depths)
            if depth % 2 == 0
        ]
    )
    # Clipping to the frame and rounding can make a ring touch itself.
    valid = area if area.is_valid else shapely.make_valid(area, method="structure", keep_collapsed=False)
    return list(shapely.get_parts(valid))
