"""The limits that uvicorn lacks: on the size of headers, and on the time to send them and to read a reply."""

import asyncio
from http import HTTPStatus
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from lesionseg.engine import Engine, Job
from lesionseg.errors import LesionsegError
from lesionseg.service.problems import problem
from lesionseg.service.uploads import BODY_FAULT

MAX_HEADERS_BYTES = 65_536


class Connection(HttpToolsProtocol):
    """One timer cuts the connection off whenever it is the client's turn. It leans on uvicorn's minor version."""

    def __init__(self, engine: Engine, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._engine, self._settings = engine, engine.settings
        self._timer: asyncio.TimerHandle | None = None
        self._bytes_since_body = 0
        self._in_body = self._close_after_body = self._refused = False

    def _allow(self, seconds: float | None) -> None:
        if self.flow.write_paused:  # a further request must not buy time for a reply that is not being read
            return
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(seconds, self.transport.abort) if seconds else None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._allow(self._settings.stall_timeout_s)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._allow(None)

    def data_received(self, data: bytes) -> None:
        if self._refused:
            return
        self._unset_keepalive_if_required()
        self._bytes_since_body += len(data)
        try:
            try:
                self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                self._decline_upgrade(data[upgrade.args[0] :])
        except httptools.HttpParserError, httptools.HttpParserUpgrade:
            self._refuse("bad_request", "The request is not valid HTTP/1.1.")
            return
        if self._bytes_since_body > MAX_HEADERS_BYTES:
            self._refuse("headers_too_large", "The request's headers are too long. Send fewer.")

    def _decline_upgrade(self, rest: bytes) -> None:
        """Java's client offers HTTP/2 with every upload, and the parser drops the body of such a request."""
        lines = [b"%s %s HTTP/1.1" % (self.parser.get_method(), self.url)]
        lines += [b": ".join(header) for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.parser.feed_data(b"\r\n".join([*lines, b"", rest]))

    def _refuse(self, code: str, message: str) -> None:
        error, self._refused = LesionsegError(code, message), True
        if self._in_body:  # the request has begun, so it sends the one answer and writes the one audit line
            self.scope["state"][BODY_FAULT], self._close_after_body = error, True
            self.on_message_complete()
            return
        with Job(self._engine, "other") as job:
            reply = problem(job.refusal(error))
            job.record.status = status = HTTPStatus(reply.status_code)
            reply.headers.update({"connection": "close", "x-request-id": job.record.request_id})
            lines = [f"HTTP/1.1 {status} {status.phrase}".encode(), *map(b": ".join, reply.raw_headers)]
            self.transport.write(b"\r\n".join([*lines, b"", reply.body]))
            self.transport.close()

    def on_headers_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_headers_complete()
            self._in_body = True
            self._allow(self._settings.upload_timeout_s + self._settings.stall_timeout_s)  # the service's 408 is first
            # Closing on a client that is still sending resets the connection, and it would never see its refusal.
            self._close_after_body, self.cycle.keep_alive = not self.cycle.keep_alive, True

    def on_body(self, body: bytes) -> None:
        self._bytes_since_body = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()
            self._in_body, self._bytes_since_body = False, 0
            self._allow(self._settings.stall_timeout_s if self.cycle.response_complete else None)
            if self._close_after_body:
                self.cycle.keep_alive = False
                if self.cycle.response_complete:
                    self.transport.close()

    def pause_writing(self) -> None:
        self._allow(self._settings.upload_timeout_s)
        super().pause_writing()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle.response_complete and not self._in_body:
            self._allow(self._settings.stall_timeout_s)
