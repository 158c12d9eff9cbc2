"""Our Table I beside the paper's, as Markdown."""

import numpy as np

from lesionseg.evaluation.metrics import mean_interval
from lesionseg.imaging.arrays import Floats

ALGORITHMS = ("1A", "1B", "2")
# Jaccard in Table I of Lin et al., by fold and algorithm. Its folds are not ours, so only the means compare.
PAPER = {
    1: (0.54, 0.67, 0.46),
    2: (0.51, 0.61, 0.41),
    3: (0.55, 0.55, 0.44),
    4: (0.54, 0.63, 0.44),
    5: (0.50, 0.65, 0.43),
}
PAPER_CLUSTERING_ON_ALL = 0.443


def dice_of(jaccard: Floats) -> Floats:
    return np.asarray(2 * jaccard / (1 + jaccard))


def _row(title: str, ours: Floats, theirs: Floats) -> str:
    """`ours` has Jaccard, the paper's Dice and the per-image Dice for each algorithm; `theirs` the first two."""
    cells = ["{:.3f} ({:.3f}, {:.3f})".format(*figures) for figures in ours]
    cells += ["{:.2f} ({:.2f})".format(*figures) for figures in theirs]
    return f"| {title} | {' | '.join(cells)} |"


def table(networks: dict[int, list[dict[str, float]]], clustering: dict[str, float]) -> str:
    """From each fold's per-image Jaccard of 1A and 1B, and that of Algorithm 2 on every photo."""
    folds = {n: np.array([[a[name], b[name], clustering[name]] for name in a]) for n, (a, b) in networks.items()}
    ours = np.array([np.c_[j.mean(axis=0), dice_of(j.mean(axis=0)), dice_of(j).mean(axis=0)] for j in folds.values()])
    theirs = np.array([np.c_[row, dice_of(np.array(row))] for row in PAPER.values()])
    titles = [f"{who} {name}" for who in ("Our", "Paper's") for name in ALGORITHMS]
    lines = [f"| Fold | {' | '.join(titles)} |", "|---" * 7 + "|"]
    lines += [_row(str(number), figures, theirs[number - 1]) for number, figures in zip(folds, ours, strict=True)]
    lines.append(_row("Mean", ours.mean(axis=0), theirs.mean(axis=0)))
    if len(folds) > 1:
        lines.append(_row("Deviation", ours.std(axis=0, ddof=1), theirs.std(axis=0, ddof=1)))
    held_out = np.concatenate(list(folds.values()))
    lines += [
        "",
        "Cells are mean Jaccard J, then in brackets the paper's Dice, 2J/(1+J), and the mean of per-image Dice.",
        "",
        f"- Algorithm 2 on all {len(clustering):,} photos: {np.mean(list(clustering.values())):.3f} "
        f"(the paper: {PAPER_CLUSTERING_ON_ALL}).",
    ]
    for better, worse in ((1, 0), (0, 2)):
        mean, low, high = mean_interval(held_out[:, better] - held_out[:, worse])
        wins = int((ours[:, better, 0] > ours[:, worse, 0]).sum())
        lines.append(
            f"- {ALGORITHMS[better]} minus {ALGORITHMS[worse]}, paired over {len(held_out):,} held-out photos: "
            f"{mean:+.3f} (95% CI {low:+.3f} to {high:+.3f}); ahead in {wins} of {len(folds)} folds."
        )
    return "\n".join(lines) + "\n"
