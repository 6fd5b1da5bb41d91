"""Bringing Label Studio into line with the recorded actions. Every step can safely run twice."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial

from sqlalchemy import select, update

from ls_backend.backend import Backend
from ls_backend.jobs.queue import request_round
from ls_backend.rounds.mirror import Task
from ls_backend.rounds.teaching import IN_FORCE
from ls_backend.rounds.workspace import Workspace
from ls_backend.schema.journal import carry_out, items_of, relabelled
from ls_backend.schema.typed import Found, submitted_regions
from ls_backend.store.tables import Action, Edit
from ls_backend.studio.client import StudioError
from ls_backend.studio.config import name_key
from ls_backend.studio.config_edits import with_label, without_label
from model.corpus import NEW_TYPE
from model.errors import EventscoutError

log = logging.getLogger(__name__)


def settle_actions(workspace: Workspace, tasks: Sequence[Task]) -> bool:
    """Whether anything in Label Studio may have changed."""
    with workspace.backend.store() as session:
        query = select(Action).filter_by(project_id=workspace.project.id).order_by(Action.id)
        actions = session.scalars(query).all()
    changed = False
    for action in reversed(actions):
        if action.state == "undoing":
            _undo(workspace, action)
            changed = True
    open_spans = [
        found for found in submitted_regions(workspace, tasks) if found[2].event.type == NEW_TYPE
    ]
    for action in actions:
        if action.state == "applying" and action.kind == "promote":
            _edit_config(workspace, partial(with_label, name=action.name))
            log.info("Project %d: added the type %s", workspace.project.studio_id, action.name)
        # Pages that were open before a promotion go on submitting its spans as `New type`.
        if action.state in IN_FORCE and _plan_relabelling(workspace, action, open_spans):
            carry_out(workspace.backend, action)
            changed = True
        if action.state == "applying":
            _move(workspace, action, "applying", state="applied")
            changed = True
    return changed


def undo_now(backend: Backend, studio_id: int, name: str) -> str:
    """Undo a type's promotion, and the namings of spans after it. Says what came of it."""
    workspace = Workspace.of(backend, backend.studio.project(studio_id))
    with workspace.lock:
        with backend.store.begin() as session:
            query = (
                select(Action).filter_by(project_id=workspace.project.id).order_by(Action.id.desc())
            )
            standing = session.scalars(query.where(Action.state.in_((*IN_FORCE, "undoing")))).all()
            chosen = [action for action in standing if name_key(action.name) == name_key(name)]
            if not chosen:
                names = ", ".join(sorted({action.name for action in standing})) or "none"
                raise EventscoutError(f"No promotion of {name!r} stands. Promoted types: {names}.")
            for action in chosen:
                action.state = "undoing"
        notes = {_undo(workspace, action) for action in chosen}
    request_round(backend.store, studio_id)
    return " ".join([f"Undoing {chosen[-1].name}:", *(sorted(filter(None, notes)) or ["done."])])


def _plan_relabelling(workspace: Workspace, action: Action, spans: Sequence[Found]) -> bool:
    """Journal the spans that the action claims. Whether any edit is waiting to be made."""
    config = workspace.config
    old, new = config.stored(NEW_TYPE), config.stored(action.name)
    if old is None or new is None:
        return False
    with workspace.backend.store.begin() as session:
        edits = list(session.scalars(select(Edit).filter_by(action_id=action.id)))
        # A span that returns to `New type` after we relabelled it is somebody's newer edit.
        touched = {(edit.annotation, edit.region) for edit in edits}
        for task, annotation, region in spans:
            key = annotation.id, region.id
            is_source = key == (action.source.get("annotation"), action.source.get("region"))
            in_cluster = action.cluster is not None and region.event.cluster == action.cluster
            if region.typed_name:
                claimed = (is_source or in_cluster) and name_key(region.typed_name) == name_key(
                    action.name
                )
            else:
                claimed = in_cluster and action.kind != "vote"
            if claimed and key not in touched:
                before = items_of(annotation.result, region.id)
                after = relabelled(before, config.control, old, new)
                edits.append(
                    Edit(
                        action_id=action.id,
                        task=task.id,
                        annotation=annotation.id,
                        region=region.id,
                        before=before,
                        after=after,
                        state="planned",
                    )
                )
                session.add(edits[-1])
    return any(edit.state == "planned" for edit in edits)


def _undo(workspace: Workspace, action: Action) -> str:
    """Returns what the user should know, if it is not simply done."""
    if not carry_out(workspace.backend, action, undo=True):
        note = "One annotation has a draft, and follows when that is submitted or discarded."
        _move(workspace, action, "undoing", note=note)
        return note
    note = ""
    if action.kind == "promote":
        try:
            _edit_config(workspace, partial(without_label, name=action.name))
        except StudioError as error:
            if error.status != 400:
                raise
            note = "The label stays in the config, because annotators have used it since."
    _move(workspace, action, "undoing", state="undone", note=note, undone_at=time.time())
    return note


def _edit_config(workspace: Workspace, change: Callable[[str], str]) -> None:
    """Only the validate call refuses to drop a label that annotations or drafts still use."""
    studio, project = workspace.backend.studio, workspace.project.studio_id
    old = studio.project(project)["label_config"]
    new = change(old)
    if len(new) < len(old):
        studio.call("POST", f"projects/{project}/validate/", {"label_config": new})
    if new != old:
        studio.update_project(project, label_config=new)
    workspace.update(label_config=new)


def _move(workspace: Workspace, action: Action, expected: str, **values: object) -> None:
    with workspace.backend.store.begin() as session:
        session.execute(update(Action).filter_by(id=action.id, state=expected).values(values))
