"""Photo -> Prediction: model cards and their look-up, the U-Net and the clustering."""
