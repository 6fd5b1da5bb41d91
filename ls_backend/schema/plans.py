"""A lead's decisions. Each is planned, shown in words, and only then recorded."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from eventscout.data.cluster import Cluster
from eventscout.data.corpus import NEW_TYPE, Event, Mention
from eventscout.data.names import check_name
from eventscout.errors import EventscoutError
from ls_backend.phrasing import count
from ls_backend.project.tasks import Task
from ls_backend.project.workspace import Workspace
from ls_backend.rounds.projections import Projection
from ls_backend.schema.history import (
    label_for,
)
from ls_backend.schema.journal import items_of, relabelled
from ls_backend.schema.scope import Selection, claims, open_spans, scope_of, verdict
from ls_backend.store.tables import Action, Edit, Verdict
from ls_backend.studio.config import Config
from ls_backend.studio.regions import span_result


@dataclass
class Plan:
    action: Action
    changes: list[str]
    verdicts: list[Verdict] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)


def plan_promotion(
    workspace: Workspace, cluster: Cluster | None, selection: Selection, typed: str
) -> Plan:
    name = check_name(typed)
    if label := label_for(workspace, name):
        plan = _adoption(workspace, "merge", cluster, selection, label)
        plan.changes.insert(0, f"“{label}” is already a type, so no label is added.")
    else:
        plan = _adoption(workspace, "promote", cluster, selection, name)
        plan.changes.insert(0, f"The label “{name}” joins the labelling config.")
        plan.changes.append(
            "Tasks submitted earlier do not count against the type. Those that probably hold "
            "it are listed for you to confirm."
        )
    return plan


def plan_merge(workspace: Workspace, cluster: Cluster, selection: Selection, name: str) -> Plan:
    if name not in workspace.config.types:
        raise EventscoutError(f"The project has no type “{name}”: choose one from the list.")
    return _adoption(workspace, "merge", cluster, selection, name)


def _adoption(
    workspace: Workspace, kind: str, cluster: Cluster | None, selection: Selection, name: str
) -> Plan:
    if not selection.kept:
        raise EventscoutError("Tick at least one mention.")
    spans = open_spans(
        workspace.config, workspace.mirror.using(workspace.config.stored(NEW_TYPE) or NEW_TYPE)
    )
    action = _action(kind, name, cluster)
    action.scope = scope_of(selection, action.cluster, workspace.index(), spans)
    seen = sum(mention.key in selection.seen for mention in selection.kept)
    changes = [
        (
            f"{count(len(selection.kept), 'mention')} will teach “{name}”. The {seen:,} that you "
            "saw count in full, and show as pre-labels wherever the task is still open."
        ),
        (
            f"{count(sum(claims(action, found) for found in spans), 'New type span')} in "
            "submitted tasks will be relabelled."
        ),
    ]
    if selection.dropped:
        changes.append(
            f"{count(len(selection.dropped), 'unticked mention')} will teach what “{name}” is not."
        )
    return Plan(action, changes, selection.verdicts(name))


def plan_join(
    cluster: Cluster, selection: Selection, target: Cluster, theirs: Sequence[Mention]
) -> Plan:
    if not selection.kept or target.id == cluster.id:
        raise EventscoutError("Tick at least one mention, and choose another cluster.")
    changes = [
        (
            f"{count(len(selection.kept), 'mention')} will join the {len(theirs):,} of "
            f"“{target.name}”, and stay with them in every later round."
        ),
        "Their pre-labels will show that cluster's summary. No annotation changes.",
    ]
    if selection.dropped:
        changes.append(
            f"{count(len(selection.dropped), 'unticked mention')} will stay behind as "
            f"“{cluster.name}”."
        )
    pins = selection.pins(selection.kept, target.id) + selection.pins(theirs, target.id)
    kind = "move" if selection.dropped else "join"
    action = _action(kind, target.name, cluster, target=target.id)
    return Plan(action, changes, pins + selection.pins(selection.dropped, cluster.id))


def plan_split(cluster: Cluster, selection: Selection) -> Plan:
    if not selection.kept or not selection.dropped:
        raise EventscoutError(
            "To split, untick the lines or triggers that should leave, and keep some ticked."
        )
    changes = [
        f"{count(len(selection.dropped), 'unticked mention')} will become a cluster of their own.",
        (
            f"The other {len(selection.kept):,} stay as “{cluster.name}”. The two never merge "
            "again by themselves."
        ),
        "Pre-labels will show the new clusters' summaries. No annotation changes.",
    ]
    # `record` gives the new cluster its id, in place of this 0.
    pins = selection.pins(selection.kept, cluster.id) + selection.pins(selection.dropped, 0)
    return Plan(_action("split", "", cluster), changes, pins)


def plan_dismissal(cluster: Cluster, selection: Selection) -> Plan:
    everything = [*selection.kept, *selection.dropped]
    changes = [
        (
            f"The whole cluster, {count(len(everything), 'mention')}, will no longer be proposed "
            "here or pre-labelled in Label Studio."
        ),
        "Its words can still be learnt as any seen type. No annotation changes.",
    ]
    return Plan(_action("dismiss", "", cluster), changes, selection.pins(everything, cluster.id))


def plan_additions(workspace: Workspace, name: str, selection: Selection) -> Plan:
    """Add confirmed spans to each task's ground truth, or else to its first annotation."""
    config, edits = workspace.config, []
    if name not in config.types or not (selection.kept or selection.dropped):
        raise EventscoutError(f"There is nothing left to add for “{name}”.")
    tasks = {task.id: task for task in workspace.mirror.tasks(m.document for m in selection.kept)}
    for mention in selection.kept:
        task = tasks.get(mention.document)
        if task and task.submitted and task.text[mention.start : mention.end] == mention.words:
            edits.append(
                _addition(task, Event(type=name, start=mention.start, end=mention.end), config)
            )
    changes = [
        f"{count(len(edits), 'span')} labelled “{name}” will be added to submitted annotations."
    ]
    if selection.dropped:
        changes.append(
            f"{count(len(selection.dropped), 'unticked mention')} will teach what “{name}” is "
            "not, and leave this list."
        )
    refusals = [verdict(m, name, accepted=False, confirmed=True) for m in selection.dropped]
    return Plan(
        _action("add", name, None, scope={"spans": [m.key for m in selection.kept]}),
        changes,
        refusals,
        edits,
    )


def plan_review(
    workspace: Workspace, name: str, accepted: Sequence[Projection], rejected: Sequence[Projection]
) -> Plan:
    if name not in workspace.config.types or not (accepted or rejected):
        raise EventscoutError(f"There is nothing left to review for “{name}”.")
    texts = workspace.mirror.texts(own.task for own in accepted)
    verdicts = [verdict(own.mention, name, accepted=False, confirmed=True) for own in rejected]
    for own in accepted:
        verdicts.append(verdict(own.mention, name, confirmed=True))
        verdicts[-1].arguments = [
            argument.model_dump() | {"words": texts[own.task][argument.start : argument.end]}
            for argument in own.event.arguments
        ]
    changes = [
        f"{count(len(accepted), 'projection')} will teach “{name}”, and show as pre-labels.",
        f"{count(len(rejected), 'rejected projection')} will teach what it is not, and not return.",
        "No annotation changes, and the tasks stay open.",
    ]
    return Plan(_action("review", name, None), changes, verdicts)


def _addition(task: Task, event: Event, config: Config) -> Edit:
    """Where the annotation has a `New type` span already, that span takes the label."""
    annotation = min(task.submitted, key=lambda own: (not own.ground_truth, own.id))
    region, before = f"added{event.start}-{event.end}", []
    after = [span_result(event, task.text, config) | {"id": region}]
    for own in annotation.regions(task.text, config):
        if (
            own.event.type == NEW_TYPE
            and own.event.overlaps(event)
            and (items := items_of(annotation.result, own.id))
        ):
            labels = config.stored(NEW_TYPE) or NEW_TYPE, config.stored(event.type) or event.type
            region, before, after = own.id, items, relabelled(items, config.control, *labels)
    return Edit(
        task=task.id,
        annotation=annotation.id,
        region=region,
        before=before,
        after=after,
        state="planned",
    )


def _action(kind: str, name: str, cluster: Cluster | None, **fields: object) -> Action:
    about = {"cluster": cluster.id, "cluster_name": cluster.name} if cluster else {}
    return Action(
        **{"kind": kind, "state": "applying", "name": name, "source": {}, **about, **fields}
    )
