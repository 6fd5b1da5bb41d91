"""Roles in Label Studio's results: spans of other tags, linked to their trigger.

A role is the label of the link or, failing that, of the span that it leads to.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from eventscout.data.corpus import Argument, Span
from eventscout.data.formats.label_studio.regions import ROLE_TAG, Json, Region, read_regions
from eventscout.data.tokens import sentences

PRE_LABELLED_TRIGGER, PRE_LABELLED_ARGUMENT = "es", "arg"
"""How the ids of our own regions start."""
_OURS = re.compile(rf"({PRE_LABELLED_TRIGGER}|{PRE_LABELLED_ARGUMENT})\d+-\d+(-\d+)?")


class Spans(NamedTuple):
    """An annotation's spans, sorted by what they are."""

    triggers: list[Region]
    """With their arguments."""
    unlinked: list[Region]
    """Roles that belong to no trigger."""
    unclear: list[Region]
    """Those that have both a type and a role, and could be either."""


def read_spans(
    triggers: Sequence[Region],
    result: Sequence[Json],
    text: str,
    tags: Mapping[str, Mapping[str, str]],
    deleted: Sequence[Span] = (),
) -> Spans:
    """`tags` are the argument tags, each with its labels' names.

    A role with no link belongs to its sentence's trigger if there is just one, unless it may have
    been that of a trigger which is `deleted`.
    """
    others = {r.id: (r, tag) for tag in tags for r in read_regions(result, text, tag, tags[tag])}
    roles = {key: region for key, (region, tag) in others.items() if ROLE_TAG.search(tag)}
    relations = [item for item in result if item.get("type") == "relation"]
    triggers, unclear = _sort_double_labels(triggers, roles, relations, text)
    ids, links = {region.id for region in triggers}, list[tuple[str, str, Sequence[str]]]()
    spans = {r.id: r.event for r in triggers} | {key: r.event for key, (r, _) in others.items()}
    for item in relations:
        one, other = str(item.get("from_id")), str(item.get("to_id"))
        if one not in ids or (other in ids and item.get("direction") == "left"):
            one, other = other, one
        if one in ids and other in spans:
            links.append((one, other, item.get("labels") or ()))
    taken, unlinked = ids | {other for _, other, _ in links} | {r.id for r in unclear}, []
    for loose in (role for key, role in roles.items() if key not in taken):
        sentence = _sentence(text, loose.event)
        near = {region.id for region in triggers if sentence.overlaps(region.event)}
        # A pre-labelled role came with its link, which went with another pre-labelled trigger.
        is_orphan = all(map(_OURS.fullmatch, (loose.id, *near)))
        if len(near) == 1 and not is_orphan and not any(map(sentence.overlaps, deleted)):
            links.append((near.pop(), loose.id, ()))
        else:
            unlinked.append(loose)

    found: dict[str, set[Argument]] = defaultdict(set)
    for trigger, other, names in links:
        span = spans[other]
        for role in filter(None, names or [span.type] * (other not in ids)):
            label = span.type if names else None
            found[trigger].add(Argument(role=role, label=label, start=span.start, end=span.end))
    ordered = {key: sorted(own, key=lambda a: (a.start, a.role)) for key, own in found.items()}
    triggers = [
        replace(r, event=r.event.model_copy(update={"arguments": tuple(ordered[r.id])}))
        if r.id in ordered
        else r
        for r in triggers
    ]
    return Spans(triggers, unlinked, unclear)


def _sort_double_labels(
    triggers: Sequence[Region], roles: Collection[str], relations: Sequence[Json], text: str
) -> tuple[list[Region], list[Region]]:
    """The real triggers, and the unclear spans. A role that is drawn while a trigger is selected
    gets that trigger's label too."""
    real, unclear = list[Region](), []
    for region in triggers:
        is_source = any(item.get("from_id") == region.id for item in relations)
        like = [own.event for own in real if own.event.type == region.event.type]
        if region.id not in roles or is_source or _OURS.fullmatch(region.id):
            real.append(region)
        elif not any(map(_sentence(text, region.event).overlaps, like)):
            unclear.append(region)
    return real, unclear


def _sentence(text: str, span: Span) -> Span:
    start, end = next(own for own in sentences(text) if span.start < own[1])
    return Span(start=start, end=end)
