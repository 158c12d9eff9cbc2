"""Runs the service under uvicorn."""

import asyncio
import ipaddress
import logging
import sys

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from lesionseg.errors import LesionsegError
from lesionseg.service import audit
from lesionseg.service.keys import Keys
from lesionseg.service.settings import Settings

SHUTDOWN_GRACE_S = 30


class IdleClosingProtocol(HttpToolsProtocol):
    """uvicorn times out only between requests. This also closes a connection that falls silent before its
    headers are complete, or in a body that was already refused."""

    def _watch(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self._unset_keepalive_if_required()
            self.timeout_keep_alive_task = self.loop.call_later(
                self.timeout_keep_alive, self.timeout_keep_alive_handler
            )

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._watch()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _log_to_console() -> None:
    for name, stream in (
        ("uvicorn.error", sys.stderr),
        ("lesionseg", sys.stderr),
        (audit.log.name, sys.stdout),
    ):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [logging.StreamHandler(stream)], False
        logger.setLevel(logging.INFO)


def serve(settings: Settings) -> None:
    keys = Keys.read(settings.api_keys.get_secret_value(), settings.api_keys_file)
    if not (keys.digests or settings.allow_no_keys or _is_loopback(settings.host)):
        raise LesionsegError(
            "bad_setting",
            f"Without API keys the service starts only on loopback, not on {settings.host}. Make a key with "
            "`lesionseg key NAME`, and put its line in LESIONSEG_API_KEYS or the file named by LESIONSEG_API_KEYS_FILE.",
        )
    from lesionseg.service.app import create_app

    _log_to_console()
    uvicorn.run(
        create_app(settings, keys),
        host=settings.host,
        port=settings.port,
        http=IdleClosingProtocol,
        ws="none",
        log_config=None,
        access_log=False,  # it would quote the URL
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=max(1, round(settings.stall_timeout_s)),
        timeout_graceful_shutdown=SHUTDOWN_GRACE_S,
    )
