"""The server's part in jobs: starting them, and running again those whose process has gone."""

import logging
import threading
import time

from ls_backend.settings import Settings
from ls_backend.store import jobs
from ls_backend.store.database import Store
from ls_backend.store.projects import stored_projects
from ls_backend.workers.child import keep_child_running
from ls_backend.workers.on_redis import Line
from ls_backend.workers.run import open_surveys

log = logging.getLogger(__name__)

RECHECK_SECONDS = 600
"""Webhooks get lost, and some edits send none, so every project is read this often anyway."""
SILENCE_SECONDS = 12


class Dispatcher:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store, self._next_check = settings, store, 0.0
        self._lines = [Line(settings, kind) for kind in jobs.KINDS if settings.redis_url]
        self.obstacles: dict[str, str] = {}
        """Why jobs of a kind cannot start, such as a lack of workers."""
        self._beats: dict[tuple[int, float], float] = {}

    def start(self) -> None:
        for kind in () if self._lines else jobs.KINDS:
            keep_child_running(self._settings, kind)
        threading.Thread(target=self._loop, daemon=True).start()

    def check_soon(self) -> None:
        """Have every project read, since a webhook could not be stored."""
        self._next_check = 0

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
        store = self._store
        if time.monotonic() >= self._next_check:
            for studio_id in {project.studio_id for project in stored_projects(store)}:
                if "waiting" not in jobs.jobs_of(store, studio_id):
                    jobs.request_round(store, studio_id)
            self._next_check = time.monotonic() + RECHECK_SECONDS
        if self._lines:
            self._give_up_silent_jobs()
        for line in self._lines:
            shared = open_surveys(store) if line.kind == jobs.ROUND else {}
            if obstacle := line.offer([*jobs.due_jobs(store, line.kind), *shared]):
                self.obstacles[line.kind] = obstacle
            else:
                self.obstacles.pop(line.kind, None)

    def _give_up_silent_jobs(self) -> None:
        """Silence is timed on our own clock, since a worker's may differ."""
        now, running = (
            time.monotonic(),
            [job for job in jobs.all_jobs(self._store) if job.slot == "running"],
        )
        keys = [(job.id, job.updated_at) for job in running]
        self._beats = {key: self._beats.get(key, now) for key in keys}
        for job, key in zip(running, keys, strict=True):
            if now - self._beats[key] > SILENCE_SECONDS:
                log.warning("Project %d: a worker fell silent in a %s job", job.studio_id, job.kind)
                jobs.give_up(self._store, job)
