"""CSV as spreadsheets save it: any usual separator, a title above the header, empty rows, decimal commas."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from lesionseg.errors import LesionsegError, listed

_SEPARATORS = ",;\t"
_HEADER_WITHIN_ROWS = 30
_NO_VALUE = frozenset({"", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null", "unknown"})
_GUARDED_FORMULA = re.compile(r"\A'(?= *[=+\-@\t\r\n])")


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # by the columns' labels


def label_of(heading: str) -> str:
    """`Lesion ID` and `lesion_id` are one column."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", heading).casefold()).strip("_")


def has_value(cell: str) -> bool:
    return cell.casefold() not in _NO_VALUE


@dataclass(frozen=True)
class Table:
    source: str
    headings: dict[str, str]  # as written, by label
    rows: list[Row]

    def fault(self, cause: str, row: Row | None = None) -> LesionsegError:
        return LesionsegError("bad_table", f"{self.source}{f', line {row.line}' if row else ''}: {cause}")

    def column(self, heading: str) -> str:
        """The label of a column that must be there."""
        if (label := label_of(heading)) not in self.headings:
            raise self.fault(f"there is no column {heading}, only {listed(list(self.headings.values()), 40)}.")
        return label

    def number(self, row: Row, label: str) -> float | None:
        """None for a cell that has no value."""
        cell = row.cells[label]
        text = unicodedata.normalize("NFKC", cell)
        if not has_value(text):
            return None
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise self.fault(f"the comma in {cell} could mark decimals or thousands. Write it with a point.", row)
        if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", text):
            raise self.fault(f"{self.headings[label]} is {cell!r}. Give a number, or leave the cell empty.", row)
        return float(text.replace(",", "."))


def _split(text: str, separator: str, most: int | None = None) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = []
    for cells in reader:
        if any(cells := [_GUARDED_FORMULA.sub("", cell.strip()) for cell in cells]):
            rows.append((reader.line_num, cells))
        if len(rows) == most:
            break
    return rows


def _header(rows: list[tuple[int, list[str]]], expected: Collection[str]) -> tuple[tuple[int, int], int]:
    """How well the best header fits, and its index: of the rows that span the table, the first with most labels."""
    filled = [sum(map(bool, cells)) for _, cells in rows]
    width = max(filled[-3:])
    spanning = [index for index, count in enumerate(filled) if count >= max(width - 1, min(width, 2))]
    labels = {index: sum(label_of(cell) in expected for cell in rows[index][1]) for index in spanning}
    best = max(spanning, key=labels.__getitem__)
    return (labels[best], filled[best]), best


def read_table(data: bytes, source: str, expected: Collection[str] = ()) -> Table:
    """`expected` holds labels that the header may have. They tell it from a title, and show the separator."""
    try:
        text = unicodedata.normalize("NFC", data.decode("utf-8-sig"))
        text = re.sub(r'\A"?sep=."?', "", text)  # Excel's hint
        starts = {separator: _split(text, separator, _HEADER_WITHIN_ROWS) for separator in _SEPARATORS}
        if not all(starts.values()):
            raise LesionsegError("bad_table", f"{source} is empty.")
        headers = {separator: _header(rows, expected) for separator, rows in starts.items()}
        separator = max(headers, key=lambda separator: headers[separator][0])
        (_, headings), *rows = _split(text, separator)[headers[separator][1] :]
    except UnicodeDecodeError:
        raise LesionsegError("bad_table", f'{source} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    except csv.Error as error:
        raise LesionsegError("bad_table", f"{source} cannot be read as CSV: {error}.") from None
    labels = [label_of(heading) or f"column_{index}" for index, heading in enumerate(headings, 1)]
    table = Table(source, dict(zip(labels, headings, strict=True)), [])
    if doubled := [label for label in expected if labels.count(label) > 1]:
        raise table.fault(f"two columns are called {doubled[0]}. Rename one.")
    for line, cells in rows:
        row = Row(line, dict(zip(labels, cells + [""] * len(labels), strict=False)))
        if any(cells[len(labels) :]):
            raise table.fault(
                f"there are more cells than columns. Put quotes around one that holds {separator!r}.", row
            )
        table.rows.append(row)
    return table
