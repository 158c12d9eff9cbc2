"""Accepting connections, from start-up to a clean stop."""

import logging
import signal
import time
from functools import partial
from typing import Any

from pynetdicom import _config
from pynetdicom.transport import ThreadedAssociationServer

from lesionseg.engine import SHUTDOWN_GRACE_S
from lesionseg.errors import LesionsegError
from lesionseg.listener.archive import entity
from lesionseg.listener.connection import POLL_S, Connection
from lesionseg.listener.monitoring import serve_metrics
from lesionseg.listener.peers import stranger
from lesionseg.listener.reception import Reception
from lesionseg.listener.settings import ListenerSettings
from lesionseg.runtime.process import set_up_server

log = logging.getLogger("lesionseg")

SPARE_ASSOCIATIONS = 16  # beyond a full queue: for echoes, our own results, and callers to be told that we are busy


class Listener(ThreadedAssociationServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, reception: Reception) -> None:
        self._reception, settings = reception, reception.settings
        ae = entity(settings)
        ae.maximum_associations = settings.threads + settings.max_queue + SPARE_ASSOCIATIONS
        address, handler = (settings.host, settings.port), partial(Connection, reception)
        try:
            super().__init__(ae, address, settings.ae_title, [], request_handler=handler)
        except OSError as error:
            message = f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. Give another address."
            raise LesionsegError("bad_setting", message) from None
        self.timeout = POLL_S

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """Not a byte is read from an address at which no caller is listed."""
        if self._reception.settings.callers and not self._reception.titles_at(client_address[0]):
            self._reception.turn_away(stranger())
            return False
        return True

    def run(self) -> None:
        """Until `stopping` is set, and then until the photos in hand are done."""
        while not self._reception.stopping.is_set():
            self.handle_request()
        self.server_close()
        deadline = time.monotonic() + SHUTDOWN_GRACE_S
        while self._reception.hang_ups and time.monotonic() < deadline:
            time.sleep(POLL_S / 10)
        for hang_up in list(self._reception.hang_ups):
            hang_up()
        self._reception.storing.engine.stop()


def listen(settings: ListenerSettings) -> None:
    set_up_server()
    # pynetdicom's log quotes UIDs and whatever else a caller sent.
    _config.LOG_HANDLER_LEVEL = "none"
    logging.getLogger("pynetdicom").setLevel(logging.CRITICAL)
    reception = Reception(settings)
    listener = Listener(reception)
    if settings.metrics_port:
        serve_metrics(settings, settings.metrics_port, reception.storing.engine.metrics.registry)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: reception.stopping.set())
    to, secure = settings.send_to, " with TLS" if reception.tls else ""
    here = f"{settings.ae_title}@{settings.host}:{settings.port}"
    log.info("Listening as %s%s. Results go to %s@%s:%d.", here, secure, to.title, to.host, to.port)
    listener.run()
