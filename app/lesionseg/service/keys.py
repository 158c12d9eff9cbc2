"""Named API keys."""

import hashlib
import hmac
import re
import secrets
from dataclasses import dataclass
from pathlib import Path

from lesionseg.errors import LesionsegError

_NAME = r"[\w.@ -]{1,64}"
_ENTRY = re.compile(rf"({_NAME}?)\s*:\s*([!-~]+)")


def new_key(name: str) -> str:
    """A `name:key` entry with 256 random bits."""
    if not re.fullmatch(_NAME, name):
        raise LesionsegError(
            "bad_setting", "A key's name is up to 64 letters, digits, spaces and . _ - @ characters."
        )
    return f"{name}:{secrets.token_urlsafe(32)}"


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()


@dataclass(frozen=True)
class Keys:
    digests: tuple[tuple[str, bytes], ...]

    @classmethod
    def read(cls, listed: str, file: Path | None = None) -> "Keys":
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
                message = f"Entry {number} of LESIONSEG_API_KEYS is not name:key. Make one with `lesionseg key NAME`."
                raise LesionsegError("bad_setting", message)
            digests.append((match[1], _digest(match[2].encode())))
        if not digests and (file or listed):
            raise LesionsegError(
                "bad_setting",
                "LESIONSEG_API_KEYS is set but holds no key. Make one with `lesionseg key NAME`.",
            )
        return cls(tuple(digests))

    def holder(self, authorization: bytes) -> str | None:
        """The name of the key in an Authorization header. Every key is compared, in constant time."""
        scheme, _, key = authorization.partition(b" ")
        offered = _digest(key.strip())
        names = [name for name, digest in self.digests if hmac.compare_digest(digest, offered)]
        return names[0] if names and scheme.lower() == b"bearer" else None
