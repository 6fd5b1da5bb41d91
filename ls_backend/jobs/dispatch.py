"""The server's part in jobs: starting them, and running again those whose process has gone."""

import logging
import threading
import time

from sqlalchemy import select

from ls_backend.backend import Backend
from ls_backend.jobs import queue
from ls_backend.jobs.child import keep_child_running
from ls_backend.jobs.on_redis import Line
from ls_backend.store.tables import Project

log = logging.getLogger(__name__)

RECHECK_SECONDS = 600
"""Webhooks get lost, and some edits send none, so every project is read this often anyway."""
SILENCE_SECONDS = 12


class Dispatcher:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._next_check = backend, 0.0
        kinds = queue.KINDS if backend.settings.redis_url else ()
        self._lines = [Line(backend.settings, kind) for kind in kinds]
        self._beats: dict[tuple[int, float], float] = {}

    def start(self) -> None:
        for kind in () if self._lines else queue.KINDS:
            keep_child_running(self._backend.settings, kind)
        threading.Thread(target=self._loop, daemon=True).start()

    def _loop(self) -> None:
        while True:
            try:
                self.tick()
            except Exception as error:  # Whatever has failed, such as the database, may come back.
                log.error("Cannot start jobs (%s); trying again", str(error).partition("\n")[0])
                self._beats = {}
                time.sleep(3)
            time.sleep(0.25 if self._lines else 1)

    def tick(self) -> None:
        backend, store = self._backend, self._backend.store
        if time.monotonic() >= self._next_check or backend.missed_a_hint:
            self._next_check, backend.missed_a_hint = 0, False
            with store() as session:
                projects = set(session.scalars(select(Project.studio_id).filter_by(deleted=False)))
            for studio_id in projects:
                if "waiting" not in queue.jobs_of(store, studio_id):
                    queue.request_round(store, studio_id)
            self._next_check = time.monotonic() + RECHECK_SECONDS
        if self._lines:
            self._give_up_silent_jobs()
        for line in self._lines:
            if obstacle := line.offer(queue.due_jobs(store, line.kind)):
                backend.obstacles[line.kind] = obstacle
            else:
                backend.obstacles.pop(line.kind, None)

    def _give_up_silent_jobs(self) -> None:
        """Silence is timed on our own clock, since a worker's may differ."""
        now, running = time.monotonic(), queue.running_jobs(self._backend.store)
        keys = [(job.id, job.updated_at) for job in running]
        self._beats = {key: self._beats.get(key, now) for key in keys}
        for job, key in zip(running, keys, strict=True):
            if now - self._beats[key] > SILENCE_SECONDS:
                log.warning("Project %d: a worker fell silent in a %s job", job.studio_id, job.kind)
                queue.give_up(self._backend.store, job)
