"""GeoJSON as QuPath imports it: one annotation on the pixels as the file stores them, since QuPath ignores EXIF."""

import json
from typing import Any

import numpy as np
import shapely

from lesionseg.analysis.finding import Finding
from lesionseg.imaging.arrays import Floats
from lesionseg.reading import Photo
from lesionseg.writing.drawing import GREEN
from lesionseg.writing.polygons import polygons_of
from lesionseg.writing.wording import model_name

_DECIMALS = 9  # drops the subtraction's rounding error


def _as_stored(points: Floats, photo: Photo) -> Floats:
    """Undo the turn that made the photo upright."""
    mirrored = [photo.orientation in (2, 3, 6, 7), photo.orientation in (3, 4, 7, 8)]
    points = np.where(mirrored, (photo.size - points).round(_DECIMALS), points)
    return points[:, ::-1] if photo.orientation >= 5 else points


def _geometry(finding: Finding) -> Any:
    polygons = polygons_of(finding.border)
    area = polygons[0] if len(polygons) == 1 else shapely.MultiPolygon(polygons)
    stored = shapely.transform(area, lambda points: _as_stored(points, finding.photo))
    return json.loads(shapely.to_geojson(shapely.orient_polygons(stored)))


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
        "exif_orientation": str(finding.photo.orientation),
    }
    if model := provenance.model:
        metadata |= {"source": str(model_name(finding)), "model_sha256": model.sha256}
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
