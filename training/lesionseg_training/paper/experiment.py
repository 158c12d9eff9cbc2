"""Trains and scores each algorithm on each fold. Every finished piece is a file, so a rerun carries on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lesionseg.evaluation.datasets import Pair
from lesionseg.evaluation.metrics import Overlap
from lesionseg.evaluation.report import read_jaccards
from lesionseg.evaluation.scoring import score_pairs
from lesionseg.evaluation.tuning import calibrated, remembering, sweep
from lesionseg.imaging.resizing import resized
from lesionseg.methods.cards import CARD_FILE
from lesionseg.methods.models import Model, find_folder, load_model
from lesionseg.options import Options
from lesionseg.pipeline import segment_photo
from lesionseg.runtime.files import write_whole
from lesionseg.writing.sheets import write_sheet
from lesionseg.writing.tables import write_table
from lesionseg_training.data.examples import Example, load
from lesionseg_training.fitting.runs import claim_run, fingerprint_of
from lesionseg_training.paper.folds import FOLDS, fold
from lesionseg_training.paper.table import table
from lesionseg_training.paper.threshold import descended_threshold
from lesionseg_training.recipes import RECIPES

NETWORKS = ("paper-1a", "paper-1b")
CLUSTERING = "paper-2"
TUNING_PHOTOS = 200  # of a fold's training photos
WATCHED_PHOTOS = 24  # of a fold's held-out photos, for the learning curve alone
FIGURE_QUANTILES = (0.9, 0.7, 0.5, 0.3, 0.15, 0.05)  # of 1B's Jaccard: from typical photos down to hard ones


@dataclass(frozen=True)
class Experiment:
    pairs: list[Pair]
    runs: Path
    out: Path
    steps: int | None
    threads: int

    @cached_property
    def _examples(self) -> dict[Pair, Example]:
        return dict(zip(self.pairs, load(self.pairs, self.threads), strict=True))

    def _folder(self, number: int, name: str) -> Path:
        return self.runs / f"fold-{number}" / "models" / name

    def _network(self, number: int, name: str) -> Model:
        folder = self._folder(number, name)
        if not (folder / CARD_FILE).exists():
            from lesionseg_training.fitting.loop import Data
            from lesionseg_training.training import train

            splits, recipe = fold(self.pairs, number), RECIPES[name]
            watched = splits.development[:WATCHED_PHOTOS]
            trained = train(
                recipe.but(seed=number, steps=self.steps or recipe.steps),
                Data([self._examples[pair] for pair in splits.training], [self._examples[pair] for pair in watched]),
                self.runs / f"fold-{number}" / name,
                {"fold": number},
            )
            model, tuning = remembering(trained.model), splits.training[:TUNING_PHOTOS]
            if recipe.tunes_threshold:
                jaccard = sweep(tuning, model, self.threads, ["balanced"]).jaccard[:, 0]
                model = model.with_card(threshold=descended_threshold(jaccard.mean(axis=0)))
            trained.write(folder, calibrated(tuning, model, self.threads).card)
        return load_model(folder)

    def _score(self, path: Path, pairs: list[Pair], model: Model) -> None:
        scores = score_pairs(pairs, model, Options(), self.threads)
        write_table(path, ("image", "jaccard"), ({"image": s.image, "jaccard": round(s.jaccard, 5)} for s in scores))

    def _scores_file(self, number: int, name: str) -> Path:
        return self.out / f"fold-{number}-{name}.csv"

    def _draw_figure(self, number: int, clustering: Model) -> None:
        """Like the paper's Figure 8. It shows the data set's photos, so it stays with the checkpoints."""
        models = [*(self._network(number, name) for name in NETWORKS), clustering]
        held_out = fold(self.pairs, number).development
        scores = list(read_jaccards(self._scores_file(number, NETWORKS[1])).values())
        ranked = [pair for _, pair in sorted(zip(scores, held_out, strict=True), key=lambda both: both[0])]
        tiles = []
        for pair in (ranked[int(quantile * len(ranked))] for quantile in FIGURE_QUANTILES):
            photo, truth = pair.read()
            size = (photo.pixels.shape[1], photo.pixels.shape[0])
            tiles += [(photo.pixels, pair.name), (resized(truth * np.uint8(255), size), "Expert")]
            for model in models:
                mask = segment_photo(photo, model, Options()).mask
                tiles.append((resized(mask, size), f"{model.name}, Jaccard {Overlap.of(mask, truth).jaccard:.2f}"))
        write_sheet(self.runs / "figure-8.png", f"Held-out photos of fold {number}, from typical to hard", tiles, 5)

    def run(self, numbers: list[int] | None = None) -> str:
        """Returns the table of all folds that are finished by now."""
        for folder in (self.runs, self.out):
            claim_run(folder, {"data": fingerprint_of(list(self._examples.values())), "steps": self.steps})
        clustering, clustering_file = load_model(find_folder("clustering", CLUSTERING)), self.out / f"{CLUSTERING}.csv"
        if not clustering_file.exists():
            self._score(clustering_file, self.pairs, clustering)
        for number in numbers or FOLDS:
            for name in NETWORKS:
                if not (path := self._scores_file(number, name)).exists():
                    self._score(path, fold(self.pairs, number).development, self._network(number, name))
        finished = [n for n in FOLDS if all(self._scores_file(n, name).exists() for name in NETWORKS)]
        if at_hand := [n for n in finished if all((self._folder(n, name) / CARD_FILE).exists() for name in NETWORKS)]:
            self._draw_figure(at_hand[0], clustering)
        by_fold = {n: [read_jaccards(self._scores_file(n, name)) for name in NETWORKS] for n in finished}
        text = table(by_fold, read_jaccards(clustering_file))
        write_whole(self.out / "table.md", text.encode())
        return text
