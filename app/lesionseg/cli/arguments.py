"""The sub-commands and their options."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lesionseg import __version__

FORMATS = (
    *("mask", "overlay", "overlay-jpeg", "crop", "crop-jpeg", "geojson", "coco"),
    *("dicom-seg", "dicom-sr", "dicom-sc"),
)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number from 1 up")
    return int(text)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/([1-9]\d*)", text)
    if not match or int(match[1]) > int(match[2]):
        raise argparse.ArgumentTypeError("give I/N, such as 3/8")
    return int(match[1]) % int(match[2]), int(match[2])


def add_command(commands: Any, name: str, run: str, purpose: str) -> argparse.ArgumentParser:
    command: argparse.ArgumentParser = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
    command.set_defaults(run=run)
    return command


def add_threads(command: argparse.ArgumentParser) -> None:
    command.add_argument("--threads", type=positive, help="default: every core")


def _add_choice(command: argparse.ArgumentParser) -> Any:
    group = command.add_argument_group("which photos")
    group.add_argument("--masks", type=Path, help="the masks' folder or zip, if they are not among the photos")
    group.add_argument("--only", type=Path, metavar="CSV", help="take only the photos that this table names")
    group.add_argument(
        "--skip-missing", action="store_true", help="go on without photos that have no mask, or that --only misses"
    )
    return group


def add_data(command: argparse.ArgumentParser, group_by: bool = True) -> None:
    """The options that `cli.data` turns into pairs and splits."""
    command.add_argument("data", type=Path, metavar="DATA", help="a folder or zip of photos and masks, as published")
    group = _add_choice(command)
    group.add_argument("--metadata", type=Path, metavar="CSV", help="a table with a row for each photo")
    together = "photos that share this value stay on one side of a split; default: patient_id, lesion_id"
    group.add_argument("--keep-together", action="append", default=[], metavar="COLUMN", help=together)
    if group_by:
        purpose = "give scores for each value of this column of the metadata"
        group.add_argument("--group-by", action="append", default=[], metavar="COLUMN", help=purpose)


def _add_model(command: argparse.ArgumentParser, threshold: bool = True, threads: bool = True) -> None:
    command.add_argument("--method", choices=["unet", "clustering"], help="default: unet, or the model's own")
    command.add_argument("--model", default="default", help="a model's name, or the path of its folder")
    if threshold:
        command.add_argument("--style", choices=["tight", "balanced", "wide"], help="default: the model's own")
        command.add_argument("--threshold", type=float, help="replaces the model's own; higher draws tighter borders")
    if threads:
        add_threads(command)


def add_split(command: argparse.ArgumentParser, default: str) -> None:
    choices = ["training", "development", "validation", "test"]
    command.add_argument("--split", choices=choices, help=f"of an ISIC folder; default: {default}")


def _add_scale(command: Any) -> None:
    command.add_argument("--mm-per-pixel", type=float, metavar="MM", help="default: a DICOM file's own, else none")
    command.add_argument("--scale", choices=["ruler"], help="read the ruler where no other scale is known")


def _add_folder_run(command: argparse.ArgumentParser, formats: Sequence[str], default: list[str]) -> None:
    def chosen(text: str) -> list[str]:
        names = text.lower().replace(",", " ").split()
        if not set(names) <= set(formats):
            raise argparse.ArgumentTypeError(f"choose from {','.join(formats)}")
        return names

    command.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="photos, folders or zip archives")
    command.add_argument("--out", type=Path, required=True, metavar="DIR")
    command.add_argument("--shard", type=_shard, default=(0, 1), metavar="I/N", help="do part I of N, from 0 or 1")
    _add_choice(command)
    scale = command.add_argument_group("millimetres")
    _add_scale(scale)
    scale.add_argument("--scales", type=Path, metavar="CSV", help="a table of file and mm_per_pixel or pixels_per_mm")
    files = command.add_argument_group("what to write")
    purpose = f"of {', '.join(formats)}; default: {','.join(default) or 'none'}"
    files.add_argument("--formats", type=chosen, default=default, metavar="A,B", help=purpose)
    for flag, purpose in (
        ("--overlays", "add overlay to the formats"),
        ("--contact-sheet", "draw every border on sheets, doubtful ones first"),
        ("--caption", "give overlays a caption with the sizes and warnings"),
        ("--scale-bar", "draw a scale bar on overlays"),
        ("--diameter", "draw the diameters on overlays"),
    ):
        files.add_argument(flag, action="store_true", help=purpose)
    files.add_argument("--margin", type=float, help="the skin around a crop, as a share of the lesion; default: 0.1")


def _add_compare(commands: Any) -> None:
    command = add_command(
        commands, "compare", "compare:compare", "align two photos of one lesion and measure the change"
    )
    command.add_argument("before", type=Path, metavar="BEFORE")
    command.add_argument("after", type=Path, metavar="AFTER")
    command.add_argument(
        "--out", type=Path, metavar="DIR", help="write comparison.json and comparison.png here; default: print the JSON"
    )
    _add_model(command, threads=False)
    _add_scale(command)
    for side in ("before", "after"):
        group = command.add_argument_group(f"the photo {side}")
        group.add_argument(f"--{side}-mm-per-pixel", type=float, metavar="MM", help="its scale")
        group.add_argument(f"--{side}-mask", type=Path, metavar="FILE", help="a person's border, which is kept")
        group.add_argument(f"--{side}-at", metavar="X,Y", help="compare the lesion there, in place of the strongest")
        group.add_argument(f"--{side}-landmarks", metavar="X,Y;X,Y", help="to align by hand: the same spots in both")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="lesionseg",
        description="Outlines and measures skin lesions in dermoscopic photos. It does not diagnose.",
    )
    top.add_argument("--version", action="version", version=f"lesionseg {__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    serve = add_command(commands, "serve", "serve:serve", "run the HTTP service and its web page")
    serve.add_argument("--host", help="default: 127.0.0.1; any address beyond loopback needs API keys")
    serve.add_argument("--port", type=int, help="default: 8000")

    listen = add_command(commands, "listen", "listen:listen", "take DICOM photos and store their results in an archive")
    listen.add_argument("--send-to", metavar="AE@HOST:PORT", help="the archive; needed, here or in LESIONSEG_SEND_TO")
    listen.add_argument("--host", help="default: 127.0.0.1; any address beyond loopback needs --callers")
    listen.add_argument("--port", type=int, help="default: 11112")
    listen.add_argument("--ae-title", metavar="TITLE", help="default: LESIONSEG")
    listen.add_argument("--callers", metavar="AE[@ADDRESS],...", help="who may call; default: anyone on loopback")

    segment = add_command(
        commands, "segment", "segment:segment", "write masks and results.csv for files or folders; resumes"
    )
    _add_folder_run(segment, FORMATS, ["mask"])
    _add_model(segment)
    segment.add_argument("--at", metavar="X,Y", help="for one photo: outline the lesion there")
    segment.add_argument("--points", metavar="X,Y;X,Y", help="for one photo: the border must pass through these")

    measure = add_command(commands, "measure", "segment:measure", "write results.csv for masks that exist; resumes")
    _add_folder_run(measure, FORMATS[1:], [])
    add_threads(measure)

    _add_compare(commands)

    evaluate = add_command(commands, "evaluate", "evaluate:evaluate", "score a method and model against experts' masks")
    add_data(evaluate)
    add_split(evaluate, "test")
    _add_model(evaluate)
    _add_scale(evaluate)
    evaluate.add_argument("--out", type=Path, metavar="DIR", help="write scores.csv, summary.json and worst.png here")
    evaluate.add_argument("--against", type=Path, metavar="CSV", help="an earlier scores.csv, for a paired comparison")
    evaluate.add_argument("--record", action="store_true", help="keep the scores in the model's model.json")

    tune = add_command(
        commands, "tune", "tune:tune", "fit the style, threshold and confidence to your masks; writes a model"
    )
    add_data(tune, group_by=False)
    add_split(tune, "validation")
    _add_model(tune, threshold=False)
    tune.add_argument("--out", type=Path, required=True, metavar="DIR", help="the new model folder, named as the model")

    key = add_command(commands, "key", "serve:key", "make an API key")
    key.add_argument("name", help="who will hold it; the audit log shows this")

    sample = add_command(commands, "sample", "sample:sample", "write a synthetic photo to try things on")
    sample.add_argument("path", type=Path, nargs="?", default=Path("synthetic.jpg"))
    return top
