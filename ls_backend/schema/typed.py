"""Promotions and merges that annotators ask for in Label Studio, by naming or relabelling spans."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import select

from eventscout.data.corpus import NEW_TYPE, Event
from eventscout.data.names import check_name, name_key
from eventscout.errors import EventscoutError
from ls_backend.project.tasks import Task
from ls_backend.project.workspace import Workspace
from ls_backend.schema.history import CONSUMING, actions_of, label_for
from ls_backend.schema.scope import Found, Selection, claims, scope_of, submitted_regions
from ls_backend.store.tables import IN_FORCE, Action, Edit
from ls_backend.studio.regions import Region
from ls_backend.teaching.verdicts import verdicts_by_task

log = logging.getLogger(__name__)

VOTES_TO_MERGE = 3


def record_typed_actions(workspace: Workspace, tasks: Sequence[Task]) -> None:
    """Record an action for each name not met before. The first name given to a cluster takes it."""
    actions = actions_of(workspace)
    with workspace.backend.store() as session:
        edits = select(Edit.annotation, Edit.region, Action.name, Action.kind).join(Action)
        journal = session.execute(edits.filter_by(project_id=workspace.project.id)).all()
    met = {(row.annotation, row.region, name_key(row.name)) for row in journal}
    met |= {
        (a.source["annotation"], a.source["region"], name_key(a.name)) for a in actions if a.source
    }
    regions = sorted(
        submitted_regions(workspace.config, tasks), key=lambda found: found[1].created_at
    )
    spans = [found for found in regions if found[2].event.type == NEW_TYPE]
    for task, annotation, region in spans:
        if not region.typed_name or (annotation.id, region.id, name_key(region.typed_name)) in met:
            continue
        if not any(claims(a, (task, annotation, region)) for a in actions if a.state in IN_FORCE):
            action = _action_for(workspace, task, region, actions)
            action.source = {"task": task.id, "annotation": annotation.id, "region": region.id}
            actions.append(_save(workspace, action, spans))
    ours = {(row.annotation, row.region) for row in journal if row.kind != "name"}
    theirs = [region for _, annotation, region in regions if (annotation.id, region.id) not in ours]
    for cluster, name in _merge_votes(workspace, theirs):
        if not workspace.project.needs_approval and all(a.cluster != cluster for a in actions):
            _save(
                workspace, Action(kind="vote", state="applying", name=name, cluster=cluster), spans
            )


def _action_for(
    workspace: Workspace, task: Task, region: Region, actions: Sequence[Action]
) -> Action:
    typed = region.typed_name
    if label := label_for(workspace, typed):
        return Action(kind="name", state="applying", name=label)
    try:
        name = check_name(typed)
    except EventscoutError as error:
        log.warning("Project %d: %r is no type: %s", workspace.project.studio_id, typed[:80], error)
        return Action(kind="promote", state="refused", name=typed, note=str(error))
    state = "pending" if workspace.project.needs_approval else "applying"
    cluster = _cluster_now(
        workspace, task, region.event, [a for a in actions if a.state in IN_FORCE]
    )
    return Action(kind="promote", state=state, name=name, cluster=cluster)


def _cluster_now(
    workspace: Workspace, task: Task, event: Event, standing: Sequence[Action]
) -> int | None:
    """A lead may have split, merged or taken the span's cluster while its task was open."""
    cluster = event.cluster
    if any(action.kind in ("split", "move") and action.cluster == cluster for action in standing):
        pins = verdicts_by_task(workspace.backend, workspace.project, [task.id]).get(task.id, [])
        places = [(p.start, p.cluster) for p in pins] + [
            (m.start, m.cluster) for m in workspace.index().of_tasks([task.id])
        ]
        cluster = next((own for start, own in places if own and start == event.start), None)
    for action in standing:
        if action.kind in CONSUMING and action.cluster == cluster:
            cluster = action.target
    return cluster


def _merge_votes(workspace: Workspace, regions: Sequence[Region]) -> Iterator[tuple[int, str]]:
    """Clusters whose spans annotators have mostly given one seen type."""
    votes: dict[int, Counter[str]] = defaultdict(Counter)
    types = workspace.config.types
    for region in regions:
        if region.event.cluster is not None:
            votes[region.event.cluster][region.event.type] += 1
    for cluster, own in votes.items():
        name, count = own.most_common(1)[0]
        if name in types and count >= max(VOTES_TO_MERGE, 0.75 * own.total()):
            yield cluster, name


def _save(workspace: Workspace, action: Action, spans: Sequence[Found]) -> Action:
    """Store the action with its cluster's central mentions, as the type's first examples."""
    index = workspace.index()
    selection = Selection(index.of_cluster(action.cluster) if action.cluster else [])
    action.scope = scope_of(selection, action.cluster, index, spans)
    action.cluster_name = next((c.name for c in index.clusters() if c.id == action.cluster), "")
    with workspace.backend.store.begin() as session:
        action.project_id = workspace.project.id
        session.add(action)
        session.flush()
        for verdict in selection.verdicts(action.name):
            verdict.action_id = action.id
            session.add(verdict)
    return action
