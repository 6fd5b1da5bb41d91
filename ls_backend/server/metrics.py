"""Prometheus metrics: requests as the server meets them, and rounds as the store has them."""

import time
from collections.abc import Collection, Iterator

from flask import Flask, Response, g, request
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from eventscout.data.metrics import Counts
from ls_backend.store.database import Store
from ls_backend.store.jobs import KINDS, all_jobs
from ls_backend.store.projects import stored_projects
from ls_backend.store.rounds import find_round


class _Rounds(Collector):
    def __init__(self, store: Store, obstacles: Collection[str]) -> None:
        self._store, self._obstacles = store, obstacles

    def collect(self) -> Iterator[GaugeMetricFamily]:
        def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"eventscout_{name}", meaning, labels=labels)

        number = gauge("published_round", "The round that gives the pre-labels", "project")
        when = gauge("published_timestamp_seconds", "When that round finished", "project")
        f1 = gauge("held_out_f1", "Its F1 on held-out tasks", "project")
        jobs = gauge(
            "jobs",
            "1 for a job that is waiting, running or last failed",
            "project",
            "kind",
            "state",
        )
        stalled = gauge("queue_stalled", "1 while Redis or every worker is missing", "kind")
        for project in stored_projects(self._store, deleted=False):
            if own := find_round(project, project.serving):
                key = [str(project.studio_id)]
                number.add_metric(key, own.number)
                when.add_metric(key, own.finished_at)
                f1.add_metric(key, Counts(**own.figures["classification"]).f1)
        for job in all_jobs(self._store):
            if job.slot != "last" or job.failed:
                jobs.add_metric(
                    [str(job.studio_id), job.kind, "failed" if job.failed else job.slot], 1
                )
        for kind in KINDS:
            stalled.add_metric([kind], kind in self._obstacles)
        yield from (number, when, f1, jobs, stalled)


def add_metrics(app: Flask, store: Store, obstacles: Collection[str]) -> None:
    registry = CollectorRegistry()
    registry.register(_Rounds(store, obstacles))
    ProcessCollector(registry=registry)
    seconds = Histogram(
        "eventscout_request_seconds", "Time to answer", ["route", "status"], registry=registry
    )

    @app.before_request
    def start() -> None:
        g.began = time.perf_counter()

    @app.after_request
    def observe(response: Response) -> Response:
        labels = request.endpoint or "none", response.status_code
        seconds.labels(*labels).observe((now := time.perf_counter()) - g.get("began", now))
        return response

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
