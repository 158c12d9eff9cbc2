"""Which of a data set's photos a command works on. What is left out is always named."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lesionseg.errors import LesionsegError, listed
from lesionseg.reading.pairing import Pairing, Picture, masks_apart, pair_up, sibling_masks, sort_out
from lesionseg.reading.photo_files import MASK_ENDING, Entry, files_in
from lesionseg.reading.photo_tables import read_photo_table


@dataclass(frozen=True)
class Choice:
    only: Path | None = None  # a table that names the photos
    skip_missing: bool = False


def tell(note: str) -> None:
    print(note, file=sys.stderr)


def photos_and_masks(files: Mapping[str, Entry], data: Path, masks: Path | None) -> tuple[list[Picture], list[Picture]]:
    """The masks are those in `masks`, or else those among `files`, or else those in the folder next to `data`."""
    if masks is None or masks.resolve() == data.resolve():
        photos, among = sort_out(files)
        if among or (masks := sibling_masks(data)) is None:
            return photos, among
    apart = files_in(masks, leave_out=data)
    taken = {entry.on_disk.resolve() for entry in apart.values()}
    photos, _ = sort_out({file: entry for file, entry in files.items() if entry.on_disk.resolve() not in taken})
    return photos, masks_apart(apart)


def paired(data: Path, masks: Path | None) -> tuple[list[Picture], Pairing]:
    photos, found = photos_and_masks(files_in(data), data, masks)
    if not photos:
        raise LesionsegError("bad_dataset", f"There are no photos in {data}.")
    return photos, pair_up(photos, found)


def chosen(photos: list[Picture], choice: Choice) -> list[Picture]:
    if choice.only is None:
        return photos
    table = read_photo_table(choice.only, photos)
    if table.strangers:
        names = [repr(name) for name in table.strangers]
        fault = f"{choice.only} names photos that are not there ({len(names)}): {listed(names)}."
        if not choice.skip_missing:
            raise LesionsegError("not_found", f"{fault} Mend the names, or add --skip-missing.")
        tell(fault)
    return [photo for photo in photos if photo.file in table.rows]


def with_masks(photos: list[Picture], pairing: Pairing, choice: Choice) -> list[Picture]:
    """Those of `photos` that have one mask. A doubt is never skipped."""
    if doubts := list(dict.fromkeys(pairing.doubts[p.file] for p in photos if p.file in pairing.doubts)):
        advice = "Choose the masks' folder with --masks or the photos with --only, or rename the files."
        raise LesionsegError("ambiguous_mask", f"The pairing is ambiguous: {listed(doubts, 10, '; ')}. {advice}")
    missing = [photo.file for photo in photos if photo.file not in pairing.masks]
    if missing and (not choice.skip_missing or len(missing) == len(photos)):
        raise LesionsegError(
            "missing_mask",
            f"There is no mask for {len(missing)} of {len(photos)} photos: {listed(missing)}. The mask of NAME.jpg is "
            f"NAME{MASK_ENDING}.png (or _mask, _gt or _seg), or NAME.png in a folder called masks or given with "
            "--masks." + " Add --skip-missing to go on without them." * (len(missing) < len(photos)),
        )
    if missing:
        tell(f"Skipped for want of a mask ({len(missing)}): {listed(missing, len(missing))}.")
    return [photo for photo in photos if photo.file in pairing.masks]
