"""CSV that Excel opens correctly."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from lesionseg.runtime.files import replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def as_cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """UTF-8 with the byte order mark that Excel needs. Text that would run as a formula gets a leading '."""
    with replacing(path) as file, io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(columns)
        writer.writerows([as_cell(row.get(column)) for column in columns] for row in rows)
