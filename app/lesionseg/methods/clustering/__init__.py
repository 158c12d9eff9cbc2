"""Segmentation with no trained model: fuzzy C-means, then grouping of the clusters."""

from lesionseg.methods.clustering import paper, refined

ALGORITHMS = {"paper": paper.lesion_map, "refined": refined.lesion_map}
