"""Segmentation with no trained model: fuzzy C-means, then grouping of the clusters."""
