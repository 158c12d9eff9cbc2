"""Trains lesionseg's networks with TensorFlow and exports them as model folders."""
