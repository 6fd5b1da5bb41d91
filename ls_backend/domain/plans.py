"""A lead's choices in the workbench, as decisions."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from eventscout.data.cluster import Cluster
from eventscout.data.corpus import Mention
from eventscout.data.formats.label_studio.regions import Json
from eventscout.data.names import check_name, name_key
from eventscout.data.schema import EventType
from eventscout.errors import EventscoutError
from ls_backend.domain.config_changes import questions
from ls_backend.domain.decisions import (
    Addition,
    AddSpans,
    Decision,
    Dismiss,
    Join,
    Merge,
    Move,
    Promote,
    RemoveType,
    Rename,
    Review,
    RollBack,
    Scope,
    Split,
    Verdict,
)
from ls_backend.domain.label_config.parsing import Config
from ls_backend.domain.records import Records
from ls_backend.domain.selection import Selection
from ls_backend.domain.state import ProjectState
from ls_backend.domain.tasks import Task
from ls_backend.phrasing import count


class Plan(NamedTuple):
    decision: Decision
    button: str
    remarks: Sequence[str] = ()
    """What it means besides its `Effect`."""


def check_type_name(typed: str, config: Config) -> str:
    name = check_name(typed)
    if name_key(name) in map(name_key, config.roles):
        raise EventscoutError(f"“{name}” is a role in this project: give the type another name.")
    return name


def plan_adoption(
    records: Records,
    typed: str,
    cluster: Cluster | None,
    selection: Selection,
    scope: Scope,
    examples: Sequence[str] = (),
) -> Plan:
    """A promotion, or a merge if the project has a type of that name."""
    if not selection.kept:
        raise EventscoutError("Tick at least one mention.")
    fields: Json = {"verdicts": selection.verdicts(), "scope": scope, **_about(cluster)}
    shown = "Those that you saw show as pre-labels wherever the task is still open."
    if like := records.state.type_like(typed):
        button = "Merge" if cluster else "Add to the type"
        return Plan(Merge(type=like.id, name=like.name, **fields), button, [shown])
    older = (
        "Tasks submitted earlier do not count against the type. Those that probably hold it are "
        "listed for you to confirm."
    )
    name = check_type_name(typed, records.config)
    promotion = Promote(
        name=name, description=EventType(name=name, examples=tuple(examples)), **fields
    )
    drafted = [f"Its examples, which you can edit later: {' · '.join(examples)}"] * bool(examples)
    return Plan(promotion, "Promote" if cluster else "Make the type", [shown, older, *drafted])


def plan_join(
    cluster: Cluster, selection: Selection, target: Cluster, theirs: Sequence[Mention]
) -> Plan:
    if not selection.kept or target.id == cluster.id:
        raise EventscoutError("Tick at least one mention, and choose another cluster.")
    pins = selection.pins(selection.kept, target.id) + selection.pins(theirs, target.id)
    fields: Json = {
        **_about(cluster),
        "name": target.name,
        "pins": pins + selection.pins(selection.dropped, cluster.id),
    }
    joining = (
        f"{count(len(selection.kept), 'mention')} will join the {len(theirs):,} of "
        f"“{target.name}”, and stay with them in every later round."
    )
    if not selection.dropped:
        return Plan(Join(target=target.id, **fields), "Merge", [joining])
    staying = (
        f"{count(len(selection.dropped), 'unticked mention')} will stay behind as “{cluster.name}”."
    )
    return Plan(Move(**fields), "Move", [joining, staying])


def plan_split(cluster: Cluster, selection: Selection, new_cluster: int) -> Plan:
    if not selection.kept or not selection.dropped:
        raise EventscoutError(
            "To split, untick the lines or triggers that should leave, and keep some ticked."
        )
    pins = selection.pins(selection.kept, cluster.id) + selection.pins(
        selection.dropped, new_cluster
    )
    remarks = [
        f"{count(len(selection.dropped), 'unticked mention')} will become a cluster of their own.",
        f"The other {len(selection.kept):,} stay as “{cluster.name}”.",
        "The two never merge again by themselves.",
        "Annotators are asked about the best few clusters only, so either part may "
        "lose its New type pre-labels.",
    ]
    return Plan(Split(pins=pins, **_about(cluster)), "Split", remarks)


def plan_dismissal(cluster: Cluster, selection: Selection) -> Plan:
    everything = [*selection.kept, *selection.dropped]
    remarks = [
        f"The whole cluster, {count(len(everything), 'mention')}, will no longer be proposed "
        "here or pre-labelled in Label Studio.",
        "Its words can still be learnt as any seen type.",
    ]
    return Plan(
        Dismiss(pins=selection.pins(everything, cluster.id), **_about(cluster)), "Dismiss", remarks
    )


def plan_additions(
    state: ProjectState, name: str, selection: Selection, tasks: Mapping[int, Task]
) -> Plan:
    """Confirmed spans go to each task's ground truth, or else to its first annotation."""
    if name not in state.types or not (selection.kept or selection.dropped):
        raise EventscoutError(f"There is nothing left to add for “{name}”.")
    additions = tuple(
        Addition.of(
            mention, annotation=min(task.submitted, key=lambda a: (not a.ground_truth, a.id)).id
        )
        for mention in selection.kept
        if (task := tasks.get(mention.document)) and task.submitted
    )
    refusals = tuple(Verdict.of(m, accepted=False, confirmed=True) for m in selection.dropped)
    decision = AddSpans(
        type=state.types[name].id, name=name, additions=additions, verdicts=refusals
    )
    return Plan(decision, "Add spans")


def plan_review(state: ProjectState, name: str, verdicts: Sequence[Verdict]) -> Plan:
    if name not in state.types or not verdicts:
        raise EventscoutError(f"There is nothing left to review for “{name}”.")
    rejected = count(sum(not own.accepted for own in verdicts), "rejected projection")
    remark = (
        f"The accepted show as pre-labels, and their tasks stay open. {rejected} will not return."
    )
    decision = Review(type=state.types[name].id, name=name, verdicts=tuple(verdicts))
    return Plan(decision, "Save the review", [remark])


def plan_rollback(state: ProjectState, number: int, newest: int, known: Collection[str]) -> Plan:
    """`known` are the types that the round has, by their present names."""
    remarks = [
        f"Pre-labels and proposed clusters will come from round {number}.",
        "Later rounds will not be published until you press Retrain, or the types change.",
    ]
    for name in (name for name in state.types if name not in known):
        confirmed = {
            (v.task, v.start)
            for own in state.verdicts.values()
            for its, v in own
            if its == name and v.accepted and v.confirmed
        }
        remarks.append(
            f"That round does not know {name}, and will not find it."
            + f" Only the {count(len(confirmed), 'mention')} confirmed here will be pre-labelled."
            * bool(confirmed)
        )
    return Plan(RollBack(round=number, newest=newest), "Roll back", remarks)


def plan_answer(state: ProjectState, old: str, new: str) -> Plan:
    """To the question whether a label that left the config was renamed. No `new` name says no."""
    own = state.type_named(old)
    if own is None or old not in questions(state) or new not in ("", *questions(state)[old]):
        raise EventscoutError("That question has been answered.")
    if not new:
        return Plan(RemoveType(type=own.id, name=old), "It was removed")
    remark = f"All that was learnt and decided for “{old}” will count for “{new}”."
    return Plan(Rename(type=own.id, name=new, old_name=old), "It was renamed", [remark])


def _about(cluster: Cluster | None) -> Json:
    return {"cluster": cluster.id, "cluster_name": cluster.name} if cluster else {}
