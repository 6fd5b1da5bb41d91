"""Eventscout for deployments that start their backends with `label-studio-ml`.

That server has no credentials, and starts a process and fills a folder for every webhook. So
importing this module hands its requests to our own app.
"""

import threading
from collections.abc import Iterable
from functools import cache
from typing import Any

from filelock import FileLock
from flask import Flask
from label_studio_ml import api
from label_studio_ml.model import LabelStudioMLBase

from eventscout.data.formats.label_studio.regions import Json
from ls_backend.server.app import create_app
from ls_backend.services.models import Models
from ls_backend.services.prelabels import answer
from ls_backend.settings import load_settings
from ls_backend.store.database import Store, open_store
from ls_backend.store.projects import find_project
from ls_backend.studio.client import Studio

_starting = threading.Lock()


@cache
def _own() -> tuple[Store, Studio, Models]:
    settings = load_settings().model_copy(update={"eventscout_adapter": True})
    return open_store(settings), Studio(settings), Models(settings, serving=True)


@cache
def _app() -> Flask:
    """Of the server's processes, the one that gets the lock starts the jobs."""
    app, start_jobs = create_app(*_own())

    def wait_for_turn() -> None:
        with FileLock(_own()[0].model_dir / "server.lock"):
            start_jobs()
            threading.Event().wait()

    threading.Thread(target=wait_for_turn, daemon=True).start()
    return app


def _handle(environ: Any, start_response: Any) -> Iterable[bytes]:
    with _starting:
        app = _app()
    return app(environ, start_response)


api._server.wsgi_app = _handle


class Eventscout(LabelStudioMLBase):  # type: ignore[misc]
    def predict(self, tasks: list[Json], context: object = None, **_: Any) -> list[Json]:
        """For a program that calls the class itself. Each task names its project."""
        store, studio, models = _own()
        project = find_project(store, tasks[0]["project"]) if tasks and context is None else None
        asked = [(task["id"], task["data"]) for task in tasks]
        return answer(project, studio, models, project.row.label_config if project else "", asked)
