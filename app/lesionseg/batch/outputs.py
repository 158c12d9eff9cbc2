"""Where a photo's files go, and where those that a person changed are kept when they no longer fit."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lesionseg.batch import journal
from lesionseg.batch.journal import Record, checksum
from lesionseg.reading.choosing import tell
from lesionseg.reading.pairing import SHELF
from lesionseg.reading.photo_files import FILE_ENDINGS
from lesionseg.runtime.files import write_whole

PIECES = ("coco", "contact-sheet")  # each photo's part of a file that covers the whole run
_PHOTO_DIGITS, _FILE_DIGITS, _NAME_LENGTH = 16, 8, 50


def path_of(out: Path, stem: str, format: str) -> Path:
    if format in PIECES:
        return out / journal.FOLDER / format / f"{stem}.piece"
    return out / f"{stem}{FILE_ENDINGS[format]}"


def content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def mask_is_as_recorded(out: Path, record: Record) -> bool:
    if "mask" not in record.files:
        return True
    mask = content(path_of(out, record.stem, "mask"))
    return mask is not None and checksum(mask) == record.files["mask"]


@dataclass(frozen=True)
class Shelf:
    """A person's files, named by the checksum of their photo, so that a correction finds its photo again."""

    out: Path
    owners: Mapping[str, Record]  # by the checksum of their masks
    corrections: dict[str, Path]  # by the start of their photos' checksums
    moved: set[str]  # the checksums of photos that have left their place together with their masks

    def keep(self, record: Record, format: str, data: bytes) -> None:
        """Copy a file of the record's to the shelf, unless this program made it."""
        sha256 = checksum(data)
        owner = self.owners.get(sha256, record)  # masks may have been renamed along with their photos
        if sha256 == owner.files.get(format) and not (format == "mask" and owner.corrected):
            return
        photo, source = owner.photo_sha256[:_PHOTO_DIGITS] or "unknown", path_of(self.out, record.stem, format)
        name = f"{Path(owner.stem).name[:_NAME_LENGTH]}.{photo}.{sha256[:_FILE_DIGITS]}{FILE_ENDINGS[format]}"
        if not (kept := self.out / SHELF / name).exists():
            write_whole(kept, data)
            shutil.copystat(source, kept)
            tell(f"{source.name!r} was edited, and no longer fits its photo or border. It is kept as {SHELF}/{name}.")

    def clear(self, record: Record, format: str) -> None:
        path = path_of(self.out, record.stem, format)
        if format not in PIECES and (data := content(path)) is not None:
            self.keep(record, format, data)
        path.unlink(missing_ok=True)

    def correction(self, photo_sha256: str) -> bytes | None:
        path = self.corrections.get(photo_sha256[:_PHOTO_DIGITS])
        return content(path) if path else None


def stocked_shelf(out: Path, records: Mapping[str, Record]) -> Shelf:
    """The shelf, with the corrections of all photos that were replaced, renamed or removed, whichever shard's."""
    owners = {
        record.files["mask"]: record for record in records.values() if record.photo_sha256 and "mask" in record.files
    }
    shelf, edited = Shelf(out, owners, {}, set()), []
    for record in records.values():
        if record.photo and record.photo.sha256 and "mask" in record.files and not record.photo.is_untouched():
            if (mask := content(path_of(out, record.stem, "mask"))) is None:
                shelf.moved.add(record.photo.sha256)
            elif (record.corrected or checksum(mask) != record.files["mask"]) and not record.photo.is_still_at(
                record.photo.entry
            ):
                edited.append((record, mask))
    latest = journal.index(out) if edited else {}  # another shard may have drawn a new mask meanwhile
    for record, mask in edited:
        if latest[record.file] == record:
            shelf.keep(record, "mask", mask)
    for path in sorted((out / SHELF).glob(f"*.*.*{FILE_ENDINGS['mask']}"), key=lambda path: path.stat().st_mtime_ns):
        shelf.corrections[path.name.split(".")[-3]] = path
    return shelf
