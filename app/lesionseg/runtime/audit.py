"""The audit log: one JSON line a request, on standard output. Nothing in it is text that a client sent."""

import json
import logging
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime

from lesionseg.runtime.process import AUDIT_LOG
from lesionseg.runtime.stopwatch import Stopwatch

log = logging.getLogger(AUDIT_LOG)


@dataclass
class Record:
    """What is known of a request so far."""

    request_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    watch: Stopwatch = field(default_factory=Stopwatch)
    route: str = "other"
    key: str | None = None
    method: str | None = None
    model: str | None = None
    model_sha256: str | None = None
    needs_review: bool | None = None
    status: int = 0
    outcome: str = "ok"

    def name_model(self, method: str, name: str, sha256: str) -> None:
        self.method, self.model, self.model_sha256 = method, name, sha256

    def write(self) -> None:
        line = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), **vars(self)}
        line["duration_ms"] = round(self.watch.elapsed * 1000, 1)
        del line["watch"]
        log.info(json.dumps(line))
