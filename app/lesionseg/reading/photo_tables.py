"""Tables with a row for each photo: a choice of photos, their metadata, their scales or their scores."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lesionseg.errors import LesionsegError, listed
from lesionseg.reading.pairing import Picture
from lesionseg.reading.photo_files import folded, stem_of
from lesionseg.reading.tables import Row, Table, label_of, read_table

_NAME_COLUMNS = (
    *("file", "filename", "file_name", "path", "image", "image_id", "image_name", "isic_id", "img_id"),
    *("photo", "name"),
)
_MM_PER_UNIT = {"mm_per_pixel": 1.0, "um_per_pixel": 0.001}
_PIXELS_PER_MM = "pixels_per_mm"


@dataclass(frozen=True)
class PhotoTable:
    table: Table
    rows: dict[str, Row]  # by the photo's path
    strangers: list[str]  # the names that are no photo's


def _key(name: str) -> str:
    """Spreadsheets drop a number's leading zeros."""
    return name.lstrip("0") if name.isdecimal() else name


class _Photos:
    """Finds a photo by its name or the end of its path, with or without the suffix."""

    def __init__(self, photos: Sequence[Picture]) -> None:
        self._by_end: dict[str, list[Picture]] = defaultdict(list)
        for photo in photos:
            parts = folded(photo.file).split("/")
            ends = ("/".join(parts[start:]) for start in range(len(parts)))
            for key in {_key(form) for end in ends for form in (end, stem_of(end))}:
                self._by_end[key].append(photo)

    def named(self, cell: str) -> list[str]:
        written = re.sub(r"\A(\.\.?/)+", "", cell.replace("\\", "/"))
        path = folded(written)
        parts = path.split("/")
        ends = (_key("/".join(parts[start:])) for start in range(len(parts)))
        end = next((end for end in ends if end in self._by_end), None) if cell else None
        found = [] if end is None else self._by_end[end]
        if end != _key(path) and not re.match(r"/|[a-z]:/", path):  # the rest must be the folders above the data set
            found = [
                p for p in found if f"/{path}" in folded((p.entry.container.absolute() / p.entry.member).as_posix())
            ]
        exact = [photo for photo in found if written in (photo.file, stem_of(photo.file))]
        return [photo.file for photo in exact or found]


def _name_column(table: Table, photos: _Photos, others: Collection[str]) -> str:
    """The column that names the most photos, of those with a usual heading if there are any."""
    usual = [label for label in _NAME_COLUMNS if label in table.headings]
    labels = usual or [label for label in table.headings if label not in others]
    counts = {label: len({file for row in table.rows for file in photos.named(row.cells[label])}) for label in labels}
    best = [label for label, count in counts.items() if count == max(counts.values()) > 0]
    if not best:
        raise table.fault("no row names one of these photos. Give their names or paths in a column called file.")
    if len(best) > 1 and not usual:
        raise table.fault(f"the photos' names could be in {' or '.join(best)}. Call that column file.")
    return best[0]


def read_photo_table(path: Path, pictures: Sequence[Picture], columns: Collection[str] = ()) -> PhotoTable:
    """The row of each photo. Where a photo has two, they must agree in `columns`."""
    if not path.exists():
        raise LesionsegError("not_found", f"{path} does not exist.")
    labels, photos = [label_of(column) for column in columns], _Photos(pictures)
    table = read_table(path.read_bytes(), str(path), {*_NAME_COLUMNS, *labels})
    if not set(_NAME_COLUMNS) & table.headings.keys() and any(map(photos.named, table.headings.values())):  # no header
        table = replace(table, rows=[Row(1, table.headings), *table.rows])
    names = _name_column(table, photos, labels)
    found = PhotoTable(table, {}, [])
    for row in table.rows:
        files = photos.named(name := row.cells[names])
        if len(files) > 1:
            raise table.fault(f"{name} could be {listed(files, 5, ' or ')}. Give its path.", row)
        if not files:
            found.strangers.extend(filter(None, [name]))
            continue
        first = found.rows.setdefault(files[0], row)
        if any(first.cells.get(label) != row.cells.get(label) for label in labels):
            raise table.fault(f"{name} has other values on line {first.line}. Keep one row.", row)
    return found


def read_scales(path: Path, photos: Sequence[Picture]) -> dict[str, float | None]:
    """Millimetres a pixel, by the photo's path; None where its cell is empty."""
    units = [*_MM_PER_UNIT, _PIXELS_PER_MM]
    found = read_photo_table(path, photos, units)
    table, scales = found.table, dict[str, float | None].fromkeys(found.rows)
    given = [label for label in units if label in table.headings]
    if len(given) != 1:
        raise table.fault(f"give the scales in one column, called {', '.join(_MM_PER_UNIT)} or {_PIXELS_PER_MM}.")
    for file, row in found.rows.items():
        if (value := table.number(row, given[0])) is None:
            continue
        if value <= 0:
            raise table.fault(f"a scale of {value:g} is not possible. Leave the cell empty if it is unknown.", row)
        scales[file] = 1 / value if given[0] == _PIXELS_PER_MM else value * _MM_PER_UNIT[given[0]]
    return scales
