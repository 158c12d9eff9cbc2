"""What surrounds every request: the key check, the security headers, the audit line and the last resort."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lesionseg.engine import Engine, Job
from lesionseg.errors import LesionsegError
from lesionseg.runtime.audit import Record
from lesionseg.runtime.keys import Keys
from lesionseg.service.problems import problem

CLIENT_CLOSED = 499  # nginx's status for a client that hung up; it is logged, never sent
_BUFFERED_BYTES = 65_536  # what the event loop takes of a reply without making its sender wait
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
    def __init__(self, app: ASGIApp, keys: Keys, engine: Engine, routes: frozenset[str]) -> None:
        self.app, self.keys, self.engine, self.routes = app, keys, engine, routes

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
        job = scope.setdefault("state", {})["job"] = Job(self.engine, path if path in self.routes else "other")
        record = job.record

        async def guarded_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                record.status = int(message["status"])
                message["headers"] = [
                    *message["headers"],
                    *_HEADERS,
                    (b"content-security-policy", (_DOCS_POLICY if path == _DOCS_PAGE else _POLICY).encode()),
                    (b"x-request-id", record.request_id.encode()),
                ]
            elif not message.get("more_body"):
                if len(message.get("body", b"")) > _BUFFERED_BYTES:
                    # The next message waits until the client has read this one, and so the reply stays in the budget.
                    await send({**message, "more_body": True})
                    await send({**message, "more_body": True, "body": b""})
                    message = {"type": "http.response.body"}
                if job.abandoned:
                    record.status, record.outcome = CLIENT_CLOSED, "disconnected"
            await send(message)

        try:
            self._check_key(scope, record)
            await self.app(scope, receive, guarded_send)
        except (Exception, asyncio.CancelledError) as error:
            refusal = job.refusal(error)
            if refusal.code == "disconnected":
                record.status = CLIENT_CLOSED
            elif not record.status:
                await problem(refusal)(scope, receive, guarded_send)
        finally:
            job.close()
