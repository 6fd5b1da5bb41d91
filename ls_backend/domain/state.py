"""What a project's decisions come to."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from eventscout.data.corpus import NEW_TYPE, Span, span_key
from eventscout.data.names import name_key
from ls_backend.domain.decisions import (
    Addition,
    AddSpans,
    AddType,
    Adjudicate,
    Create,
    Decision,
    Dismiss,
    Join,
    Merge,
    MergeRoles,
    MergeTypes,
    Move,
    Pinned,
    Place,
    Promote,
    RemoveType,
    Rename,
    RenameRole,
    Resume,
    Retire,
    RollBack,
    Ruled,
    Ruling,
    Split,
    SplitType,
    Uphold,
    Verdict,
    Vote,
)

Fate = Literal["present", "removed", "withdrawn", "merged", "retired"]
"""A type is *removed* from the config by hand, and *withdrawn* when its promotion is undone."""


@dataclass
class SeenType:
    id: int
    name: str
    since: float
    """When annotators got its button."""
    changed_by: int
    """The last decision to change its name or its fate."""
    fate: Fate = "present"
    is_promoted: bool = False
    successor: int | None = None
    parent: int | None = None
    """The type that it was split from."""
    attributes: dict[str, str] = field(default_factory=dict)
    """Those that its label is to have, if it must be put back in the config."""

    @property
    def handle(self) -> str:
        """A name that no other type can ever have."""
        return f"<{self.id}>"


class ProjectState:
    """A fold over the decisions, oldest first. It is never changed: `after` gives another."""

    def __init__(self, decisions: Iterable[Decision] = ()) -> None:
        self.decisions = tuple(decisions)
        self.by_id: dict[int, SeenType] = {}
        self.typed: dict[tuple[int, str, str], Decision] = {}
        """What came of each typed name."""
        self.taken: dict[int, Decision] = {}
        """The clusters that are no longer proposed, each with the decision that took it."""
        self.dismissed: set[int] = set()
        self.shaped: set[int] = set()
        """The clusters that people have split, or moved mentions to or from."""
        self.votes: list[Vote] = []
        self.vetoed: set[int | None] = set()
        """The clusters whose merge by votes a lead has undone."""
        self.adoptions: list[Promote | Merge] = []
        self.additions: dict[int, list[tuple[Decision, Addition]]] = defaultdict(list)
        """By annotation."""
        self.doubtful_removals: dict[int, Decision] = {}
        self.added_by_hand: dict[int, Decision] = {}
        self.splits: list[SplitType] = []
        self.role_changes: list[RenameRole | MergeRoles] = []
        """Undone ones included."""
        self.rulings: dict[int, list[tuple[Decision, Ruling]]] = defaultdict(list)
        """By task, oldest first."""
        self.upheld: set[tuple[int, int]] = set()
        """By task and start."""
        self._names: dict[str, list[tuple[float, int]]] = defaultdict(list)
        self._joined: dict[int, int] = {}
        self._rollback: RollBack | None = None
        self._held_types: set[int] | None = None
        for decision in self.decisions:
            if decision.source:
                self.typed[decision.source.key] = decision
            if decision.stands:
                self._apply(decision)
            elif decision.status == "undone":
                self._remember(decision)
            elif decision.makes_type:
                self.by_id[decision.number] = SeenType(
                    decision.number, decision.name, math.inf, decision.number, "withdrawn"
                )
        for holders in self._names.values():
            holders.sort(key=lambda own: own[0])
        self.types = self._present()
        """The present types, by name."""

    def _apply(self, decision: Decision) -> None:
        match decision:
            case AddType():
                self.added_by_hand[self._add(decision, decision.since).id] = decision
            case RemoveType():
                own = self.type_of(decision)
                own.fate, self.doubtful_removals[own.id] = "removed", decision
                if not decision.in_doubt:
                    del self.doubtful_removals[own.id]
            case Rename():
                own, holder = self.type_of(decision), self._present().get(decision.name)
                if holder and holder is not own:
                    holder.fate, holder.successor = "merged", own.id
                own.name, own.fate, own.changed_by = decision.name, "present", decision.number
                self._names[own.name].append((decision.made_at, own.id))
            case Promote():
                self._add(decision, decision.settled_at or math.inf).is_promoted = True
                self.adoptions.append(decision)
            case Create():
                self._add(decision, decision.settled_at or math.inf)
            case MergeTypes(other=int(other)) if self.heir(self.type_of(decision)).id != other:
                self._end(decision, self.by_id[other], "merged").successor = decision.type
            case Retire(other=int(other)):
                self._end(decision, self.by_id[other], "retired")
            case SplitType():
                self.splits.append(decision)
                if decision.type is None:
                    self._add(decision, decision.settled_at or math.inf).parent = decision.other
            case RenameRole() | MergeRoles():
                self.role_changes.append(decision)
            case Adjudicate():
                for ruling in decision.rulings:
                    self.rulings[ruling.task].append((decision, ruling))
            case Uphold():
                self.upheld |= {(place.task, place.start) for place in decision.places}
            case Merge():
                self.adoptions.append(decision)
            case Vote():
                self.votes.append(decision)
            case Join(cluster=int(cluster)):
                self._joined[cluster] = decision.target
                self.shaped |= decision.clusters
            case Move() | Split():
                self.shaped |= decision.clusters
            case Dismiss(cluster=int(cluster)):
                self.dismissed.add(cluster)
            case AddSpans():
                for addition in decision.additions:
                    self.additions[addition.annotation].append((decision, addition))
            case RollBack():
                self._rollback = decision
                self._held_types = {own.id for own in self._present().values()}
            case Resume():
                self._held_types = None
        if decision.cluster and isinstance(decision, Promote | Merge | Vote | Join | Dismiss):
            self.taken.setdefault(decision.cluster, decision)

    def _remember(self, undone: Decision) -> None:
        """An editor that was open meanwhile can still submit the label of an undone decision."""
        if isinstance(undone, Vote):
            self.vetoed.add(undone.cluster)
        elif undone.makes_type and undone.type is None:
            own = self._add(undone, math.inf)
            own.fate, own.successor = "merged" if undone.other else "withdrawn", undone.other
        elif isinstance(undone, MergeTypes | Retire) and undone.other:
            self.by_id[undone.other].attributes = undone.old_label
            self._names[undone.old_name].append((undone.undone_at or 0, undone.other))
        elif isinstance(undone, RenameRole | MergeRoles):
            self.role_changes.append(undone)
        elif isinstance(undone, Rename):
            own = self.type_of(undone)
            own.changed_by = undone.number
            self._names[undone.name].append((undone.made_at, own.id))
            self._names[own.name].append((undone.undone_at or 0, own.id))

    def _add(self, decision: Decision, since: float) -> SeenType:
        own = SeenType(decision.type or decision.number, decision.name, since, decision.number)
        self.by_id[own.id] = own
        for name in (own.name, own.handle):
            self._names[name].append((decision.made_at, own.id))
        return own

    def _end(self, decision: Decision, own: SeenType, fate: Fate) -> SeenType:
        """Results store a label's alias, which nothing explains once the label has gone."""
        own.fate, own.changed_by = fate, decision.number
        if alias := decision.old_label.get("alias"):
            self._names[alias].append((decision.made_at, own.id))
        return own

    def _present(self) -> dict[str, SeenType]:
        return {own.name: own for own in self.by_id.values() if own.fate == "present"}

    @property
    def last(self) -> int:
        """The newest decision's number."""
        return len(self.decisions)

    def after(self, *decisions: Decision) -> "ProjectState":
        """With new decisions, and with those that have a number in place of their old selves."""
        result = list(self.decisions)
        for decision in decisions:
            if decision.number:
                result[decision.number - 1] = decision
            else:
                result.append(decision.but(number=len(result) + 1))
        return ProjectState(result) if decisions else self

    def type_of(self, decision: Decision) -> SeenType:
        return self.by_id[decision.type or decision.number]

    def type_named(self, name: str, at: float | None = None) -> SeenType | None:
        """The type that has this name, or else had it last. With `at`, the one that had it then."""
        holders = self._names.get(name, ())
        if name in self.types and (at is None or len(holders) == 1):
            return self.types[name]
        earlier = [own for own in holders if at is None or own[0] <= at] or holders[:1]
        if not earlier:
            return None
        own = self.by_id[earlier[-1][1]]
        return self.types.get(name, own) if own.fate == "withdrawn" else own

    def type_like(self, typed: str) -> SeenType | None:
        """The present type that equals a name but for case or spacing."""
        like = (own for name, own in self.types.items() if name_key(name) == name_key(typed))
        return self.types.get(typed) or next(like, None)

    def heir(self, own: SeenType) -> SeenType:
        """The type itself, or the one that it was merged into."""
        while own.fate == "merged" and own.successor:
            own = self.by_id[own.successor]
        return own

    def label_of(self, own: SeenType) -> str:
        own = self.heir(own)
        return NEW_TYPE if own.fate == "withdrawn" else own.name

    def label(self, name: str, at: float | None = None) -> str:
        """What a label, as it was used at some time, is called now."""
        own = self.type_named(name, at)
        return self.label_of(own) if own else name

    def is_retired(self, name: str) -> bool:
        own = self.type_named(name)
        return own is not None and self.heir(own).fate == "retired"

    def moved(self, name: str, takes: Callable[[SplitType], bool]) -> tuple[str, int]:
        """A mention's type after the splits that take it, and the last of those; 0 if none does."""
        last = 0
        for split in self.splits:
            if split.other and self.label_of(self.by_id[split.other]) == name and takes(split):
                name, last = self.label_of(self.type_of(split)), split.number
        return name, last

    def label_at(
        self, name: str, decision: Decision, task: int, span: Span | Ruled | Place, words: str
    ) -> str:
        """The present type of a mention that a decision gave this one."""
        key = span_key(task, span.start, span.end)
        return self.moved(
            name,
            lambda own: (
                own.number > decision.number and (key in own.spans or words.lower() in own.words)
            ),
        )[0]

    def role(self, name: str, present: Collection[str]) -> tuple[str, int]:
        """What a role is called now, given those in the config, and the decision that says so."""
        last = 0
        for change in self.role_changes:
            old, new = (change.old_name, change.name)[:: 1 if change.stands else -1]
            if name not in present and name in (
                old,
                change.stands and change.old_label.get("alias"),
            ):
                name, last = new, change.number
        return name, last

    def concerns(self, decision: Decision) -> list[SeenType]:
        """The types whose labels it changes."""
        ids = (decision.type or decision.number, decision.other) if decision.changes_labels else ()
        return [self.by_id[own] for own in ids if own in self.by_id]

    @cached_property
    def unsettled(self) -> list[Decision]:
        """Those that Label Studio is yet to be brought into line with, undone ones included."""
        return [
            d for d in self.decisions if d.settled_at is None and d.status in ("standing", "undone")
        ]

    @cached_property
    def absorbed(self) -> set[int]:
        """The clusters that have become part of a type or of another cluster."""
        return self.taken.keys() - self.dismissed

    def successor(self, cluster: int) -> int:
        """The cluster itself, or the one that it has joined."""
        while cluster in self._joined:
            cluster = self._joined[cluster]
        return cluster

    @cached_property
    def verdicts(self) -> dict[int, list[tuple[str, Verdict]]]:
        """By task, newest first, each with its type's present name."""
        result = defaultdict(list)
        for decision in reversed(self.decisions):
            if decision.stands and decision.verdicts:
                name = self.label_of(self.type_of(decision))
                for own in decision.verdicts:
                    now = (
                        self.label_at(name, decision, own.task, own, own.words)
                        if own.accepted
                        else name
                    )
                    if not self.is_retired(now):
                        result[own.task].append((now, own))
        return dict(result)

    @cached_property
    def pins(self) -> dict[int, list[Pinned]]:
        """By task, newest first."""
        result = defaultdict(list)
        for decision in reversed(self.decisions):
            for pin in decision.pins if decision.stands else ():
                result[pin.task].append(pin)
        return dict(result)

    def serving(self, published: int | None) -> int | None:
        """The round that gives the pre-labels, given the newest that was published."""
        rollback = self._rollback
        return rollback.round if rollback and rollback.newest == published else published

    def hold(self, published: int | None) -> RollBack | None:
        """The rollback that keeps new rounds from being published."""
        is_held = self._held_types == {own.id for own in self.types.values()}
        rollback = self._rollback
        return rollback if is_held and rollback and rollback.newest == published else None
