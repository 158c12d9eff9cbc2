"""Which photos a run covers, and what their outputs are called."""

import os
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lesionseg.errors import LesionsegError
from lesionseg.reading.photo_files import files_in, is_photo


class Job(NamedTuple):
    name: str  # the photo's path as results.csv gives it
    stem: str  # its outputs' path, less their endings
    base: Path  # the folder that `name` starts from

    @property
    def source(self) -> Path:
        return self.base / self.name


def _folded(name: str) -> str:
    """As file systems that ignore case and accents' composition see it."""
    return unicodedata.normalize("NFC", name).casefold()


def _bases(paths: list[Path]) -> list[Path]:
    """One folder is mirrored as it is. Several paths keep their own names, and as much above as tells them apart."""
    if len(paths) == 1 and paths[0].is_dir():
        return paths
    if len({_folded(path.name) for path in paths}) == len(paths):
        return [path.parent for path in paths]
    return [Path(os.path.commonpath([path.parent for path in paths]))] * len(paths)


def _photos(path: Path, base: Path, out: Path) -> Iterator[str]:
    prefix = PurePosixPath(path.relative_to(base).as_posix())
    if not path.is_dir():
        yield str(prefix)
        return
    for member, entry in files_in(path, leave_out=out).items():
        if is_photo(PurePosixPath(member), entry.open):
            yield str(prefix / member)


def plan(given: list[Path], out: Path) -> list[Job]:
    """`a.jpg` gives `a_segmentation.png`; beside an `a.png`, it gives `a.jpg_segmentation.png`."""
    for path in given:
        if not path.exists():
            raise LesionsegError("not_found", f"{path} does not exist.")
    paths = list(dict.fromkeys(Path(os.path.normpath(path.absolute())) for path in given))
    found = {
        name: base
        for path, base in zip(paths, _bases(paths), strict=True)
        for name in _photos(path, base, out.resolve())
    }
    if not found:
        raise LesionsegError("no_photos", f"There are no photos in {', '.join(map(str, given))}.")
    stems = [str(PurePosixPath(name).with_suffix("")) for name in found]
    uses = Counter(map(_folded, stems))
    uses.update(_folded(name) for name, stem in zip(found, stems, strict=True) if name != stem)
    return [
        Job(name, stem if uses[_folded(stem)] == 1 else name, base)
        for (name, base), stem in zip(found.items(), stems, strict=True)
    ]


def in_shard(job: Job, index: int, count: int) -> bool:
    """By the name alone, so that adding photos moves no other photo to another shard."""
    return zlib.crc32(os.fsencode(job.name)) % count == index
