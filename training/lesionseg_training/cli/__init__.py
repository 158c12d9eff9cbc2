"""The `lesionseg-train` command."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from lesionseg.cli.arguments import add_command, add_data, add_threads, positive
from lesionseg.cli.running import run


def _add_unlabelled(command: argparse.ArgumentParser) -> None:
    command.add_argument("--unlabelled", type=Path, metavar="DIR", help="more photos of lesions, with no masks")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="lesionseg-train", description="Trains lesionseg's models on a CPU.")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    download = add_command(commands, "download", "commands:download", "fetch ISIC 2017 (12 GB); resumes")
    download.add_argument("folder", type=Path, metavar="DIR")
    download.add_argument("--base-url", help="a mirror of the official archives")

    add_command(commands, "recipes", "commands:recipes", "list the recipes")

    train = add_command(commands, "train", "commands:train", "train, tune, export and write a model folder; resumes")
    add_data(train)
    start = train.add_mutually_exclusive_group()
    start.add_argument("--recipe", default="default", help="see `lesionseg-train recipes`")
    start.add_argument("--from", dest="start", metavar="MODEL", help="fine-tune this model: a name or a folder")
    train.add_argument("--teacher", metavar="MODEL", help="distil this model's lesion maps into the new one")
    _add_unlabelled(train)
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="the model folder to write")
    train.add_argument("--replace", action="store_true", help="replace the model that is in that folder")
    train.add_argument("--run", dest="run_folder", type=Path, metavar="DIR", help="checkpoints; default: runs/NAME")
    train.add_argument("--steps", type=positive)
    train.add_argument("--seed", type=int, choices=range(2**31), metavar="N")
    add_threads(train)

    scene = add_command(commands, "scene", "commands:scene", "fit the weights of not_dermoscopy and fills_frame")
    add_data(scene)
    _add_unlabelled(scene)
    scene.add_argument("--out", type=Path, required=True, metavar="FILE", help="the scene.json to write")
    add_threads(scene)

    search = add_command(commands, "clustering", "commands:clustering", "search for the clustering's constants")
    add_data(search)
    search.add_argument("--from", dest="start", default="default", metavar="MODEL", help="the constants to start from")
    search.add_argument("--photos", type=positive, default=400, help="how many training photos to search on")
    search.add_argument("--out", type=Path, required=True, metavar="DIR", help="the model folder to write")
    add_threads(search)

    paper = add_command(commands, "paper", "commands:paper", "reproduce the paper's Table I and Figure 8; resumes")
    add_data(paper)
    paper.add_argument("--out", type=Path, default=Path("runs/paper/results"), metavar="DIR", help="scores and table")
    paper.add_argument("--run", dest="run_folder", type=Path, default=Path("runs/paper"), metavar="DIR")
    paper.add_argument("--folds", type=int, nargs="+", choices=range(1, 6), metavar="N", help="default: 1 2 3 4 5")
    paper.add_argument("--steps", type=positive, help="fewer than the paper's 10,000, for a trial")
    add_threads(paper)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    return run(parser(), argv, __name__)
