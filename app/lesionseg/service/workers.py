"""The bounded way from a connection to a thread: a limit on each upload, on all held together, and on the queue."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from lesionseg.errors import LesionsegError
from lesionseg.service.memory import IDLE_AFTER_S, release_freed_memory
from lesionseg.service.settings import Settings
from lesionseg.service.uploads import Upload

T = TypeVar("T")


def _busy() -> LesionsegError:
    return LesionsegError("overloaded", "The service is busy. Try again in a second, or add replicas.")


class Workers:
    """Its counters are changed on the event loop alone, so they need no lock."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pool = ThreadPoolExecutor(settings.threads, "worker")
        self._jobs = 0
        self.held_bytes = 0
        self._idle: asyncio.TimerHandle | None = None

    @property
    def waiting(self) -> int:
        return max(0, self._jobs - self._settings.threads)

    def _check_queue(self) -> None:
        if self._jobs >= self._settings.threads + self._settings.max_queue:
            raise _busy()

    def _check_length(self, length: int) -> None:
        if length > self._settings.max_bytes:
            limit = f"{self._settings.max_bytes / 1e6:g} MB"
            raise LesionsegError("too_many_bytes", f"The upload is above the limit of {limit}. Send a smaller file.")

    async def _receive(self, request: Request, upload: Upload) -> None:
        """Bytes count as they arrive, so a client that only announces a large body keeps nobody out."""
        settings, clock = self._settings, asyncio.get_running_loop().time
        deadline = clock() + settings.upload_timeout_s
        try:
            async with asyncio.timeout_at(min(deadline, clock() + settings.stall_timeout_s)) as timeout:
                async for chunk in request.stream():
                    self._check_length(upload.length + len(chunk))
                    if self.held_bytes + len(chunk) > settings.max_held_bytes:
                        raise _busy()
                    self.held_bytes += len(chunk)
                    upload.add(chunk)
                    timeout.reschedule(min(deadline, clock() + settings.stall_timeout_s))
        except TimeoutError:
            raise LesionsegError("upload_timeout", "The upload stalled or was too slow. Send it again.") from None
        except ClientDisconnect:
            raise LesionsegError("disconnected", "The connection closed during the upload.") from None

    async def run(self, request: Request, fields: tuple[str, ...], work: Callable[[dict[str, bytes]], T]) -> T:
        """Take the upload into memory, and call `work` with its fields on a thread."""
        self._check_length(int(request.headers.get("content-length", 0)))
        self._check_queue()
        watch, upload = request.state.record.watch, Upload(request.headers.get("content-type", ""), fields)

        def job() -> T:
            watch.lap("queue")
            return work(upload.take())

        try:
            await self._receive(request, upload)
            watch.lap("upload")
            self._check_queue()
            self._jobs += 1
            try:
                return await asyncio.get_running_loop().run_in_executor(self._pool, job)
            finally:
                self._jobs -= 1
        finally:
            self.held_bytes -= upload.length
            upload.drop()
            if self._idle:
                self._idle.cancel()
            self._idle = asyncio.get_running_loop().call_later(IDLE_AFTER_S, release_freed_memory)
