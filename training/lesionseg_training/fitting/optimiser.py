"""The loss, the learning rate and the optimiser."""

from typing import Any

import keras
import tensorflow as tf

from lesionseg_training.networks.parts import Tensor
from lesionseg_training.recipes import Recipe

WARM_UP_SHARE = 0.04
SETTLING_RATE = 0.25  # of the recipe's learning rate


class LayerwiseAdam(keras.optimizers.Adam):  # type: ignore[misc]
    """Adam with a learning rate for each weight, through TensorFlow's fused kernel."""

    def __init__(self, learning_rate: Any, relative_rates: list[float]) -> None:
        super().__init__(learning_rate)
        self.relative_rates = relative_rates

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        index = self._get_variable_index(variable)
        step = tf.cast(self.iterations + 1, tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].value.handle,
            v=self._velocities[index].value.handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=learning_rate * self.relative_rates[index],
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


class _Cycles(keras.optimizers.schedules.LearningRateSchedule):  # type: ignore[misc]
    def __init__(self, recipe: Recipe) -> None:
        self.first, self.change_at = _cycle(recipe.learning_rate, recipe.steps), recipe.steps
        self.second = _cycle(SETTLING_RATE * recipe.learning_rate, recipe.settling_steps)

    def __call__(self, step: Tensor) -> Tensor:
        return tf.where(step < self.change_at, self.first(step), self.second(step - self.change_at))


def learning_rate(recipe: Recipe) -> Any:
    return recipe.learning_rate if recipe.schedule == "constant" else _Cycles(recipe)


def loss(recipe: Recipe, logits: Tensor, targets: Tensor, head_weights: Tensor) -> Tensor:
    """Cross entropy and each photo's soft Jaccard distance, for the heads that learn from that photo."""
    factor = targets.shape[1] // logits.shape[1]
    if factor > 1:  # scored at half size, whatever the network ends at
        targets = tf.nn.avg_pool2d(targets, 2, 2, "VALID")
        logits = tf.image.resize(logits, targets.shape[1:3]) if factor > 2 else logits
    # With the heads first, each sum runs over pixels that lie together, which is several times quicker.
    logits, targets = (
        tf.reshape(tf.transpose(x, (0, 3, 1, 2)), (x.shape[0], x.shape[3], -1)) for x in (logits, targets)
    )
    losses = tf.reduce_mean(tf.nn.softplus(logits) - logits * targets, -1)
    if recipe.jaccard_loss:
        lesion = tf.sigmoid(logits)
        both, ours, theirs = (tf.reduce_mean(x, -1) for x in (lesion * targets, lesion**2, targets**2))
        losses += 1 - (both + 3e-4) / (ours + theirs - both + 3e-4)
    return tf.reduce_mean(tf.reduce_sum(losses * head_weights, -1))
