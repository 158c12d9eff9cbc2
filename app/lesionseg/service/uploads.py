"""A request's body, kept in memory. Starlette's own form parser would spool photos to disk."""

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from lesionseg.errors import LesionsegError

_SMALL_PIECE_BYTES = 4096


def _malformed() -> LesionsegError:
    message = "The multipart body is malformed or cut off. Send the photo as the field 'file', or alone."
    return LesionsegError("bad_upload", message)


class Upload:
    """The named fields of a multipart body. Any other body is the field `file`. No file name is kept."""

    def __init__(self, content_type: str, allowed: tuple[str, ...]) -> None:
        self.length = 0
        self._allowed = allowed
        self._fields: dict[str, list[bytearray | memoryview]] = {}
        self._headers = bytearray()
        self._parser: MultipartParser | None = None
        kind, options = parse_options_header(content_type)
        self._complete = kind.lower() != b"multipart/form-data"
        if self._complete:
            self._pieces = self._fields["file"] = []
            return
        try:
            self._parser = MultipartParser(
                options[b"boundary"],
                {
                    "on_header_field": lambda data, start, end: self._headers.extend(data[start:end].lower()),
                    "on_header_value": lambda data, start, end: self._headers.extend(data[start:end]),
                    "on_header_end": lambda: self._headers.extend(b"\n"),
                    "on_headers_finished": self._begin_field,
                    "on_part_data": self._keep,
                    "on_end": self._end,
                },
            )
        except (KeyError, FormParserError):
            raise _malformed() from None

    def _begin_field(self) -> None:
        lines = bytes(self._headers).split(b"\n")
        self._headers.clear()
        disposition = next((line for line in lines if line.startswith(b"content-disposition")), b"")
        name = parse_options_header(disposition)[1].get(b"name", b"").decode("latin-1")
        if name not in self._allowed or name in self._fields:
            raise LesionsegError(
                "bad_field",
                "The form has an unknown or repeated field. "
                f"It takes {', '.join(map(repr, self._allowed))}, once; options such as method go in the query.",
            )
        self._pieces = self._fields[name] = []

    def _keep(self, data: bytes, start: int, end: int) -> None:
        """Large pieces are not copied until `take`. Small ones are merged: each costs more than it holds."""
        piece = memoryview(data)[start:end]
        if len(piece) >= _SMALL_PIECE_BYTES:
            self._pieces.append(piece)
        elif self._pieces and isinstance(self._pieces[-1], bytearray):
            self._pieces[-1].extend(piece)
        else:
            self._pieces.append(bytearray(piece))

    def _end(self) -> None:
        self._complete = True

    def add(self, chunk: bytes) -> None:
        self.length += len(chunk)
        if self._parser is None:
            self._keep(chunk, 0, len(chunk))
            return
        try:
            self._parser.write(chunk)
        except FormParserError:
            raise _malformed() from None

    def take(self) -> dict[str, bytes]:
        if not self._complete and self.length:
            raise _malformed()
        if "file" not in self._fields:
            raise LesionsegError(
                "missing_file", "There is no photo. Send it as the field 'file', or as the whole body."
            )
        fields = {name: b"".join(pieces) for name, pieces in self._fields.items()}
        self.drop()
        return fields

    def drop(self) -> None:
        """Free the photo now: the parser's callbacks form a cycle, which would keep it until a collection."""
        self._fields, self._pieces, self._parser = {}, [], None
