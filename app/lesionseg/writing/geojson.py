"""GeoJSON as QuPath imports it: one annotation, in pixel coordinates."""

import json
from typing import Any

import shapely

from lesionseg.analysis.finding import Finding
from lesionseg.writing.overlay import GREEN


def _geometry(finding: Finding) -> Any:
    """Valid polygons with their holes, by the even-odd rule that the mask follows."""
    parts = shapely.make_valid(
        [shapely.Polygon(ring) for ring in finding.border.rings], method="structure", keep_collapsed=False
    )
    area = parts[0]
    for part in parts[1:]:
        area = area.symmetric_difference(part)
    return shapely.geometry.mapping(shapely.orient_polygons(area))


def geojson(finding: Finding) -> bytes:
    numbers = {name: value for name, value in finding.measurements.flat().items() if value is not None}
    if finding.confidence is not None:
        numbers["confidence"] = finding.confidence
    provenance = finding.provenance
    metadata = {
        "source": "drawn",
        "provenance": provenance.kind,
        "needs_review": json.dumps(finding.needs_review),
        "warnings": " ".join(warning.code for warning in finding.warnings),
    }
    if model := provenance.model:
        metadata |= {"source": f"lesionseg {provenance.method} {model.name}", "model_sha256": model.sha256}
    properties = {
        "objectType": "annotation",
        "classification": {"name": "Lesion", "color": GREEN},
        "measurements": numbers,
        "metadata": metadata,
    }
    features = (
        [{"type": "Feature", "geometry": _geometry(finding), "properties": properties}] if finding.border.rings else []
    )
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()
