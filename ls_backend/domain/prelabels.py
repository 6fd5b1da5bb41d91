"""The model's events as annotators get them: under the present names, and with notes."""

from collections.abc import Mapping, Sequence

from eventscout.data.cluster import Cluster
from eventscout.data.corpus import NEW_TYPE, Event
from eventscout.data.names import LONGEST_NAME
from ls_backend.domain.meaning import verdict_event
from ls_backend.domain.results import CLUSTER_NOTE
from ls_backend.domain.state import ProjectState

RELOAD_HINT_SECONDS = 86400
REFUSALS_SHOWN = 2


def revised(
    events: Sequence[Event], *, task: int, text: str, state: ProjectState, names: Mapping[str, str]
) -> list[Event]:
    """With what a person confirmed put in, and what they turned down or dismissed taken out.

    `names` has the present name of each of the model's types. The events keep the model's.
    """
    models = {name: own for own, name in names.items()}
    events = [event for event in events if event.cluster not in state.dismissed]
    for name, verdict in reversed(state.verdicts.get(task, ())):
        if verdict.confirmed and verdict.is_in(text):
            own = verdict_event(models.get(name, name), verdict, text).model_copy(
                update={"score": 1}
            )
            events = [
                e
                for e in events
                if not e.overlaps(own) or (not verdict.accepted and e.type != own.type)
            ]
            events += [own] * verdict.accepted
    return sorted(events, key=lambda event: event.start)


def renamed(events: Sequence[Event], state: ProjectState, names: Mapping[str, str]) -> list[Event]:
    """Without those of a type that has gone since the round."""
    return [
        event.model_copy(
            update={"type": name, "cluster": event.cluster and state.successor(event.cluster)}
        )
        for event in events
        if (name := names.get(event.type, event.type)) in state.types or event.type == NEW_TYPE
    ]


def notes_for(
    clusters: Sequence[Cluster], state: ProjectState, now: float
) -> dict[int | str, list[str]]:
    """By cluster or type. Label Studio shows one in its Info panel when a span is selected."""
    refusals = [
        f"\nThe name “{own.name[:LONGEST_NAME]}” was refused. {own.note}"
        for own in state.decisions
        if own.status == "refused" and own.source and own.made_at > now - RELOAD_HINT_SECONDS
    ]
    notes: dict[int | str, list[str]] = {
        own.id: [
            f"{CLUSTER_NOTE}{own.id} ({own.size} mentions): {own.name}\n"
            + ", ".join(list(own.triggers)[:6])
            + "".join(refusals[-REFUSALS_SHOWN:])
        ]
        for own in clusters
        if own.shown or own.id in state.shaped
    }
    for name, seen in state.types.items():
        if seen.since > now - RELOAD_HINT_SECONDS:
            notes[name] = [f"{name} is a new label. If it has no button yet, reload the page."]
    return notes
