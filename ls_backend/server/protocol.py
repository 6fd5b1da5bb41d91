"""The routes that Label Studio calls. Only /predict ever waits for a model."""

import threading
from contextlib import suppress
from typing import Any

from flask import Blueprint, abort, request
from pydantic import BaseModel, Field, ValidationError

from eventscout.data.formats.label_studio.regions import Json
from ls_backend.domain.tasks import Annotation
from ls_backend.server.base import THREADS
from ls_backend.server.refilling import Refiller
from ls_backend.server.updating import Updater
from ls_backend.services.models import Models
from ls_backend.services.prelabels import answer
from ls_backend.services.status import status_of
from ls_backend.store.annotations import note_save
from ls_backend.store.database import Store, StoreError
from ls_backend.store.jobs import request_round
from ls_backend.store.projects import find_project
from ls_backend.studio.client import Studio
from ls_backend.workers.dispatch import Dispatcher

MOST_PREDICTING = THREADS - 24
"""Fewer than the server has threads, so that /health and webhooks always find one."""


class ProjectKey(BaseModel):
    project: str = Field(pattern=r"^\d{1,9}\.\d{1,12}$")

    @property
    def parts(self) -> tuple[int, int]:
        """The project's id, and its time of creation."""
        studio_id, created = self.project.split(".")
        return int(studio_id), int(created)


class PredictTask(BaseModel):
    id: int | None = Field(default=None, ge=0, lt=2**31)
    data: Any = None


class PredictRequest(ProjectKey):
    tasks: list[PredictTask]
    label_config: str = Field(max_length=2**20)
    params: Json | None = None


class WebhookProject(BaseModel):
    id: int = Field(ge=0, lt=2**31)


class SavedAnnotation(Annotation):
    id: int = Field(ge=0, lt=2**31)
    task: int = Field(ge=0, lt=2**31)


class Webhook(BaseModel):
    action: str = ""
    annotation: Any = None
    project: WebhookProject | None = None


def protocol(
    store: Store,
    studio: Studio,
    models: Models,
    dispatcher: Dispatcher,
    refiller: Refiller,
    updater: Updater,
) -> Blueprint:
    routes = Blueprint("protocol", __name__)
    predicting = threading.Semaphore(MOST_PREDICTING)

    @routes.post("/setup")
    def setup() -> Json:
        """Label Studio calls this for every task of a label stream. The body's token and host are
        ignored: we call only the configured Label Studio."""
        studio_id, created = ProjectKey.model_validate_json(request.data).parts
        refiller.note_opened(studio_id)
        if find_project(store, studio_id, created) is None:
            request_round(store, studio_id)
        return {"model_version": studio.version}

    @routes.get("/versions")
    def versions() -> Json:
        return {"versions": [studio.version]}

    @routes.post("/predict")
    def predict() -> Json:
        body = PredictRequest.model_validate_json(request.data)
        if not predicting.acquire(blocking=False):
            abort(503, "Too many requests for pre-labels are waiting.")
        try:
            # In interactive mode Label Studio would add our spans as the annotator's own.
            is_interactive = (body.params or {}).get("context") is not None
            project = None if is_interactive else find_project(store, *body.parts)
            tasks = [(task.id, task.data) for task in body.tasks]
            results = answer(project, studio, models, body.label_config, tasks)
        finally:
            predicting.release()
        refiller.note_opened(body.parts[0], unqueued=True)
        return {"results": results}

    @routes.post("/webhook")
    def webhook() -> Json:
        """A hint that something changed. The round finds out what, through the API. A saved
        annotation is noted, in case our own write to it has crossed it."""
        body = Webhook.model_validate_json(request.data)
        if body.project is None:
            return {"queued": False}
        refiller.note_change(body.project.id)
        try:
            if body.action == "ANNOTATIONS_DELETED":
                updater.note_save(body.project.id, None)
            with suppress(ValidationError):
                saved = SavedAnnotation.model_validate(body.annotation)
                updater.note_save(body.project.id, saved.task)
                if body.action == "ANNOTATION_UPDATED" and (
                    project := find_project(store, body.project.id)
                ):
                    note_save(project, saved.task, saved)
            request_round(store, body.project.id, forced=body.action == "START_TRAINING")
        except StoreError:
            dispatcher.check_soon()
            abort(503, "The database cannot be written. The project is read once it can be.")
        return {"queued": True}

    @routes.get("/status/<int(max=2147483647):studio_id>")
    def status(studio_id: int) -> Json:
        return status_of(store, studio_id, dispatcher.obstacles)

    return routes
