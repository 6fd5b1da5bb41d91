"""Roles in Label Studio's results: spans of other tags, linked to their trigger.

A role is the label of the link or, failing that, of a span whose tag is named for arguments.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from eventscout.data.corpus import Argument, Event
from eventscout.data.tokens import sentences
from ls_backend.studio.config import ROLE_TAG, Config
from ls_backend.studio.regions import Json, Region, labelled_span, read_regions, region_id


def with_arguments(
    triggers: Sequence[Region],
    result: Sequence[Json],
    text: str,
    tags: Mapping[str, Mapping[str, str]],
) -> list[Region]:
    """`tags` are the argument tags, each with its labels' names.

    An argument span with no link belongs to its sentence's trigger, if there is just one.
    """
    spans = {region.id: (region.event, False) for region in triggers}
    for tag, labels in tags.items():
        names_roles = bool(ROLE_TAG.search(tag))
        spans |= {r.id: (r.event, names_roles) for r in read_regions(result, text, tag, labels)}
    ids, links = {region.id for region in triggers}, list[tuple[str, str, Sequence[str]]]()
    for item in (item for item in result if item.get("type") == "relation"):
        one, other = str(item.get("from_id")), str(item.get("to_id"))
        if one not in ids or (other in ids and item.get("direction") == "left"):
            one, other = other, one
        if one in ids and other in spans:
            links.append((one, other, item.get("labels") or ()))
    for loose in sorted(spans.keys() - ids - {other for _, other, _ in links}):
        start, end = next(s for s in sentences(text) if spans[loose][0].start < s[1])
        near = {region.id for region in triggers if start <= region.event.start < end}
        if len(near) == 1:
            links.append((near.pop(), loose, ()))

    found: dict[str, set[Argument]] = defaultdict(set)
    for trigger, other, roles in links:
        span, names_role = spans[other]
        for role in filter(None, roles or [span.type] * names_role):
            label = span.type if roles else None
            found[trigger].add(Argument(role=role, label=label, start=span.start, end=span.end))
    ordered = {key: sorted(own, key=lambda a: (a.start, a.role)) for key, own in found.items()}
    return [
        replace(r, event=r.event.model_copy(update={"arguments": tuple(ordered.get(r.id, ()))}))
        for r in triggers
    ]


def write_arguments(events: Sequence[Event], text: str, config: Config) -> list[Json]:
    """The spans and then the links, for the roles that the config can still show."""
    events = [event for event in events if config.stored(event.type)]
    spans, links = {}, []
    for event in events:
        for argument in event.arguments:
            named, label = argument.role in config.relations, span_label(argument, config)
            target = next(
                (region_id(e) for e in events if e.type == label and e.overlaps(argument)), None
            )
            for number, (tag, stored) in enumerate(_argument_labels(config)):
                if target is None and config.argument_labels[tag][stored] == label:
                    target = f"arg{argument.start}-{argument.end}-{number}"
                    spans[target] = labelled_span(argument, text, config, tag, stored) | {
                        "id": target
                    }
            if target:
                ends = {"from_id": region_id(event), "to_id": target, "direction": "right"}
                links.append({"type": "relation", **ends, "labels": [argument.role] * named})
    return [*spans.values(), *links]


def span_label(argument: Argument, config: Config) -> str:
    """Its own, where the link can carry the role."""
    return argument.label if argument.label and argument.role in config.relations else argument.role


def _argument_labels(config: Config) -> Iterator[tuple[str, str]]:
    return ((tag, stored) for tag, labels in config.argument_labels.items() for stored in labels)
