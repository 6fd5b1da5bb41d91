"""Tasks and their annotations, as Label Studio gives them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from ls_backend.backend import Backend
from ls_backend.studio.config import LONGEST_TEXT, Config
from ls_backend.studio.regions import Json, Region, read_regions, values_in
from ls_backend.studio.roles import with_arguments
from ls_backend.studio.surfaces import add_global_offsets
from ls_backend.studio.texts import Unfetched

INCLUDE = (
    "id,data,meta,updated_at,is_labeled,annotations,result,was_cancelled,ground_truth,completed_by,"
    "created_at,lead_time,parent_prediction,draft_created_at"
)
COMPLETE_FOR = "eventscout_complete_for"


class Annotation(BaseModel):
    id: int
    result: list[Json] | None = None
    was_cancelled: bool = False
    ground_truth: bool = False
    completed_by: int | None = None
    created_at: datetime
    updated_at: datetime | None = None
    draft_created_at: datetime | None = None
    lead_time: float | None = None
    parent_prediction: int | None = None

    def regions(self, text: str, config: Config) -> list[Region]:
        triggers = read_regions(self.result or (), text, config.control, config.labels)
        if not config.has_roles:
            return triggers
        return with_arguments(triggers, self.result or (), text, config.argument_labels)


class Task(BaseModel):
    id: int
    text: str
    is_labeled: bool = False
    annotations: list[Annotation] = Field(default_factory=list)
    unfetched: tuple[str, Any] | None = None
    """Why its text could not be fetched, and its data."""
    imported_for: list[str] | None = None
    """The types that the annotation which came with it from a file is complete for."""

    @property
    def submitted(self) -> list[Annotation]:
        """A skip is stored as an annotation that still holds the pre-labels."""
        return [annotation for annotation in self.annotations if not annotation.was_cancelled]

    @property
    def is_readable(self) -> bool:
        return bool(self.text.strip()) and len(self.text) <= LONGEST_TEXT


def fetch_tasks(backend: Backend, project: int, config: Config, *filters: Json) -> Iterator[Task]:
    for raw in backend.studio.tasks(project, INCLUDE, *filters):
        imported = raw["meta"].get(COMPLETE_FOR) if isinstance(raw.get("meta"), dict) else None
        known = [str(name) for name in imported] if isinstance(imported, list) else None
        yield with_text(Task(text="", imported_for=known, **raw), backend, config, raw["data"])


def with_text(task: Task, backend: Backend, config: Config, data: Any) -> Task:
    try:
        content = backend.texts.content_of(config, data)
    except Unfetched as error:
        task.unfetched = str(error), data
        return task
    task.text, task.unfetched = config.plain(content), None
    if config.surface == "HyperText" and task.is_readable:
        values = (value for own in task.annotations for value in values_in(own.result))
        add_global_offsets(values, content, inline=config.is_inline)
    return task
