"""Reading tasks, and reading and writing single annotations."""

from collections.abc import Iterator, Sequence
from typing import Any

from eventscout.data.formats.label_studio.regions import SOURCE_ID, Json, values_in
from eventscout.data.formats.label_studio.surfaces import add_global_offsets
from ls_backend.domain.label_config.parsing import Config
from ls_backend.domain.tasks import COMPLETE_FOR, Annotation, Task
from ls_backend.studio.client import Studio, StudioError, where
from ls_backend.studio.texts import Unfetched

INCLUDE = (
    "id,data,meta,updated_at,is_labeled,annotations,result,was_cancelled,ground_truth,completed_by,"
    "created_at,lead_time,parent_prediction,draft_created_at,last_action"
)
ANNOTATED = where("total_annotations", "greater", 0)
IDS_AT_ONCE = 200
"""They go in the address."""


def fetch_tasks(
    studio: Studio, project: int, config: Config, *filters: Json, among: Sequence[int] | None = None
) -> Iterator[Task]:
    parts = (
        [()]
        if among is None
        else [among[n : n + IDS_AT_ONCE] for n in range(0, len(among), IDS_AT_ONCE)]
    )
    for raw in (
        raw for part in parts for raw in studio.tasks(project, INCLUDE, *filters, among=part)
    ):
        meta = raw["meta"] if isinstance(raw.get("meta"), dict) else {}
        imported, fields = meta.get(COMPLETE_FOR), config.beside_content(raw["data"])
        fields |= {} if meta.get(SOURCE_ID) is None else {"id": meta[SOURCE_ID]}
        known = [str(name) for name in imported] if isinstance(imported, list) else None
        yield with_text(
            Task(text="", imported_for=known, fields=fields, **raw), studio, config, raw["data"]
        )


def with_text(task: Task, studio: Studio, config: Config, data: Any) -> Task:
    try:
        content = studio.texts.content_of(config, data)
    except Unfetched as error:
        task.unfetched = str(error), data
        return task
    task.text, task.unfetched = config.plain(content), None
    if config.surface == "HyperText" and task.is_readable:
        values = (value for own in task.annotations for value in values_in(own.result))
        add_global_offsets(values, content, inline=config.is_inline)
    return task


class HasDraft(Exception):
    """Saving an annotation deletes its drafts, which hold somebody's unsubmitted changes."""


def open_annotation(studio: Studio, task: int, annotation: int) -> Annotation | None:
    """As it is now, to be written at once. None if it has been deleted."""
    try:
        drafts = studio.call("GET", f"tasks/{task}/annotations/{annotation}/drafts")
        if any(draft["annotation"] == annotation for draft in drafts):
            raise HasDraft
        return Annotation(**studio.call("GET", f"annotations/{annotation}/"))
    except StudioError as error:
        if error.status != 404:
            raise
        return None


def write_annotation(studio: Studio, annotation: int, result: Sequence[Json]) -> Annotation:
    return Annotation(**studio.call("PATCH", f"annotations/{annotation}/", {"result": result}))
