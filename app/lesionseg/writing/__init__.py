"""Finding -> JSON, PNG, overlay, GeoJSON, DICOM Segmentation or a row of a table."""
