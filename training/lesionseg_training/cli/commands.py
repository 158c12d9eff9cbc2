"""The sub-commands. TensorFlow is imported only once the data has been checked."""

import os
from argparse import Namespace
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from lesionseg.api import own_models
from lesionseg.errors import LesionsegError
from lesionseg.evaluation import report
from lesionseg.evaluation.scoring import score_pairs, summarise
from lesionseg.evaluation.splits import chosen_pairs, split
from lesionseg.evaluation.tuning import best_threshold, calibrated, remembering
from lesionseg.methods.models import find_folder, load_model, read_card
from lesionseg.options import Options
from lesionseg.runtime.cpus import available_cpus
from lesionseg.runtime.files import check_is_new
from lesionseg_training.data import download as downloading
from lesionseg_training.data.examples import load
from lesionseg_training.distilling import taught
from lesionseg_training.recipes import RECIPES, Recipe
from lesionseg_training.runs import fingerprint
from lesionseg_training.weights import load_weights


def _prepare_tensorflow(threads: int | None) -> int:
    if find_spec("tensorflow") is None:
        raise LesionsegError("missing_extra", 'Training needs the train extra. In a checkout: pip install ".[train]"')
    threads = threads or available_cpus()
    os.environ.update(TF_NUM_INTRAOP_THREADS=str(threads), TF_NUM_INTEROP_THREADS="1", KERAS_BACKEND="tensorflow")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    return threads


def download(arguments: Namespace) -> None:
    downloading.download(arguments.folder, arguments.base_url or downloading.OFFICIAL)
    print(f"ISIC 2017 is in {arguments.folder}. The archives are read as they are, with no need to unzip them.")


def recipes(arguments: Namespace) -> None:
    for name, recipe in RECIPES.items():
        depth = recipe.framing.shape[2]
        print(f"{name:17}{recipe.steps:6} steps of {recipe.batch}, {depth} channels. {recipe.description}.")


def train(arguments: Namespace) -> None:
    threads = _prepare_tensorflow(arguments.threads)
    if arguments.recipe not in RECIPES:
        raise LesionsegError("bad_parameter", f"There is no such recipe. Choose one of: {', '.join(RECIPES)}.")
    if not arguments.replace:
        check_is_new(arguments.out)
    run = arguments.run_folder or Path("runs") / arguments.out.resolve().name
    splits = split(arguments.data, arguments.masks)
    recipe, weights, parent = RECIPES[arguments.recipe], None, None
    provenance: dict[str, object] = {"data": fingerprint(splits.training)}
    if arguments.start:
        folder = find_folder("unet", arguments.start, own_models())
        weights, parent = load_weights(folder), read_card(folder)
        recipe = Recipe.model_validate(parent.training["recipe"]).for_fine_tuning(len(splits.training))
        provenance["from"] = parent.sha256
    if arguments.steps:
        recipe = recipe.but(settling_steps=recipe.settling_steps * arguments.steps // recipe.steps)
    recipe = recipe.but(
        **{name: value for name in ("steps", "seed") if (value := getattr(arguments, name)) is not None}
    )
    examples = load(splits.training + splits.development, threads)
    training, watched = examples[: len(splits.training)], examples[len(splits.training) :]
    print(f"Training on {len(training)} photos; {len(watched)} are set aside. Checkpoints and curves.png are in {run}.")
    if arguments.teacher:
        teacher = load_model(find_folder("unet", arguments.teacher, own_models()))
        training, provenance["teacher"] = taught(training, teacher, threads), teacher.sha256

    from lesionseg_training.training import train

    trained = train(recipe, training, watched, run, provenance, weights)
    model = remembering(trained.model)
    if parent:  # a clinic's few photos can move the confidence's level, but cannot refit its weights
        model = replace(model, card=model.card.model_copy(update={"confidence": parent.confidence}))
    threshold = best_threshold(splits.development, model, threads) if recipe.tunes_threshold else model.card.threshold
    model = calibrated(splits.development, model, threads, threshold)
    if splits.validation:  # photos set aside from the training set flatter a model, so these set the level
        model = calibrated(splits.validation, model, threads, threshold)
    scores = score_pairs(splits.development, model, Options(), threads)
    trained.write(arguments.out, model.card.model_copy(update={"scores": {"development": summarise(scores)}}))
    report.write_scores(run / "scores.csv", scores)
    print(f"On the photos set aside, at threshold {threshold}:\n\n{report.as_text(scores)}\n\nWrote {arguments.out}.")


def paper(arguments: Namespace) -> None:
    threads = _prepare_tensorflow(arguments.threads)
    pairs = chosen_pairs(arguments.data, arguments.masks, None, "training")[1]

    from lesionseg_training.paper.experiment import Experiment

    print(Experiment(pairs, arguments.run_folder, arguments.out, arguments.steps, threads).run(arguments.folds))
