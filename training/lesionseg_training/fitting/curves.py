"""Learning curves."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from lesionseg.runtime.files import replacing
from lesionseg_training.fitting.checkpoints import Progress


def draw_curves(progress: Progress, path: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    loss, jaccard = figure.subplots(1, 2, sharex=True)
    window = max(1, progress.step // 40)
    loss.plot(range(window, progress.step + 1), np.convolve(progress.losses, np.ones(window) / window, "valid"))
    loss.set(title="Training loss", xlabel="step")
    jaccard.plot([point.step for point in progress.curve], [point.jaccard for point in progress.curve], "o-")
    jaccard.set(title="Mean Jaccard on the development photos", xlabel="step")
    with replacing(path) as file:
        figure.savefig(file, format="png")
