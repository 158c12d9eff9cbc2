"""Which files of a folder are photos to segment, and what their masks are called."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

from lesionseg.reading.signatures import HEAD_BYTES, photo_format

MASK_ENDING = "_segmentation"  # ISIC's convention
OVERLAY_ENDING = "_overlay"
_DERIVED_ENDINGS = (MASK_ENDING, OVERLAY_ENDING, "_superpixels")
_PHOTO_SUFFIX = re.compile(r"(?i)\.(avif|bmp|dcm|dicom|gif|hei[cf]|hif|j2k|jfif|jp[2egx]|jpeg|mpo|png|tiff?|webp)")


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def is_photo(path: PurePosixPath, opened: Callable[[], IO[bytes]]) -> bool:
    """Whether a file is a picture, by its suffix or else its first bytes, and not one made from a photo."""
    if path.stem.endswith(_DERIVED_ENDINGS) or path.name == "DICOMDIR":
        return False
    if _PHOTO_SUFFIX.fullmatch(path.suffix):
        return True
    with suppress(OSError), opened() as file:
        return photo_format(file.read(HEAD_BYTES)) is not None
    return False


def _raise(error: OSError) -> None:
    raise error


def walk(folder: Path, leave_out: Path | None = None) -> Iterator[PurePosixPath]:
    """Every visible file below `folder`, relative to it, in a fixed order. Links to folders are not followed."""
    for parent, folders, files in os.walk(folder, onerror=_raise):
        folders[:] = sorted(n for n in folders if not is_hidden(n) and Path(parent, n).resolve() != leave_out)
        base = PurePosixPath(Path(parent).relative_to(folder).as_posix())
        names = (name for name in sorted(files) if not is_hidden(name))
        yield from (base / name for name in names if Path(parent, name).is_file() or Path(parent, name).is_symlink())
