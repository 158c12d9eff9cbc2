"""What all of a listener's connections share."""

import ssl
import threading
from collections.abc import Callable

from lesionseg.engine import Job
from lesionseg.errors import LesionsegError
from lesionseg.listener.settings import ListenerSettings, tls_context
from lesionseg.listener.storing import Storing, refused


class Reception:
    def __init__(self, settings: ListenerSettings) -> None:
        self.settings, self.tls = settings, tls_context(settings, ssl.Purpose.CLIENT_AUTH)
        self.storing = Storing(settings)
        self.hang_ups: set[Callable[[], None]] = set()  # one for each open association
        self.stopping = threading.Event()

    def titles_at(self, host: str) -> list[str]:
        """The callers that are listed for this address."""
        return [caller.title for caller in self.settings.callers if caller.may_call_from(host)]

    def turn_away(self, reason: LesionsegError) -> None:
        """Write the audit line of a caller that gets no association."""
        with Job(self.storing.engine, "A-ASSOCIATE") as job:
            refused(job, reason)
