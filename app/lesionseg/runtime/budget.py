"""Memory shared out among jobs: what each has received, what its work will need, and its reply until that is read."""

import threading
import time
from dataclasses import dataclass

from lesionseg.errors import LesionsegError
from lesionseg.runtime.memory import release_freed_memory

LONGEST_WAIT_S = 60.0  # for memory that other work will give back
BRIEF_WAIT_S = 1.0  # for memory in uploads and replies, which only their clients can give back


class NeverFits(LesionsegError):
    """Work that needs more than the whole budget, so that trying again is no use."""


def busy() -> LesionsegError:
    return LesionsegError("overloaded", "The service is busy. Try again in a second, or add replicas.")


def gone() -> LesionsegError:
    return LesionsegError("disconnected", "The connection closed before the reply.")


@dataclass(eq=False)
class Share:
    received: int = 0
    working: int = 0
    reply: int = 0
    waits: bool = False
    abandoned: bool = False

    @property
    def total(self) -> int:
        return self.received + self.working + self.reply


class Budget:
    def __init__(self, total_bytes: int, received_bytes: int, largest_upload_bytes: int) -> None:
        self._total, self._received = total_bytes, received_bytes
        # Large uploads never take this part, so that they cannot keep ordinary photos out.
        self._kept_for_small = min(received_bytes // 10, received_bytes - largest_upload_bytes)
        self._shares: set[Share] = set()
        self._changed = threading.Condition()
        self.received = self.in_use = 0

    def _set(self, share: Share, received: int, working: int, reply: int) -> None:
        self.received += received - share.received
        self.in_use += received + working + reply - share.total
        share.received, share.working, share.reply = received, working, reply
        (self._shares.add if working else self._shares.discard)(share)

    def receive(self, share: Share, count: int) -> None:
        with self._changed:
            room = self._received - (self._kept_for_small if share.received + count > self._kept_for_small else 0)
            if self.received + count > room or self.in_use + count > self._total:
                raise busy()
            self._set(share, share.received + count, share.working, share.reply)

    def reserve(self, share: Share, needed: int, kept: int = 0) -> None:
        """Raise the share's working memory to `needed`, and hold on to `kept` while waiting for other work to end."""
        if share.received + needed > self._total:
            message = (
                f"This picture needs about {needed / 1e9:.1f} GB of memory, more than the service has. "
                "Send a reduced copy, or a JPEG."
            )
            raise NeverFits("out_of_memory", message)
        with self._changed:
            started = progressed = time.monotonic()
            needed = max(needed, share.working)
            while self.in_use - share.working + needed > self._total:
                if not share.waits:  # or two jobs that both need more would wait for each other
                    share.waits = True
                    self._set(share, share.received, min(share.working, kept + share.received), 0)
                    self._changed.notify_all()
                    continue
                now = time.monotonic()
                if share.abandoned:
                    raise gone()
                if now > min(started + LONGEST_WAIT_S, progressed + BRIEF_WAIT_S):
                    raise busy()
                others_work = any(not other.waits for other in self._shares)
                self._changed.wait(BRIEF_WAIT_S / 4)
                progressed = time.monotonic() if others_work else progressed
            share.waits = False
            crowded = needed > share.working and self.in_use + needed > self._total / 2
            self._set(share, share.received, needed, 0)
        if crowded:  # what other threads have freed counts as free, and now has to be
            release_freed_memory()

    def keep(self, share: Share, reply: int) -> None:
        """Give back all but the memory of the reply."""
        with self._changed:
            self._set(share, 0, 0, reply)
            self._changed.notify_all()
