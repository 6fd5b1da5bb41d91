"""Places in a submitted task that deserve a second look."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from eventscout.data.corpus import NEW_TYPE, Document, Event, Mention, Span
from ls_backend.domain.meaning import Meaning

if TYPE_CHECKING:
    from eventscout.features.batch import Prediction

CONFIDENT = 0.7


class Finding(NamedTuple):
    """A place in a submitted task that deserves a second look."""

    kind: str
    """missing (the task is older than the type), doubted (by the model), disputed or unlinked."""
    task: int
    start: int
    end: int
    words: str
    type: str
    """The model's; empty for none."""
    given: str
    """The annotators'; empty for none."""
    score: float

    @property
    def mention(self) -> Mention:
        return Mention(self.task, self.start, self.end, self.words, score=self.score)


def findings_in(
    meaning: Meaning, prediction: "Prediction", well_known: Collection[str]
) -> Iterator[Finding]:
    task, document, _ = meaning

    def finding(kind: str, span: Span, name: str, given: str, score: float) -> Finding:
        words = task.text[span.start : span.end]
        return Finding(kind, task.id, span.start, span.end, words, name, given, score)

    opinions = [[*own.events, *own.unclear] for own in meaning.opinions]
    submitted = {event.key for events in opinions for event in events}
    marked = [event for event in document.events or () if event.key in submitted]
    for event in _suggestions(document, prediction, submitted):
        there = [own.type for own in marked if own.overlaps(event)]
        if event.type in there or any(map(event.overlaps, document.disputed)):
            continue
        if document.is_complete_for(event.type):
            if (event.score or 0) >= CONFIDENT:
                yield finding("doubted", event, event.type, ", ".join(there), event.score or 0)
        elif set(there) <= {NEW_TYPE} and not any(map(event.overlaps, document.rejected)):
            yield finding("missing", event, event.type, "", event.score or 0)
    for event in marked:
        if event.type in well_known and not any(map(event.overlaps, prediction.possible)):
            yield finding("doubted", event, "", event.type, CONFIDENT)
    for span in document.disputed:
        yield finding("disputed", span, "", ", ".join(_view(own, span) for own in opinions), 0)
    for role in meaning.unlinked:
        yield finding("unlinked", role, "", role.type, 0)


def _suggestions(
    document: Document, prediction: "Prediction", submitted: Collection[object]
) -> list[Event]:
    """The model's guesses, and the verdicts that a lead confirmed but that no annotation holds."""
    confirmed = [
        event.model_copy(update={"score": 1})
        for event in document.events or ()
        if event.is_confirmed and event.key not in submitted
    ]
    return confirmed + [e for e in prediction.uncorrected if not any(map(e.overlaps, confirmed))]


def _view(events: Sequence[Event], span: Span) -> str:
    return "/".join(event.type for event in events if event.overlaps(span)) or "unmarked"
