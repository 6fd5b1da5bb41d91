"""Promotions and merges that annotators ask for in Label Studio, by naming or relabelling spans."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeVar

from sqlalchemy import select

from ls_backend.rounds.mirror import Annotation, Task
from ls_backend.rounds.teaching import IN_FORCE
from ls_backend.rounds.workspace import Workspace
from ls_backend.store.tables import Action, Edit, Verdict
from ls_backend.studio.config import check_name, name_key
from ls_backend.studio.regions import Region
from model.corpus import NEW_TYPE
from model.errors import EventscoutError

log = logging.getLogger(__name__)

MOST_SEEDS = 200
VOTES_TO_MERGE = 3
Item = TypeVar("Item")
Found = tuple[Task, Annotation, Region]


def submitted_regions(workspace: Workspace, tasks: Sequence[Task]) -> Iterator[Found]:
    config = workspace.config
    for task in tasks:
        for annotation in task.submitted:
            for region in annotation.regions(task.text, config):
                yield task, annotation, region


def record_typed_actions(workspace: Workspace, tasks: Sequence[Task]) -> None:
    """Record an action for each name not met before. The first name given to a cluster takes it."""
    ours = Action.project_id == workspace.project.id
    with workspace.backend.store() as session:
        actions = list(session.scalars(select(Action).where(ours)))
        journal = session.execute(
            select(Edit.annotation, Edit.region, Action.name).join(Action).where(ours)
        )
        met = {(annotation, region, name_key(name)) for annotation, region, name in journal}
    met |= {
        (a.source["annotation"], a.source["region"], name_key(a.name)) for a in actions if a.source
    }
    regions = sorted(submitted_regions(workspace, tasks), key=lambda found: found[1].created_at)
    for task, annotation, region in regions:
        if region.typed_name and (annotation.id, region.id, name_key(region.typed_name)) not in met:
            action = _action_for(workspace, region, actions)
            if action is None:
                continue
            action.source = {"task": task.id, "annotation": annotation.id, "region": region.id}
            actions.append(_save(workspace, action))
    for cluster, name in _merge_votes(workspace, [region for *_, region in regions]):
        if all(action.cluster != cluster for action in actions):
            note = "Annotators relabelled most of its spans as this type."
            _save(
                workspace,
                Action(kind="vote", state="applying", name=name, cluster=cluster, note=note),
            )


def _action_for(workspace: Workspace, region: Region, actions: Sequence[Action]) -> Action | None:
    """None if an action in force already covers this name on this span."""
    standing = [action for action in actions if action.state in IN_FORCE]
    same = [a for a in standing if name_key(a.name) == name_key(region.typed_name)]
    if any(a.kind != "name" and a.cluster == region.event.cluster for a in same if a.cluster):
        return None
    label = workspace.config.label_like(region.typed_name)
    coming = next((action.name for action in same if action.state == "applying"), None)
    if (existing := label or coming) and existing != NEW_TYPE:
        return Action(kind="name", state="applying", name=existing)
    try:
        name = check_name(region.typed_name)
    except EventscoutError as error:
        log.warning(
            "Project %d: %r is no type: %s",
            workspace.project.studio_id,
            region.typed_name[:80],
            error,
        )
        return Action(kind="promote", state="refused", name=region.typed_name, note=str(error))
    taken = any(action.cluster == region.event.cluster for action in standing)
    return Action(
        kind="promote", state="applying", name=name, cluster=None if taken else region.event.cluster
    )


def _merge_votes(workspace: Workspace, regions: Sequence[Region]) -> Iterator[tuple[int, str]]:
    """Clusters whose spans annotators have mostly given one seen type."""
    votes: dict[int, Counter[str]] = defaultdict(Counter)
    config = workspace.config
    for region in regions:
        if region.event.cluster is not None:
            votes[region.event.cluster][region.event.type] += 1
    for cluster, own in votes.items():
        name, count = own.most_common(1)[0]
        if name in config.types and count >= max(VOTES_TO_MERGE, 0.75 * own.total()):
            yield cluster, name


def seeds_among(mentions: Sequence[Item]) -> Sequence[Item]:
    """From a cluster's mentions, most central first: an even sample without the outermost tenth."""
    return mentions[: len(mentions) - len(mentions) // 10 : len(mentions) // MOST_SEEDS + 1]


def _save(workspace: Workspace, action: Action) -> Action:
    """Store the action with its cluster's central mentions, which become the type's first examples."""
    mentions = seeds_among(workspace.mentions_of(action.cluster))
    with workspace.backend.store.begin() as session:
        action.project_id = workspace.project.id
        session.add(action)
        session.flush()
        session.add_all(
            Verdict(
                action_id=action.id,
                task=m.task,
                start=m.start,
                end=m.end,
                words=m.words,
                type=action.name,
                confirmed=False,
            )
            for m in mentions
        )
    return action
