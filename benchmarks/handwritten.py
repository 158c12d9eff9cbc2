"""What each hand-written piece gains over the library's way, on one thread: python -m benchmarks.handwritten"""

import os
from functools import partial
from unittest import mock

os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1", TF_CPP_MIN_LOG_LEVEL="2")

import keras
import numpy as np
import tensorflow as tf
from scipy.special import expit

from benchmarks.timing import print_table, seconds
from lesionseg.analysis.regions import probabilities
from lesionseg.imaging.border import Runs
from lesionseg.methods.cards import Outputs
from lesionseg.methods.models import SHIPPED
from lesionseg.methods.unet import Network
from lesionseg.reading.synthetic import synthetic_photo
from lesionseg.writing.png import mask_png
from lesionseg_training import networks
from lesionseg_training.export import convert
from lesionseg_training.export.weights import load_weights
from lesionseg_training.fitting.optimiser import LayerwiseAdam
from lesionseg_training.recipes import RECIPES
from tests.support import encoded

ROUNDS = 60


def main():
    recipe = RECIPES["default"]
    network = networks.build(recipe)
    networks.set_weights(network, load_weights(SHIPPED / "default"))
    pixels, mask = synthetic_photo(size=(3000, 2000))
    inputs, weights = recipe.framing.input_for(pixels), network.trainable_variables

    def served():
        file = convert.quantised(convert.to_onnx(network, recipe))
        return partial(Network(file, recipe.framing, Outputs(), 1).run, inputs)

    def update(optimizer):
        optimizer.build(weights)
        return partial(tf.function(lambda given: optimizer.apply(given) is None), [tf.ones_like(w) for w in weights])

    with mock.patch.object(convert, "fuse"):
        unfused = served()
    logits = np.random.default_rng(0).normal(0, 5, (192, 256)).astype(np.float32)
    pieces = {
        "`export/fusing.py`: a run of the network": (served(), unfused),
        "The fused Adam: an update": (
            update(LayerwiseAdam(0.0, [1.0] * len(weights))),
            update(keras.optimizers.Adam(0.0)),
        ),
        "`writing/png.py`: a 6-megapixel mask, against Pillow": (
            partial(mask_png, Runs.of_mask(mask > 0)),
            partial(encoded, mask),
        ),
        "`probabilities`: a lesion map, against `expit`": (partial(probabilities, logits), partial(expit, logits)),
    }
    rows = []
    for name, both in pieces.items():  # in turn, so that drift hits both alike
        times = np.median([[seconds(work) for work in both] for _ in range(ROUNDS)], axis=0)
        rows.append([name, *(f"{ms:.2f}" for ms in times * 1000)])
    print_table(["Piece", "Ours, ms", "The library's, ms"], rows)


if __name__ == "__main__":
    main()
