"""The training loop."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from lesionseg.evaluation.metrics import Overlap
from lesionseg.imaging.arrays import Floats, Pixels
from lesionseg_training import networks
from lesionseg_training.data.batches import batch, stacked
from lesionseg_training.data.examples import Example
from lesionseg_training.fitting.checkpoints import Point, Progress, load_checkpoint, save_checkpoint
from lesionseg_training.fitting.curves import draw_curves
from lesionseg_training.fitting.optimiser import LayerwiseAdam, learning_rate, loss
from lesionseg_training.fitting.self_training import labelling_step, pseudo_labelled
from lesionseg_training.networks.parts import Tensor
from lesionseg_training.recipes import Recipe

CHECKPOINT_EVERY_S = 90
CURVE_POINTS = 8


@dataclass(frozen=True)
class Data:
    training: list[Example]
    watched: list[Example]  # never trained on
    unlabelled: list[Pixels] = field(default_factory=list)


def _mean_jaccard(predict: Callable[[Floats], Floats], examples: list[Example], recipe: Recipe) -> float:
    """For the learning curve only: the mean of the heads, with no post-processing. Each group counts alike."""
    scores = defaultdict(list)
    for start in range(0, len(examples), recipe.batch):
        part = examples[start : start + recipe.batch]
        inputs, targets, _ = stacked(part, recipe, set())
        for example, logits, target in zip(part, predict(inputs), targets[..., 0] > 0.5, strict=True):
            scores[example.group].append(
                Overlap.of(cv2.resize(logits.mean(-1), target.shape[::-1]) > 0, target).jaccard
            )
    return float(np.mean([np.mean(group) for group in scores.values()]))


def _cpu_has_bfloat16() -> bool:
    flags = Path("/proc/cpuinfo")
    return flags.exists() and "_bf16" in flags.read_text()


def fit(
    recipe: Recipe, data: Data, run: Path, start_from: dict[str, Floats] | None = None
) -> tuple[dict[str, Floats], Progress]:
    """Train, or carry on from the checkpoint in `run`. Returns the network's weights and the run's record."""
    network = networks.build(recipe, recipe.bfloat16 and _cpu_has_bfloat16())
    optimizer = LayerwiseAdam(learning_rate(recipe), networks.family(recipe).relative_rates(network))
    optimizer.build(network.trainable_variables)
    state = [*network.variables, *optimizer.variables]
    progress = load_checkpoint(run, state)
    if progress.step == 0 and start_from is not None:
        networks.set_weights(network, start_from)
    elif progress.step == 0 and recipe.pretrained:
        networks.family(recipe).load_pretrained(network)

    def train_step(inputs: Tensor, targets: Tensor, head_weights: Tensor) -> Tensor:
        with tf.GradientTape() as tape:
            value = loss(recipe, network(inputs, training=True), targets, head_weights)
        optimizer.apply(tape.gradient(value, network.trainable_variables))
        return value

    step, forward = tf.function(train_step), tf.function(lambda inputs: network(inputs, training=False))

    def predict(inputs: Floats) -> Floats:
        return np.asarray(forward(inputs))

    labelled_at, extra = None, list[Example]()
    curve_steps = {round(recipe.all_steps * (point + 1) / CURVE_POINTS) for point in range(CURVE_POINTS)}
    saved_at, cpu_before = time.monotonic(), time.process_time() - progress.cpu_seconds
    with tqdm(desc=run.name, total=recipe.all_steps, initial=progress.step, unit="step", mininterval=2) as bar:
        while progress.step < recipe.all_steps:
            if data.unlabelled and labelled_at != (labelled_at := labelling_step(recipe, progress.step)):
                extra = pseudo_labelled(data.unlabelled, predict, recipe, run / f"pseudo-labels-{labelled_at}.npz")
            progress.losses.append(float(step(*batch(data.training, recipe, progress.step, extra))))
            bar.update()
            if progress.step in curve_steps and data.watched:
                progress.curve.append(Point(step=progress.step, jaccard=_mean_jaccard(predict, data.watched, recipe)))
                bar.set_postfix(loss=np.mean(progress.losses[-200:]), development=progress.curve[-1].jaccard)
            if progress.step in curve_steps or time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
                progress.cpu_seconds = time.process_time() - cpu_before
                save_checkpoint(run, state, progress)
                draw_curves(progress, run / "curves.png")
                saved_at = time.monotonic()
    return networks.weights_of(network), progress
