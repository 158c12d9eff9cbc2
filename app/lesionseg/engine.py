"""What the HTTP service and the DICOM listener share: the models, the queue, the memory budget and the audit line."""

import logging
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from lesionseg.analysis.finding import Finding
from lesionseg.errors import LesionsegError
from lesionseg.methods.models import Model, load_model, model_folders, unknown_model
from lesionseg.options import Format, Method, Options, PictureOptions
from lesionseg.pipeline import segment_photo
from lesionseg.reading import Photo, read_photo
from lesionseg.reading.limits import MAX_BYTES, MAX_PIXELS
from lesionseg.reading.photo import STANDARD_SHORTER_SIDE_PX
from lesionseg.reading.synthetic import synthetic_photo
from lesionseg.runtime.audit import Record
from lesionseg.runtime.budget import Budget, Share, busy, gone
from lesionseg.runtime.cpus import MAX_NETWORK_THREADS, available_cpus
from lesionseg.runtime.memory import IDLE_AFTER_S, container_limit_bytes, release_freed_memory, resident_bytes
from lesionseg.runtime.metrics import Metrics
from lesionseg.runtime.settings import PREFIX
from lesionseg.writing.formats import encode

log = logging.getLogger("lesionseg")

SHUTDOWN_GRACE_S = 30
SHIPPED_MEMORY_LIMIT_BYTES = 4_000_000_000
USABLE_MEMORY_SHARE = 0.9
RESTING_BYTES = 250_000_000  # the libraries and the shipped models; more where more is measured
LATE_IMPORTS_BYTES = 150_000_000  # the decoders and writers that are loaded on first use
LEAST_WORK_BYTES = 30_000_000  # a network's buffers and a photo at working size
WRITING_BYTES_PER_PIXEL: dict[Format, int] = {
    "overlay": 10,
    "crop": 10,
    "overlay-jpeg": 9,
    "crop-jpeg": 9,
    "dicom-seg": 3,
}


def _usable_memory_bytes() -> int:
    return int(USABLE_MEMORY_SHARE * (container_limit_bytes() or SHIPPED_MEMORY_LIMIT_BYTES))


class EngineSettings(BaseModel):
    """docs/service.md lists them."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    models_dir: Path | None = None
    threads: int = Field(default_factory=available_cpus, gt=0)
    max_bytes: int = Field(default=MAX_BYTES, gt=0)
    max_pixels: int = Field(default=MAX_PIXELS, gt=0)
    max_queue: int = Field(default=32, ge=0)
    max_held_bytes: int = Field(default=400_000_000, gt=0)
    max_memory_bytes: int = Field(default_factory=_usable_memory_bytes, gt=0)
    stall_timeout_s: float = Field(default=20, gt=0)
    upload_timeout_s: float = Field(default=300, gt=0)

    @model_validator(mode="after")
    def _one_upload_fits(self) -> Self:
        if self.max_held_bytes < self.max_bytes:
            raise ValueError(f"{PREFIX}MAX_HELD_BYTES must be at least {PREFIX}MAX_BYTES")
        return self


def _warm_models(settings: EngineSettings, crowded: Callable[[], bool]) -> dict[tuple[Method, str], Model]:
    threads, models = min(settings.threads, MAX_NETWORK_THREADS), {}
    photo = read_photo(synthetic_photo(size=(256, 192))[0])
    for key, folder in model_folders(settings.models_dir).items():
        if key[1].startswith("paper-"):  # seldom asked for, and their buffers are large
            models[key] = load_model(folder, threads)
        else:
            models[key] = load_model(folder, threads, crowded)
            segment_photo(photo, models[key], Options())
    release_freed_memory()
    return models


class Engine:
    """Safe to call from any thread. Only `stop` blocks, so an event loop may call the rest."""

    def __init__(self, settings: EngineSettings) -> None:
        self.settings = settings
        self._admitted: set[Future[Any]] = set()
        self.models = _warm_models(settings, lambda: len(self._admitted) > 1)
        resting_bytes = max(RESTING_BYTES, resident_bytes()) + LATE_IMPORTS_BYTES
        spare_bytes = max(settings.max_memory_bytes - resting_bytes, 3 * LEAST_WORK_BYTES)
        self.budget = Budget(spare_bytes, settings.max_held_bytes, settings.max_bytes)
        self.metrics = Metrics(lambda: max(0, len(self._admitted) - settings.threads), self.budget)
        self._pool = ThreadPoolExecutor(settings.threads, "worker")
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._worked_at = 0.0
        threading.Thread(target=self._release_when_idle, name="idle", daemon=True).start()

    def _release_when_idle(self) -> None:
        released_after = self._worked_at
        while not self._stopped.wait(IDLE_AFTER_S / 4):
            if released_after < self._worked_at < time.monotonic() - IDLE_AFTER_S:
                released_after = self._worked_at
                release_freed_memory()

    def model(self, method: Method | None, name: str) -> Model:
        if (model := self.models.get((method or "unet", name))) is None:
            raise unknown_model(method or "unet", list(self.models))
        return model

    def check_room(self) -> None:
        """Refuse now what the queue would refuse once it had been received."""
        if self._stopped.is_set():
            raise stopping()
        if len(self._admitted) >= self.settings.threads + self.settings.max_queue:
            raise busy()

    def submit[T](self, work: Callable[[], T]) -> Future[T]:
        with self._lock:
            self.check_room()
            future = self._pool.submit(work)
            self._admitted.add(future)
        future.add_done_callback(self._admitted.discard)
        return future

    def note_work(self) -> None:
        self._worked_at = time.monotonic()

    def stop(self) -> None:
        """Refuse new work, cancel what waits, and let what has begun end."""
        with self._lock:
            self._stopped.set()
        self._pool.shutdown(cancel_futures=True)


def stopping() -> LesionsegError:
    return LesionsegError("shutting_down", "The service is stopping. Send the request again.")


class Job:
    """One request, from its first byte to its audit line, which `close` or the end of a `with` block writes.

    A door calls `receive` as bytes arrive and then `submit`. The submitted work calls the methods after that one.
    """

    def __init__(self, engine: Engine, route: str) -> None:
        self.engine, self.record = engine, Record(route=route)
        self._share = Share()
        self._work: Callable[[], Any] | None = None
        self._future: Future[Any] | None = None
        self._kept_bytes: list[int] = []  # by each photo, between its decodes

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error:
            self.refusal(error)
        self.close()

    def check_length(self, length: int) -> None:
        if length > (limit := self.engine.settings.max_bytes):
            message = f"The upload is above the limit of {limit / 1e6:g} MB. Send a smaller file."
            raise LesionsegError("too_many_bytes", message)

    def receive(self, count: int) -> None:
        """Bytes count as they arrive, so a client that only announces a large upload keeps nobody out."""
        self.check_length(self._share.received + count)
        self.engine.budget.receive(self._share, count)

    def submit[T](self, work: Callable[[], T]) -> Future[T]:
        """Queue `work` for a worker thread."""
        self.record.watch.lap("upload")
        self._work = work  # not handed to the queue, which would keep the upload of a job that is cancelled
        self._future = future = self.engine.submit(self._run)
        return future

    def _run(self) -> Any:
        work, self._work = self._work, None
        self.record.watch.lap("queue")
        try:
            if work is None:
                raise gone()
            self.reserve(0)
            return work()
        except Exception as error:
            refusal = self.refusal(error)
        finally:
            del work
        raise refusal

    def _check_wanted(self) -> None:
        if self._share.abandoned:
            raise gone()

    def reserve(self, count: int) -> None:
        """Wait until the next step may take `count` bytes. Steps follow one another, so the largest counts."""
        self._check_wanted()
        kept = sum(self._kept_bytes)
        self.engine.budget.reserve(self._share, LEAST_WORK_BYTES + kept + count, kept)

    def read_photo(self, file: bytes, shorter_side: int = STANDARD_SHORTER_SIDE_PX) -> Photo:
        """A photo whose every decode, and that of its mask, waits for its memory."""
        number = len(self._kept_bytes)
        self._kept_bytes.append(0)

        def admit(peak: int) -> None:
            self.reserve(peak - self._kept_bytes[number])  # the peak includes what this photo keeps

        photo = read_photo(file, self.engine.settings.max_pixels, shorter_side, keep=True, admit=admit)
        self._kept_bytes[number] = photo.held_bytes
        self.record.watch.lap("reading")
        self._check_wanted()
        return photo

    def segment(self, file: bytes, model: Model, options: Options) -> Finding:
        self.record.name_model(model.card.method, model.name, model.sha256)
        photo = self.read_photo(file, model.card.working_px)
        finding = segment_photo(photo, model, options, self.record.watch)
        self.record.needs_review = finding.needs_review
        return finding

    def reserve_for(self, finding: Finding, *formats: Format) -> None:
        """Wait for the memory to write these formats, one after another."""
        width, height = finding.photo.size
        self.reserve(width * height * max(WRITING_BYTES_PER_PIXEL.get(format, 0) for format in formats))

    def encode(self, finding: Finding, format: Format, picture: PictureOptions) -> bytes:
        self.reserve_for(finding, format)
        written = encode(finding, format, picture)
        self.record.watch.lap("writing")
        return written

    def keep_only(self, reply_bytes: int) -> None:
        """The work has ended and the upload is dropped. The reply counts until the job is closed."""
        if self._share.total:
            self.engine.note_work()
        self.engine.budget.keep(self._share, reply_bytes)

    @property
    def abandoned(self) -> bool:
        return self._share.abandoned

    def abandon(self) -> None:
        """Nobody waits for the reply: work that is queued is dropped, and work that has begun ends at its next step."""
        self._share.abandoned, self._work = True, None
        if self._future:
            self._future.cancel()

    def refusal(self, error: BaseException) -> LesionsegError:
        """What the client is told of `error`, which becomes the audit line's outcome. A bug of ours is logged."""
        if isinstance(error, LesionsegError):
            refusal = type(error)(error.code, error.message)
        elif isinstance(error, MemoryError):
            message = "The service is short of memory. Try again, or send a reduced copy."
            refusal = LesionsegError("out_of_memory", message)
        elif isinstance(error, CancelledError) or not isinstance(error, Exception):
            refusal = gone() if self.abandoned else stopping()
        else:  # where it happened, but not the error's text, which may quote the upload
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("%s in request %s\n%s", type(error).__name__, self.record.request_id, frames)
            refusal = LesionsegError("internal_error", f"The service failed. Report request {self.record.request_id}.")
        # Its frames hold the photo and form a cycle, which would last until a collection.
        error.__traceback__ = error.__context__ = error.__cause__ = None
        self.record.outcome = refusal.code
        return refusal

    def close(self) -> None:
        self.record.write()
        self.engine.metrics.count(self.record)
        self.abandon()
        future, self._future = self._future, None
        if future:  # work that still runs keeps its memory until it ends
            future.add_done_callback(lambda _: self.keep_only(0))
        else:
            self.keep_only(0)
