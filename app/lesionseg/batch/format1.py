"""Folder runs of format 1, whose journal has no checksums. Their figures show what a row was made from."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lesionseg.analysis.finding import Finding
from lesionseg.analysis.shape import moments
from lesionseg.batch.journal import Record, Row, Seen, checksum
from lesionseg.batch.outputs import content, path_of
from lesionseg.batch.plan import Plan
from lesionseg.errors import LesionsegError
from lesionseg.imaging.border import Runs
from lesionseg.reading import read_mask
from lesionseg.reading.photo_files import Entry

_OF_THE_PHOTO = ("area_px", "centroid_x_px", "centroid_y_px", "lab_l_mean")
_DECODERS_DIFFER_SHARE = 0.02
_ROUNDING_SHARE = 1e-5  # a row has six digits


def is_unchecked(record: Record) -> bool:
    return not record.photo_sha256 and "mask" in record.files


def _agree(row: Row, values: Mapping[str, float | None], share: float) -> bool:
    return "area_px" in row and all(math.isclose(row[n] or 0, v or 0, rel_tol=share) for n, v in values.items())


def _is_the_rows(mask: bytes, row: Row) -> bool:
    with suppress(LesionsegError, KeyError):
        runs = Runs.of_mask(read_mask(mask, (row["width"], row["height"]), ours=True))
        x, y = moments(runs)[0] if runs.area else (None, None)
        return runs.area == row["area_px"] and _agree(row, {"centroid_x_px": x, "centroid_y_px": y}, _ROUNDING_SHARE)
    return False


def checked(out: Path, record: Record, photo: Seen, finding: Finding) -> Record:
    """The record as format 2 would have it, given the model's finding on the photo that is there now."""
    row, files = record.row(), dict(record.files)
    figures = {name: getattr(finding.measurements, name) for name in _OF_THE_PHOTO}
    if (mask := content(path_of(out, record.stem, "mask"))) and _is_the_rows(mask, row):
        files["mask"] = checksum(mask)
    if overlay := content(path_of(out, record.stem, "overlay")):
        files["overlay"] = checksum(overlay)
    return replace(record, photo=photo if _agree(row, figures, _DECODERS_DIFFER_SHARE) else None, files=files)


def placed(records: Mapping[str, Record], plan: Plan) -> Iterator[Record]:
    """Format 1 did not say where photos were. A folder that holds some of them is taken to have held the rest."""
    unplaced = [record for record in records.values() if record.photo is None]
    if plan.folder and any(record.file in plan.photos for record in unplaced):
        for record in unplaced:
            if record.file not in plan.photos:
                yield replace(record, photo=Seen(Entry(plan.folder, record.file)), revision=1)
