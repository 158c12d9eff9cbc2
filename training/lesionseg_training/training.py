"""From photos and a recipe to a model that can be served."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lesionseg.imaging.arrays import Floats
from lesionseg.methods.cards import NETWORK_FILE, Card
from lesionseg.methods.models import Model, model_of, write_card
from lesionseg.methods.prediction import BARE_SKIN, UNLIKE_SKIN
from lesionseg.runtime.files import write_whole
from lesionseg_training import networks
from lesionseg_training.export.convert import exported
from lesionseg_training.export.probe import with_probes
from lesionseg_training.export.weights import save_weights
from lesionseg_training.fitting.loop import Data, fit
from lesionseg_training.fitting.runs import claim_run, fingerprint, fingerprint_of
from lesionseg_training.recipes import Recipe

CHECKED_PHOTOS = 8
PHOTOS_FOR_PROBE = 1000  # fewer do not show how varied dermoscopic photos are
# No checkpoint depends on these parts of a recipe.
_AFTER_FITTING = {"description", "int8", "postprocessing", "styles", "tunes_threshold"}


@dataclass(frozen=True)
class Trained:
    model: Model  # at a threshold of one half, with no confidence yet
    network_file: bytes
    weights: dict[str, Floats]

    def write(self, folder: Path, card: Card) -> None:
        """model.json comes last, so a folder that has one is whole."""
        save_weights(folder, self.weights)
        write_whole(folder / NETWORK_FILE, self.network_file)
        write_card(folder, card)


def train(
    recipe: Recipe, data: Data, run: Path, provenance: dict[str, Any], start_from: dict[str, Floats] | None = None
) -> Trained:
    """Train or resume, and export."""
    plan = {"data": fingerprint_of(data.training), **provenance}
    if data.unlabelled:
        plan["unlabelled"] = fingerprint(data.unlabelled, len(data.unlabelled))
    claim_run(run, {"recipe": recipe.model_dump(mode="json", exclude=_AFTER_FITTING), **plan})
    weights, progress = fit(recipe, data, run, start_from)
    network = networks.build(recipe)  # in float32: a bfloat16 graph is not valid ONNX
    networks.set_weights(network, weights)
    samples = [recipe.framing.input_for(example.pixels) for example in data.training[:CHECKED_PHOTOS]]
    file, outputs, errors = exported(network, recipe, samples)
    if recipe.dinov2 and len(data.training) >= PHOTOS_FOR_PROBE:
        file = with_probes(file, recipe, data)
        outputs = outputs.model_copy(update={"features": (UNLIKE_SKIN, BARE_SKIN)})
    record = {"cpu_minutes": round(progress.cpu_seconds / 60, 1), "onnx_against_keras": errors}
    card = Card(
        method="unet",
        description=recipe.description,
        working_px=recipe.working_px,
        input=recipe.framing,
        outputs=outputs,
        sha256=hashlib.sha256(file).hexdigest(),
        styles=recipe.styles,
        postprocessing=recipe.postprocessing,
        training={"recipe": recipe.model_dump(mode="json"), **plan, **record},
    )
    return Trained(model_of(run.name, card, file), file, weights)
