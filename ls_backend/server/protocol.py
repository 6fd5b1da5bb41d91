"""The routes that Label Studio calls. Only /predict ever waits for a model."""

import threading
from typing import Any

from flask import Blueprint, abort, request
from pydantic import BaseModel, Field
from sqlalchemy.exc import SQLAlchemyError

from ls_backend.backend import Backend
from ls_backend.jobs.queue import request_round
from ls_backend.jobs.status import status_of
from ls_backend.prelabels import answer
from ls_backend.project.stream import UNQUEUED
from ls_backend.server.stocking import Stocker
from ls_backend.studio.config import parse_config
from ls_backend.studio.regions import Json

MOST_PREDICTING = 48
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


class Webhook(BaseModel):
    action: str = ""
    project: WebhookProject | None = None


def protocol(backend: Backend, stocker: Stocker) -> Blueprint:
    routes = Blueprint("protocol", __name__)
    predicting = threading.Semaphore(MOST_PREDICTING)

    @routes.get("/health")
    def health() -> Json:
        return {"status": "UP"}

    @routes.post("/setup")
    def setup() -> Json:
        """Label Studio calls this for every task of a label stream. The body's token and host are
        ignored: we call only the configured Label Studio."""
        studio_id, created = ProjectKey.model_validate_json(request.data).parts
        stocker.note_opened(studio_id)
        if backend.project(studio_id, created) is None:
            request_round(backend.store, studio_id)
        return {"model_version": backend.settings.version}

    @routes.get("/versions")
    def versions() -> Json:
        return {"versions": [backend.settings.version]}

    @routes.post("/predict")
    def predict() -> Json:
        body = PredictRequest.model_validate_json(request.data)
        if not predicting.acquire(blocking=False):
            abort(503, "Too many requests for pre-labels are waiting.")
        try:
            results = _results(backend, body)
        finally:
            predicting.release()
        stocker.note_opened(body.parts[0], unqueued=True)
        return {
            "results": [
                {"result": r, "score": UNQUEUED, "model_version": backend.settings.version}
                for r in results
            ]
        }

    @routes.post("/webhook")
    def webhook() -> Json:
        """A hint that something changed. The round finds out what, through the API."""
        body = Webhook.model_validate_json(request.data)
        if body.project is None:
            return {"queued": False}
        stocker.note_change(body.project.id)
        try:
            request_round(backend.store, body.project.id, forced=body.action == "START_TRAINING")
        except SQLAlchemyError:
            backend.missed_a_hint = True
            abort(503, "The database cannot be written. The project is read once it can be.")
        return {"queued": True}

    @routes.get("/status/<int(max=2147483647):studio_id>")
    def status(studio_id: int) -> Json:
        return status_of(backend, studio_id)

    return routes


def _results(backend: Backend, body: PredictRequest) -> list[list[Json]]:
    config, project = parse_config(body.label_config), backend.project(*body.parts)
    # In interactive mode Label Studio would add our spans as the annotator's own, unconfirmed.
    if project is None or (body.params or {}).get("context") is not None:
        return [[] for _ in body.tasks]
    return answer(backend, project, config, [(task.id, task.data) for task in body.tasks])
