"""What a folder run's results.csv, or the page's own table, says of each mask."""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from lesionseg.reading.photo_files import folded
from lesionseg.reading.tables import Row, Table, read_table
from lesionseg.writing.tables import COLUMNS

MANIFEST = "manifest.json"
UNKNOWN_SHA256 = "unknown"  # the first format has it only in the manifest; today's model of that name may be another
_OF_THE_MASK = ("area_px", "centroid_x_px", "centroid_y_px")


@dataclass(frozen=True)
class Recorded:
    file: str  # the photo, as the table names it
    sha256: str | None  # of the photo
    figures: dict[str, float | None]  # show whether the mask has been painted over since
    origin: dict[str, Any]  # as /measure takes it
    mm_per_pixel: float | None  # where it was given, so that the photo would not show it again


def _run_of(manifest: bytes | None) -> tuple[str, bool | None]:
    """The model's checksum, and whether the run was given its scale, if that is known."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        run = json.loads(manifest or b"")
        return str(run["model"]["sha256"]), bool(run["settings"]["mm_per_pixel"])
    return UNKNOWN_SHA256, None


def _recorded(table: Table, row: Row, model_sha256: str, was_scaled: bool | None) -> Recorded:
    def number(label: str) -> float | None:
        return table.number(row, label) if label in row.cells else None

    cell = row.cells.get
    origin: dict[str, Any] = {"provenance": cell("provenance") or "automatic"}
    if origin["provenance"] == "drawn" or not (cell("method") and cell("model")):
        origin = {"provenance": "drawn"}
    else:
        origin |= {name: cell(name) or None for name in ("method", "model", "style")}
        origin |= {name: number(name) for name in ("threshold", "confidence")}
        origin |= {"model_sha256": cell("model_sha256") or model_sha256, "warnings": cell("warnings", "").split()}
    if was_scaled is None:  # of the first format's scales, only a DICOM file's were not given
        was_scaled = PurePosixPath(row.cells["file"]).suffix.lower() not in ("", ".dcm", ".dicom")
    is_given = cell("scale_source") == "request" if "scale_source" in row.cells else was_scaled
    return Recorded(
        file=row.cells["file"],
        sha256=cell("photo_sha256") or None,
        figures={label: number(label) for label in _OF_THE_MASK if label in row.cells},
        origin=origin,
        mm_per_pixel=number("mm_per_pixel_x") if is_given else None,
    )


def recorded_in(name: str, data: bytes, manifest: bytes | None, present: Collection[str]) -> dict[str, Recorded]:
    """By the mask's path among the files `present`, of which those picked one by one have lost their folders."""
    table, run = read_table(data, name, COLUMNS), _run_of(manifest)
    table.column("file")
    column, folder = table.column("mask"), PurePosixPath(name).parent
    paths = {folded(path): path for path in present}
    found: dict[str, list[Row]] = {}
    for row in table.rows:
        mask = PurePosixPath(row.cells[column])
        if path := paths.get(folded(str(folder / mask))) or paths.get(folded(mask.name)):
            found.setdefault(path, []).append(row)
    return {path: _recorded(table, rows[0], *run) for path, rows in found.items() if len(rows) == 1}
