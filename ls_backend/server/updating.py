"""When the server updates a project's model: after each save, and again after a new round."""

import logging
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

from ls_backend.domain.tasks import Task
from ls_backend.services.models import Models
from ls_backend.store.database import Store
from ls_backend.store.projects import find_project
from ls_backend.store.rounds import learnt_until
from ls_backend.studio.client import Studio

log = logging.getLogger(__name__)

MOST_TASKS = 300
LOOK_SECONDS = 0.5


@dataclass
class _Recent:
    saved_at: dict[int, float] = field(default_factory=dict)
    read: dict[int, Task | None] = field(default_factory=dict)
    after: float | None = None
    """The time of the round on which the last update was built. None after a save."""


class Updater:
    """It needs no worker, and so goes on during a round or a fine-tune."""

    def __init__(self, store: Store, studio: Studio, models: Models) -> None:
        self._store, self._studio, self._models = store, studio, models
        self._saves, self._recent = (
            SimpleQueue[tuple[int, int | None, float]](),
            defaultdict[int, _Recent](_Recent),
        )

    def start(self) -> None:
        def loop() -> None:
            while True:
                self.step(LOOK_SECONDS)

        threading.Thread(target=loop, daemon=True).start()

    def note_save(self, studio_id: int, task: int | None) -> None:
        """With None, an annotation was deleted, and Label Studio does not say from which task."""
        self._saves.put((studio_id, task, time.time()))

    def step(self, patience: float = 0) -> None:
        with suppress(Empty):
            while True:
                studio_id, task, at = self._saves.get(timeout=patience)
                recent, patience = self._recent[studio_id], 0
                recent.saved_at |= {} if task is None else {task: at}
                recent.read |= dict.fromkeys(recent.read if task is None else [task])
                recent.after = None
        for studio_id in list(self._recent):
            try:
                self._update(studio_id)
            except Exception as error:  # Whatever has failed, a round will learn the same.
                log.warning("Project %d: no update: %s", studio_id, str(error).partition("\n")[0])
                self._recent.pop(studio_id, None)

    def _update(self, studio_id: int) -> None:
        from ls_backend.services.updating import update_model  # It imports PyTorch.

        recent, project = self._recent[studio_id], find_project(self._store, studio_id)
        since = learnt_until(project) if project else time.time()
        if since == recent.after:
            return
        newest = sorted(recent.saved_at.items(), key=lambda own: -own[1])[:MOST_TASKS]
        recent.saved_at, recent.after = {task: at for task, at in newest if at > since}, since
        recent.read = {task: recent.read[task] for task in recent.saved_at}
        if project and recent.read:
            update_model(project, self._studio, self._models, recent.read)
        else:
            del self._recent[studio_id]
