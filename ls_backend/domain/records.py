"""All that we know of a project besides its tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from eventscout.data.formats.label_studio.regions import Json
from ls_backend.domain.decisions import Decision
from ls_backend.domain.label_config.parsing import Config, parse_config
from ls_backend.domain.state import ProjectState
from ls_backend.domain.type_labels import with_present_types


@dataclass(frozen=True)
class Edit:
    """An entry of the journal: one region of an annotation, as its annotator and as we left it."""

    decision: int
    task: int
    annotation: int
    region: str
    before: list[Json]
    after: list[Json]
    state: str = "planned"
    """made, reverted, or planned while Label Studio is being written to."""
    id: int | None = None


@dataclass(frozen=True)
class Offer:
    """Pre-labels that a task had from some time on."""

    task: int
    made_at: float
    round: int
    events: list[Json]


@dataclass(frozen=True)
class Start:
    """What an annotation started from and went through, which Label Studio does not keep."""

    round: int | None
    events: list[Json]
    """Its pre-labels."""
    held: list[Json] = field(default_factory=list)
    """Every trigger that we have seen in it, each with the time `at` which it was saved."""
    text_hash: int | None = None
    """Of the task's text when we first read the annotation as last saved, which is `saved_at`."""
    saved_at: float | None = None


@dataclass(frozen=True)
class Records:
    state: ProjectState
    label_config: str
    journal: Mapping[int, Sequence[Edit]] = field(default_factory=dict)
    """By annotation, newest first."""
    starts: Mapping[int, Start] = field(default_factory=dict)
    """By annotation."""
    experience: Json = field(default_factory=dict)
    """See `completeness`."""

    @cached_property
    def config(self) -> Config:
        """As it is once every type has its label."""
        return parse_config(with_present_types(self.label_config, self.state))

    def after(self, *decisions: Decision) -> "Records":
        return replace(self, state=self.state.after(*decisions)) if decisions else self
