"""The sub-commands. TensorFlow is imported only once the data has been checked."""

import os
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from lesionseg.api import own_models
from lesionseg.cli.data import pairs_of, splits_of
from lesionseg.errors import LesionsegError
from lesionseg.evaluation import report
from lesionseg.evaluation.metrics import mean_interval
from lesionseg.evaluation.scoring import score_pairs, summarise
from lesionseg.evaluation.tuning import calibrated, check_is_useful, remembering
from lesionseg.methods.models import find_folder, load_model, read_card, write_card
from lesionseg.options import Options
from lesionseg.runtime.cpus import available_cpus
from lesionseg.runtime.files import check_is_new, write_whole
from lesionseg_training.clustering import searched
from lesionseg_training.data import download as downloading
from lesionseg_training.data.distilling import distil
from lesionseg_training.data.examples import load, load_unlabelled
from lesionseg_training.export.weights import load_weights
from lesionseg_training.format1 import recipe_of
from lesionseg_training.recipes import RECIPES
from lesionseg_training.scene import fitted_classifiers
from lesionseg_training.tuning import tuned


def _prepare_tensorflow(threads: int | None) -> int:
    if find_spec("tensorflow") is None:
        raise LesionsegError("missing_extra", 'Training needs the train extra. In a checkout: pip install ".[train]"')
    threads = threads or available_cpus()
    os.environ.update(TF_NUM_INTRAOP_THREADS=str(threads), TF_NUM_INTEROP_THREADS="1", KERAS_BACKEND="tensorflow")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # off on CPUs without AVX-512, which it speeds up too
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    return threads


def download(arguments: Namespace) -> None:
    downloading.download(arguments.folder, arguments.base_url or downloading.OFFICIAL)
    print(f"ISIC 2017 is in {arguments.folder}. The archives are read as they are, with no need to unzip them.")


def recipes(arguments: Namespace) -> None:
    for name, recipe in RECIPES.items():
        depth = recipe.framing.shape[2]
        print(f"{name:17}{recipe.all_steps:6} steps of {recipe.batch}, {depth} channels. {recipe.description}.")


def train(arguments: Namespace) -> None:
    threads = _prepare_tensorflow(arguments.threads)
    if arguments.recipe not in RECIPES:
        raise LesionsegError("bad_parameter", f"There is no such recipe. Choose one of: {', '.join(RECIPES)}.")
    if not arguments.replace:
        check_is_new(arguments.out)
    run = arguments.run_folder or Path("runs") / arguments.out.resolve().name
    splits = splits_of(arguments)
    recipe, weights, parent = RECIPES[arguments.recipe], None, None
    provenance: dict[str, object] = {}
    if arguments.start:
        folder = find_folder("unet", arguments.start, own_models())
        weights, parent = load_weights(folder), read_card(folder)
        recipe = recipe_of(parent.training["recipe"]).for_fine_tuning(len(splits.training))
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
        training, provenance["teacher"] = distil(training, teacher, threads), teacher.sha256

    unlabelled = load_unlabelled(arguments.unlabelled, threads) if arguments.unlabelled else []

    from lesionseg_training.fitting.loop import Data
    from lesionseg_training.training import train

    trained = train(recipe, Data(training, watched, unlabelled), run, provenance, weights)
    model = remembering(trained.model)
    if parent:  # a clinic's few photos can move the confidence's level, but cannot refit its weights
        model = model.with_card(confidence=parent.confidence)
    model = tuned(splits.development, model, recipe, threads)
    scores = score_pairs(splits.development, model, Options(), threads)
    report.write_scores(run / "scores.csv", scores)
    summary, card = summarise(scores), model.card
    check_is_useful(summary["jaccard"] or 0)
    trained.write(arguments.out, model.with_card(scores={"development": summary}).card)
    print(f"On the photos set aside, {card.style} at threshold {card.threshold}:\n\n{report.as_text(scores)}")
    print(f"\nWrote {arguments.out}.")


def scene(arguments: Namespace) -> None:
    threads = arguments.threads or available_cpus()
    examples = load(splits_of(arguments).training, threads)
    unlabelled = load_unlabelled(arguments.unlabelled, threads) if arguments.unlabelled else []
    write_whole(arguments.out, fitted_classifiers(examples, unlabelled).model_dump_json().encode() + b"\n")
    print(f"Wrote {arguments.out}.")


def clustering(arguments: Namespace) -> None:
    check_is_new(arguments.out)
    threads, splits = arguments.threads or available_cpus(), splits_of(arguments)
    start = load_model(find_folder("clustering", arguments.start, own_models()))
    model = calibrated(splits.development, searched(load(splits.training[: arguments.photos], threads), start), threads)
    before, after = (score_pairs(splits.development, each, Options(), threads) for each in (start, model))
    write_card(arguments.out, model.with_card(scores={"development": summarise(after)}).card)
    mean, low, high = mean_interval([new.jaccard - old.jaccard for old, new in zip(before, after, strict=True)])
    print(f"On the photos set aside, against {start.name}: {mean:+.4f} (95% CI {low:+.4f} to {high:+.4f}).")
    print(f"Wrote {arguments.out}.")


def paper(arguments: Namespace) -> None:
    threads = _prepare_tensorflow(arguments.threads)
    pairs = pairs_of(arguments, "training")[1]

    from lesionseg_training.paper.experiment import Experiment

    print(Experiment(pairs, arguments.run_folder, arguments.out, arguments.steps, threads).run(arguments.folds))
