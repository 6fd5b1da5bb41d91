"""When the server refills a project's queue: each time that a few tasks have been opened."""

import logging
import threading
import time
from collections import Counter

from ls_backend.backend import Backend
from ls_backend.project.stream import top_up
from ls_backend.project.workspace import Workspace
from ls_backend.store.tables import Project
from ls_backend.studio.client import may_pass

log = logging.getLogger(__name__)

OPENED_PER_REFILL = 8
RETRY_SECONDS = 3


class Stocker:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._opened, self._changed = backend, Counter[int](), threading.Condition()

    def start(self) -> None:
        threading.Thread(target=self._loop, daemon=True).start()

    def note_opened(self, project: Project, *, urgent: bool = False) -> None:
        """The first task after a start is urgent too, since the queue may have drained."""
        with self._changed:
            urgent |= project.studio_id not in self._opened
            self._opened[project.studio_id] += OPENED_PER_REFILL if urgent else 1
            self._changed.notify()

    def _due(self) -> list[int]:
        return [own for own, count in self._opened.items() if count >= OPENED_PER_REFILL]

    def _loop(self) -> None:
        while True:
            with self._changed:
                counts = {own: self._opened[own] for own in self._changed.wait_for(self._due)}
            done = {own: count for own, count in counts.items() if self._refill(own)}
            with self._changed:
                self._opened.subtract(done)
            time.sleep(0.5 if done == counts else RETRY_SECONDS)

    def _refill(self, studio_id: int) -> bool:
        """False if it is worth trying again."""
        try:
            if project := self._backend.project(studio_id):
                top_up(Workspace(self._backend, project))
        except Exception as error:  # Whatever has failed, the other projects must go on.
            cause = str(error).partition("\n")[0]
            log.error("Project %d: cannot refill the queue: %s", studio_id, cause)
            return not may_pass(error)
        return True
