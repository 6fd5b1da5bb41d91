"""The workbench's blueprint: its pages, their shared context, and how they fail."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from flask import Blueprint, Flask, abort, g, render_template
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from eventscout.errors import EventscoutError
from ls_backend.domain.history import Conflict
from ls_backend.phrasing import count
from ls_backend.services.models import Models
from ls_backend.services.status import status_of
from ls_backend.store.database import Store
from ls_backend.store.projects import find_project, stored_projects
from ls_backend.studio.client import Studio
from ls_backend.workbench import (
    cluster_pages,
    dispute_pages,
    explore_pages,
    export_pages,
    history_pages,
    overview_pages,
    projection_pages,
    quality_pages,
    training_pages,
    type_pages,
)
from ls_backend.workbench.access import guard
from ls_backend.workbench.parts import repeated


def add_workbench(
    app: Flask, store: Store, studio: Studio, models: Models, obstacles: Mapping[str, str]
) -> None:
    pages = Blueprint("workbench", __name__, template_folder="templates", url_prefix="/workbench")
    guard(app, pages, models.settings, store)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters |= {
        "count": count,
        "moment": _moment,
        "number": "{:,}".format,
    }

    @pages.get("/")
    def projects() -> str:
        return render_template("projects.html", projects=stored_projects(store, deleted=False))

    inner = Blueprint("project", __name__, url_prefix="/<int(max=2147483647):studio_id>")

    @inner.url_value_preprocessor
    def take_project(_: str | None, values: dict[str, Any] | None) -> None:
        g.studio_id = (values or {}).pop("studio_id")

    @inner.url_defaults
    def keep_project(_: str, values: dict[str, Any]) -> None:
        values.setdefault("studio_id", g.get("studio_id"))

    @inner.before_request
    def open_project() -> ResponseReturnValue | None:
        project = find_project(store, g.studio_id)
        if project is None:
            abort(
                404,
                (
                    f"Project {g.studio_id} is deleted, or has had no round. "
                    f"Run `eventscout connect {g.studio_id}`, or wait a moment if you just have."
                ),
            )
        g.project, g.status = project, status_of(store, g.studio_id, obstacles)
        g.studio_url = f"{models.settings.studio_public_url}/projects/{g.studio_id}/data"
        return repeated()

    for module in (overview_pages, cluster_pages, projection_pages, quality_pages, history_pages):
        module.register(inner)
    for with_model in (type_pages, explore_pages, dispute_pages, training_pages):
        with_model.register(inner, models)
    export_pages.register(inner, studio)
    pages.register_blueprint(inner)

    @pages.errorhandler(EventscoutError)
    def refused(error: EventscoutError) -> ResponseReturnValue:
        if "project" in g and (success := repeated()):  # Its twin was recorded meanwhile.
            return success
        status = 409 if isinstance(error, Conflict) else 422
        return render_template("problem.html", message=str(error)), status

    @pages.errorhandler(404)  # The app's own, being for this very code, would come first.
    @pages.errorhandler(HTTPException)
    def failed(error: HTTPException) -> ResponseReturnValue:
        return render_template("problem.html", message=error.description), error.code or 500

    app.register_blueprint(pages)


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
