"""`lesionseg segment` and `lesionseg measure`."""

from argparse import Namespace

from lesionseg.api import own_models
from lesionseg.batch.manifest import RESULTS
from lesionseg.batch.photo import Request
from lesionseg.batch.plan import Sources
from lesionseg.batch.run import run_folder
from lesionseg.methods.models import Model, find_folder, load_model
from lesionseg.options import Options, PictureOptions
from lesionseg.reading.choosing import Choice, tell
from lesionseg.runtime.cpus import available_cpus

SOME_FAILED = 1


def _run(arguments: Namespace, model: Model | None, verb: str) -> int:
    given = vars(arguments)
    options = Options.checked(**{name: given.get(name) for name in Options.model_fields})
    picture = PictureOptions.checked(**{name: given[name] for name in PictureOptions.model_fields})
    formats = {*arguments.formats, *["overlay"] * arguments.overlays, *["contact-sheet"] * arguments.contact_sheet}
    tally = run_folder(
        Sources(arguments.paths, arguments.masks, Choice(arguments.only, arguments.skip_missing), arguments.scales),
        Request(arguments.out, model, options, frozenset(formats), picture),
        arguments.shard,
        arguments.threads or available_cpus(),
    )
    for format, count in sorted(tally.unwritten.items()):
        reason = "are not DICOM files" if format.startswith("dicom") else "have no lesion"
        tell(f"No {format} was written for the photos that {reason} ({count}).")
    corrected = f", {tally.corrected} corrected" if tally.corrected else ""
    print(
        f"{tally.done} {verb} ({tally.flagged} to review{corrected}), {tally.done_before} done before, "
        f"{tally.failed} failed. See {arguments.out / RESULTS}."
    )
    return SOME_FAILED if tally.failed else 0


def segment(arguments: Namespace) -> int:
    return _run(arguments, load_model(find_folder(arguments.method, arguments.model, own_models())), "segmented")


def measure(arguments: Namespace) -> int:
    return _run(arguments, None, "measured")
