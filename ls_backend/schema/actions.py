"""Bringing Label Studio into line with the recorded actions. Every step can safely run twice."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial

from sqlalchemy import select

from eventscout.data.corpus import NEW_TYPE
from eventscout.data.names import name_key
from eventscout.errors import EventscoutError
from ls_backend.backend import Backend
from ls_backend.jobs.queue import request_round
from ls_backend.project.tasks import Task
from ls_backend.project.workspace import Workspace
from ls_backend.schema.history import LABELLING, actions_of, move, request_undo, standing_actions
from ls_backend.schema.journal import carry_out, items_of, relabelled
from ls_backend.schema.scope import Found, claims, open_spans
from ls_backend.store.tables import IN_FORCE, Action, Edit
from ls_backend.studio.client import StudioError
from ls_backend.studio.config_edits import with_label, without_label

log = logging.getLogger(__name__)


def settle_actions(workspace: Workspace, tasks: Sequence[Task]) -> bool:
    """Whether anything in Label Studio may have changed."""
    actions, changed = actions_of(workspace), False
    for action in reversed(actions):
        if action.state == "undoing":
            _undo(workspace, action)
            changed = True
    spans = open_spans(workspace.config, tasks)
    for action in actions:
        if action.state == "applying" and action.kind == "promote":
            _add_type(workspace, action)
        # Pages that were open before a promotion go on submitting its spans as `New type`.
        if action.state in IN_FORCE and _plan_relabelling(workspace, action, spans):
            carry_out(workspace.backend, action)
            changed = True
        if action.state == "applying":
            move(workspace, action, ("applying",), state="applied")
            changed = True
    return changed


def undo_now(backend: Backend, studio_id: int, name: str) -> str:
    """Undo a type's promotion, and the steps that rest on it. Says what came of it."""
    workspace = Workspace.of(backend, backend.studio.project(studio_id))
    with workspace.lock:
        promotions = [action for action in standing_actions(workspace) if action.kind == "promote"]
        chosen = next((a for a in promotions if name_key(a.name) == name_key(name)), None)
        if chosen is None:
            names = ", ".join(sorted({action.name for action in promotions})) or "none"
            raise EventscoutError(f"No promotion of {name!r} stands. Promoted types: {names}.")
        notes = {_undo(workspace, action) for action in request_undo(workspace, chosen)}
    request_round(backend.store, studio_id)
    return " ".join([f"Undoing {chosen.name}:", *(sorted(filter(None, notes)) or ["done."])])


def _add_type(workspace: Workspace, action: Action) -> None:
    """Label Studio takes no config while annotations use a tag that it lacks. Rounds must go on."""
    try:
        _edit_config(workspace, partial(with_label, name=action.name))
        log.info("Project %d: added the type %s", workspace.project.studio_id, action.name)
    except StudioError as error:
        if error.status != 400:
            raise
        log.error("Project %d: %s", workspace.project.studio_id, error)
        move(workspace, action, ("applying",), state="refused", note=str(error))


def _plan_relabelling(workspace: Workspace, action: Action, spans: Sequence[Found]) -> bool:
    """Journal the spans that the action claims. Whether any of its edits is waiting to be made."""
    config = workspace.config
    old, new = config.stored(NEW_TYPE) or NEW_TYPE, config.stored(action.name)
    if new is None:
        return False
    with workspace.backend.store.begin() as session:
        edits = list(session.scalars(select(Edit).filter_by(action_id=action.id)))
        # A span that returns to `New type` after we relabelled it is somebody's newer edit.
        touched = {(edit.annotation, edit.region) for edit in edits}
        for task, annotation, region in filter(partial(claims, action), spans):
            before = items_of(annotation.result, region.id)  # Empty for an import that has no ids.
            if before and (annotation.id, region.id) not in touched:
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
        move(workspace, action, ("undoing",), note=note)
        return note
    note = ""
    others = [
        a for a in standing_actions(workspace) if a.kind in LABELLING and a.name == action.name
    ]
    if action.kind == "promote" and not others:
        try:
            _edit_config(workspace, partial(without_label, name=action.name))
        except StudioError as error:
            if error.status != 400:
                raise
            note = "The label stays in the config, because annotators have used it since."
    move(workspace, action, ("undoing",), state="undone", note=note, undone_at=time.time())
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
