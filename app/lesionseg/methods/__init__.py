"""Photo -> lesion map: the U-Net, the clustering, and their pre- and post-processing."""
