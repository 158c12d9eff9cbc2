"""The record of finished photos: one line of JSON each, appended after the photo's files are in place.

Each shard appends to its own file. results.csv is rebuilt from them all, so it is always whole.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeAlias

from filelock import FileLock, Timeout

from lesionseg.errors import LesionsegError
from lesionseg.reading.photo_files import MASK_ENDING

Row: TypeAlias = dict[str, Any]

FOLDER = ".lesionseg"


class Entry(NamedTuple):
    """Where a photo's row is, and what resuming needs of it."""

    file: Path
    offset: int
    stem: str | None  # None after an error
    stamp: str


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


def append(file: BinaryIO, row: Row) -> None:
    file.write(json.dumps(row, separators=(",", ":")).encode() + b"\n")
    file.flush()


def index(out: Path) -> dict[str, Entry]:
    """Each photo's last row. An error never replaces the row of a mask that is still there."""
    entries: dict[str, Entry] = {}
    for path in sorted((out / FOLDER).glob("*.jsonl"), key=lambda path: path.stat().st_mtime_ns):
        with path.open("rb") as file:
            offset = 0
            for line in file:
                with suppress(ValueError):
                    row = json.loads(line)
                    earlier = entries.get(row["file"])
                    if row["stem"] or not (earlier and earlier.stem and mask_path(out, earlier.stem).exists()):
                        entries[row["file"]] = Entry(path, offset, row["stem"], row["stamp"])
                offset += len(line)
    return entries


def mask_path(out: Path, stem: str) -> Path:
    return out / f"{stem}{MASK_ENDING}.png"


def rows(out: Path) -> Iterator[Row]:
    """One row a photo, in the order of their names."""
    with ExitStack() as stack:
        opened = lru_cache(None)(lambda path: stack.enter_context(path.open("rb")))
        for _, entry in sorted(index(out).items()):
            file = opened(entry.file)
            file.seek(entry.offset)
            yield json.loads(file.readline())
