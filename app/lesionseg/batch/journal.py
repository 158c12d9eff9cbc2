"""What each row of a folder run was made from: one line of JSON a photo, and a new line whenever that changes.

A line is appended before the files that it names are written, so a kill leaves no file that the journal does not know.
Each shard appends to its own file, and a photo's line with the highest revision holds.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from lesionseg.errors import LesionsegError
from lesionseg.reading.photo_files import Entry

type Row = dict[str, Any]

FOLDER = ".lesionseg"
_PLAIN_FIELDS = ("file", "stem", "asked", "files", "corrected", "failed", "revision")


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _stamp(entry: Entry) -> str:
    """No program can set the time of a file's last change. Windows gives its creation instead, so it has no stamp."""
    status = entry.on_disk.stat()
    return "" if os.name == "nt" else f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_ino}"


@dataclass(frozen=True, slots=True)
class Seen:
    """A file's place and content. The stamp saves reading it again while nothing has touched it."""

    entry: Entry
    sha256: str = ""  # empty if it was never read
    stamp: str = ""

    def is_untouched(self) -> bool:
        with suppress(OSError):
            return bool(self.stamp) and _stamp(self.entry) == self.stamp
        return False

    def is_still_at(self, entry: Entry) -> bool:
        with suppress(OSError, LesionsegError):
            return look(entry, self).sha256 == self.sha256
        return False


def look(entry: Entry, known: Seen | None, read: Callable[[], bytes] | None = None) -> Seen:
    if known and known.entry == entry and known.is_untouched():
        return known
    stamp = _stamp(entry)  # before reading, so that a change meanwhile shows next time
    return Seen(entry, checksum((read or entry.read_bytes)()), stamp)


@dataclass(frozen=True, slots=True)
class Record:
    file: str
    stem: str  # its outputs' path, less their endings
    photo: Seen | None = None  # None in format 1
    given_mask: Seen | None = None  # for `lesionseg measure`
    asked: Mapping[str, Any] = field(default_factory=dict)  # the options that are this photo's own
    files: Mapping[str, str] = field(default_factory=dict)  # checksums by format; empty for one that does not apply
    corrected: bool = False  # whether the mask's file is a person's
    failed: bool = False
    revision: int = 0
    line: tuple[Path, int] | None = field(default=None, compare=False)  # the rows stay on disk

    @property
    def photo_sha256(self) -> str:
        return self.photo.sha256 if self.photo else ""

    def row(self) -> Row:
        assert self.line
        with self.line[0].open("rb") as file:
            file.seek(self.line[1])
            values = json.loads(file.readline())
        return dict(values.get("row", values))  # in format 1 the line is the row


def folder_lock(out: Path) -> FileLock:
    (out / FOLDER).mkdir(parents=True, exist_ok=True)
    return FileLock(out / FOLDER / "folder.lock")


@contextmanager
def appending(out: Path, shard: tuple[int, int]) -> Iterator[BinaryIO]:
    path = out / FOLDER / "{}-of-{}.jsonl".format(*shard)
    try:
        with FileLock(path.with_suffix(".lock"), timeout=0), path.open("ab") as file:
            file.write(b"\n")  # ends any line that a kill cut short
            yield file
    except Timeout:
        raise LesionsegError("folder_in_use", f"The same run is already going on in {out}.") from None


def _listed(seen: Seen | None) -> list[str] | None:
    return [str(seen.entry.container), seen.entry.member, seen.sha256, seen.stamp] if seen else None


def append(file: BinaryIO, record: Record, row: Row) -> None:
    """Threads may share the file, since each line is one write."""
    values = {name: getattr(record, name) for name in _PLAIN_FIELDS}
    values |= {"photo": _listed(record.photo), "given_mask": _listed(record.given_mask), "row": row}
    values["out"] = _out_of(file.name)
    file.write(json.dumps(values, separators=(",", ":")).encode() + b"\n")
    file.flush()


def _out_of(journal: str | Path) -> str:
    return os.path.normpath(Path(journal).absolute().parents[1])


@lru_cache(1024)
def _followed(container: str, out_then: str, out: str) -> Path:
    """Photos that were copied or moved together with their results are now where the results are."""
    with suppress(ValueError):  # on another drive
        if (
            out != out_then
            and (beside := Path(os.path.normpath(Path(out, os.path.relpath(container, out_then))))).exists()
        ):
            return beside
    return Path(container)


def _record(values: dict[str, Any], line: tuple[Path, int], out: str) -> Record:
    if "revision" not in values:  # format 1, where an error never replaced a result
        stem = values["stem"]
        files = {"mask": "unknown"} if stem else {}
        return Record(values["file"], stem or "", files=files, failed=not stem, revision=0 if stem else -1, line=line)
    photo, mask = (
        Seen(Entry(_followed(seen[0], values["out"], out), seen[1]), *seen[2:]) if seen else None
        for seen in (values["photo"], values["given_mask"])
    )
    return Record(**{name: values[name] for name in _PLAIN_FIELDS}, photo=photo, given_mask=mask, line=line)


def index(out: Path) -> dict[str, Record]:
    records: dict[str, Record] = {}
    _followed.cache_clear()
    for path in sorted((out / FOLDER).glob("*.jsonl"), key=lambda path: path.stat().st_mtime_ns):
        with path.open("rb") as file:
            offset, here = 0, _out_of(path)
            for line in file:
                with suppress(ValueError):  # cut short by a kill
                    record = _record(json.loads(line), (path, offset), here)
                    if record.revision >= records.get(record.file, record).revision:
                        records[record.file] = record
                offset += len(line)
    return records
