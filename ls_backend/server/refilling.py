"""When the server refills a project's queue: as tasks are opened, and while a round is due.

A person who is told that no task is left never reaches us, so opened tasks alone are no guide.
"""

import logging
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from filelock import Timeout

from ls_backend.services.models import Models
from ls_backend.services.projects import look_up
from ls_backend.services.publishing import refill_queue
from ls_backend.store.database import Store, StoreError
from ls_backend.store.jobs import ROUND, all_jobs
from ls_backend.store.projects import find_project
from ls_backend.studio.client import Studio, may_pass

log = logging.getLogger(__name__)

OPENED_PER_REFILL = 8
SHORTEST_PAUSE, LONGEST_PAUSE = 5, 60


@dataclass
class _Demand:
    opened: int = 0
    refilled_at: float = 0
    pause: float = SHORTEST_PAUSE
    """Between refills while a round is due. It doubles whenever there was nothing to add."""


class Refiller:
    def __init__(self, store: Store, studio: Studio, models: Models) -> None:
        self._store, self._studio, self._models = store, studio, models
        self._demands = defaultdict[int, _Demand](_Demand)

    def start(self) -> None:
        threading.Thread(target=self._loop, daemon=True).start()

    def note_opened(self, studio_id: int, *, unqueued: bool = False) -> None:
        """A task that was not in the queue may mean that the queue is empty."""
        self._demands[studio_id].opened += OPENED_PER_REFILL if unqueued else 1

    def note_change(self, studio_id: int) -> None:
        """Such as new tasks, or a submit."""
        self._demands[studio_id].pause = SHORTEST_PAUSE

    def _loop(self) -> None:
        while True:
            time.sleep(1)
            for studio_id in self._due():
                demand = self._demands[studio_id]
                demand.opened, demand.refilled_at = 0, time.monotonic()
                demand.pause = min(2 * demand.pause, LONGEST_PAUSE)
                try:
                    project = find_project(self._store, studio_id) or look_up(
                        self._store, self._studio, studio_id
                    )
                    if project and refill_queue(project, self._studio, self._models):
                        demand.pause = SHORTEST_PAUSE
                except Timeout:
                    demand.pause = SHORTEST_PAUSE
                except Exception as error:  # Whatever has failed, the other projects must go on.
                    level = logging.WARNING if may_pass(error) else logging.DEBUG
                    cause = str(error).partition("\n")[0]
                    log.log(level, "Project %d: cannot refill the queue: %s", studio_id, cause)

    def _due(self) -> list[int]:
        busy, now = set(), time.monotonic()
        with suppress(StoreError):
            busy = {
                j.studio_id for j in all_jobs(self._store) if j.kind == ROUND and j.slot != "last"
            }
        demands = {own: self._demands[own] for own in (*busy, *list(self._demands))}
        return [
            own
            for own, demand in demands.items()
            if demand.opened >= OPENED_PER_REFILL
            or (own in busy and now - demand.refilled_at >= demand.pause)
        ]
