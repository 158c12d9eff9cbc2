"""`lesionseg segment`."""

from argparse import Namespace

from lesionseg.api import own_models
from lesionseg.batch.manifest import RESULTS
from lesionseg.batch.run import FolderRun
from lesionseg.methods.models import find_folder, load_model
from lesionseg.options import Options
from lesionseg.runtime.cpus import available_cpus

SOME_FAILED = 1


def segment(arguments: Namespace) -> int:
    options = Options.checked(threshold=arguments.threshold, mm_per_pixel=arguments.mm_per_pixel)
    model = load_model(find_folder(arguments.method, arguments.model, own_models()))
    run = FolderRun(arguments.out, model, options, arguments.overlays)
    tally = run.run(arguments.paths, arguments.shard, arguments.threads or available_cpus())
    print(
        f"{tally.done} segmented ({tally.flagged} to review), {tally.done_before} done before, {tally.failed} failed. "
        f"See {arguments.out / RESULTS}."
    )
    return SOME_FAILED if tally.failed else 0
