"""Files that were dropped on the page, sorted by the rules of folder runs and data sets."""

import io
from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import IO, Any, cast

from pydantic import Base64Bytes, BaseModel

from lesionseg.errors import LesionsegError
from lesionseg.reading.pairing import Picture, pair_up, sort_out
from lesionseg.reading.photo_files import FILE_ENDINGS, Entry, folded, is_hidden, is_photo, is_picture, output_stems
from lesionseg.reading.signatures import describe_other
from lesionseg.service.review.results import MANIFEST, Recorded, recorded_in

_ENDINGS = FILE_ENDINGS | {"csv": "_measurements.csv", "json": "_measurements.json"}


class GivenFile(BaseModel, frozen=True):
    """`content` is the first bytes of the file, or the whole of a table or a manifest."""

    name: str
    content: Base64Bytes

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.content)

    def read_bytes(self) -> bytes:
        raise OSError("only the file's start was sent")


def _tails(path: str) -> list[str]:
    parts = folded(path).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _by_table(photos: list[Picture], recorded: Mapping[str, Recorded]) -> dict[str, str]:
    """Each photo's mask. A row's path may begin above or below the folder that was dropped, but must fit one photo."""
    by_tail, by_path = defaultdict(list), {folded(photo.file): photo.file for photo in photos}
    for photo in photos:
        for tail in _tails(photo.file):
            by_tail[tail].append(photo.file)
    claims = defaultdict(list)
    for mask, row in recorded.items():
        whole, *tails = _tails(row.file)
        fitting = (
            [by_path[whole]] if whole in by_path else by_tail[whole] or [by_path[t] for t in tails if t in by_path]
        )
        if len(fitting) == 1:
            claims[fitting[0]].append(mask)
    return {photo: masks[0] for photo, masks in claims.items() if len(masks) == 1}


def _pictures(files: Mapping[str, GivenFile]) -> tuple[list[Picture], list[Picture]]:
    """Photos and masks. Pixels cannot be looked at here, so `arm_lesion.jpg` is a mask only beside its photo."""
    untabled = {name: file for name, file in files.items() if not name.endswith(".csv")}  # or a run's masks are skipped
    photos, masks = sort_out(cast(Mapping[str, Entry], untabled))
    pairing = pair_up(photos, masks)
    paired, doubts = set(pairing.masks.values()), " ".join(set(pairing.doubts.values()))
    lone = [
        m for m in masks if m not in paired and m.file not in doubts and is_photo(PurePosixPath(m.file), m.entry.open)
    ]
    return photos + lone, [mask for mask in masks if mask not in lone]


def _unused(file: GivenFile, reason: str | None) -> dict[str, Any]:
    if file.name.rpartition("/")[2] == MANIFEST:
        return {"kind": "table"}
    if is_picture(PurePosixPath(file.name), file.open):
        return {"kind": "other", "reason": "made from a photo"}
    return {"kind": "other", "reason": reason or describe_other(file.content) or "not a photo"}


def sorted_out(given: list[GivenFile]) -> list[dict[str, Any]]:
    """For each file its `kind`: `photo`, `mask`, `table`, `hidden`, or `other` with a `reason`."""
    files = {file.name: file for file in given if not any(map(is_hidden, file.name.split("/")))}
    photos, masks = _pictures(files)
    answers: dict[str, dict[str, Any]] = {mask.file: {"kind": "mask"} for mask in masks}
    recorded: dict[str, Recorded] = {}
    faults: dict[str, str] = {}
    for name, file in files.items():
        if name.lower().endswith(".csv"):
            manifest = files.get(str(PurePosixPath(name).with_name(MANIFEST)))
            try:
                recorded |= recorded_in(name, file.content, manifest.content if manifest else None, answers.keys())
                answers[name] = {"kind": "table"}
            except LesionsegError as error:
                faults[name] = error.message
    beside = pair_up(photos, [mask for mask in masks if mask.file not in recorded]).masks
    mask_of = _by_table(photos, recorded) | {photo: mask.file for photo, mask in beside.items()}
    names = [photo.file for photo in photos]
    for name, stem in zip(names, output_stems(names), strict=True):
        downloads = {format: stem + ending for format, ending in _ENDINGS.items()}
        mask = mask_of.get(name, "")
        answers[name] = {"kind": "photo", "downloads": downloads, "mask": mask, "result": recorded.get(mask)}
    return [
        answers.get(file.name) or _unused(file, faults.get(file.name)) if file.name in files else {"kind": "hidden"}
        for file in given
    ]
