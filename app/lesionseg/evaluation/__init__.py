"""Scoring and tuning a model against experts' masks."""
