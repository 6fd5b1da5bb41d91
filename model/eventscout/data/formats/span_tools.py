"""The JSON lines of doccano and Prodigy, and spaCy's old triples."""

import logging
from collections.abc import Hashable, Sequence
from typing import Any

from eventscout.data.corpus import Document, Event
from eventscout.data.formats.fields import other_fields, text_field_of
from eventscout.data.formats.links import Link, argument_labels, events_of
from eventscout.data.formats.source import Options, Record, at

log = logging.getLogger(__name__)

KEYS = "spans", "entities", "label", "labels", "annotations"


def _keys_in(row: Any) -> list[str]:
    def is_span(own: Any) -> bool:
        if isinstance(own, dict):
            return "label" in own and ("start_offset" in own or "start" in own)
        return isinstance(own, list) and len(own) == 3 and isinstance(own[0], int)

    return [key for key in KEYS if isinstance(row.get(key), list) and any(map(is_span, row[key]))]


def has_spans(row: Any) -> bool:
    return "events" not in row and bool(_keys_in(row))


def read_spans_file(source: object, records: Sequence[Record], options: Options) -> list[Document]:
    rows = [record.content for record in records]
    key, *others = dict.fromkeys(key for row in rows for key in _keys_in(row))
    if others:
        log.warning(
            "%s: the spans are read from %r, and those under %r are not.", source, key, others[0]
        )
    field, linked = text_field_of(source, rows, options.text_field), []
    for place, _, row in records:
        with at(place):
            linked.append(_linked(row, key))
    arguments, documents = argument_labels(linked), []
    for (place, number, row), (spans, links) in zip(records, linked, strict=True):
        is_read = row.get("answer", "accept") == "accept" and (key in row or "answer" in row)
        with at(place):
            if any(
                "text" in own and own["text"] != row[field][own["start"] : own["end"]]
                for own in row.get(key) or ()
                if "start" in own
            ):
                raise ValueError("a span's words are not at its offsets")
            events = events_of(spans, links, arguments) if is_read else None
            rest = other_fields(
                {k: v for k, v in row.items() if k[:1] != "_" and k != "answer"}, field
            )
            documents.append(
                Document(id=row.get("id", str(number)), text=row[field], events=events, **rest)
            )
    if refused := sum(row.get("answer", "accept") != "accept" for row in rows):
        log.warning(
            "%s: %d texts were rejected or ignored, and are read as unlabelled.", source, refused
        )
    if empty := sum(row.get(key) == [] and "answer" not in row for row in rows):
        message = (
            "%s: %d texts have no span, and are read as having no "
            "event. Remove any that nobody annotated."
        )
        log.warning(message, source, empty)
    return documents


def _linked(row: Any, key: str) -> tuple[dict[Hashable, Event], list[Link]]:
    def event(own: Any) -> Event:
        if isinstance(own, list):
            return Event(start=own[0], end=own[1], type=str(own[2]))
        start, end = (own[name if name in own else f"{name}_offset"] for name in ("start", "end"))
        if not isinstance(name := own.get("label_name", own["label"]), str):
            raise ValueError("its labels are numbers: export it with the labels' names")
        return Event(start=start, end=end, type=name)

    given, links = row.get(key) or (), []
    spans: dict[Hashable, Event] = {own.key: own for own in map(event, given)}
    by_id = {own["id"]: event(own).key for own in given if isinstance(own, dict) and "id" in own}
    for own in row.get("relations") or ():
        if "from_id" in own:
            links.append(Link(by_id[own["from_id"]], by_id[own["to_id"]], own["type"]))
        else:  # Prodigy can also link bare tokens, which then have no label.
            head, child = (
                event(own[end] | {"label": own[end].get("label") or "Argument"})
                for end in ("head_span", "child_span")
            )
            if not own["head_span"].get("label"):
                raise ValueError("a relation starts at a word that has no label")
            spans |= {head.key: head, child.key: child}
            links.append(Link(head.key, child.key, own["label"]))
    return spans, links
