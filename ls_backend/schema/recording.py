"""Recording a confirmed plan, unless somebody else's decision has overtaken it."""

from sqlalchemy import func, select

from eventscout.errors import EventscoutError
from ls_backend.project.workspace import Workspace
from ls_backend.schema.history import CONSUMING, describe, standing_actions, start_round_now
from ls_backend.schema.plans import Plan
from ls_backend.store.tables import Action, ClusterRecord, Edit, Verdict


class Conflict(EventscoutError):
    """Somebody else got there first."""


def check_unchallenged(workspace: Workspace, action: Action, last_seen: int) -> None:
    """`last_seen` is the newest action that there was when the person opened the page."""
    ours = {action.cluster, action.target} - {None}
    for other in standing_actions(workspace):
        gone = other.kind in CONSUMING and other.cluster in ours
        if gone or (other.id > last_seen and ours & {other.cluster, other.target}):
            raise Conflict(f"Somebody got there first: {describe(other)}. Nothing was changed.")
        if other.id > last_seen and not ours and other.name == action.name:
            raise Conflict(
                f"This list has changed since you opened it: {describe(other)}. "
                "Nothing was changed."
            )


def record(workspace: Workspace, plan: Plan, last_seen: int) -> Action:
    action, project = plan.action, workspace.project.id
    with workspace.decision_lock:
        check_unchallenged(workspace, action, last_seen)
        with workspace.backend.store.begin() as session:
            if action.kind == "split":
                highest = session.scalar(
                    select(func.max(ClusterRecord.id)).filter_by(project_id=project)
                )
                action.target = (highest or 0) + 1
                session.add(
                    ClusterRecord(
                        project_id=project, id=action.target, last_round=0, description={}
                    )
                )
            action.project_id = project
            session.add(action)
            session.flush()
            rows: list[Verdict | Edit] = [*plan.verdicts, *plan.edits]
            for row in rows:
                row.action_id = action.id
                if isinstance(row, Verdict) and row.cluster == 0:
                    row.cluster = action.target
                session.add(row)
    start_round_now(workspace)
    return action
