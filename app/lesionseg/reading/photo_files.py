"""Which files are pictures, in folders and zip archives, and what the files made from a photo are called."""

import os
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO

from lesionseg.errors import LesionsegError
from lesionseg.reading.signatures import HEAD_BYTES, photo_format

MASK_ENDING = "_segmentation"  # ISIC's convention
OVERLAY_ENDING = "_overlay"
FILE_ENDINGS = {
    "mask": f"{MASK_ENDING}.png",
    "overlay": f"{OVERLAY_ENDING}.png",
    "overlay-jpeg": f"{OVERLAY_ENDING}.jpg",
    "crop": "_crop.png",
    "crop-jpeg": "_crop.jpg",
    "geojson": ".geojson",
    "dicom-seg": f"{MASK_ENDING}.dcm",
    "dicom-sr": "_report.dcm",
    "dicom-sc": "_capture.dcm",
}
_DERIVED_ENDINGS = (MASK_ENDING, OVERLAY_ENDING, "_superpixels")
_PICTURE_SUFFIX = re.compile(r"(?i)\.(avif|bmp|dcm|dicom|gif|hei[cf]|hif|j2k|jfif|jp[2egx]|jpeg|mpo|png|tiff?|webp)\Z")


def folded(name: str) -> str:
    """As file systems that ignore case and accents' composition see it."""
    return unicodedata.normalize("NFC", name).casefold()


def stem_of(name: str) -> str:
    """Only a picture's suffix goes, so a DICOM file that is named by its UID keeps its last number."""
    return _PICTURE_SUFFIX.sub("", name)


def output_stems(names: Sequence[str]) -> list[str]:
    """`a.jpg` gives `a_segmentation.png`; beside an `a.png`, it gives `a.jpg_segmentation.png`."""
    stems = [stem_of(name) for name in names]
    uses = Counter(map(folded, stems))
    uses.update(folded(name) for name, stem in zip(names, stems, strict=True) if name != stem)
    return [stem if uses[folded(stem)] == 1 else name for name, stem in zip(names, stems, strict=True)]


def image_ids(names: Sequence[str]) -> list[str]:
    """What data sets' tables call each photo: its bare name or, among namesakes, as much as tells it apart."""
    bare = [stem_of(name.rpartition("/")[2]) for name in names]
    uses = Counter(map(folded, bare))
    return [short if uses[folded(short)] == 1 else long for short, long in zip(bare, output_stems(names), strict=True)]


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def is_picture(path: PurePosixPath, opened: Callable[[], IO[bytes]]) -> bool:
    """By its suffix, or else its first bytes."""
    if _PICTURE_SUFFIX.search(path.name):
        return True
    with suppress(OSError), opened() as file:
        return path.name != "DICOMDIR" and photo_format(file.read(HEAD_BYTES)) is not None
    return False


def is_photo(path: PurePosixPath, opened: Callable[[], IO[bytes]]) -> bool:
    """Whether a file is a picture whose name alone does not show that it was made from a photo."""
    return not folded(path.stem).endswith(_DERIVED_ENDINGS) and is_picture(path, opened)


@lru_cache(16)
def _opened_archive(path: Path, changed_at: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def _archive(path: Path) -> zipfile.ZipFile:
    try:
        return _opened_archive(path.absolute(), path.stat().st_ctime_ns)
    except zipfile.BadZipFile as error:
        raise LesionsegError("bad_dataset", f"{path} is neither a folder nor a whole zip archive.") from error


@dataclass(frozen=True, slots=True)
class Entry:
    """A file in a folder or a zip archive."""

    container: Path
    member: str

    @property
    def path(self) -> str:
        """It leads through the archive, if there is one."""
        return f"{self.container.as_posix().removesuffix('/')}/{self.member}"

    @property
    def on_disk(self) -> Path:
        """The file itself, or its archive."""
        return self.container if self.container.is_file() else self.container / self.member

    def exists(self) -> bool:
        with suppress(OSError, LesionsegError), self.open():
            return True
        return False

    def open(self) -> IO[bytes]:
        if not self.container.is_file():
            return (self.container / self.member).open("rb")
        try:
            return _archive(self.container).open(self.member)
        except KeyError:
            raise FileNotFoundError(f"{self.container} holds no {self.member}") from None

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return file.read()


def _raise(error: OSError) -> None:
    raise error


def _walk(folder: Path, leave_out: Path | None) -> Iterator[str]:
    for parent, folders, files in os.walk(folder, onerror=_raise):
        folders[:] = sorted(n for n in folders if not is_hidden(n) and Path(parent, n).resolve() != leave_out)
        base = PurePosixPath(Path(parent).relative_to(folder).as_posix())
        names = (name for name in sorted(files) if not is_hidden(name))
        yield from (str(base / n) for n in names if Path(parent, n).is_file() or Path(parent, n).is_symlink())


def files_in(container: Path, leave_out: Path | None = None) -> dict[str, Entry]:
    """Every visible file, in a fixed order, by its path less an archive's single top folder.

    Links to folders are not followed.
    """
    if not container.exists():
        raise LesionsegError("not_found", f"{container} does not exist.")
    if container.is_dir():
        return {member: Entry(container, member) for member in _walk(container, leave_out and leave_out.resolve())}
    names = (name for name in sorted(_archive(container).namelist()) if not name.endswith("/"))
    members = [name for name in names if not any(map(is_hidden, name.split("/")))]
    has_top = len({member.partition("/")[0] for member in members}) == 1 and "/" in members[0]
    return {member.partition("/")[2] if has_top else member: Entry(container, member) for member in members}
