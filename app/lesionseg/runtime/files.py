"""Writing a file so that a kill leaves the old one or the new one, never half of either."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lesionseg.errors import LesionsegError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")  # a fixed name, so a rerun reuses what a kill left
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def check_is_new(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise LesionsegError("folder_in_use", f"{folder} is not empty, and nothing is overwritten. Name a new folder.")
