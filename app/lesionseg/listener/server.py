"""Accepting connections, from start-up to a clean stop."""

import logging
import signal
import ssl
import threading
import time
from typing import Any

from pynetdicom import _config
from pynetdicom.transport import ThreadedAssociationServer

from lesionseg.engine import SHUTDOWN_GRACE_S, Job
from lesionseg.errors import LesionsegError
from lesionseg.listener.archive import entity
from lesionseg.listener.connection import POLL_S, Connection
from lesionseg.listener.monitoring import serve_metrics
from lesionseg.listener.peers import stranger
from lesionseg.listener.settings import ListenerSettings, tls_context
from lesionseg.listener.storing import Storing, refused
from lesionseg.runtime.process import set_up_server

log = logging.getLogger("lesionseg")

SPARE_ASSOCIATIONS = 16  # beyond a full queue: for echoes, our own results, and callers to be told that we are busy


class Listener(ThreadedAssociationServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, settings: ListenerSettings) -> None:
        self.settings, self.tls = settings, tls_context(settings, ssl.Purpose.CLIENT_AUTH)
        self.storing = Storing(settings)
        self.connections: set[Connection] = set()
        self.stopping = threading.Event()
        ae = entity(settings)
        ae.maximum_associations = settings.threads + settings.max_queue + SPARE_ASSOCIATIONS
        try:
            super().__init__(ae, (settings.host, settings.port), settings.ae_title, [], request_handler=Connection)
        except OSError as error:
            message = f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. Give another address."
            raise LesionsegError("bad_setting", message) from None
        self.timeout = POLL_S

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """Not a byte is read from an address at which no caller is listed."""
        callers = self.settings.callers
        if callers and not any(caller.may_call_from(client_address[0]) for caller in callers):
            self.turn_away(stranger())
            return False
        return True

    def turn_away(self, reason: LesionsegError) -> None:
        """Write the audit line of a caller that gets no association."""
        with Job(self.storing.engine, "A-ASSOCIATE") as job:
            refused(job, reason)

    def run(self) -> None:
        """Until `stopping` is set, and then until the photos in hand are done."""
        while not self.stopping.is_set():
            self.handle_request()
        self.server_close()
        deadline = time.monotonic() + SHUTDOWN_GRACE_S
        while self.connections and time.monotonic() < deadline:
            time.sleep(POLL_S / 10)
        for connection in list(self.connections):
            connection.hang_up()
        self.storing.engine.stop()


def listen(settings: ListenerSettings) -> None:
    set_up_server()
    # pynetdicom's log quotes UIDs and whatever else a caller sent.
    _config.LOG_HANDLER_LEVEL = "none"
    logging.getLogger("pynetdicom").setLevel(logging.CRITICAL)
    listener = Listener(settings)
    if settings.metrics_port:
        serve_metrics(settings, settings.metrics_port, listener.storing.engine.metrics.registry)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: listener.stopping.set())
    to, secure = settings.send_to, " with TLS" if listener.tls else ""
    here = f"{settings.ae_title}@{settings.host}:{settings.port}"
    log.info("Listening as %s%s. Results go to %s@%s:%d.", here, secure, to.title, to.host, to.port)
    listener.run()
