"""A result as one flat row, and rows as CSV that Excel opens correctly."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from lesionseg.analysis.measurements import Measurements
from lesionseg.runtime.files import replacing
from lesionseg.writing.reply import Reply

COLUMNS = (
    *("file", "mask", "error_code", "error", "method", "model", "width", "height"),
    *("confidence", "needs_review", "warnings"),
    *Measurements(area_px=0, perimeter_px=0, max_diameter_px=0, min_diameter_px=0).flat(),
    *("image", "provenance", "style", "threshold", "scale_source", "other_lesions", "model_sha256", "photo_sha256"),
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def row_of(reply: Reply) -> dict[str, Any]:
    """The columns that do not name files."""
    return {
        "method": reply.method,
        "model": reply.model.name if reply.model else None,
        "width": reply.image.width,
        "height": reply.image.height,
        "confidence": reply.confidence,
        "needs_review": reply.needs_review,
        "warnings": " ".join(warning.code for warning in reply.warnings),
        **reply.measurements.flat(),
        "provenance": reply.provenance,
        "style": reply.style,
        "threshold": reply.threshold,
        "scale_source": reply.scale.source if reply.scale else None,
        "other_lesions": len(reply.other_lesions),
        "model_sha256": reply.model.sha256 if reply.model else None,
    }


def _as_cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def _write(file: BinaryIO, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """UTF-8 with the byte order mark that Excel needs. Text that would run as a formula gets a leading '."""
    text = io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="")
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_as_cell(row.get(column)) for column in columns] for row in rows)
    text.detach()


def table_bytes(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    _write(file := io.BytesIO(), columns, rows)
    return file.getvalue()


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with replacing(path) as file:
        _write(file, columns, rows)
