"""Runs the service under uvicorn."""

import gc
import math
from functools import partial

import uvicorn

from lesionseg.engine import SHUTDOWN_GRACE_S, Engine
from lesionseg.errors import LesionsegError
from lesionseg.runtime.addresses import is_loopback
from lesionseg.runtime.keys import Keys
from lesionseg.runtime.process import set_up_server
from lesionseg.service.app import create_app
from lesionseg.service.connections import Connection
from lesionseg.service.settings import Settings


def keys_for(settings: Settings) -> Keys:
    """Refuses to leave the service open beyond loopback."""
    keys = Keys.read(settings.api_keys.get_secret_value(), settings.api_keys_file)
    if not (keys.digests or settings.allow_no_keys or is_loopback(settings.host)):
        raise LesionsegError(
            "bad_setting",
            f"Without API keys the service starts only on loopback, not on {settings.host}. Make a key with "
            "`lesionseg key NAME`, and put its line in LESIONSEG_API_KEYS or the file named by "
            "LESIONSEG_API_KEYS_FILE.",
        )
    return keys


def serve(settings: Settings) -> None:
    keys = keys_for(settings)
    set_up_server("uvicorn.error")
    engine = Engine(settings)
    app = create_app(engine, keys)
    gc.freeze()  # or a request now and then waits while the collector walks through every library
    uvicorn.run(
        app,
        host=settings.host,
        port=settings.port,
        http=partial(Connection, engine),  # type: ignore[arg-type]
        ws="none",
        log_config=None,
        access_log=False,  # it would quote the URL
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=math.ceil(settings.stall_timeout_s),
        timeout_graceful_shutdown=SHUTDOWN_GRACE_S,
    )
    engine.stop()
