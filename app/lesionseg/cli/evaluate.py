"""`lesionseg evaluate` and `lesionseg tune`."""

import shutil
from argparse import Namespace

from lesionseg.api import own_models
from lesionseg.cli.data import pairs_of
from lesionseg.errors import LesionsegError
from lesionseg.evaluation import report
from lesionseg.evaluation.scoring import score_pairs, summarise
from lesionseg.evaluation.splits import without_repeats
from lesionseg.evaluation.tuning import best_threshold, calibrated, remembering
from lesionseg.methods.cards import NETWORK_FILE, WEIGHTS_FILE
from lesionseg.methods.models import find_folder, load_model, write_card
from lesionseg.options import Options
from lesionseg.runtime.cpus import available_cpus
from lesionseg.runtime.files import check_is_new


def evaluate(arguments: Namespace) -> None:
    options = Options.checked(threshold=arguments.threshold)
    if arguments.record and options.threshold:
        raise LesionsegError("bad_parameter", "--record keeps scores at the model's own threshold. Drop --threshold.")
    earlier = report.read_jaccards(arguments.against) if arguments.against else None
    folder = find_folder(arguments.method, arguments.model, own_models())
    model = load_model(folder)
    name, pairs = pairs_of(arguments, "test")
    scores = score_pairs(pairs, model, options, arguments.threads or available_cpus())
    print(f"{model.card.method} {model.name} on {name}, threshold {options.threshold or model.card.threshold}\n")
    print(report.as_text(scores))
    if earlier is not None:
        print(f"\n{report.compared(scores, earlier)}")
    if arguments.record:
        write_card(folder, model.card.model_copy(update={"scores": model.card.scores | {name: summarise(scores)}}))
    if arguments.out:
        report.write_report(arguments.out, pairs, scores, model, options)
        print(f"\nWrote scores.csv, summary.json and worst.png to {arguments.out}.")


def tune(arguments: Namespace) -> None:
    check_is_new(arguments.out)
    folder, threads = (
        find_folder(arguments.method, arguments.model, own_models()),
        arguments.threads or available_cpus(),
    )
    name, pairs = pairs_of(arguments, "validation")
    pairs, original = without_repeats(pairs), remembering(load_model(folder))
    model = calibrated(pairs, original, threads, best_threshold(pairs, original, threads))
    before, after = (summarise(score_pairs(pairs, each, Options(), threads)) for each in (original, model))
    arguments.out.mkdir(parents=True, exist_ok=True)
    for file in (NETWORK_FILE, WEIGHTS_FILE):
        if (folder / file).exists():
            shutil.copyfile(folder / file, arguments.out / file)
    training = model.card.training | {"tuned": {"from": original.name, "photos": len(pairs)}}
    write_card(arguments.out, model.card.model_copy(update={"training": training, "scores": {"tuning": after}}))
    print(f"Threshold {original.card.threshold} -> {model.card.threshold}, on {len(pairs)} photos of {name}.")
    print(f"Mean Jaccard there {before['jaccard']:.3f} -> {after['jaccard']:.3f}. Check it on other photos too.")
    print(f"Wrote {arguments.out}. Use it with --model, or serve it by setting LESIONSEG_MODELS_DIR.")
