"""An annotation as its annotator saved it, and as the standing decisions would have it.

Label Studio is made to hold the second. Both are worked out afresh from what it holds, so it does
not matter when an annotation arrives, or how often a step is repeated.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

from eventscout.data.corpus import NEW_TYPE, Event, span_key
from eventscout.data.formats.label_studio.regions import (
    NAMING_BOX,
    Json,
    Region,
    labels_key,
    read_regions,
    region_of,
)
from eventscout.data.formats.label_studio.surfaces import as_given
from eventscout.data.names import name_key
from ls_backend.domain.decisions import Decision
from ls_backend.domain.label_config.parsing import Config
from ls_backend.domain.records import Edit, Records
from ls_backend.domain.results import CLUSTER_NOTE, span_result
from ls_backend.domain.state import ProjectState, SeenType
from ls_backend.domain.tasks import Annotation, Task

MARK = "eventscout_decision"
"""In the meta of a region that we have changed. The editor keeps it, so a region that has it was
saved by somebody who saw our change."""


class Rewrite(NamedTuple):
    regions: dict[str, list[Json]]
    edits: list[Edit]
    """The journal's new entries."""
    reverted: list[Edit]
    """Its entries that no longer apply."""

    def of(self, result: Sequence[Json]) -> list[Json]:
        return reduce(lambda own, region: _replaced(own, *region), self.regions.items(), [*result])


def as_saved(annotation: Annotation, records: Records) -> Annotation:
    """With our own changes taken back, wherever nobody has changed the region since."""
    result, done = annotation.result or [], set()
    for edit in records.journal.get(annotation.id, ()):
        if edit.region not in done and _is_intact(edit, annotation.result or [], records):
            result = _replaced(result, edit.region, edit.before)
            done.add(edit.region)
    return annotation.with_result(result) if done else annotation


def as_decided(task: Task, annotation: Annotation, records: Records) -> Annotation:
    return annotation.with_result(_decided(task, annotation, records)[0])


def rewrite_for(task: Task, annotation: Annotation, records: Records) -> Rewrite | None:
    """None if Label Studio already holds what it should."""
    result, causes = _decided(task, annotation, records)
    present, journal = annotation.result or [], records.journal.get(annotation.id, ())
    saved, rewrite = as_saved(annotation, records).result or [], Rewrite({}, [], [])
    for region in dict.fromkeys([*causes, *(edit.region for edit in journal)]):
        wanted = items_of(result, region)
        if _values(wanted) != _values(items_of(present, region)):
            rewrite.regions[region] = wanted
            if region in causes:
                before = items_of(saved, region)
                rewrite.edits.append(
                    Edit(causes[region], task.id, annotation.id, region, before, wanted)
                )
            rewrite.reverted.extend(
                edit
                for edit in journal
                if (edit.region, edit.state) == (region, "made")
                and not (region in causes and records.state.decisions[edit.decision - 1].stands)
            )
    return rewrite if rewrite.regions else None


def resolved(annotation: Annotation, records: Records) -> list[Edit]:
    """Its edits that a crash left in doubt, each in the state that it turns out to have."""
    return [
        replace(
            edit, state="made" if _is_intact(edit, annotation.result or [], records) else "reverted"
        )
        for edit in records.journal.get(annotation.id, ())
        if edit.state == "planned"
    ]


def under_present_names(result: Sequence[Json], records: Records) -> list[Json]:
    """For pre-labels. Those of a withdrawn type keep a label that the config lacks."""
    result = list(result)
    for region, old, own in _outdated_labels(result, records):
        if (new := records.state.label_of(own)) != NEW_TYPE:
            items = _relabelled(items_of(result, region), records.config, old, new, 0)
            result = _replaced(result, region, items)
    return result


def _outdated_labels(result: Sequence[Json], records: Records) -> list[tuple[str, str, SeenType]]:
    config, state = records.config, records.state
    return [
        (region_of(item), name, own)
        for item in result
        if item.get("from_name") == config.control and isinstance(item.get("value"), dict)
        for stored in item["value"].get(labels_key(item["value"])) or ()
        if (own := state.type_named(name := config.labels.get(stored, stored)))
        and state.label_of(own) != name
    ]


def deleted_from(annotation: Annotation, text: str, records: Records) -> list[Event]:
    """The triggers that it once held, ours included, and that nothing has replaced."""
    start, config, state = records.starts.get(annotation.id), records.config, records.state
    once = [event_now(held, state, held["at"]) for held in start.held] if start else []
    for edit in records.journal.get(annotation.id, ()):
        if edit.state == "made" and not items_of(annotation.result, edit.region):
            regions = read_regions(edit.after, text, config.control, config.labels)
            once += (event_now(region.event.model_dump(), state) for region in regions)
    if not once:
        return []
    left = [region.event for region in as_saved(annotation, records).regions(text, config)]
    return [e for e in once if e.end <= len(text) and not any(map(e.overlaps, left))]


def event_now(stored: Json, state: ProjectState, at: float | None = None) -> Event:
    """An event that was stored at some time, under its type's present name."""
    place = {key: stored.get(key) for key in ("start", "end", "cluster")}
    return Event.model_validate(place | {"type": state.label(stored["type"], at)})


def items_of(result: Sequence[Json] | None, region: str) -> list[Json]:
    """All of a region's results: its label, and any per-region fields."""
    return [item for item in result or () if region_of(item) == region]


def _decided(
    task: Task, annotation: Annotation, records: Records
) -> tuple[list[Json], dict[str, int]]:
    """The result, and the decision behind each region that is not as its annotator saved it."""
    state, config, saved = records.state, records.config, as_saved(annotation, records)
    result, causes = saved.result or [], dict[str, int]()

    def relabel(region: str, old: str, new: str, decision: int) -> None:
        nonlocal result
        items = _relabelled(items_of(result, region), config, old, new, decision)
        result, causes[region] = _replaced(result, region, items), decision

    for key, old, own in _outdated_labels(result, records):
        relabel(key, old, state.label_of(own), own.changed_by)
    if annotation.was_cancelled:
        return result, causes

    regions = saved.regions(task.text, config)
    for region in (region for region in regions if region.event.type == NEW_TYPE):
        for decision in _claims(task, annotation, region, state):
            if not _is_overruled(decision, annotation, region, records):
                relabel(
                    region.id, NEW_TYPE, state.label_of(state.type_of(decision)), decision.number
                )
                break

    for decision, addition in state.additions.get(annotation.id, ()):
        name = state.label_of(state.type_of(decision))
        event = Event(type=name, start=addition.start, end=addition.end)
        now = annotation.with_result(result).regions(task.text, config)
        there, key = [r for r in now if r.event.overlaps(event)], f"added{event.start}-{event.end}"
        if not addition.is_in(task.text):
            continue
        if len(there) == 1 and there[0].event.type == NEW_TYPE:
            if not _is_overruled(decision, annotation, there[0], records):
                relabel(there[0].id, NEW_TYPE, name, decision.number)
        elif not (there or items_of(result, key) or _was_deleted(event, task, annotation, records)):
            item = span_result(event, task.text, config) | {
                "id": key,
                "meta": {MARK: decision.number},
            }
            result, causes[key] = [*result, item], decision.number
    return result, causes


def _claims(
    task: Task, annotation: Annotation, region: Region, state: ProjectState
) -> Iterator[Decision]:
    """The decisions that give a `New type` span a type, oldest first."""
    if region.typed_name:
        decision = state.typed.get((annotation.id, region.id, name_key(region.typed_name)))
        if decision and decision.stands:
            yield decision
        return
    event = region.event
    key, words = span_key(task.id, event.start, event.end), task.text[event.start : event.end]
    for adoption in state.adoptions:
        if key in adoption.scope.spans or (
            event.cluster
            and adoption.cluster in (event.cluster, state.successor(event.cluster))
            and key not in adoption.scope.dropped
            and words.lower() not in adoption.scope.dropped_words
        ):
            yield adoption


def _is_overruled(
    decision: Decision, annotation: Annotation, region: Region, records: Records
) -> bool:
    """Whether somebody saw our label on the span, and made it `New type` again. The journal has
    edits from before there were marks, and of those the span's origin tells."""
    if region.typed_name:
        return False
    return _mark(
        items_of(as_saved(annotation, records).result, region.id)
    ) >= decision.number or any(
        (edit.region, edit.decision, edit.state, _mark(edit.after))
        == (region.id, decision.number, "made", 0)
        and region.by_hand
        and edit.before[0].get("origin") == "prediction"
        for edit in records.journal.get(annotation.id, ())
        if edit.before
    )


def _was_deleted(event: Event, task: Task, annotation: Annotation, records: Records) -> bool:
    start = records.starts.get(annotation.id)
    at = annotation.created_at.timestamp()
    offered = [event_now(own, records.state, at) for own in start.events] if start else []
    return any(
        own.overlaps(event) and own.type in (NEW_TYPE, event.type)
        for own in (*offered, *deleted_from(annotation, task.text, records))
    )


def _is_intact(edit: Edit, result: Sequence[Json], records: Records) -> bool:
    """Whether the region is as the edit left it. Only our mark tells an edit that we reverted, and
    that an open editor has saved again, from the same label given by hand."""
    if edit.state == "reverted" and not _mark(edit.after):
        return False
    if not edit.before and any(edit.region in (i.get("from_id"), i.get("to_id")) for i in result):
        return False  # Somebody has linked to a span that we added.
    return _essence(items_of(result, edit.region), records) == _essence(edit.after, records)


def _essence(items: Sequence[Json], records: Records) -> list[object]:
    """What a person can change, with a type the same under any of its names."""
    essence: list[object] = []
    for item, (tag, value) in zip(items, _values(items), strict=True):
        if tag == records.config.control:
            names = (records.config.labels.get(own, own) for own in value[labels_key(value)])
            types = [own.id if (own := records.state.type_named(n)) else n for n in names]
            value = value | {labels_key(value): types}
        essence.append((tag, value, _meta(item).get("text") or None, _mark([item])))
    return essence


def _values(items: Sequence[Json]) -> list[tuple[Any, Any]]:
    """The editor adds and drops other keys whenever it saves."""
    return [(i.get("from_name"), as_given(i.get("value", i.get("labels")))) for i in items]


def _mark(items: Sequence[Json]) -> int:
    marks = (_meta(item).get(MARK) for item in items)
    return max((mark for mark in marks if isinstance(mark, int)), default=0)


def _meta(item: Json) -> Json:
    return item["meta"] if isinstance(item.get("meta"), dict) else {}


def _relabelled(
    items: Sequence[Json], config: Config, old: str, new: str, decision: int
) -> list[Json]:
    """The region under another label, without the typed name or our summary of its cluster."""
    result, old, new = [], config.stored(old) or old, config.stored(new) or new
    for item in items:
        if item.get("from_name") == config.control:
            key, meta = (
                labels_key(item["value"]),
                _meta(item) | {MARK: max(decision, _mark([item]))},
            )
            if str(meta.get("text")).startswith(f"['{CLUSTER_NOTE}"):
                del meta["text"]
            labels = [new if label == old else label for label in item["value"][key]]
            item = item | {
                "value": item["value"] | {key: list(dict.fromkeys(labels))},
                "meta": meta,
            }
        if item.get("from_name") != NAMING_BOX:
            result.append(item)
    return result


def _replaced(result: Sequence[Json], region: str, items: Sequence[Json]) -> list[Json]:
    at = next((n for n, item in enumerate(result) if region_of(item) == region), len(result))
    return [*result[:at], *items, *(item for item in result[at:] if region_of(item) != region)]
