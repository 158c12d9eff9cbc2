"""Finding photos and their masks: in folders, in zip archives, or in the official ISIC layout of either."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO, Literal, TypeAlias

from lesionseg.errors import LesionsegError, listed
from lesionseg.imaging.arrays import Mask
from lesionseg.reading import Photo, read_mask, read_photo
from lesionseg.reading.photo_files import MASK_ENDING, is_hidden, is_photo, walk

Split: TypeAlias = Literal["training", "validation", "test"]

_SPLIT_PATTERNS: dict[Split, str] = {"training": "Training", "validation": "Validation", "test": "Test*"}


@cache
def _archive(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except (zipfile.BadZipFile, OSError) as error:
        raise LesionsegError("bad_dataset", f"{path} is neither a folder nor a whole zip archive.") from error


@dataclass(frozen=True)
class Entry:
    """A file in a folder or a zip archive."""

    container: Path
    member: PurePosixPath

    def open(self) -> IO[bytes]:
        if self.container.is_dir():
            return (self.container / self.member).open("rb")
        return _archive(self.container).open(str(self.member))

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return file.read()


@dataclass(frozen=True)
class Pair:
    name: str
    photo: Entry
    mask: Entry

    def read(self) -> tuple[Photo, Mask]:
        try:
            photo = read_photo(self.photo.read_bytes())
            return photo, read_mask(self.mask.read_bytes(), photo.size)
        except LesionsegError as error:
            raise LesionsegError(error.code, f"{self.name}: {error}") from error


def _entries(container: Path) -> Iterator[tuple[PurePosixPath, Entry]]:
    """Each file under the name that pairs it: its path, less an archive's single top folder."""
    if container.is_dir():
        members, top = list(walk(container)), 0
    else:
        names = (PurePosixPath(name) for name in sorted(_archive(container).namelist()) if not name.endswith("/"))
        members = [name for name in names if not any(map(is_hidden, name.parts))]
        top = int(len({member.parts[0] for member in members}) == 1 and len(members[0].parts) > 1)
    for member in members:
        yield PurePosixPath(*member.parts[top:]), Entry(container, member)


def find_pairs(photos: Path, masks: Path | None = None) -> list[Pair]:
    """Pair `NAME.jpg` with `NAME_segmentation.png` or, where masks have a folder of their own, `NAME.png`."""
    apart = masks is not None and masks.resolve() != photos.resolve()
    mask_of: dict[str, Entry] = {}
    for path, entry in _entries(masks or photos):
        stem = str(path.with_suffix(""))
        if stem.endswith(MASK_ENDING):
            mask_of[stem.removesuffix(MASK_ENDING)] = entry
        elif apart and is_photo(path, entry.open):
            mask_of.setdefault(stem, entry)
    pairs, missing = [], []
    for path, entry in _entries(photos):
        if is_photo(path, entry.open):
            name = str(path) if str(path) in mask_of else str(path.with_suffix(""))
            if name in mask_of:
                pairs.append(Pair(name, entry, mask_of.pop(name)))
            else:
                missing.append(str(path))
    if missing:
        raise LesionsegError(
            "missing_mask",
            f"There is no mask for {listed(missing)}. The mask of NAME.jpg is NAME{MASK_ENDING}.png, beside it "
            f"or in the folder given with --masks. "
            f"Photos that differ only in their suffix keep it: NAME.jpg{MASK_ENDING}.png.",
        )
    if not pairs:
        raise LesionsegError("bad_dataset", f"There are no photos in {photos}.")
    return pairs


def isic_split(root: Path, split: Split) -> list[Pair] | None:
    """One split of the official 2017 or 2018 layout under `root`, or None where `root` does not hold it."""

    def find(*endings: str) -> Path | None:
        patterns = (f"ISIC*_{_SPLIT_PATTERNS[split]}_{ending}{zipped}" for zipped in ("", ".zip") for ending in endings)
        return next((path for pattern in patterns for path in sorted(root.glob(pattern))), None)

    photos, masks = find("Data", "Input"), find("Part1_GroundTruth", "GroundTruth")
    if photos is None:
        return None
    if masks is None:
        raise LesionsegError("missing_mask", f"{root} holds {photos.name} but not its Part1_GroundTruth masks.")
    return find_pairs(photos, masks)
