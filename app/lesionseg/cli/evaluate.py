"""`lesionseg evaluate`."""

from argparse import Namespace

from lesionseg.api import own_models
from lesionseg.cli.data import pairs_of
from lesionseg.errors import LesionsegError
from lesionseg.evaluation import report
from lesionseg.evaluation.scoring import score_pairs, summarise
from lesionseg.methods.models import find_folder, load_model, write_card
from lesionseg.options import Options
from lesionseg.runtime.cpus import available_cpus


def evaluate(arguments: Namespace) -> None:
    options = Options.checked(**{name: vars(arguments).get(name) for name in Options.model_fields})
    if arguments.record and (options.threshold or options.style):
        message = "--record keeps scores at the model's own settings. Drop --threshold and --style."
        raise LesionsegError("bad_parameter", message)
    folder = find_folder(arguments.method, arguments.model, own_models())
    model = load_model(folder)
    name, pairs = pairs_of(arguments, "test")
    earlier = report.earlier_jaccards(arguments.against, pairs) if arguments.against else None
    if arguments.out:
        report.check_no_report(arguments.out)
    scores = score_pairs(pairs, model, options, arguments.threads or available_cpus())
    style, threshold = options.style or model.card.style, options.threshold or model.card.threshold
    print(f"{model.card.method} {model.name} on {name}, style {style}, threshold {threshold}\n")
    print(report.as_text(scores))
    if earlier is not None:
        print(f"\n{report.compared(scores, earlier)}")
    if arguments.record:
        write_card(folder, model.card.model_copy(update={"scores": model.card.scores | {name: summarise(scores)}}))
    if arguments.out:
        report.write_report(arguments.out, pairs, scores, model, options)
        print(f"\nWrote scores.csv, summary.json and worst.png to {arguments.out}.")
