"""Verdicts on single mentions: partial labels, which train the model and show as pre-labels."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from sqlalchemy import select

from eventscout.data.corpus import NEW_TYPE, Argument, Document, Event, Pin, Rejection, Source, Span
from ls_backend.backend import Backend
from ls_backend.store.tables import ABSORBING, IN_FORCE, Action, Project, Verdict

UNCONFIRMED_WEIGHT = 0.5
MOST_IDS = 500


def verdicts_by_task(
    backend: Backend,
    project: Project,
    tasks: Collection[int] | None = None,
    *,
    confirmed_only: bool = False,
) -> dict[int, list[Verdict]]:
    """Those in force, newest first. Pins lapse once their cluster has been merged or promoted."""
    standing = Action.project_id == project.id, Action.state.in_(IN_FORCE)
    query = select(Verdict).join(Action).where(*standing).order_by(Verdict.id.desc())
    if confirmed_only:
        query = query.where(Verdict.confirmed)
    if tasks is not None and len(tasks) <= MOST_IDS:
        query = query.where(Verdict.task.in_(tasks))
    result: dict[int, list[Verdict]] = defaultdict(list)
    with backend.store() as session:
        taken = Action.kind.in_(ABSORBING)
        gone = set(session.scalars(select(Action.cluster).where(*standing, taken))) - {None}
        for verdict in session.scalars(query):
            if verdict.cluster not in gone:
                result[verdict.task].append(verdict)
    return dict(result)


def with_verdicts(document: Document, verdicts: Sequence[Verdict]) -> Document:
    """Add partial labels, newest first, wherever annotators have not had their own say."""
    events, rejected, pinned = list(document.events or ()), list(document.rejected), list[Pin]()
    for verdict in _still_in(document.text, verdicts):
        span = Span(start=verdict.start, end=verdict.end)
        weight = 1 if verdict.confirmed else UNCONFIRMED_WEIGHT
        refusals = [r for r in rejected if r.type in (NEW_TYPE, verdict.type)]
        if verdict.cluster is not None:
            if not any(map(span.overlaps, pinned)):
                pinned.append(Pin(start=span.start, end=span.end, cluster=verdict.cluster))
        elif not document.is_complete_for(verdict.type) and not any(
            map(span.overlaps, (*events, *refusals, *document.disputed))
        ):
            fields = {"type": verdict.type, "start": span.start, "end": span.end, "weight": weight}
            if verdict.accepted:
                source = Source.VERDICT if verdict.confirmed else Source.CLUSTER
                arguments = _roles(document.text, verdict)
                events.append(
                    Event.model_validate(fields | {"arguments": arguments, "source": source})
                )
            else:
                rejected.append(Rejection.model_validate(fields))
    if not verdicts:
        return document
    partial = (
        {"events": events, "complete_for": []}
        if document.events is None and (events or rejected)
        else {}
    )
    whole = {} if document.events is None else {"events": events}
    return document.model_copy(update={"rejected": rejected, "pinned": pinned, **whole, **partial})


def overlay(events: Sequence[Event], text: str, verdicts: Sequence[Verdict]) -> list[Event]:
    """Pre-labels with what a person confirmed put in, and what they turned down taken out."""
    for verdict in reversed(_still_in(text, verdicts)):
        own = Event(
            type=verdict.type,
            start=verdict.start,
            end=verdict.end,
            score=1,
            arguments=_roles(text, verdict),
        )
        events = [
            e
            for e in events
            if not e.overlaps(own) or (not verdict.accepted and e.type != own.type)
        ]
        events = [*events, own] if verdict.accepted else events
    return sorted(events, key=lambda event: event.start)


def _still_in(text: str, verdicts: Sequence[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if text[verdict.start : verdict.end] == verdict.words]


def _roles(text: str, verdict: Verdict) -> tuple[Argument, ...]:
    return tuple(
        Argument(role=own["role"], label=own["label"], start=own["start"], end=own["end"])
        for own in verdict.arguments or ()
        if text[own["start"] : own["end"]] == own["words"]
    )
