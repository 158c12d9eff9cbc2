"""Five random 90/10 folds (section IV)."""

import numpy as np

from lesionseg.evaluation.datasets import Pair
from lesionseg.evaluation.splits import Splits, without_repeats

FOLDS = range(1, 6)
HELD_OUT_SHARE = 0.1
SEED = 2017


def fold(pairs: list[Pair], number: int) -> Splits:
    """Fold `number` holds out that tenth of one shuffle, so that no photo is scored twice."""
    shuffled = [pairs[index] for index in np.random.default_rng(SEED).permutation(len(pairs))]
    count = max(1, round(HELD_OUT_SHARE * len(pairs)))
    start, stop = (number - 1) * count, number * count
    return Splits(training=without_repeats(shuffled[:start] + shuffled[stop:]), development=shuffled[start:stop])
