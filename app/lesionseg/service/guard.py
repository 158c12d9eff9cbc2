"""What surrounds every request: the key check, the security headers, the audit line and the last resort."""

import asyncio
import logging
import traceback

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lesionseg.errors import LesionsegError
from lesionseg.service.audit import Record
from lesionseg.service.keys import Keys
from lesionseg.service.metrics import Metrics
from lesionseg.service.problems import problem

log = logging.getLogger("lesionseg")

PAGE_FILES, DOCS_FILES = "/static", "/docs-static"
_DOCS_PAGE = "/docs"
_OPEN_PATHS = frozenset({"/", "/health", "/openapi.json", _DOCS_PAGE})
_POLICY = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_DOCS_POLICY = f"{_POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
]


class Guard:
    def __init__(self, app: ASGIApp, keys: Keys, metrics: Metrics, routes: frozenset[str]) -> None:
        self.app, self.keys, self.metrics, self.routes = app, keys, metrics, routes

    def _check_key(self, scope: Scope, record: Record) -> None:
        """From the headers alone: no byte of the body has been asked for yet."""
        path = scope["path"]
        if not self.keys.digests or path in _OPEN_PATHS or path.startswith((f"{PAGE_FILES}/", f"{DOCS_FILES}/")):
            return
        record.key = self.keys.holder(dict(scope["headers"]).get(b"authorization", b""))
        if record.key is None:
            raise LesionsegError("unauthorized", "The API key is missing or wrong. Send Authorization: Bearer KEY.")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path = scope["path"]
        record = scope.setdefault("state", {})["record"] = Record(route=path if path in self.routes else "other")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                record.status = int(message["status"])
                message["headers"] = [
                    *message["headers"],
                    *_HEADERS,
                    (b"content-security-policy", (_DOCS_POLICY if path == _DOCS_PAGE else _POLICY).encode()),
                    (b"x-request-id", record.request_id.encode()),
                ]
            await send(message)

        try:
            self._check_key(scope, record)
            await self.app(scope, receive, send_with_headers)
        except (Exception, asyncio.CancelledError) as error:
            refusal = _refusal(error, record)
            record.outcome = refusal.code
            # Its frames hold the photo and form a cycle, which would last until a collection.
            error.__traceback__ = error.__context__ = None
            if not record.status:
                await problem(refusal)(scope, receive, send_with_headers)
        finally:
            record.write()
            self.metrics.count(record)


def _refusal(error: BaseException, record: Record) -> LesionsegError:
    if isinstance(error, LesionsegError):
        return error
    if isinstance(error, asyncio.CancelledError):
        return LesionsegError("shutting_down", "The service is stopping. Send the request again.")
    if isinstance(error, MemoryError):
        return LesionsegError("out_of_memory", "The service is short of memory. Try again, or send a reduced copy.")
    # Where it happened, but not the error's text, which may quote the upload.
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s in request %s\n%s", type(error).__name__, record.request_id, frames)
    return LesionsegError("internal_error", f"The service failed. Report request {record.request_id}.")
