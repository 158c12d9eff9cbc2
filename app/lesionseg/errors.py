"""The one error that every interface shows to users."""

from collections.abc import Iterable, Mapping
from typing import Any


class LesionsegError(Exception):
    """A stable `code`, and a sentence that names the cause and the remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def listed(items: list[str], most: int = 10, separator: str = ", ") -> str:
    """The first few items, and a count of the rest."""
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return separator.join(items[:most]) + rest


def reasons(errors: Iterable[Mapping[str, Any]]) -> str:
    """pydantic's findings in one line, without the offending input, which may be a secret."""
    faults = []
    for error in errors:
        name = ascii(".".join(map(str, error["loc"])))[1:-1][:60]
        cause = "there is no such parameter or field" if error["type"] == "extra_forbidden" else error["msg"]
        faults.append(f"{name}: {cause.removeprefix('Value error, ')}".lstrip(": "))
    return listed(faults, 5, "; ")
