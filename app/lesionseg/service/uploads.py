"""A request's body, kept in memory and within the limits."""

import asyncio
import io
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass
from typing import Any

from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from lesionseg.engine import Job
from lesionseg.errors import LesionsegError
from lesionseg.runtime.budget import gone

type Fields = dict[str, bytes]

TRICKLE_BYTES, TRICKLE_S = 100_000, 1.0  # an upload that is slower gives way when room is short
BODY_FAULT = "body_fault"  # in a request's state: why the connection ended its body early
_FILE_NAME = b'; filename=""'
FILE = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
PHOTO = FILE | {"description": "JPEG, PNG, TIFF, BMP, WebP, AVIF, HEIC, JPEG 2000 or DICOM."}
MASK = FILE | {"description": "The lesion white on black, at the photo's upright size. Give this or outlines."}
OUTLINES = {"type": "string", "description": "JSON: a list of rings, each a list of [x, y]."}


@dataclass(frozen=True)
class Form:
    """The fields that a route takes, each with its OpenAPI schema. A body that is not a form is the first field."""

    required: Mapping[str, Mapping[str, str]]
    optional: Mapping[str, Mapping[str, str]]

    @property
    def fields(self) -> dict[str, Mapping[str, str]]:
        return {**self.required, **self.optional}

    def described(self) -> dict[str, Any]:
        schema = {
            "type": "object",
            "properties": self.fields,
            "required": list(self.required),
            "additionalProperties": False,
        }
        content: dict[str, Any] = {"multipart/form-data": {"schema": schema}}
        if len(self.fields) == 1:
            content["application/octet-stream"] = {"schema": next(iter(self.required.values()))}
        return {"requestBody": {"required": True, "content": content}}


def _malformed() -> LesionsegError:
    return LesionsegError("bad_upload", "The multipart body is malformed or cut off. See /docs for its fields.")


def _taken(part: UploadFile) -> bytes:
    with part.file as spooled:
        return bytes(spooled._file.getvalue())  # type: ignore[attr-defined]  # read() would copy the photo


class _Parser(MultiPartParser):
    """Starlette's parser, which alone would spool photos to disk and take a form that is cut off."""

    spool_max_size = 0  # no size at which a file moves to disk

    def __init__(self, request: Request, chunks: AsyncGenerator[bytes], form: Form) -> None:
        super().__init__(request.headers, chunks)
        self.form, self.ended = form, False

    def on_header_end(self) -> None:
        """Make every part a file. Some clients send a photo with no file name, and it would be decoded as text."""
        self.on_header_value(_FILE_NAME, 0, len(_FILE_NAME))
        super().on_header_end()

    def on_part_end(self) -> None:
        super().on_part_end()
        *earlier, name = (name for name, _ in self.items)
        if name not in self.form.fields or name in earlier:
            raise LesionsegError(
                "bad_field",
                "The form has an unknown or repeated field. "
                f"It takes {', '.join(map(repr, self.form.fields))}, once; options such as method go in the query.",
            )

    def on_end(self) -> None:
        self.ended = True

    async def fields(self) -> Fields:
        try:
            await self.parse()
            return {name: _taken(part) for name, part in self.items if isinstance(part, UploadFile)}
        except MultiPartException:
            raise _malformed() from None
        finally:
            self.items.clear()


class _Upload:
    def __init__(self, job: Job, timeout: asyncio.Timeout, now: float) -> None:
        self.job, self.timeout = job, timeout
        self.length = self._length_at_mark = 0
        self._marked_at, self._gave_way = now, False

    def add(self, count: int, now: float) -> None:
        if self._gave_way:
            raise TimeoutError
        self.job.receive(count)
        self.length += count
        if self.length - self._length_at_mark >= TRICKLE_BYTES:
            self._length_at_mark, self._marked_at = self.length, now

    def give_way(self, now: float) -> None:
        if self.length and now - self._marked_at > TRICKLE_S and not self.timeout.expired():
            self._gave_way = True
            self.job.keep_only(0)
            self.timeout.reschedule(now)


class Uploads:
    """The bodies that are still arriving. Used on the event loop alone."""

    def __init__(self) -> None:
        self._arriving: set[_Upload] = set()

    async def _chunks(self, request: Request, upload: _Upload) -> AsyncGenerator[bytes]:
        settings, clock = upload.job.engine.settings, asyncio.get_running_loop().time
        deadline = clock() + settings.upload_timeout_s
        async for chunk in request.stream():
            if fault := request.scope["state"].pop(BODY_FAULT, None):
                raise fault
            now = clock()
            try:
                upload.add(len(chunk), now)
            except LesionsegError as error:
                if error.code != "overloaded":
                    raise
                for other in self._arriving - {upload}:
                    other.give_way(now)
                upload.add(len(chunk), now)
            upload.timeout.reschedule(min(deadline, now + settings.stall_timeout_s))
            yield chunk

    async def _fields(self, request: Request, form: Form, upload: _Upload) -> Fields:
        chunks = self._chunks(request, upload)
        if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            parser = _Parser(request, chunks, form)
            fields = await parser.fields()
            if upload.length and not parser.ended:
                raise _malformed()
            return fields
        with io.BytesIO() as body:
            async for chunk in chunks:
                body.write(chunk)
            return {next(iter(form.required)): body.getvalue()}

    async def receive(self, request: Request, form: Form, job: Job) -> Fields:
        """The form's fields, but for optional ones that were left blank. No file name is kept."""
        job.check_length(int(request.headers.get("content-length", 0)))
        job.engine.check_room()
        settings = job.engine.settings
        try:
            async with asyncio.timeout(min(settings.stall_timeout_s, settings.upload_timeout_s)) as timeout:
                self._arriving.add(upload := _Upload(job, timeout, asyncio.get_running_loop().time()))
                try:
                    fields = await self._fields(request, form, upload)
                finally:
                    self._arriving.remove(upload)
        except TimeoutError:
            raise LesionsegError("upload_timeout", "The upload stalled or was too slow. Send it again.") from None
        except ClientDisconnect:
            raise gone() from None
        if missing := [name for name in form.required if name not in fields]:
            alone = ", or as the whole body" if len(form.fields) == 1 else ""
            raise LesionsegError("missing_file", f"A file is missing. Send it as the field {missing[0]!r}{alone}.")
        return {name: value for name, value in fields.items() if value or name in form.required}
