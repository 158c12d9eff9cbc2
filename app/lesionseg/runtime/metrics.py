"""Prometheus metrics."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from lesionseg.runtime.audit import Record
from lesionseg.runtime.budget import Budget

_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self, waiting: Callable[[], int], budget: Budget) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter("lesionseg_requests", "Requests.", ["route", "status", "outcome"], registry=registry)
        self._stages = Histogram(
            "lesionseg_stage_seconds",
            "Latency by stage.",
            ["route", "stage"],
            buckets=_BUCKETS_S,
            registry=registry,
        )
        self._totals = Histogram(
            "lesionseg_request_seconds", "Latency of all stages.", ["route"], buckets=_BUCKETS_S, registry=registry
        )
        self._results = Counter(
            "lesionseg_results",
            "Borders found, by whether they were flagged for review.",
            ["method", "model", "needs_review"],
            registry=registry,
        )
        depth = Gauge("lesionseg_queue_depth", "Requests that wait for a thread.", registry=registry)
        depth.set_function(waiting)
        held = Gauge("lesionseg_held_bytes", "Bytes of uploads in memory.", registry=registry)
        held.set_function(lambda: budget.received)
        promised = Gauge("lesionseg_budget_bytes", "Memory promised to uploads, work and replies.", registry=registry)
        promised.set_function(lambda: budget.in_use)

    def count(self, record: Record) -> None:
        self._requests.labels(record.route, record.status, record.outcome).inc()
        if record.outcome == "ok" and record.watch.laps:
            self._totals.labels(record.route).observe(record.watch.elapsed)
            for stage, seconds in record.watch.laps.items():
                self._stages.labels(record.route, stage).observe(seconds)
            if record.needs_review is not None:
                self._results.labels(record.method, record.model, str(record.needs_review).lower()).inc()
