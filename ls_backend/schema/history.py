"""The recorded actions: what each did, and taking one back or deciding on one that waits."""

from collections.abc import Sequence

from sqlalchemy import select, update

from eventscout.data.names import name_key
from eventscout.errors import EventscoutError
from ls_backend.jobs.queue import cancel_round, request_round
from ls_backend.project.workspace import Workspace
from ls_backend.store.tables import ABSORBING, IN_FORCE, Action, Verdict

CONSUMING = (*ABSORBING, "dismiss")
"""The kinds of action after which a cluster is no longer proposed."""

LABELLING = ("promote", "merge", "vote", "name", "add", "review")
"""The kinds whose `name` is a label."""

_SENTENCES = {
    "promote": "{source}{will} promoted as “{name}”",
    "merge": "{source}{will} merged into the type “{name}”",
    "vote": "{source}{will} merged into the type “{name}” by annotators' relabelling",
    "name": "A span was named “{name}”",
    "join": "{source}{will} merged into the cluster “{name}”",
    "move": "Part of {source}{will} moved to the cluster “{name}”",
    "split": "{source}{will} split in two",
    "dismiss": "{source}{will} dismissed",
    "add": "Older tasks{will} reviewed for “{name}”",
    "review": "Projections of “{name}”{will} reviewed",
    "rollback": "Pre-labels rolled back to round {name}",
}


def describe(action: Action, *, planned: bool = False) -> str:
    source = (
        f"Cluster {action.cluster}"
        if action.cluster
        else "A span"
        if action.source
        else "A selection"
    )
    if action.cluster_name:
        source += f" (“{action.cluster_name}”)"
    return _SENTENCES[action.kind].format(
        source=source, name=action.name, will=" will be" if planned else ""
    )


def actions_of(workspace: Workspace) -> list[Action]:
    """Oldest first."""
    with workspace.backend.store() as session:
        query = select(Action).filter_by(project_id=workspace.project.id).order_by(Action.id)
        return list(session.scalars(query))


def standing_actions(workspace: Workspace) -> list[Action]:
    return [action for action in actions_of(workspace) if action.state in IN_FORCE]


def consumed_clusters(standing: Sequence[Action]) -> dict[int | None, Action]:
    """The clusters that are no longer proposed, each with the action that took it."""
    return {a.cluster: a for a in reversed(standing) if a.cluster and a.kind in CONSUMING}


def label_for(workspace: Workspace, typed: str) -> str | None:
    """The type, present or on its way, that equals a name but for case or spacing."""
    coming = [
        a.name for a in standing_actions(workspace) if a.kind == "promote" and a.state == "applying"
    ]
    return next(
        (n for n in (*workspace.config.types, *coming) if name_key(n) == name_key(typed)), None
    )


def move(workspace: Workspace, action: Action, expected: tuple[str, ...], **values: object) -> bool:
    """Change an action, unless somebody has just moved it out of the expected states."""
    with workspace.backend.store.begin() as session:
        query = update(Action).filter_by(id=action.id).where(Action.state.in_(expected))
        return session.scalar(query.values(values).returning(Action.id)) is not None


def start_round_now(workspace: Workspace) -> None:
    """A round that began before a decision is out of date, so it gives way."""
    cancel_round(workspace.backend.store, workspace.project.studio_id, waiting_too=False)
    request_round(workspace.backend.store, workspace.project.studio_id, delay=0)


def undone_with(workspace: Workspace, action: Action) -> list[Action]:
    """The action, and the later ones that rest on the label that it added. Newest first."""
    later = [
        other
        for other in standing_actions(workspace)
        if action.kind == "promote"
        and other.id > action.id
        and other.kind in LABELLING
        and name_key(other.name) == name_key(action.name)
    ]
    return [*reversed(later), action]


def request_undo(workspace: Workspace, action: Action) -> list[Action]:
    with workspace.decision_lock:
        chosen = undone_with(workspace, action)
        if not move(workspace, action, IN_FORCE, state="undoing"):
            raise EventscoutError("That has already been undone.")
        for other in chosen[:-1]:
            move(workspace, other, IN_FORCE, state="undoing")
    if action.kind == "rollback" and workspace.project.published == int(action.name):
        workspace.update(held=None)
        if action.target and workspace.index(action.target).exists:
            workspace.update(published=action.target)
    return chosen


def decide(workspace: Workspace, action: Action, *, approved: bool) -> None:
    """On a promotion that was typed in Label Studio and waits for a lead."""
    with workspace.decision_lock:
        gone = consumed_clusters(standing_actions(workspace))
        if approved and (rival := gone.get(action.cluster)):
            raise EventscoutError(f"Its cluster is gone: {describe(rival)}. Decline this request.")
        label = label_for(workspace, action.name)
        changes = {"kind": "merge", "name": label} if label else {}
        if not move(
            workspace, action, ("pending",), state="applying" if approved else "declined", **changes
        ):
            raise EventscoutError("Somebody has already decided on that request.")
        with workspace.backend.store.begin() as session:
            session.execute(
                update(Verdict).filter_by(action_id=action.id).values(type=label or action.name)
            )
    start_round_now(workspace)


def roll_back(workspace: Workspace, number: int) -> None:
    """Serve an earlier round, and hold it until somebody retrains or the types change."""
    project = workspace.project
    with workspace.decision_lock:
        if number == project.published or not workspace.index(number).exists:
            raise EventscoutError(f"Round {number} is already published, or is no longer kept.")
        with workspace.backend.store.begin() as session:
            session.add(
                Action(
                    project_id=project.id,
                    kind="rollback",
                    state="applied",
                    name=str(number),
                    target=project.published,
                )
            )
        workspace.update(published=number, held=workspace.config.types)
    start_round_now(workspace)
