"""The workbench's blueprint: its pages, their shared context, and how they fail."""

from datetime import UTC, datetime
from typing import Any

from flask import Blueprint, Flask, abort, g, render_template
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from werkzeug.exceptions import HTTPException

from eventscout.errors import EventscoutError
from ls_backend.backend import Backend
from ls_backend.jobs.status import status_of
from ls_backend.phrasing import count
from ls_backend.project.workspace import Workspace
from ls_backend.schema.history import describe
from ls_backend.schema.recording import Conflict
from ls_backend.store.tables import Project
from ls_backend.workbench import (
    cluster_pages,
    explore_pages,
    history_pages,
    projection_pages,
    training_pages,
    type_pages,
)
from ls_backend.workbench.access import guard


def add_workbench(app: Flask, backend: Backend) -> None:
    pages = Blueprint("workbench", __name__, template_folder="templates", url_prefix="/workbench")
    guard(app, pages, backend.settings)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters |= {
        "describe": describe,
        "count": count,
        "moment": _moment,
        "number": "{:,}".format,
    }

    @pages.get("/")
    def projects() -> str:
        with backend.store() as session:
            newest = {
                p.studio_id: p
                for p in session.scalars(
                    select(Project).filter_by(deleted=False).order_by(Project.created)
                )
            }
        return render_template("projects.html", projects=newest.values())

    inner = Blueprint("project", __name__, url_prefix="/<int(max=2147483647):studio_id>")

    @inner.url_value_preprocessor
    def take_project(_: str | None, values: dict[str, Any] | None) -> None:
        g.studio_id = (values or {}).pop("studio_id")

    @inner.url_defaults
    def keep_project(_: str, values: dict[str, Any]) -> None:
        values.setdefault("studio_id", g.get("studio_id"))

    @inner.before_request
    def open_project() -> None:
        project = backend.project(g.studio_id)
        if project is None:
            abort(
                404,
                (
                    f"Project {g.studio_id} is deleted, or has had no round. "
                    f"Run `eventscout connect {g.studio_id}`, or wait a moment if you just have."
                ),
            )
        g.workspace, g.status = Workspace(backend, project), status_of(backend, g.studio_id)
        g.studio_url = f"{backend.settings.studio_public_url}/projects/{g.studio_id}/data"

    for module in (
        type_pages,
        cluster_pages,
        explore_pages,
        projection_pages,
        training_pages,
        history_pages,
    ):
        module.register(inner)
    pages.register_blueprint(inner)

    @pages.errorhandler(EventscoutError)
    def refused(error: EventscoutError) -> ResponseReturnValue:
        status = 409 if isinstance(error, Conflict) else 422
        return render_template("problem.html", message=str(error)), status

    @pages.errorhandler(404)  # The app's own, being for this very code, would come first.
    @pages.errorhandler(HTTPException)
    def failed(error: HTTPException) -> ResponseReturnValue:
        return render_template("problem.html", message=error.description), error.code or 500

    app.register_blueprint(pages)


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
