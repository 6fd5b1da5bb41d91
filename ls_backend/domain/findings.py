"""Places in a submitted task that deserve a second look."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eventscout.data.corpus import NEW_TYPE, Event, Mention, Source
from ls_backend.domain.meaning import Meaning


class Finding(NamedTuple):
    """A place in a submitted task that deserves a second look."""

    kind: str
    """missing (the task is older than the type), doubted, unsure, disputed or unlinked."""
    task: int
    start: int
    end: int
    words: str
    type: str
    """The model's; empty for none. Of a dispute, its key."""
    given: str
    """The annotators'; empty for none. Of a dispute, its likeness."""
    score: float

    @property
    def mention(self) -> Mention:
        return Mention(self.task, self.start, self.end, self.words, score=self.score)


def missing_in(meaning: Meaning, guesses: Sequence[Event]) -> Iterator[Finding]:
    """Mentions of the types that the task is older than: the model's guesses, and the verdicts that
    a lead has confirmed but that no annotation holds."""
    task, document, _ = meaning
    events = document.events or ()
    taken = [e for e in events if e.source == Source.ANNOTATOR and e.type != NEW_TYPE]
    confirmed = [e.model_copy(update={"score": 1}) for e in events if e.source == Source.VERDICT]
    for event in (*confirmed, *(e for e in guesses if not any(map(e.overlaps, confirmed)))):
        said = *taken, *document.disputed, *document.rejected
        if not document.is_complete_for(event.type) and not any(map(event.overlaps, said)):
            words = task.text[event.start : event.end]
            yield Finding(
                "missing", task.id, event.start, event.end, words, event.type, "", event.score or 0
            )
