"""GeoJSON as QuPath imports it: one annotation, in pixel coordinates."""

import json
from typing import Any

import shapely

from lesionseg.results import Measured, Result
from lesionseg.writing.overlay import GREEN


def _geometry(measured: Measured) -> Any:
    """Valid polygons with their holes, by the even-odd rule that the mask follows."""
    parts = shapely.make_valid(
        [shapely.Polygon(ring) for ring in measured.border.rings], method="structure", keep_collapsed=False
    )
    area = parts[0]
    for part in parts[1:]:
        area = area.symmetric_difference(part)
    return shapely.geometry.mapping(shapely.orient_polygons(area))


def geojson(measured: Measured) -> bytes:
    numbers = {name: value for name, value in measured.measurements.flat().items() if value is not None}
    metadata = {"source": "drawn"}
    if isinstance(measured, Result):
        numbers["confidence"] = measured.confidence
        metadata = {
            "source": f"lesionseg {measured.method} {measured.model.name}",
            "model_sha256": measured.model.sha256,
            "needs_review": json.dumps(measured.needs_review),
            "warnings": " ".join(warning.code for warning in measured.warnings),
        }
    properties = {
        "objectType": "annotation",
        "classification": {"name": "Lesion", "color": GREEN},
        "measurements": numbers,
        "metadata": metadata,
    }
    features = (
        [{"type": "Feature", "geometry": _geometry(measured), "properties": properties}] if measured.outlines else []
    )
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()
