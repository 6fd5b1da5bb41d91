"""The corpus format: one `Document` a line. Offsets are code points, with the end exclusive."""

import hashlib
import re
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

NEW_TYPE = "New type"
_LINE_BREAK = re.compile("[\x85\u2028\u2029]")


class Span(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    start: int = Field(ge=0)
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def likeness(self, start: int, end: int) -> float:
        """The share of the two spans' union that both cover."""
        shared = min(self.end, end) - max(self.start, start)
        return max(shared, 0) / (max(self.end, end) - min(self.start, start))


class Argument(Span):
    role: str = Field(min_length=1)
    label: str | None = None
    """The span's own label, in a project that names roles on the links instead."""


class Seed(BaseModel):
    """The labelled mention from which a label was projected."""

    model_config = ConfigDict(frozen=True)

    id: str | int | None
    start: int
    end: int


class Event(Span):
    type: str = Field(min_length=1)
    score: float | None = None
    cluster: int | None = None
    weight: float = Field(default=1, gt=0, le=1)
    """Below 1 for an example that no person has confirmed."""
    arguments: tuple[Argument, ...] = ()
    seed: Seed | None = None
    """Set on a projection that nobody has reviewed."""

    @property
    def key(self) -> tuple[int, int, str]:
        return self.start, self.end, self.type


class Rejection(Span):
    type: str = NEW_TYPE
    """The type that a person turned down. Turning down `New type` says that it is no event."""
    weight: float = Field(default=1, gt=0, le=1)


class Pin(Span):
    """A mention that a person has put in a cluster. It says nothing of whether it is an event."""

    cluster: int = Field(gt=0)


class Document(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    id: str | int | None = None
    text: str
    events: list[Event] | None = None
    """None for an unlabelled text; empty for one that is labelled and holds no event."""
    complete_for: list[str] | None = None
    """The types that were labelled exhaustively; None for all."""
    rejected: list[Rejection] = Field(default_factory=list)
    disputed: list[Span] = Field(default_factory=list)
    """Spans that teach nothing and are not scored."""
    pinned: list[Pin] = Field(default_factory=list)

    @model_validator(mode="after")
    def _spans_lie_in_the_text(self) -> Self:
        events = [span for event in self.events or () for span in (event, *event.arguments)]
        for span in (*events, *self.rejected, *self.disputed, *self.pinned):
            if not span.start < span.end <= len(self.text):
                raise ValueError(
                    f"the span {span.start}-{span.end} does not fit a text of "
                    f"{len(self.text)} characters; offsets count code points, end exclusive"
                )
        return self

    @property
    def is_annotated(self) -> bool:
        """Whether somebody went through the whole text, and not just single mentions."""
        return self.events is not None and self.complete_for != []

    def is_complete_for(self, name: str) -> bool:
        return self.events is not None and (self.complete_for is None or name in self.complete_for)

    def to_line(self) -> str:
        """JSON may leave three kinds of line break bare, at which many readers would split."""
        line = self.model_dump_json(exclude_defaults=True)
        return _LINE_BREAK.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def text_hash(text: str) -> int:
    """The same for texts that differ only in case or spacing, so that copies share a split."""
    return exact_hash(" ".join(text.casefold().split()))


def exact_hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest())


def is_held_out(document: Document) -> bool:
    projected = any(event.seed for event in document.events or ())
    return document.is_annotated and not projected and is_reserved(document.text)


def is_reserved(text: str) -> bool:
    """Whether the text is held out once it is annotated."""
    return text_hash(text) % 5 == 0
