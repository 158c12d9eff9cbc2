"""`lesionseg tune`."""

import shutil
from argparse import Namespace

from lesionseg.api import own_models
from lesionseg.cli.data import pairs_of
from lesionseg.evaluation import tuning
from lesionseg.evaluation.metrics import mean_interval
from lesionseg.evaluation.scoring import score_pairs, summarise
from lesionseg.evaluation.splits import without_repeats
from lesionseg.methods.cards import NETWORK_FILE, WEIGHTS_FILE
from lesionseg.methods.models import find_folder, load_model, write_card
from lesionseg.options import Options
from lesionseg.runtime.cpus import available_cpus
from lesionseg.runtime.files import check_is_new


def tune(arguments: Namespace) -> None:
    check_is_new(arguments.out)
    folder, threads = (
        find_folder(arguments.method, arguments.model, own_models()),
        arguments.threads or available_cpus(),
    )
    name, pairs = pairs_of(arguments, "validation")
    pairs, original = without_repeats(pairs), tuning.remembering(load_model(folder))
    jaccard = tuning.sweep(pairs, original, threads).jaccard
    style, level = tuning.best_setting(jaccard)
    tuning.check_is_useful(jaccard[:, style, level].mean())
    before = summarise(score_pairs(pairs, original, Options(), threads))["jaccard"]
    model = original.with_card(style=tuning.STYLES[style], threshold=tuning.THRESHOLDS[level])
    model = tuning.calibrated(pairs, model, threads)
    card, scores = model.card, summarise(score_pairs(pairs, model, Options(), threads))
    lines = [
        f"Style {original.card.style} -> {card.style}, threshold {original.card.threshold} -> {card.threshold}, "
        f"on {len(pairs)} photos of {name}.",
        f"Mean Jaccard there {before:.3f} -> {scores['jaccard']:.3f}.",
    ]
    if (held_out := tuning.cross_validated(pairs, jaccard)) is None:
        lines.append("The photos are of one lesion or patient, so the score cannot be cross-validated.")
    else:
        mean, low, high = mean_interval(held_out)
        scores["cross_validated_jaccard"] = round(mean, 4)
        lines.append(f"Cross-validated, as to expect of new photos: {mean:.3f} (95% CI {low:.3f} to {high:.3f}).")
    arguments.out.mkdir(parents=True, exist_ok=True)
    for file in (NETWORK_FILE, WEIGHTS_FILE):
        if (folder / file).exists():
            shutil.copyfile(folder / file, arguments.out / file)
    training = card.training | {"tuned": {"from": original.name, "photos": len(pairs)}}
    write_card(arguments.out, card.model_copy(update={"training": training, "scores": {"tuning": scores}}))
    print(*lines, f"Wrote {arguments.out}. Use it with --model, or serve it by setting LESIONSEG_MODELS_DIR.", sep="\n")
