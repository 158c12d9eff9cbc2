"""The files that cover a whole run, rebuilt from its journal: results.csv, coco.json and the contact sheets."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import simplejpeg

from lesionseg import __version__
from lesionseg.batch import format1, journal
from lesionseg.batch.journal import Record, Row
from lesionseg.batch.manifest import RESULTS
from lesionseg.batch.outputs import mask_is_as_recorded, path_of
from lesionseg.batch.plan import Plan
from lesionseg.errors import LesionsegError
from lesionseg.reading.choosing import tell
from lesionseg.reading.photo_files import FILE_ENDINGS, image_ids
from lesionseg.runtime.files import replacing
from lesionseg.writing import coco
from lesionseg.writing.sheets import write_sheet
from lesionseg.writing.tables import COLUMNS, write_table

WHOLES = {"coco": "coco.json", "contact-sheet": "contact_sheet.jpg"}
MISSING = "results_of_missing_photos.csv"
_SHEET_COLUMNS, _SHEET_PHOTOS, _CAPTION_LETTERS = 6, 48, 40
_OUTDATED = {"error_code": "outdated", "error": "The photo or its mask has changed since. Run this photo again."}


class _Listed(NamedTuple):
    record: Record
    outdated: bool = False


def pieces_to_write(out: Path, formats: frozenset[str], records: Collection[Record]) -> set[str]:
    """Once a folder has coco.json or contact sheets, every run keeps them up to date."""
    had = {format for record in records for format in WHOLES.keys() & record.files.keys()}
    for format in (WHOLES.keys() & formats) - had:
        if (out / WHOLES[format]).exists():
            message = f"{out} holds a {WHOLES[format]} that is not this program's. Name another --out."
            raise LesionsegError("folder_in_use", message)
    return had | (WHOLES.keys() & formats)


def _sorted_out(out: Path, plan: Plan, fresh: Collection[str]) -> tuple[list[_Listed], list[_Listed]]:
    """The photos that are there, and those that are gone. Those of a folder that is out of reach count as there."""
    there, absent = [], []
    for file, record in sorted(journal.index(out).items()):
        photo, given = record.photo, record.given_mask
        entry = plan.photos.get(file) or (photo.entry if photo else None)
        if file in fresh or entry is None:
            there.append(_Listed(record))
        elif not entry.exists():
            absent.append((record, entry))
        elif photo is None or record.failed or format1.is_unchecked(record):
            there.append(_Listed(record))
        else:
            same_photo = photo.is_still_at(entry) or photo.is_still_at(photo.entry)
            same_mask = given.is_still_at(given.entry) if given else mask_is_as_recorded(out, record)
            there.append(_Listed(record, outdated=not (same_photo and same_mask)))
    contents, gone = {record.photo_sha256 for record, _ in there} - {""}, list[_Listed]()
    for record, entry in absent:
        if not record.failed and record.photo_sha256 not in contents:  # else it was renamed
            unmounted = not entry.container.exists()
            (there if unmounted else gone).append(_Listed(record, unmounted and not mask_is_as_recorded(out, record)))
    return sorted(there, key=lambda listed: listed.record.file), gone


def _rows(listed: list[_Listed]) -> Iterator[Row]:
    for (record, outdated), image in zip(listed, image_ids([record.file for record, _ in listed]), strict=True):
        names: Row = {"file": record.file, "image": image}
        if outdated or record.failed:
            yield (_OUTDATED if outdated else record.row()) | names
            continue
        if record.given_mask:
            names["mask"] = record.given_mask.entry.path
        elif "mask" in record.files:
            names["mask"] = record.stem + FILE_ENDINGS["mask"]
        yield {"provenance": "automatic"} | record.row() | names | {"photo_sha256": record.photo_sha256}


def _write_coco(out: Path, records: list[Record]) -> None:
    """Written as it is read, since the annotations of many photos may not fit in memory."""

    def images() -> Iterator[dict[str, Any]]:
        for number, record in enumerate(records, 1):
            row = record.row()
            yield {"id": number, "file_name": record.file, "width": row["width"], "height": row["height"]}

    def annotations() -> Iterator[dict[str, Any]]:
        for number, record in enumerate(records, 1):
            if annotation := json.loads(path_of(out, record.stem, "coco").read_bytes()):
                yield {"id": number, "image_id": number} | annotation

    info = {"description": f"Lesion borders from lesionseg {__version__}"}
    with replacing(out / WHOLES["coco"]) as file:
        file.write(json.dumps({"info": info, "licenses": [], "categories": [coco.CATEGORY]})[:-1].encode())
        for name, items in (("images", images()), ("annotations", annotations())):
            file.write(f',\n"{name}": ['.encode())
            file.writelines(b"," * bool(index) + b"\n" + json.dumps(item).encode() for index, item in enumerate(items))
            file.write(b"]")
        file.write(b"}\n")


def _doubt(record: Record) -> tuple[bool, float]:
    row = record.row()
    return not row["needs_review"], 1 if row["confidence"] is None else row["confidence"]


def _caption(record: Record) -> str:
    row = record.row()
    name = record.file if len(record.file) <= _CAPTION_LETTERS else f"...{record.file[3 - _CAPTION_LETTERS :]}"
    origin = row["provenance"] if row["confidence"] is None else f"{row['confidence']:.2f}"
    return f"{' '.join(name.split())}\n{' '.join([origin, *row['warnings'].split()[:2]])}"


def _write_sheets(out: Path, records: list[Record]) -> None:
    ordered, first = sorted(records, key=_doubt), out / WHOLES["contact-sheet"]
    pages = [ordered[start : start + _SHEET_PHOTOS] for start in range(0, len(ordered), _SHEET_PHOTOS)]
    paths = [first, *(first.with_stem(f"{first.stem}_{number}") for number in range(2, len(pages) + 1))][: len(pages)]
    for old in {first, *out.glob(f"{first.stem}_[0-9]*{first.suffix}")}.difference(paths):
        old.unlink(missing_ok=True)
    for number, (path, page) in enumerate(zip(paths, pages, strict=True), 1):
        pieces = (path_of(out, record.stem, "contact-sheet").read_bytes() for record in page)
        tiles = list(zip(map(simplejpeg.decode_jpeg, pieces), map(_caption, page), strict=True))
        title = f"{number} of {len(pages)}: doubtful borders first, with their confidence. Amber: needs review."
        write_sheet(path, title, tiles, _SHEET_COLUMNS)


def gather(out: Path, plan: Plan, fresh: Collection[str], pieces: Collection[str]) -> None:
    """`fresh` names the photos that were just looked at. The others are checked here."""
    there, gone = _sorted_out(out, plan, fresh)
    write_table(out / RESULTS, COLUMNS, _rows(there))
    if gone:
        write_table(out / MISSING, COLUMNS, _rows(gone))
        tell(f"The rows of photos that are no longer there ({len(gone)}) are in {out / MISSING}.")
    else:
        (out / MISSING).unlink(missing_ok=True)
    good = [record for record, outdated in there if not (outdated or record.failed)]
    for format, write in (("coco", _write_coco), ("contact-sheet", _write_sheets)):
        records = [r for r in good if format in r.files and path_of(out, r.stem, format).exists()]
        if format in pieces and (records or (out / WHOLES[format]).exists()):
            write(out, records)
            if lacking := len(good) - len(records):
                tell(f"{WHOLES[format]} lacks the photos that were not part of this run ({lacking}).")
