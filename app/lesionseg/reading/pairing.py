"""The one rule that tells photos from masks, and says which mask is whose. docs/datasets.md states it."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from lesionseg.errors import LesionsegError
from lesionseg.reading.photo import read_photo
from lesionseg.reading.photo_files import FILE_ENDINGS, MASK_ENDING, Entry, folded, is_photo, is_picture, stem_of

_PH2_ENDING = "_lesion"  # clinics name photos so too
_MASK_NAME = re.compile(rf"(?is)(.+)([-_. ](?:segmentation|mask|gt|seg)|{_PH2_ENDING})")
_MASK_WORDS = frozenset(
    {"mask", "masks", "gt", "gts", "seg", "segs", "segmentation", "segmentations", "label", "labels"}
    | {"annotation", "annotations", "groundtruth", "ground", "truth"}
)
_PHOTO_WORDS = frozenset({"image", "images", "img", "imgs", "photo", "photos", "data", "input", "inputs"})
SHELF = "replaced_results"  # where a folder run keeps a person's files when their photo has changed
# PH2's regions of one colour, ISIC 2018's dermoscopic features, and our contact sheets.
_NEITHER = re.compile(r"(?i)(^|/)(([^/]+)_roi/\3_R\d[^/]*|ISIC_\d+_attribute_\w+\.png|contact_sheet(_\d+)?\.jpg)\Z")
_FLAT_SHARE = 0.85  # of a mask's pixels, at the least, have one of its three commonest values
_LOOKED_AT = 5  # pictures speak for all in their folder that are named like them


class Picture(NamedTuple):
    file: str  # its path in the data set
    entry: Entry


class Contents(NamedTuple):
    photos: list[Picture]
    masks: list[Picture]


@dataclass(frozen=True)
class Pairing:
    """Each is keyed by the photo's path. A photo that has no mask is in neither."""

    masks: dict[str, Picture]
    doubts: dict[str, str]


def _words(folder: str) -> list[str]:
    """`TrainMasks` has two, like `train_masks`."""
    return re.findall(r"[^\W\d_]+|\d+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", folder)))


@lru_cache(1024)
def _holds_masks(folder: str) -> bool:
    """The innermost folder whose name says what it holds decides."""
    for words in map(set, map(_words, reversed(folder.split("/")))):
        if words & _PHOTO_WORDS or words & _MASK_WORDS:
            return bool(words & _MASK_WORDS)
    return False


@lru_cache(1024)
def _place(folder: str) -> tuple[str, ...]:
    """What `train/images` and `train_masks` have in common."""
    return tuple(word for word in _words(folder) if word not in _MASK_WORDS and word not in _PHOTO_WORDS)


def _parts(file: str) -> tuple[str, str, str]:
    """A picture's folder, the name of the photo that it would be the mask of, and the ending that says so."""
    folder, _, name = file.rpartition("/")
    match = _MASK_NAME.fullmatch(stem := stem_of(name))
    return (folder, match[1], match[2].lower()) if match else (folder, stem, "")


def _names(file: str) -> tuple[str, str]:
    name = file.rpartition("/")[2]
    return name, stem_of(name)


def _looks_like_photo(entry: Entry) -> bool:
    try:
        pixels = read_photo(entry.read_bytes()).pixels
    except LesionsegError, OSError:
        return False
    counts = np.bincount(pixels.sum(axis=2, dtype=np.intp).ravel())
    return bool(np.sort(counts)[-3:].sum() < _FLAT_SHARE * counts.sum())


def _folders_with(files: Mapping[str, Entry], *names: str) -> tuple[str, ...]:
    folders = (file.removesuffix(names[0]) for file in files if file.rpartition("/")[2] == names[0])
    return tuple(folder for folder in folders if all(folder + name in files for name in names))


def _pictures(files: Mapping[str, Entry]) -> list[Picture]:
    """Photos and masks, without the other pictures that were made from photos."""
    runs, reports = _folders_with(files, "manifest.json"), _folders_with(files, "summary.json", "scores.csv")
    earlier_runs = tuple(filter(None, _folders_with(files, "manifest.json", "results.csv")))
    names = {name for file in files for name in (*_names(file), _parts(file)[1])} if runs else set()

    def is_ours(file: str) -> bool:
        name = file.rpartition("/")[2]
        return file.startswith(runs) and any(
            name.endswith(ending) and name.removesuffix(ending) in names for ending in FILE_ENDINGS.values()
        )

    def counts(file: str, entry: Entry) -> bool:
        if _NEITHER.search(file) or SHELF in file.split("/"):
            return False
        if _parts(file)[2] == MASK_ENDING:
            doubled = file.endswith(".dcm") and f"{stem_of(file)}.png" in files
            return not (doubled or file.startswith(earlier_runs)) and is_picture(PurePosixPath(file), entry.open)
        if is_ours(file) or file.removesuffix("worst.png") in reports:
            return False
        return is_photo(PurePosixPath(file), entry.open)

    return [Picture(file, entry) for file, entry in files.items() if counts(file, entry)]


def sort_out(files: Mapping[str, Entry]) -> Contents:
    """A picture is a mask by its name or its folder's. Where a photo could be named so too, its pixels decide."""
    pictures = [(picture, *_parts(picture.file)) for picture in _pictures(files)]
    plain = {p.file for p, folder, _, ending in pictures if not ending and not _holds_masks(folder)}
    known = {folded(name) for file in plain for name in _names(file)}
    alike: dict[tuple[str, str, str], list[Picture]] = defaultdict(list)
    for picture, folder, name, ending in pictures:
        is_mask = ending == MASK_ENDING or (ending not in ("", _PH2_ENDING) and folded(name) in known)
        if not is_mask and picture.file not in plain:
            alike[folder, ending, PurePosixPath(picture.file).suffix].append(picture)
    for group in alike.values():
        if any(_looks_like_photo(picture.entry) for picture in group[:_LOOKED_AT]):
            plain.update(picture.file for picture in group)
    return Contents([p for p, *_ in pictures if p.file in plain], [p for p, *_ in pictures if p.file not in plain])


def masks_apart(files: Mapping[str, Entry]) -> list[Picture]:
    """In a folder that is said to hold masks, `NAME.png` is one too, unless `NAME_segmentation.png` is beside it."""
    pictures = [(picture, *_parts(picture.file)) for picture in _pictures(files)]
    marked = {(folder, name) for _, folder, name, ending in pictures if ending}
    return [picture for picture, folder, name, ending in pictures if ending or (folder, name) not in marked]


def sibling_masks(photos: Path) -> Path | None:
    """`masks/` for `images/`, or `val_gt/` for `val_img/`, where there is only one and it is not a run's output."""
    folder = photos.resolve()
    if not (folder.is_dir() and _PHOTO_WORDS & set(_words(folder.name))):
        return None
    others = (other for other in folder.parent.iterdir() if other != folder and _holds_masks(other.name))
    found = [other for other in others if _place(other.name) == _place(folder.name) and other.is_dir()]
    return found[0] if len(found) == 1 and not (found[0] / "results.csv").exists() else None


def _surroundings(folder: str) -> Iterator[Hashable]:
    """Ever wider: the folder, those that differ from it only in what they hold, and all below each parent."""
    yield folder
    yield _place(folder)
    parts = folder.split("/")
    yield from (("below", *parts[:depth], None) for depth in range(len(parts), -1, -1))


def pair_up(photos: list[Picture], masks: list[Picture]) -> Pairing:
    """Each mask goes to the nearest photo of its name. Two photos as near, or two masks for one, are a doubt."""
    named: dict[tuple[str, Hashable], list[str]] = defaultdict(list)
    for photo in photos:
        for name in set(map(folded, _names(photo.file))):
            for where in _surroundings(photo.file.rpartition("/")[0]):
                named[name, where].append(photo.file)
    places = {_place(photo.file.rpartition("/")[0]) for photo in photos} - {()}

    def nearest(folder: str, name: str) -> list[str]:
        surroundings = list(_surroundings(folder))
        if _place(folder) in places:  # one patient's stray mask is not another's
            del surroundings[2:]
        files = next((named[key] for where in surroundings if (key := (folded(name), where)) in named), [])
        in_full = [file for file in files if _names(file)[0] == name]
        return in_full or [file for file in files if _names(file)[1] == name] or files

    def photos_of(mask: Picture) -> list[str]:
        """An ending may be part of the photo's own name, as in `arm_lesion.jpg` and `masks/arm_lesion.png`."""
        folder, name, ending = _parts(mask.file)
        return (nearest(folder, _names(mask.file)[1]) if ending else []) or nearest(folder, name)

    claims: dict[str, list[Picture]] = defaultdict(list)
    doubts: dict[str, str] = {}
    for mask, files in sorted(((mask, photos_of(mask)) for mask in masks), key=lambda both: len(both[1])):
        # Of a.jpg and a.png, one may have a mask that bears its suffix, which leaves the other.
        files = [f for f in files if not any(_parts(m.file)[1] == _names(f)[0] for m in claims.get(f, ()))] or files
        if len(files) == 1:
            claims[files[0]].append(mask)
        else:
            doubts |= dict.fromkeys(files, f"{mask.file} could be the mask of {' or '.join(files[:5])}")
    for file, found in claims.items():
        if len(found) > 1:
            doubts[file] = f"{file} has {len(found)} masks: {', '.join(mask.file for mask in found[:5])}"
    return Pairing({file: found[0] for file, found in claims.items() if file not in doubts}, doubts)
