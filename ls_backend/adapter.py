"""Eventscout for deployments that start their backends with `label-studio-ml`."""

import threading
from functools import cache
from typing import Any

from filelock import FileLock
from label_studio_ml.model import LabelStudioMLBase

from ls_backend.backend import Backend
from ls_backend.jobs.dispatch import Dispatcher
from ls_backend.jobs.queue import request_round
from ls_backend.prelabels import answer
from ls_backend.project.stream import UNQUEUED
from ls_backend.server.stocking import SHORTEST_PAUSE, Stocker
from ls_backend.settings import load_settings
from ls_backend.studio.config import parse_config
from ls_backend.studio.regions import Json

_starting = threading.Lock()


@cache
def _backend() -> Backend:
    return Backend(load_settings().model_copy(update={"eventscout_adapter": True}), serving=True)


@cache
def _dispatch() -> None:
    """Of the server's processes, the one that gets the lock starts the rounds."""

    def wait_for_turn() -> None:
        with FileLock(_backend().settings.model_dir / "server.lock"):
            Dispatcher(_backend()).start()
            Stocker(_backend(), longest_pause=SHORTEST_PAUSE).start()  # It hears of no opened task.
            threading.Event().wait()

    threading.Thread(target=wait_for_turn, daemon=True).start()


class Eventscout(LabelStudioMLBase):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.access_token = ""  # We talk only to the configured Label Studio, with our own.
        # Each webhook is handled in a short-lived process, whose instance is given no host name.
        if "hostname" in options:
            with _starting:
                _dispatch()

    def predict(self, tasks: list[Json], context: object = None, **_: Any) -> list[Json]:
        backend = _backend()
        project = backend.project(tasks[0]["project"]) if tasks and context is None else None
        results: list[list[Json]] = [[] for _ in tasks]
        if project:
            asked = [(task["id"], task["data"]) for task in tasks]
            results = answer(backend, project, parse_config(project.label_config), asked)
        version = backend.settings.version
        return [{"result": own, "score": UNQUEUED, "model_version": version} for own in results]

    def process_event(self, event: str, data: Json, *_: object) -> None:
        """In place of `fit`, which Start Training never reaches. Returning nothing keeps the
        version that /setup gives constant."""
        if project := data.get("project"):
            request_round(_backend().store, int(project["id"]), forced=event == "START_TRAINING")
