"""From a trained Keras network to the files of a model folder."""
