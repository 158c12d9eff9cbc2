"""What one connection may cost before its request reaches the service, and after its reply has left it."""

import asyncio
import math
from http import HTTPStatus
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from lesionseg.errors import LesionsegError
from lesionseg.service.problems import problem
from lesionseg.service.settings import Settings

MAX_HEADERS_BYTES = 65_536

_NOT_HTTP = LesionsegError("bad_request", "The request is not valid HTTP/1.1.")
_LONG_HEADERS = LesionsegError("headers_too_large", "The request's headers are too long. Send fewer.")


class Connection(HttpToolsProtocol):
    """uvicorn's protocol, which alone limits neither headers nor any wait but the one between requests."""

    def __init__(self, settings: Settings, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._settings = settings
        self._due = math.inf  # when the headers, or a body that was refused, must have ended
        self._bytes_since_body = 0
        self._close_after_body = False
        self._unread_reply: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_when_silent()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._forget_reply()

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._bytes_since_body += len(data)
        try:
            try:
                self.parser.feed_data(data)
            except httptools.HttpParserUpgrade as upgrade:
                self._decline_upgrade(data[upgrade.args[0] :])
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._refuse(_NOT_HTTP)
            return
        if self._bytes_since_body > MAX_HEADERS_BYTES:
            self._refuse(_LONG_HEADERS)
        else:
            self._close_when_silent()

    def _decline_upgrade(self, rest: bytes) -> None:
        """Java's client offers HTTP/2 with every upload, and the parser drops the body of such a request."""
        lines = [b"%s %s HTTP/1.1" % (self.parser.get_method(), self.url)]
        lines += [b": ".join(header) for header in self.headers if header[0] != b"upgrade"]
        self.parser = httptools.HttpRequestParser(self)
        self.parser.feed_data(b"\r\n".join([*lines, b"", rest]))

    def _refuse(self, error: LesionsegError) -> None:
        reply = problem(error)
        lines = [
            f"HTTP/1.1 {(status := problem(error).status_code)} {HTTPStatus(status).phrase}".encode(),
            b"connection: close",
        ]
        lines += [b": ".join(header) for header in reply.raw_headers]
        self.transport.write(b"\r\n".join([*lines, b"", reply.body]))
        self.transport.close()

    def _close_when_silent(self) -> None:
        """While the service has a request in hand, `Workers` keeps the time."""
        if self.cycle is None or self.cycle.response_complete:
            if self.loop.time() >= self._due:
                self.transport.close()
                return
            self.timeout_keep_alive_task = self.loop.call_later(
                self._settings.stall_timeout_s, self.timeout_keep_alive_handler
            )

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._due = self.loop.time() + self._settings.stall_timeout_s

    def on_headers_complete(self) -> None:
        if self.parser.should_upgrade():
            return
        super().on_headers_complete()
        self._due = self.loop.time() + self._settings.upload_timeout_s
        # Closing on a client that is still sending resets the connection, and it would never see its refusal.
        self._close_after_body, self.cycle.keep_alive = not self.cycle.keep_alive, True

    def on_body(self, body: bytes) -> None:
        self._bytes_since_body = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if self.parser.should_upgrade():
            return
        super().on_message_complete()
        self._due, self._bytes_since_body = math.inf, 0
        if self._close_after_body:
            self.cycle.keep_alive = False
            if self.cycle.response_complete:
                self.transport.close()

    def pause_writing(self) -> None:
        """A reply that is never read would stay in memory for as long as the client liked."""
        super().pause_writing()
        self._unread_reply = self.loop.call_later(self._settings.upload_timeout_s, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._forget_reply()

    def _forget_reply(self) -> None:
        if self._unread_reply:
            self._unread_reply.cancel()
