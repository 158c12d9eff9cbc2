"""Named API keys."""

import hashlib
import hmac
import re
import secrets
from dataclasses import dataclass
from pathlib import Path

from lesionseg.errors import LesionsegError

_NAME = r"\w[\w.@ -]{0,63}"
_REMEDY = "Make one with `lesionseg key NAME`."
_ENTRY = re.compile(rf"({_NAME}?)\s*:\s*([!-~]+)")


def new_key(name: str) -> str:
    """A `name:key` entry with 256 random bits."""
    if not re.fullmatch(_NAME, name):
        raise LesionsegError(
            "bad_setting", "A key's name starts with a letter or digit, and has up to 64 of them, spaces and . _ - @"
        )
    return f"{name}:{secrets.token_urlsafe(32)}"


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()


@dataclass(frozen=True)
class Keys:
    digests: tuple[tuple[str, bytes], ...]

    @classmethod
    def read(cls, listed: str, file: Path | None = None) -> Keys:
        """Entries are `name:key`, parted by commas or lines. A line that starts with # is a comment."""
        try:
            text = f"{listed}\n{file.read_text('utf-8-sig') if file else ''}"
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
            raise LesionsegError("bad_setting", f"LESIONSEG_API_KEYS_FILE cannot be read: {cause}.") from None
        lines = (line for line in text.splitlines() if not line.lstrip().startswith("#"))
        entries = [entry.strip() for line in lines for entry in line.split(",") if entry.strip()]
        digests = []
        for number, entry in enumerate(entries, 1):
            if not (match := _ENTRY.fullmatch(entry)):
                message = f"Entry {number} of LESIONSEG_API_KEYS or its file is not name:key. {_REMEDY}"
                raise LesionsegError("bad_setting", message)
            digests.append((match[1], _digest(match[2].encode())))
        if not digests and (file or listed):
            raise LesionsegError(
                "bad_setting",
                f"LESIONSEG_API_KEYS or its file is set but holds no key. {_REMEDY}",
            )
        if len({digest for _, digest in digests}) < len(set(digests)):
            raise LesionsegError(
                "bad_setting", f"Two names share a key, so the audit log could not tell them apart. {_REMEDY}"
            )
        return cls(tuple(digests))

    def holder(self, authorization: bytes) -> str | None:
        """The name of the key in an Authorization header. Every key is compared, in constant time."""
        scheme, _, key = authorization.partition(b" ")
        offered = _digest(key.strip())
        names = [name for name, digest in self.digests if hmac.compare_digest(digest, offered)]
        return names[0] if names and scheme.lower() == b"bearer" else None
