"""Time by stage."""

import time


class Stopwatch:
    def __init__(self) -> None:
        self.laps: dict[str, float] = {}
        self._started = self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        """Give `stage` the seconds since the last lap."""
        now = time.perf_counter()
        self.laps[stage], self._last = self.laps.get(stage, 0) + now - self._last, now

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._started
