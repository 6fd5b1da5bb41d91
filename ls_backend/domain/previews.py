"""What a decision will change, found by making it in memory and comparing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from eventscout.data.corpus import NEW_TYPE, Source
from ls_backend.domain.config_changes import keep_used_labels
from ls_backend.domain.decisions import Decision
from ls_backend.domain.meaning import meaning_of
from ls_backend.domain.reconciliation import as_decided
from ls_backend.domain.records import Records
from ls_backend.domain.tasks import Annotation, Task
from ls_backend.phrasing import count


@dataclass
class Effect:
    labels_added: list[str] = field(default_factory=list)
    labels_removed: list[str] = field(default_factory=list)
    spans: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    """In submitted annotations, by their old label and their new one. None is no span."""
    examples: Counter[tuple[str, bool]] = field(default_factory=Counter)
    """Verdicts that begin to teach, by their type and by whether a person saw them."""
    counter_examples: Counter[str] = field(default_factory=Counter)
    roles: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    withdrawn: int = 0
    """Verdicts that cease to teach."""

    def sentences(self) -> list[str]:
        said = [f"The label “{name}” joins the labelling config." for name in self.labels_added]
        said += (f"The label “{name}” leaves the labelling config." for name in self.labels_removed)
        if len(self.labels_added) == len(self.labels_removed) == 1:
            said = ["The label takes its new name in the labelling config."]
        for (old, new), number in self.spans.items():
            spans = count(number, f"{old} span" if old else "span")
            fate = f"relabelled “{new}”" if new else "removed"
            said.append(
                f"{spans} in submitted tasks will be {fate}."
                if old
                else f"{spans} labelled “{new}” will be added to submitted annotations."
            )
        for (old, new), number in self.roles.items():
            fate = "restored" if old is None else f"renamed “{new}”" if new else "removed"
            said.append(f"{count(number, f'{old or new} role')} in submitted tasks will be {fate}.")
        for name in dict.fromkeys(name for name, _ in self.examples):
            seen, unseen = self.examples[name, True], self.examples[name, False]
            rest = f" The {seen:,} that you saw count in full, and the rest by half." * bool(unseen)
            said.append(f"{count(seen + unseen, 'mention')} will teach “{name}”.{rest}")
        for name, number in self.counter_examples.items():
            said.append(f"{count(number, 'unticked mention')} will teach what “{name}” is not.")
        if self.withdrawn:
            said.append(f"{count(self.withdrawn, 'mention')} judged here will no longer teach.")
        return said if self.spans or self.roles else [*said, "No annotation changes."]


def effect_of(
    before: Records, decisions: Sequence[Decision], tasks: Sequence[Task], now: float
) -> Effect:
    """`tasks` are at least those that `reach` names."""
    after = before.after(*decisions)
    after = after.after(*keep_used_labels(after, tasks, now))
    old, new = before.state, after.state
    effect = Effect(
        [name for name in new.types if name not in old.types],
        [name for name in old.types if name not in new.types],
    )
    for task in tasks:
        for annotation in task.submitted:
            sides = [_labels(task, annotation, own) for own in (before, after)]
            for tally, was, now_is in zip((effect.spans, effect.roles), *sides, strict=True):
                pairs = ((was.get(key), now_is.get(key)) for key in was | now_is)
                tally.update(pair for pair in pairs if pair[0] != pair[1])
        if task.id in old.verdicts or task.id in new.verdicts:
            taught, teaching = (_verdicts_taught(task, own) for own in (before, after))
            taught = {own._replace(type=new.label(own.type)) for own in taught}
            effect.withdrawn += len({own[:2] for own in taught} - {own[:2] for own in teaching})
            for own in teaching - taught:
                if own.accepted:
                    effect.examples[own.type, own.confirmed] += 1
                else:
                    effect.counter_examples[own.type] += 1
    return effect


def reach(before: Records, decisions: Sequence[Decision]) -> tuple[set[int], set[str]]:
    """The tasks that the decisions can change: these, and those that hold one of these labels."""
    old, new = before.state, before.state.after(*decisions)
    tasks = {edit.task for edits in before.journal.values() for edit in edits}
    tasks |= {verdict.task for decision in decisions for verdict in decision.verdicts}
    tasks |= {addition.task for own in new.additions.values() for _, addition in own}
    names = {NEW_TYPE, *(old.types.keys() ^ new.types.keys()), *(own.old_name for own in decisions)}
    names |= {own.name for own in decisions if own.changes_labels}
    aliases = (
        own
        for labels in (before.config.labels, *before.config.role_labels.values())
        for own in labels.items()
    )
    return tasks, {*filter(None, names), *(stored for stored, name in aliases if name in names)}


def _labels(task: Task, annotation: Annotation, records: Records) -> tuple[dict[Any, str], ...]:
    """Each trigger's type, and each argument's role."""
    spans = as_decided(task, annotation, records).spans(task.text, records.config)
    roles = {(r.id, a.start, a.end): a.role for r in spans.triggers for a in r.event.arguments}
    return {r.id: r.event.type for r in spans.triggers}, roles | {
        r.id: r.event.type for r in spans.unlinked
    }


class _Taught(NamedTuple):
    start: int
    end: int
    type: str
    accepted: bool
    confirmed: bool


def _verdicts_taught(task: Task, records: Records) -> set[_Taught]:
    document = meaning_of(task, records).document
    refused = {
        (name, v.start) for name, v in records.state.verdicts.get(task.id, ()) if not v.accepted
    }
    return {
        *(
            _Taught(*e.key, True, e.is_confirmed)
            for e in document.events or ()
            if e.source != Source.ANNOTATOR
        ),
        *(
            _Taught(r.start, r.end, r.type, False, True)
            for r in document.rejected
            if (r.type, r.start) in refused
        ),
    }
