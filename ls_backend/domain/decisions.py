"""Everything that a person can decide about a project. `ProjectState` says what comes of each."""

from collections.abc import Collection
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from eventscout.data.corpus import Mention, Span, span_key
from eventscout.data.formats.label_studio.regions import Json
from eventscout.data.names import name_key
from eventscout.data.schema import EventType

Status = Literal["standing", "undone", "lapsed", "pending", "approved", "declined", "refused"]
"""Only a standing decision counts. An approved request is followed by one that stands."""


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Place(Frozen):
    task: int
    start: int
    end: int
    words: str
    """What is said of the place lapses if its task is edited so that these differ."""

    @classmethod
    def of(cls, mention: Mention, **fields: Any) -> Self:
        return cls(
            task=mention.document,
            start=mention.start,
            end=mention.end,
            words=mention.words,
            **fields,
        )

    @property
    def span(self) -> Span:
        return Span(start=self.start, end=self.end)

    def is_in(self, text: str) -> bool:
        return text[self.start : self.end] == self.words


class Verdict(Place):
    """A partial label: it speaks of one mention, and never marks its task as annotated."""

    accepted: bool = True
    """False if the mention is not of the decision's type."""
    confirmed: bool = False
    """Whether a person saw this very mention."""
    arguments: tuple[Json, ...] = ()
    """The roles of an accepted projection, each with its `words`."""


class Pinned(Place):
    cluster: int


class Addition(Place):
    annotation: int

    def is_in(self, text: str) -> bool:
        """One without `words` holds for any text that is long enough."""
        return super().is_in(text) or (not self.words and self.end <= len(text))


class Ruled(Frozen):
    start: int
    end: int
    name: str
    """A type or a role."""
    label: str | None = None
    """An argument's own, if its role is on its link."""


class Ruling(Place):
    """What a lead says is at a disputed place. No `spans` says that there is nothing."""

    trigger: tuple[int, int] | None = None
    """If the dispute is on a role, the start and the end of its trigger."""
    spans: tuple[Ruled, ...] = ()

    @property
    def key(self) -> str:
        own = span_key(self.task, self.start, self.end)
        return f"{own}:{self.trigger[0]}" if self.trigger else own


class TypedName(Frozen):
    """A name that an annotator typed on a `New type` span."""

    task: int
    annotation: int
    region: str
    name: str

    @property
    def key(self) -> tuple[int, str, str]:
        return self.annotation, self.region, name_key(self.name)


class Scope(Frozen):
    """The `New type` spans that a decision takes besides its cluster's, and that it leaves."""

    spans: frozenset[str] = frozenset()
    dropped: frozenset[str] = frozenset()
    dropped_words: frozenset[str] = frozenset()


class _Decision(Frozen):
    wording: ClassVar[str]
    can_undo: ClassVar[bool] = True
    changes_labels: ClassVar[bool] = False
    makes_type: ClassVar[bool] = False
    reshapes_model: ClassVar[bool] = True
    """Whether the rounds before it and after it cannot be compared."""

    number: int = 0
    status: Status = "standing"
    name: str = ""
    """Of the type or cluster that it speaks of, at that time."""
    type: int | None = None
    """A type's id is the number of the decision that made it."""
    other: int | None = None
    """The type that it takes mentions from, or retires."""
    old_name: str = ""
    old_label: dict[str, str] = {}
    """The attributes of a label that it removes, for its undo."""
    description: EventType | None = None
    old_description: EventType | None = None
    cluster: int | None = None
    cluster_name: str = ""
    verdicts: tuple[Verdict, ...] = ()
    pins: tuple[Pinned, ...] = ()
    source: TypedName | None = None
    in_studio: bool = False
    """Whether it was made in Label Studio, and not in the workbench."""
    request: str = ""
    """Tells the form that asked for it, so that sending that twice decides once."""
    made_at: float = 0
    undone_at: float | None = None
    settled_at: float | None = None
    """When Label Studio was brought into line with it, or with its undoing."""
    note: str = ""

    @property
    def stands(self) -> bool:
        return self.status == "standing"

    @property
    def clusters(self) -> set[int]:
        return {own for own in (self.cluster, *(pin.cluster for pin in self.pins)) if own}

    @property
    def is_listed(self) -> bool:
        """In the history."""
        return self.status != "approved"

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def without(self, tasks: Collection[int]) -> Self:
        """With nothing that quotes these tasks."""
        changes = {
            key: kept
            for key, own in self
            if isinstance(own, tuple)
            and own
            and isinstance(own[0], Place)
            and len(kept := tuple(place for place in own if place.task not in tasks)) < len(own)
        }
        return self.but(**changes) if changes else self

    def describe(self, *, planned: bool = False) -> str:
        what = "A span" if self.source else "A selection"
        what = f"Cluster {self.cluster}" if self.cluster else what
        what += f" (“{self.cluster_name}”)" * bool(self.cluster_name)
        return self.wording.format(what=what, will=" will be" * planned, **dict(self))


class AddType(_Decision):
    """A label has appeared in the config. With a `type`, it is one that the project had before."""

    kind: Literal["add_type"] = "add_type"
    wording, can_undo, changes_labels = "The type “{name}”{will} added", False, True
    since: float = 0
    """When annotators got its button; 0 if they always had it."""

    @property
    def is_listed(self) -> bool:
        return bool(self.since)


class RemoveType(_Decision):
    """A label has left the config."""

    kind: Literal["remove_type"] = "remove_type"
    wording, can_undo = "The label “{name}”{will} removed", False
    in_doubt: bool = False
    """Whether it matters if the label was in fact renamed."""


class Rename(_Decision):
    """If another type has taken the new name meanwhile, the two become one."""

    kind: Literal["rename"] = "rename"
    wording, changes_labels = "“{old_name}”{will} renamed “{name}”", True


class Create(_Decision):
    kind: Literal["create"] = "create"
    wording, changes_labels, makes_type = "The type “{name}”{will} added", True, True


class Describe(_Decision):
    kind: Literal["describe"] = "describe"
    wording, changes_labels, reshapes_model = (
        "The description of “{name}”{will} edited",
        True,
        False,
    )


class MergeTypes(_Decision):
    kind: Literal["merge_types"] = "merge_types"
    wording, changes_labels = "“{old_name}”{will} merged into “{name}”", True


class SplitType(_Decision):
    """Without a `type`, the mentions that move make a new one."""

    kind: Literal["split_type"] = "split_type"
    wording, changes_labels, makes_type = (
        "Part of “{old_name}”{will} split off as “{name}”",
        True,
        True,
    )
    regions: frozenset[tuple[int, str]] = frozenset()
    """Those that move, each with its annotation."""
    spans: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    """Verdicts move too, and pre-labels up to `round`, if they have these places or words."""
    round: int = 0


class Retire(_Decision):
    kind: Literal["retire"] = "retire"
    wording, changes_labels = "“{name}”{will} retired", True


class RenameRole(_Decision):
    kind: Literal["rename_role"] = "rename_role"
    wording, changes_labels, reshapes_model = (
        "The role “{old_name}”{will} renamed “{name}”",
        True,
        False,
    )


class MergeRoles(_Decision):
    kind: Literal["merge_roles"] = "merge_roles"
    wording, changes_labels, reshapes_model = (
        "The role “{old_name}”{will} merged into “{name}”",
        True,
        False,
    )
    tags: tuple[str, ...] = ()
    """Those that had the old role; an empty name is <Relations>."""
    old_roles: dict[int, str] = {}
    """The `roles` attribute of each type that listed it."""


class Adjudicate(_Decision):
    kind: Literal["adjudicate"] = "adjudicate"
    wording, reshapes_model = "{name}", False
    rulings: tuple[Ruling, ...]


class Uphold(_Decision):
    """Places that the model doubts, and that a lead has found to be right."""

    kind: Literal["uphold"] = "uphold"
    wording, reshapes_model = "“{name}” was checked, and left as it is", False
    places: tuple[Place, ...]


class Promote(_Decision):
    kind: Literal["promote"] = "promote"
    wording, changes_labels, makes_type = "{what}{will} promoted as “{name}”", True, True
    scope: Scope = Scope()


class Merge(_Decision):
    kind: Literal["merge"] = "merge"
    wording = "{what}{will} merged into the type “{name}”"
    scope: Scope = Scope()


class Vote(_Decision):
    """A merge that changes no annotation, and lapses with the relabellings behind it."""

    kind: Literal["vote"] = "vote"
    wording = "{what}{will} merged into the type “{name}” by annotators' relabelling"


class NameSpan(_Decision):
    kind: Literal["name_span"] = "name_span"
    wording, reshapes_model = "A span was named “{name}”", False


class Join(_Decision):
    kind: Literal["join"] = "join"
    wording = "{what}{will} merged into the cluster “{name}”"
    target: int


class Move(_Decision):
    kind: Literal["move"] = "move"
    wording = "Part of {what}{will} moved to the cluster “{name}”"


class Split(_Decision):
    kind: Literal["split"] = "split"
    wording = "{what}{will} split in two"


class Dismiss(_Decision):
    kind: Literal["dismiss"] = "dismiss"
    wording = "{what}{will} dismissed"


class AddSpans(_Decision):
    kind: Literal["add_spans"] = "add_spans"
    wording, reshapes_model = "Older tasks{will} reviewed for “{name}”", False
    additions: tuple[Addition, ...] = ()


class Review(_Decision):
    kind: Literal["review"] = "review"
    wording, reshapes_model = "Projections of “{name}”{will} reviewed", False


class RollBack(_Decision):
    kind: Literal["roll_back"] = "roll_back"
    wording, reshapes_model = "Pre-labels{will} rolled back to round {round}", False
    round: int
    newest: int
    """The newest published round at that time."""


class Resume(_Decision):
    kind: Literal["resume"] = "resume"
    wording, can_undo, reshapes_model = "New rounds are published again", False, False


Decision = (
    AddType | RemoveType | Rename | Promote | Merge | Vote | NameSpan
    | Join | Move | Split | Dismiss | AddSpans | Review | RollBack | Resume
    | Create | Describe | MergeTypes | SplitType | Retire | RenameRole | MergeRoles
    | Adjudicate | Uphold
)  # fmt: skip
DECISION: TypeAdapter[Decision] = TypeAdapter(Annotated[Decision, Field(discriminator="kind")])
