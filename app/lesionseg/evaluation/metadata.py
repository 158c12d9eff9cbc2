"""A table about the photos: what to group scores by, and which photos show one lesion or patient."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from lesionseg.errors import LesionsegError, listed
from lesionseg.reading.choosing import tell
from lesionseg.reading.pairing import Picture
from lesionseg.reading.photo_tables import read_photo_table
from lesionseg.reading.tables import Row, has_value

KEPT_TOGETHER = ("patient_id", "lesion_id")  # as ISIC and HAM10000 call them
NOT_GIVEN = "not given"


@dataclass(frozen=True)
class Metadata:
    table: Path | None = None
    group_by: Sequence[str] = ()
    keep_together: Sequence[str] = ()  # by default, those of KEPT_TOGETHER that the table has

    def __post_init__(self) -> None:
        if self.table is None and (self.group_by or self.keep_together):
            raise LesionsegError("bad_parameter", "Give the table that holds those columns with --metadata.")


@dataclass(frozen=True)
class Described:
    """Each is keyed by the photo's path."""

    values: dict[str, dict[str, str]]  # of the columns to group by
    kin: dict[str, str]  # the first path among the photos that must stay with it


def _plain(cell: str) -> str:
    """`NV` and `nv` are one value."""
    return unicodedata.normalize("NFKC", cell).casefold()


def _kin(rows: dict[str, Row], labels: list[str]) -> dict[str, str]:
    related, first_with = DisjointSet(rows), dict[tuple[str, str], str]()
    for file, row in rows.items():
        for label in labels:
            if has_value(row.cells[label]):
                related.merge(file, first_with.setdefault((label, _plain(row.cells[label])), file))
    return {file: first for files in related.subsets() for first in [min(files)] for file in files}


def describe(photos: list[Picture], wanted: list[Picture], metadata: Metadata) -> Described:
    """Names are looked up among all of `photos`. Those of `wanted` that have no row are named."""
    if metadata.table is None:
        return Described({}, {})
    found = read_photo_table(metadata.table, photos, [*metadata.group_by, *(metadata.keep_together or KEPT_TOGETHER)])
    table = found.table
    together = [*map(table.column, metadata.keep_together)] or [c for c in KEPT_TOGETHER if c in table.headings]
    if not together and not metadata.group_by:
        headings = listed(list(table.headings.values()), 40)
        raise table.fault(f"name one of its columns with --group-by or --keep-together: {headings}.")
    if unlisted := [photo.file for photo in wanted if photo.file not in found.rows]:
        tell(f"{table.source} has no row for {len(unlisted)} of the photos, so each stands alone: {listed(unlisted)}.")
    values: dict[str, dict[str, str]] = {photo.file: {} for photo in wanted}
    for label in map(table.column, metadata.group_by):
        spellings = {"": NOT_GIVEN}
        for file, of_photo in values.items():
            cell = found.rows[file].cells[label] if file in found.rows else ""
            of_photo[label] = spellings.setdefault(_plain(cell), cell)
    return Described(values, _kin(found.rows, together))
