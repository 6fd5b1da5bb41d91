"""Where annotators disagree, and what a lead's rulings make of that."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from eventscout.data.agreement import Opinion, deciding, with_agreed_roles
from eventscout.data.corpus import Argument, Document, Event, Rejection, Span
from eventscout.errors import EventscoutError
from ls_backend.domain.decisions import Adjudicate, Decision, Ruled, Ruling
from ls_backend.domain.records import Records
from ls_backend.phrasing import count


@dataclass(frozen=True)
class Dispute:
    task: int
    text: str
    span: Span
    views: list[tuple[int | str | None, tuple[Ruled, ...]]]
    """What each annotator has there."""
    trigger: Event | None = None
    """If the dispute is on one of its roles."""

    @property
    def words(self) -> str:
        return self.text[self.span.start : self.span.end]

    @property
    def key(self) -> str:
        return self.ruling(()).key

    @property
    def options(self) -> list[tuple[Ruled, ...]]:
        """The views that have a span, in an order that like disputes share."""
        return sorted({view for _, view in self.views if view}, key=self._shape)

    @property
    def likeness(self) -> str:
        """The same for disputes with the same views of the same words. On whole arguments, it is
        enough that the same people give the same roles to the same type."""
        if self.trigger and all(self._is_whole(own) for view in self.options for own in view):
            return repr(
                (
                    self.trigger.type,
                    sorted((str(who), [own.name for own in view]) for who, view in self.views),
                )
            )
        views = sorted({self._shape(view) for _, view in self.views})
        return repr((self.trigger and self.trigger.type, self.words.lower(), views))

    def _is_whole(self, own: Ruled) -> bool:
        return (own.start, own.end) == (self.span.start, self.span.end)

    def _shape(self, view: Sequence[Ruled]) -> tuple[tuple[str, int, int], ...]:
        return tuple(
            (own.name, own.start - self.span.start, own.end - self.span.end) for own in view
        )

    def ruling(self, spans: Sequence[Ruled]) -> Ruling:
        trigger = (self.trigger.start, self.trigger.end) if self.trigger else None
        return Ruling(
            task=self.task,
            start=self.span.start,
            end=self.span.end,
            words=self.words,
            trigger=trigger,
            spans=tuple(spans),
        )

    def carried(self, spans: Sequence[Ruled], source: "Dispute") -> Ruling | None:
        """A like dispute's ruling, as it applies here. None if it needs words that are not here."""
        before, after = self.span.start - source.span.start, self.span.end - source.span.end
        moved = [
            own.model_copy(update={"start": own.start + before, "end": own.end + after})
            for own in spans
        ]
        for old, new in zip(spans, moved, strict=True):
            words = (
                source.text[old.start : old.end].lower(),
                self.text[max(new.start, 0) : new.end].lower(),
            )
            if not source._is_whole(old) and (new.start < 0 or words[0] != words[1]):
                return None
        return self.ruling(moved)

    def edited(self, name: str, words: str) -> Ruled:
        """The nearest place with these words, which must touch the dispute."""
        found = (
            Span(start=m.start(), end=m.end())
            for m in re.finditer(re.escape(words.strip() or self.words), self.text)
        )
        if (span := next((own for own in found if own.overlaps(self.span)), None)) is None:
            raise EventscoutError(f"Copy the words from the text, and keep some of “{self.words}”.")
        label = next((own.label for view in self.options for own in view), None)
        return Ruled(start=span.start, end=span.end, name=name, label=label)


def disputes_in(task: int, document: Document, opinions: Sequence[Opinion]) -> list[Dispute]:
    """Those that no ruling has settled: on triggers, and then on the roles of those that stand."""
    opinions, text = deciding(opinions), document.text
    sides = [(own.annotator, [*own.events, *own.unclear]) for own in opinions]
    shared = _unanimous(opinions)
    result = [
        Dispute(
            task,
            text,
            area,
            [
                (
                    who,
                    tuple(
                        Ruled(start=e.start, end=e.end, name=e.type)
                        for e in sorted(events, key=lambda e: e.key)
                        if e.overlaps(area) and e.key not in shared
                    ),
                )
                for who, events in sides
            ],
        )
        for area in _areas(document.disputed)
    ]
    for event in document.events or ():
        versions = _versions(event, opinions) if event.disputed else []
        for area in _areas(event.disputed):
            views = [
                (
                    who,
                    tuple(
                        Ruled(start=a.start, end=a.end, name=a.role, label=a.label)
                        for a in own.arguments
                        if a.overlaps(area) and not all(a in v.arguments for _, v in versions)
                    ),
                )
                for who, own in versions
            ]
            result.append(Dispute(task, text, area, views, event))
    return result


def with_rulings(
    document: Document, opinions: Sequence[Opinion], task: int, records: Records
) -> Document:
    """A ruling replaces whatever the annotators do not all agree on at its place."""
    rulings = [own for own in records.state.rulings.get(task, ()) if own[1].is_in(document.text)]
    for decision, ruling in sorted(rulings, key=lambda own: own[1].trigger is not None):
        rule = _on_role if ruling.trigger else _on_trigger
        document = rule(document, opinions, decision, ruling, records)
    return document


def _on_trigger(
    document: Document,
    opinions: Sequence[Opinion],
    decision: Decision,
    ruling: Ruling,
    records: Records,
) -> Document:
    state, shared, area = records.state, _unanimous(opinions), ruling.span
    contested = {
        e.key
        for own in opinions
        for e in (*own.events, *own.unclear)
        if e.overlaps(area) and e.key not in shared
    }
    if not contested:
        return document
    ruled = []
    for own in (own for own in ruling.spans if own.end <= len(document.text)):
        name, words = state.label(own.name, decision.made_at), document.text[own.start : own.end]
        event = Event(
            type=state.label_at(name, decision, ruling.task, own, words),
            start=own.start,
            end=own.end,
        )
        if not state.is_retired(event.type) and event.key not in shared:
            ruled.append(
                with_agreed_roles(event, [version for _, version in _versions(event, opinions)])
            )
    events = [e for e in document.events or () if e.key in shared or not e.overlaps(area)] + ruled
    rejected = [own for own in document.rejected if not any(map(own.overlaps, ruled))]
    rejected += (
        own
        for own in (
            Rejection(start=start, end=end, type=name) for start, end, name in sorted(contested)
        )
        if not any(map(own.overlaps, events))
    )
    disputed = [
        own for own in document.disputed if not area.start <= own.start < own.end <= area.end
    ]
    rejected = [own for own in rejected if not any(map(own.overlaps, disputed))]
    return document.model_copy(
        update={
            "events": sorted(events, key=lambda e: e.key),
            "rejected": rejected,
            "disputed": disputed,
        }
    )


def _on_role(
    document: Document, opinions: Sequence[Opinion], _: Decision, ruling: Ruling, records: Records
) -> Document:
    events, area = list(document.events or ()), ruling.span
    for number, event in enumerate(events):
        versions = [own.arguments for _, own in _versions(event, opinions)]
        shared = {a for own in versions for a in own if all(a in other for other in versions)}
        if event.key[:2] == ruling.trigger and any(
            a.overlaps(area) and a not in shared for own in versions for a in own
        ):
            arguments = {a for a in event.arguments if a in shared or not a.overlaps(area)}
            for own in (own for own in ruling.spans if own.end <= len(document.text)):
                role = records.state.role(own.name, records.config.roles)[0]
                arguments.add(Argument(role=role, label=own.label, start=own.start, end=own.end))
            events[number] = event.model_copy(
                update={
                    "arguments": tuple(sorted(arguments, key=lambda a: (a.start, a.role))),
                    "disputed": tuple(own for own in event.disputed if not own.overlaps(area)),
                }
            )
    return document.model_copy(update={"events": events}) if events else document


def _unanimous(opinions: Sequence[Opinion]) -> set[tuple[int, int, str]]:
    """What nobody opposes."""
    return {
        e.key
        for own in opinions
        for e in own.events
        if not any(other.opposes(e) for other in opinions)
    }


def _versions(event: Event, opinions: Sequence[Opinion]) -> list[tuple[int | str | None, Event]]:
    """Each annotator's own of this trigger or, if a ruling has made it, what they had there."""
    same = [(own.annotator, e) for own in opinions for e in own.events if e.key == event.key]
    return same or [(own.annotator, e) for own in opinions for e in own.events if e.overlaps(event)]


def _areas(spans: Iterable[Span]) -> list[Span]:
    """Spans that overlap are one dispute."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda own: own.start):
        if result and result[-1].overlaps(span):
            result[-1] = Span(start=result[-1].start, end=max(result[-1].end, span.end))
        else:
            result.append(span)
    return result


def plan_rulings(
    dispute: Dispute, spans: Sequence[Ruled], like: Sequence[Dispute] = ()
) -> Adjudicate:
    others = (
        own.carried(spans, dispute)
        for own in like
        if own.key != dispute.key and own.likeness == dispute.likeness
    )
    rulings = (dispute.ruling(spans), *filter(None, others))
    outcome = ", ".join(own.name for own in spans) or ("no role" if dispute.trigger else "no event")
    more = f", with {count(len(rulings) - 1, 'like dispute')}" * (len(rulings) > 1)
    return Adjudicate(
        name=f"A dispute in task {dispute.task} was settled as {outcome}{more}", rulings=rulings
    )
