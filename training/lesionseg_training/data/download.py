"""Fetches the official ISIC 2017 archives (CC0; Codella et al., arXiv:1710.05006)."""

import shutil
import urllib.request
import zipfile
import zlib
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError

from tqdm import tqdm

from lesionseg.errors import LesionsegError

OFFICIAL = "https://isic-archive.s3.amazonaws.com/challenges/2017"
ARCHIVES = tuple(
    f"ISIC-2017_{split}_{part}.zip"
    for split in ("Training", "Validation", "Test_v2")
    for part in ("Part1_GroundTruth", "Data")
)
TIMEOUT_S = 60


def _continue(url: str, partial: Path) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    request = urllib.request.Request(url, headers={"Range": f"bytes={have}-"} if have else {})
    try:
        response = urllib.request.urlopen(request, timeout=TIMEOUT_S)
    except HTTPError as error:
        if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # all of it is here already
        raise
    if response.status != HTTPStatus.PARTIAL_CONTENT:
        have = 0
    total = None if response.length is None else have + response.length
    with (
        response,
        partial.open("ab" if have else "wb") as file,
        tqdm.wrapattr(file, "write", total=total, initial=have, desc=partial.stem) as counted,
    ):
        shutil.copyfileobj(response, counted)
    if total is not None and partial.stat().st_size < total:
        raise ConnectionError("the connection closed early")


def _is_sound(archive: Path) -> bool:
    try:
        with zipfile.ZipFile(archive) as opened:
            return opened.testzip() is None
    except zipfile.BadZipFile, zlib.error:
        return False


def download(folder: Path, base_url: str = OFFICIAL) -> None:
    """An archive gets its name only once it is whole and its checksums hold."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in ARCHIVES:
        target, partial = folder / name, folder / f"{name}.part"
        if target.exists():
            continue
        try:
            _continue(f"{base_url.rstrip('/')}/{name}", partial)
        except (OSError, HTTPException, ValueError) as error:
            message = f"{name} could not be fetched: {error}. Run the same command to resume."
            raise LesionsegError("download_failed", message) from None
        if not _is_sound(partial):
            partial.unlink()
            raise LesionsegError("download_failed", f"{name} arrived damaged. Run the same command to fetch it anew.")
        partial.replace(target)
