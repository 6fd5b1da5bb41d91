"""A project's reviewed corpus, and its schema."""

import json
import logging
from collections import Counter
from collections.abc import Iterator

from eventscout.data.corpus import NEW_TYPE, Document
from eventscout.data.formats.write import WRITERS
from eventscout.data.schema import EventType, Role
from eventscout.errors import EventscoutError
from ls_backend.project.tasks import fetch_tasks
from ls_backend.project.workspace import Workspace
from ls_backend.schema.history import standing_actions
from ls_backend.studio.client import where
from ls_backend.studio.schema import schema_of
from ls_backend.teaching.completeness import types_since
from ls_backend.teaching.documents import documents_of
from ls_backend.teaching.starts import record_starts
from ls_backend.teaching.verdicts import verdicts_by_task

log = logging.getLogger(__name__)


def export(workspace: Workspace, kind: str, *, new_type: bool = False) -> Iterator[str]:
    documents = reviewed_documents(workspace, new_type=new_type)
    if kind == "schema":
        return iter(
            [json.dumps(_schema(workspace, documents), ensure_ascii=False, indent=2) + "\n"]
        )
    return WRITERS[kind](documents)


def reviewed_documents(workspace: Workspace, *, new_type: bool) -> list[Document]:
    """Annotations as Label Studio has them now, and the single mentions that a person confirmed."""
    workspace.refresh()
    project = workspace.project
    judged = verdicts_by_task(workspace.backend, project, confirmed_only=True)
    tasks = {
        task.id: task.model_copy(update={"annotations": []})
        for task in workspace.mirror.tasks(judged)
    }
    annotated = where("total_annotations", "greater", 0)
    tasks |= {
        task.id: task
        for task in fetch_tasks(workspace.backend, project.studio_id, workspace.config, annotated)
    }
    if failed := next((task for task in tasks.values() if task.unfetched and task.submitted), None):
        assert failed.unfetched
        raise EventscoutError(f"Task {failed.id} would be left out: {failed.unfetched[0]}.")
    ordered = [tasks[key] for key in sorted(tasks) if tasks[key].text]
    with workspace.decision_lock:
        starts, since = record_starts(workspace, ordered), types_since(workspace)
    result = []
    for document in documents_of(workspace, ordered, starts, since, judged):
        if tasks[int(document.id or 0)].submitted and not document.is_annotated:
            log.warning("Task %s is left out: its spans do not fit its text.", document.id)
        events = [
            e.model_copy(update={"cluster": None})
            for e in document.events or ()
            if new_type or e.type != NEW_TYPE
        ]
        if events or document.rejected or document.is_annotated:
            result.append(document.model_copy(update={"id": str(document.id), "events": events}))
    return result


def _schema(workspace: Workspace, documents: list[Document]) -> dict[str, object]:
    triggers: dict[str, Counter[str]] = {name: Counter() for name in workspace.config.types}
    for document in documents:
        for event in document.events or ():
            triggers.get(event.type, Counter())[document.text[event.start : event.end].lower()] += 1
    promoted = {action.name for action in standing_actions(workspace) if action.kind == "promote"}
    types = [
        _with_roles_in_use(own, documents).model_dump()
        | {
            "promoted": own.name in promoted,
            "mentions": triggers[own.name].total(),
            "triggers": dict(triggers[own.name].most_common(20)),
        }
        for own in schema_of(workspace.config).types
    ]
    return {"project": workspace.project.title, "types": types}


def _with_roles_in_use(event_type: EventType, documents: list[Document]) -> EventType:
    events = (e for d in documents for e in d.events or () if e.type == event_type.name)
    used = {argument.role for event in events for argument in event.arguments}
    unlisted = sorted(used - {role.name for role in event_type.roles})
    roles = (*event_type.roles, *(Role(name=name) for name in unlisted))
    return event_type.model_copy(update={"roles": roles})
