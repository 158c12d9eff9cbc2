"""From photos and a recipe to a model that can be served."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lesionseg.imaging.arrays import Floats
from lesionseg.methods.cards import NETWORK_FILE, Card
from lesionseg.methods.models import Model, write_card
from lesionseg.methods.unet import UNet
from lesionseg.runtime.files import write_whole
from lesionseg_training import networks
from lesionseg_training.data.examples import Example
from lesionseg_training.export import exported
from lesionseg_training.fitting import fit
from lesionseg_training.recipes import Recipe
from lesionseg_training.runs import claim_run
from lesionseg_training.weights import save_weights

CHECKED_PHOTOS = 8


@dataclass(frozen=True)
class Trained:
    model: Model  # at a threshold of one half, with no confidence yet
    network_file: bytes
    weights: list[Floats]

    def write(self, folder: Path, card: Card) -> None:
        """model.json comes last, so a folder that has one is whole."""
        save_weights(folder, self.weights)
        write_whole(folder / NETWORK_FILE, self.network_file)
        write_card(folder, card)


def train(
    recipe: Recipe,
    training: list[Example],
    watched: list[Example],
    run: Path,
    provenance: dict[str, Any],
    start_from: list[Floats] | None = None,
) -> Trained:
    """Train or resume, and export. The `watched` photos give the learning curve and nothing else."""
    plan = {"recipe": recipe.model_dump(mode="json"), **provenance}
    claim_run(run, plan)
    weights, progress = fit(recipe, training, watched, run, start_from)
    network = networks.build(recipe)  # in float32: a bfloat16 graph is not valid ONNX
    network.set_weights(weights)
    samples = [recipe.framing.input_for(example.pixels) for example in training[:CHECKED_PHOTOS]]
    file, errors = exported(network, recipe, samples)
    card = Card(
        method="unet",
        description=recipe.description,
        input=recipe.framing,
        views=recipe.views,
        sha256=hashlib.sha256(file).hexdigest(),
        postprocessing=recipe.postprocessing,
        training=plan | {"cpu_minutes": round(progress.cpu_seconds / 60, 1), "onnx_against_keras": errors},
    )
    return Trained(Model(run.name, card, UNet(file, recipe.framing, 1, recipe.views)), file, weights)
