"""Lesion map -> border, measurements, confidence and warnings."""
