"""The training loop."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from lesionseg.imaging.arrays import Floats
from lesionseg_training import networks
from lesionseg_training.checkpoints import Point, Progress, load_checkpoint, save_checkpoint
from lesionseg_training.curves import draw_curves
from lesionseg_training.data.batches import batch, stacked
from lesionseg_training.data.examples import Example
from lesionseg_training.networks.parts import Tensor
from lesionseg_training.recipes import Recipe

CHECKPOINT_EVERY_S = 90
CURVE_POINTS = 8
WARM_UP_SHARE = 0.04
SETTLING_RATE = 0.25  # of the recipe's learning rate


class LayerwiseAdam(keras.optimizers.Adam):
    """Adam with a learning rate for each weight, through TensorFlow's fused kernel."""

    def __init__(self, learning_rate: Any, relative_rate: Callable[[str], float]) -> None:
        super().__init__(learning_rate)
        self.relative_rate = relative_rate

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        index = self._get_variable_index(variable)
        step = tf.cast(self.iterations + 1, tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].value.handle,
            v=self._velocities[index].value.handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=learning_rate * self.relative_rate(self._trainable_variables[index].path),
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=gradient,
        )


def _cycle(peak: float, steps: int) -> Any:
    warm_up = max(1, round(WARM_UP_SHARE * steps))
    return keras.optimizers.schedules.CosineDecay(
        0.0, max(1, steps - warm_up), 0.01, warmup_target=peak, warmup_steps=warm_up
    )


class _Cycles(keras.optimizers.schedules.LearningRateSchedule):
    def __init__(self, first: Any, change_at: int, second: Any) -> None:
        self.first, self.change_at, self.second = first, change_at, second

    def __call__(self, step: Tensor) -> Tensor:
        return tf.where(step < self.change_at, self.first(step), self.second(step - self.change_at))


def _learning_rate(recipe: Recipe) -> Any:
    if recipe.network == "paper":
        return recipe.learning_rate
    main = recipe.steps - recipe.settling_steps
    settling = _cycle(SETTLING_RATE * recipe.learning_rate, recipe.settling_steps)
    return _Cycles(_cycle(recipe.learning_rate, main), main, settling)


def _loss(recipe: Recipe, logits: Tensor, targets: Tensor) -> Tensor:
    """Cross entropy and, beyond the paper, each photo's soft Jaccard distance, since that is what is scored."""
    if recipe.network == "paper":
        return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(targets, logits))
    targets = tf.nn.avg_pool2d(targets, 2, 2, "VALID")
    logits = tf.image.resize(logits, targets.shape[1:3])
    lesion = tf.sigmoid(logits)
    both, either = (tf.reduce_mean(x, (1, 2, 3)) for x in (lesion * targets, lesion**2 + targets**2 - lesion * targets))
    jaccard = (both + 1e-3) / (either + 1e-3)
    return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(targets, logits)) + 1 - tf.reduce_mean(jaccard)


def _mean_jaccard(predict: Callable[[Floats], Tensor], examples: list[Example], recipe: Recipe) -> float:
    """For the learning curve only: cut at one half, with no post-processing."""
    scores = []
    for start in range(0, len(examples), recipe.batch):
        inputs, targets = stacked(examples[start : start + recipe.batch], recipe.framing)
        for logits, target in zip(predict(inputs).numpy(), targets[..., 0] > 0.5, strict=True):
            found = cv2.resize(logits, target.shape[::-1]) > 0
            scores.append(((found & target).sum() + 1) / ((found | target).sum() + 1))
    return float(np.mean(scores))


def _cpu_has_bfloat16() -> bool:
    flags = Path("/proc/cpuinfo")
    return flags.exists() and "_bf16" in flags.read_text()


def fit(
    recipe: Recipe,
    training: list[Example],
    development: list[Example],
    run: Path,
    start_from: list[Floats] | None = None,
) -> tuple[list[Floats], Progress]:
    """Train, or carry on from the checkpoint in `run`. Returns the network's weights and the run's record."""
    network = networks.build(recipe, recipe.bfloat16 and _cpu_has_bfloat16())
    optimizer = LayerwiseAdam(_learning_rate(recipe), networks.family(recipe).relative_rate)
    optimizer.build(network.trainable_variables)
    state = [*network.variables, *optimizer.variables]
    progress = load_checkpoint(run, state)
    if progress.step == 0 and start_from is not None:
        network.set_weights(start_from)
    elif progress.step == 0 and recipe.pretrained:
        networks.family(recipe).load_pretrained(network)

    def train_step(inputs: Tensor, targets: Tensor) -> Tensor:
        with tf.GradientTape() as tape:
            loss = _loss(recipe, network(inputs, training=True), targets)
        optimizer.apply(tape.gradient(loss, network.trainable_variables))
        return loss

    step = tf.function(train_step)
    predict = tf.function(lambda inputs: network(inputs, training=False))
    curve_steps = {round(recipe.steps * (point + 1) / CURVE_POINTS) for point in range(CURVE_POINTS)}
    saved_at, cpu_before = time.monotonic(), time.process_time() - progress.cpu_seconds
    with tqdm(desc=run.name, total=recipe.steps, initial=progress.step, unit="step", mininterval=2) as bar:
        while progress.step < recipe.steps:
            progress.losses.append(float(step(*batch(training, recipe, progress.step))))
            bar.update()
            if progress.step in curve_steps and development:
                progress.curve.append(Point(step=progress.step, jaccard=_mean_jaccard(predict, development, recipe)))
                bar.set_postfix(loss=np.mean(progress.losses[-200:]), development=progress.curve[-1].jaccard)
            if progress.step in curve_steps or time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
                progress.cpu_seconds = time.process_time() - cpu_before
                save_checkpoint(run, state, progress)
                draw_curves(progress, run / "curves.png")
                saved_at = time.monotonic()
    return network.get_weights(), progress
