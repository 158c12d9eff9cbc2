"""Which photos a run covers, and what their outputs are called."""

import glob
import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lesionseg.batch.journal import Record
from lesionseg.errors import LesionsegError, listed
from lesionseg.reading.choosing import Choice, chosen, photos_and_masks, tell, with_masks
from lesionseg.reading.pairing import Picture, pair_up, sort_out
from lesionseg.reading.photo_files import Entry, files_in, folded, is_picture, output_stems, stem_of
from lesionseg.reading.photo_tables import read_scales


class Job(NamedTuple):
    file: str  # the photo's path as results.csv gives it
    stem: str  # its outputs' path, less their endings
    photo: Entry
    mask: Entry | None  # for `lesionseg measure`
    scale: dict[str, float | None]  # the option that its row in a table of scales gives


@dataclass(frozen=True)
class Sources:
    paths: list[Path]
    masks: Path | None = None
    choice: Choice = field(default_factory=Choice)
    scales: Path | None = None


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    photos: dict[str, Entry]  # all that were found, chosen or not
    folder: Path | None  # if the run covers one folder


def _holds_files(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def _names(paths: list[Path]) -> list[str]:
    """One folder is mirrored as it is. Several paths keep their own names, and as much above as tells them apart."""
    if len(paths) == 1 and _holds_files(paths[0]):
        return [""]
    if len({folded(path.name) for path in paths}) == len(paths):
        return [path.name for path in paths]
    above = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(above).as_posix() for path in paths]


def _find(paths: list[Path], masks: Path | None, out: Path, pairing: bool) -> tuple[list[Picture], list[Picture]]:
    """A file that is named is tried as a photo, unless it is a mask among several, as after a shell's `*`."""
    files, named, beside = dict[str, Entry](), list[Picture](), dict[str, Entry]()
    for path, name in zip(paths, _names(paths), strict=True):
        if _holds_files(path):
            files |= {f"{name}/{file}" if name else file: entry for file, entry in files_in(path, out).items()}
            continue
        files[name] = entry = Entry(path.parent, path.name)
        if len(paths) == 1 or not is_picture(PurePosixPath(name), entry.open):
            named.append(Picture(name, entry))
        for other in path.parent.glob(f"{glob.escape(stem_of(path.name))}[-_. ]*") if pairing else ():
            beside[name.removesuffix(path.name) + other.name] = Entry(path.parent, other.name)
    photos, found = photos_and_masks(files | beside, paths[0], masks) if pairing or masks else sort_out(files)
    return list(dict.fromkeys([photo for photo in photos if photo.file in files] + named)), found


def plan(sources: Sources, out: Path, measuring: bool) -> Plan:
    for path in sources.paths:
        if not path.exists():
            raise LesionsegError("not_found", f"{path} does not exist.")
    paths = list(dict.fromkeys(Path(os.path.normpath(path.absolute())) for path in sources.paths))
    photos, masks = _find(
        paths, sources.masks and sources.masks.absolute(), out, measuring or sources.choice.skip_missing
    )
    if not photos:
        only_masks = ", only masks" * bool(masks)
        raise LesionsegError("no_photos", f"There are no photos in {', '.join(map(str, sources.paths))}{only_masks}.")
    wanted, mask_of = chosen(photos, sources.choice), dict[str, Picture]()
    if measuring or (sources.choice.skip_missing and masks):
        pairing = pair_up(photos, masks)
        wanted, mask_of = with_masks(wanted, pairing, sources.choice), pairing.masks
    elif masks:
        tell(f"Masks are not segmented ({len(masks)}): {listed([mask.file for mask in masks], 3)}.")
    scales = read_scales(sources.scales, photos) if sources.scales else {}
    if sources.scales and (lacking := [photo.file for photo in wanted if not scales.get(photo.file)]):
        tell(f"{sources.scales} gives no scale for {len(lacking)} of the {len(wanted)} photos: {listed(lacking)}.")
    files = [photo.file for photo in photos]
    stems = dict(zip(files, output_stems(files), strict=True))
    jobs = [
        Job(
            file,
            stems[file],
            entry,
            mask_of[file].entry if measuring else None,
            {"mm_per_pixel": scales[file]} if file in scales else {},
        )
        for file, entry in wanted
    ]
    return Plan(jobs, dict(photos), paths[0] if len(paths) == 1 and paths[0].is_dir() else None)


def as_recorded(jobs: list[Job], records: Mapping[str, Record]) -> list[Job]:
    """A photo keeps the names that it was first given, however it is reached now and whatever namesakes have come."""
    by_place = {record.photo.entry.path: record for record in records.values() if record.photo}
    files, taken = {job.file for job in jobs}, {folded(record.stem) for record in records.values()}

    def named(job: Job) -> Job:
        at_place = by_place.get(job.photo.path)
        record = at_place if at_place and at_place.file not in files else records.get(job.file)
        if record and record.stem:
            return job._replace(file=record.file, stem=record.stem)
        return job._replace(stem=job.file) if folded(job.stem) in taken else job

    return [named(job) for job in {job.photo.path: job for job in jobs}.values()]


def in_shard(job: Job, index: int, count: int) -> bool:
    """By the name alone, so that adding photos moves no other photo to another shard."""
    return zlib.crc32(os.fsencode(job.file)) % count == index
