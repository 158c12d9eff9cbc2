"""Runs the service under uvicorn."""

import ipaddress
import logging
import math
import sys
from functools import partial

import uvicorn

from lesionseg.errors import LesionsegError
from lesionseg.service import audit
from lesionseg.service.keys import Keys
from lesionseg.service.settings import Settings

SHUTDOWN_GRACE_S = 30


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


def keys_for(settings: Settings) -> Keys:
    """Refuses to leave the service open beyond loopback."""
    keys = Keys.read(settings.api_keys.get_secret_value(), settings.api_keys_file)
    if not (keys.digests or settings.allow_no_keys or _is_loopback(settings.host)):
        raise LesionsegError(
            "bad_setting",
            f"Without API keys the service starts only on loopback, not on {settings.host}. Make a key with "
            "`lesionseg key NAME`, and put its line in LESIONSEG_API_KEYS or the file named by "
            "LESIONSEG_API_KEYS_FILE.",
        )
    return keys


def serve(settings: Settings) -> None:
    keys = keys_for(settings)  # before the slow imports, so that a mistake shows at once
    from lesionseg.service.app import create_app
    from lesionseg.service.connections import Connection

    _log_to_console()
    app = create_app(settings, keys)
    sys.dont_write_bytecode = True  # decoders are imported on first use, and a request must write no file
    uvicorn.run(
        app,
        host=settings.host,
        port=settings.port,
        http=partial(Connection, settings),  # type: ignore[arg-type]
        ws="none",
        log_config=None,
        access_log=False,  # it would quote the URL
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=math.ceil(settings.stall_timeout_s),
        timeout_graceful_shutdown=SHUTDOWN_GRACE_S,
    )
