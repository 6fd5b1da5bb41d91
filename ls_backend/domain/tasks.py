"""Tasks and their annotations, as Label Studio gives them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from eventscout.data.corpus import LONGEST_TEXT, Span
from eventscout.data.formats.label_studio.arguments import Spans, read_spans
from eventscout.data.formats.label_studio.regions import Json, Region, read_regions
from ls_backend.domain.label_config.parsing import Config

COMPLETE_FOR = "eventscout_complete_for"


class Annotation(BaseModel):
    id: int
    result: list[Json] | None = None
    was_cancelled: bool = False
    ground_truth: bool = False
    completed_by: int | None = None
    created_at: datetime
    updated_at: datetime | None = None
    draft_created_at: datetime | None = None
    lead_time: float | None = None
    parent_prediction: int | None = None
    last_action: str | None = None
    """In Label Studio Enterprise, a reviewer may have rejected it."""

    @property
    def saved_at(self) -> float:
        return (self.updated_at or self.created_at).timestamp()

    def with_result(self, result: list[Json]) -> "Annotation":
        return self if result is self.result else self.model_copy(update={"result": result})

    def spans(self, text: str, config: Config, deleted: Sequence[Span] = ()) -> Spans:
        triggers = read_regions(self.result or (), text, config.control, config.labels)
        if not (config.argument_labels or config.relations):
            return Spans(triggers, [], [])
        return read_spans(triggers, self.result or (), text, config.argument_labels, deleted)

    def regions(self, text: str, config: Config) -> list[Region]:
        """Those with a type's label, as they stand, and without their roles."""
        return read_regions(self.result or (), text, config.control, config.labels)


class Task(BaseModel):
    id: int
    text: str
    is_labeled: bool = False
    annotations: list[Annotation] = Field(default_factory=list)
    unfetched: tuple[str, Any] | None = None
    """Why its text could not be fetched, and its data."""
    fields: Json = Field(default_factory=dict, exclude=True)
    """Its own id, if it has one, and the rest of its data. The mirror keeps none of these."""
    imported_for: list[str] | None = None
    """The types that the annotation which came with it from a file is complete for."""

    @property
    def submitted(self) -> list[Annotation]:
        """A skip is stored as an annotation that still holds the pre-labels."""
        return [
            own
            for own in self.annotations
            if not own.was_cancelled and own.last_action != "rejected"
        ]

    @property
    def is_readable(self) -> bool:
        return bool(self.text.strip()) and len(self.text) <= LONGEST_TEXT
