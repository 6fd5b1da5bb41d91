"""One document from a task's annotations. Ground truth wins; otherwise agreement counts."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from eventscout.data.corpus import NEW_TYPE, Document, Event, Rejection, Span


@dataclass(frozen=True)
class Opinion:
    """One submitted annotation."""

    events: Sequence[Event]
    offered: Sequence[Event] = ()
    """The pre-labels that it started from, and the spans that it once held."""
    complete_for: Collection[str] | None = None
    ground_truth: bool = False
    unclear: Sequence[Event] = ()
    """Spans on which it has not made up its mind."""
    unlinked: Sequence[Event] = ()
    """Roles that belong to no trigger."""
    annotator: int | str | None = None

    def marks(self, event: Event) -> bool:
        return any(event.key == own.key for own in self.events)

    def turned_down(self, event: Event) -> bool:
        """A `New type` span that became any other span is still an event."""
        if self.marks(event) or all(event.key != offer.key for offer in self.offered):
            return False
        return event.type != NEW_TYPE or not any(event.overlaps(own) for own in self.events)

    def opposes(self, event: Event) -> bool:
        if self.marks(event):
            return False
        there = [own for own in self.events if event.overlaps(own)]
        if event.type != NEW_TYPE and (
            self.complete_for is None or event.type in self.complete_for
        ):
            return True
        # Whoever lacks a label can still say that the words are something else, or nothing.
        if there:
            is_other = event.type == NEW_TYPE or any(own.type != NEW_TYPE for own in there)
            return is_other or self.turned_down(event)
        return any(map(event.overlaps, (*self.offered, *self.unclear)))


def agree(
    task: int | str | None,
    text: str,
    opinions: Sequence[Opinion],
    types: Collection[str] | None = None,
) -> Document:
    """A span stands if more annotators mark it than oppose it. Any other is disputed."""
    opinions = deciding(opinions)
    if not opinions:
        return Document(id=task, text=text)
    marked = {event.key: event for opinion in opinions for event in opinion.events}
    events = [
        with_agreed_roles(event, [e for o in opinions for e in o.events if e.key == event.key])
        for _, event in sorted(marked.items())
        if sum(o.marks(event) for o in opinions) > sum(o.opposes(event) for o in opinions)
    ]
    settled = {(event.start, event.end) for event in events}
    offered = {event.key: event for opinion in opinions for event in opinion.offered}
    unclear = {event.key for opinion in opinions for event in opinion.unclear}
    disputed = sorted({key[:2] for key in (*marked, *unclear)} - settled)
    complete = {name for opinion in opinions for name in opinion.complete_for or ()}
    return Document(
        id=task,
        text=text,
        events=events,
        # An empty list would say that nobody went through the text.
        complete_for=None
        if types is None or complete >= set(types)
        else sorted(complete) or [NEW_TYPE],
        rejected=[
            Rejection(start=start, end=end, type=name)
            for (start, end, name), event in sorted(offered.items())
            if event.key not in marked
            and (start, end) not in disputed
            and not (name == NEW_TYPE and any(map(event.overlaps, marked.values())))
            and any(o.turned_down(event) for o in opinions)
        ],
        disputed=[Span(start=start, end=end) for start, end in disputed],
    )


def with_agreed_roles(event: Event, versions: Sequence[Event]) -> Event:
    """A role stands if most of those who mark the trigger give it. Any other is disputed."""
    votes = Counter(argument for version in versions for argument in version.arguments)
    agreed = tuple(argument for argument, count in votes.items() if 2 * count > len(versions))
    places = {(own.start, own.end) for own in votes} - {(own.start, own.end) for own in agreed}
    disputed = tuple(Span(start=start, end=end) for start, end in sorted(places))
    if (agreed, disputed) == (event.arguments, event.disputed):
        return event
    return event.model_copy(update={"arguments": agreed, "disputed": disputed})


def deciding(opinions: Sequence[Opinion]) -> Sequence[Opinion]:
    """Ground truth, if there is any."""
    return [opinion for opinion in opinions if opinion.ground_truth] or opinions
