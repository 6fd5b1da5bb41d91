"""Taking a decision back, answering a request, and noticing when somebody else was first."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from eventscout.data.names import name_key
from eventscout.data.schema import EventType
from eventscout.errors import EventscoutError
from ls_backend.domain.decisions import Decision, Describe, Merge, NameSpan
from ls_backend.domain.label_config.schema import schema_of
from ls_backend.domain.records import Records
from ls_backend.domain.state import ProjectState

WAITS_FOR_DRAFT, LABEL_IN_USE = PASSING_NOTES = (
    "An annotation has a draft, and follows when that is submitted or discarded.",
    "The label stays in the config while a draft or an annotation uses it.",
)


class Conflict(EventscoutError):
    """Somebody else got there first."""


def undone_with(state: ProjectState, decision: Decision) -> list[Decision]:
    """The decision, and the later ones that rest on the type that it made."""
    later = state.decisions[decision.number :]
    return [
        decision,
        *(own for own in later if own.stands and decision.number in (own.type, own.other)),
    ]


def undoing(state: ProjectState, number: int, now: float) -> list[Decision]:
    decision = state.decisions[number - 1]
    if not (decision.stands and decision.can_undo):
        raise EventscoutError("That has already been undone, or cannot be.")
    changes = [
        own.but(status="undone", undone_at=now, settled_at=None, note="")
        for own in undone_with(state, decision)
    ]
    after = state.after(*changes)
    names = Counter(name_key(own.name) for own in after.by_id.values() if own.fate == "present")
    for name in after.types:
        if names[name_key(name)] > sum(name_key(own) == name_key(name) for own in state.types) > 0:
            raise EventscoutError(f"Another type is now called “{name}”: rename that one first.")
    return changes


def answering(state: ProjectState, number: int, *, approved: bool, now: float) -> list[Decision]:
    """To decline a new name for a type is to keep its old one."""
    request = state.decisions[number - 1]
    if request.status != "pending":
        raise EventscoutError("Somebody has already decided on that request.")
    if approved and (rival := state.taken.get(request.cluster or 0)):
        raise EventscoutError(f"Its cluster is gone: {rival.describe()}. Decline this request.")
    closed = request.but(status="approved" if approved else "declined")
    fresh = request.but(number=0, status="standing", made_at=now, settled_at=None)
    like, about = state.type_like(request.name), state.by_id.get(request.type or 0)
    if approved and like:
        fields = dict(fresh) | {
            "kind": "merge",
            "type": like.id,
            "name": like.name,
            "description": None,
        }
        return [closed, Merge.model_validate(fields)]
    if about and about.fate != "present":
        if approved:
            raise EventscoutError(f"The type “{about.name}” is gone. Decline this request.")
    elif about and not approved:
        return [
            closed,
            NameSpan(type=about.id, name=about.name, source=request.source, made_at=now),
        ]
    return [closed, fresh] if approved else [closed]


def check_unchallenged(state: ProjectState, decision: Decision, last_seen: int) -> None:
    """`last_seen` is the newest decision that there was when the person opened the page."""
    newer = [own for own in state.decisions[last_seen:] if own.stands]
    rivals = [state.taken[cluster] for cluster in decision.clusters & state.taken.keys()]
    rivals += (own for own in newer if own.clusters & decision.clusters)
    if rivals:
        raise Conflict(f"Somebody got there first: {rivals[0].describe()}. Nothing was changed.")
    for own in newer:
        if own.changes_labels and {own.type, own.other} & {decision.type, decision.other} - {None}:
            raise Conflict(f"Somebody got there first: {own.describe()}. Nothing was changed.")
        if (
            decision.name
            and own.name == decision.name
            and (own.changes_labels or not decision.clusters)
        ):
            raise Conflict(
                f"This has changed since you opened it: {own.describe()}. Nothing was changed."
            )


def settling(
    state: ProjectState,
    carried_out: ProjectState,
    unfinished: Collection[int],
    notes: Mapping[int, str],
    now: float,
) -> list[Decision]:
    """Marks what Label Studio has been brought into line with, unless it has changed meanwhile."""
    result = []
    for own, then in zip(state.decisions, carried_out.decisions, strict=False):
        if own.status == then.status and own.status in ("standing", "undone"):
            is_due = own.settled_at is None and own.number not in unfinished
            is_due &= own.stands or own.number not in notes
            note = notes.get(own.number, "" if own.note in PASSING_NOTES else own.note)
            if is_due or note != own.note:
                result.append(own.but(note=note, settled_at=now if is_due else own.settled_at))
    return result


def drafted_examples(state: ProjectState) -> set[str]:
    """Those that are passages of tasks."""
    drafts = (
        d.description
        for d in state.decisions
        if d.makes_type and (d.verdicts or d.source or d.other)
    )
    return {own for draft in drafts if draft for own in draft.examples}


def quoting_examples(state: ProjectState, texts: str) -> set[str]:
    """The examples that we drafted from these texts."""
    plain = " ".join(texts.replace("[", "(").replace("]", ")").split())
    return {
        own for own in drafted_examples(state) if re.sub(r"[\[\]]", "", own).strip("… ") in plain
    }


def forgetting(
    records: Records, tasks: Collection[int], examples: Collection[str], now: float
) -> ProjectState:
    """With no word of these tasks, and with the examples on their way out of the config."""

    def without(own: EventType | None) -> EventType | None:
        return own and own.model_copy(
            update={"examples": tuple(e for e in own.examples if e not in examples)}
        )

    decisions = [own.without(tasks) for own in records.state.decisions]
    if examples:
        decisions = [
            d.but(description=without(d.description), old_description=without(d.old_description))
            for d in decisions
        ]
        decisions += (
            Describe(
                type=records.state.types[own.name].id,
                name=own.name,
                description=without(own),
                made_at=now,
                note="An example was from a task that has gone.",
            )
            for own in schema_of(records.config, records.state.types).types
            if without(own) != own
        )
    return records.state.after(*decisions)
