"""Label Studio's exports, old and new. They have no config, so tag and field are inferred."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError

from eventscout.data.agreement import Opinion, agree
from eventscout.data.corpus import NEW_TYPE, Document, Event
from eventscout.data.formats.fields import field_key, is_textual, other_fields, text_field_of
from eventscout.data.formats.label_studio.arguments import read_spans
from eventscout.data.formats.label_studio.regions import (
    NAMING_BOX,
    ROLE_TAG,
    SOURCE_ID,
    STEP,
    TRIGGER_TAG,
    Json,
    labels_key,
    labels_of,
    quotes,
    read_regions,
    region_of,
)
from eventscout.data.formats.label_studio.surfaces import (
    add_global_offsets,
    from_utf16,
    is_empty,
    plain_text,
    read_span,
)
from eventscout.data.formats.source import Options, Record, with_plain_breaks
from eventscout.data.formats.writers.text import STUDIO_ID
from eventscout.data.names import name_key
from eventscout.errors import EventscoutError

log = logging.getLogger(__name__)

_ADDRESS = re.compile(r"(\w+://|/data/)\S+")


def is_task(record: Any) -> bool:
    return (
        isinstance(record, dict) and isinstance(record.get("data"), dict) and "text" not in record
    )


def read_tasks(
    source: object,
    records: Sequence[Record],
    options: Options,
    *,
    loose_breaks: bool = False,
) -> list[Document]:
    """With `loose_breaks`, an editor may have changed the line ends inside the texts."""
    for place, _, task in records:
        _check_shape(place, task)
        task["data"] = dict(_flattened(task["data"]))
    tasks = [record.content for record in records]
    control = _control(source, tasks, options.labels_tag)
    spans = [span["value"] for task in tasks for span in _spans(task, control)]
    is_html = any("startOffset" in value for value in spans)
    field = _text_field(source, tasks, control, options.text_field, is_html)
    labels = _names_of({name for value in spans for name in labels_of(value)})
    spelling = {name_key(name): name for name in labels.values()}
    if spans:
        _warn_of_unread(source, tasks, control)
    if all(_ADDRESS.fullmatch(str(task["data"].get(field))) for task in tasks):
        raise EventscoutError(
            f"{source}: {field!r} holds the texts' addresses. Use `eventscout export` on the "
            "project, which fetches them."
        )
    # Whether the page was shown inline, in which case its title counts, only the quotes can tell.
    inline = is_html and min(
        (False, True),
        key=lambda own: sum(
            len(_misquoted(task, control, _text(task["data"].get(field), is_html, inline=own)))
            for task in tasks[:200]
            if any(_spans(task))
        ),
    )
    documents = []
    # Annotations of choices or ratings do not say that a text has no event.
    has_spans = bool(spans) or not any(
        own.get("result") for task in tasks for own in _submitted(task)
    )
    if not has_spans:
        log.warning(
            "%s: its annotations hold no labelled span, so it is read as unlabelled.", source
        )
    for place, number, task in records:
        if not is_textual(task["data"].get(field)):
            raise EventscoutError(f"{place}: no text in the field {field!r}; see --text-field.")
        text = _text(task["data"][field], is_html, inline=inline)
        add_global_offsets(
            (span["value"] for span in _spans(task)), task["data"][field], inline=inline
        )
        if loose_breaks and not _misquoted(task, control, with_plain_breaks(text)):
            text = with_plain_breaks(text)
        _check_spans(place, task, control, text)
        opinions = [
            _opinion(own, text, control, labels, spelling) for own in _submitted(task) if has_spans
        ]
        options.opinions.append((text, opinions))
        document = agree(str(task.get("id", number)), text, opinions)
        own_id = task["meta"].get(SOURCE_ID) if isinstance(task.get("meta"), dict) else None
        if isinstance(own_id, str | int):
            document = document.model_copy(update={"id": own_id, STUDIO_ID: task.get("id")})
        documents.append(document.model_copy(update=other_fields(task["data"], field)))
    return documents


def _names_of(stored: set[str]) -> dict[str, str]:
    """A taxonomy's path is known by its last part, unless another ends alike."""
    lasts = Counter(own.rpartition(STEP)[2] for own in stored)
    return {
        own: last if lasts[last := own.rpartition(STEP)[2]] == 1 else own.replace(STEP, ".")
        for own in stored
    }


def _warn_of_unread(source: object, tasks: Sequence[Json], control: str) -> None:
    results = [own.get("result") or () for task in tasks for own in _submitted(task)]
    tags = {item.get("from_name") for own in results for item in own if item.get("value")}
    for result in results:
        ends = {item.get(key) for item in result for key in ("from_id", "to_id")} - {None}
        ours = {item.get("id") for item in result if item.get("from_name") == control}
        tags -= {item.get("from_name") for item in result if item.get("id") in ends - ours}
    if unread := sorted(
        own for own in tags - {control, NAMING_BOX} if own and not ROLE_TAG.search(own)
    ):
        log.warning(
            "%s: the event types are read from %r; not read: %s.",
            source,
            control,
            ", ".join(unread),
        )


def _flattened(data: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested fields under their dotted names, as a config gives them."""
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


class _Item(BaseModel):
    from_name: str = ""
    value: Json | None = None


class _Annotation(BaseModel):
    result: list[_Item] | None = None
    prediction: Json | int | None = None


class _Task(BaseModel):
    data: Json
    annotations: list[_Annotation] | None = None
    completions: list[_Annotation] | None = None


def _check_shape(place: str, task: Any) -> None:
    try:
        _Task.model_validate(task)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise EventscoutError(
            f"{place}: not a Label Studio task ({where}: {problem['msg']})."
        ) from None
    for span in _spans(task):
        names = span["value"][labels_key(span["value"])]
        if not span.get("from_name"):
            raise EventscoutError(f"{place}: a span has no from_name.")
        if not isinstance(names, list) or not all(
            isinstance(own, str) for own in labels_of(span["value"])
        ):
            raise EventscoutError(f"{place}: a span's labels are not a list of names.")


def _check_spans(place: str, task: Json, control: str, text: str) -> None:
    for value in _misquoted(task, control, text):
        # Label Studio once counted UTF-16 units, in which an emoji is two.
        with suppress(ValueError, TypeError, KeyError):
            start, end = from_utf16(text, value["start"]), from_utf16(text, value["end"])
            if value.get("text") and quotes(value["text"], text[start:end]):
                value.update(start=start, end=end)
                continue
        if span := read_span(value, text):
            message = "%s: a span is noted as %r, but is read as %r, which is at its offsets."
            log.warning(message, place, value["text"], text[slice(*span)])
        elif is_empty(value):
            log.warning("%s: an empty span is left out.", place)
        else:
            ends = f"{value.get('start')} to {value.get('end')}"
            raise EventscoutError(
                f"{place}: the span {ends} does not fit its text; see --text-field."
            )


def _misquoted(task: Json, control: str, text: str) -> list[Json]:
    values = [(span["value"], read_span(span["value"], text)) for span in _spans(task, control)]
    return [v for v, span in values if not (span and quotes(v.get("text"), text[slice(*span)]))]


def _text(content: Any, is_html: bool, *, inline: bool = False) -> str:
    kind = "Paragraphs" if isinstance(content, list) else "HyperText" if is_html else "Text"
    return plain_text(kind, content, inline=inline)


def _opinion(
    annotation: Json, text: str, control: str, labels: dict[str, str], spelling: dict[str, str]
) -> Opinion:
    events: list[Event] = []
    result = annotation.get("result") or ()
    others: dict[str, dict[str, str]] = {item.get("from_name") or control: {} for item in result}
    others.pop(control, None)
    spans = read_spans(read_regions(result, text, control, labels), result, text, others)
    for region in spans.triggers:
        typed = region.typed_name
        name = spelling.setdefault(name_key(typed), typed) if typed else region.event.type
        events.append(region.event.model_copy(update={"type": name, "cluster": None}))
    prediction = annotation.get("prediction")
    started_from = prediction.get("result") or () if isinstance(prediction, dict) else ()
    # Our predictions change in place, so an export's copy may be newer than what was on screen.
    offers = [r.event for r in read_regions(started_from, text, control, labels) if r.round is None]
    who = annotation.get("completed_by")
    return Opinion(
        events,
        offers,
        ground_truth=bool(annotation.get("ground_truth")),
        unclear=[region.event for region in spans.unclear],
        unlinked=[region.event for region in spans.unlinked],
        annotator=(who.get("email") or who.get("id")) if isinstance(who, dict) else who,
    )


def _submitted(task: Json) -> list[Json]:
    annotations = task.get("annotations") or task.get("completions") or ()
    return [
        a
        for a in annotations
        if not (a.get("was_cancelled") or a.get("skipped") or a.get("last_action") == "rejected")
    ]


def is_span(value: Json) -> bool:
    return (
        labels_key(value) in value
        and ("start" in value or "globalOffsets" in value)
        and "type" not in value
    )


def _spans(task: Json, control: str | None = None) -> Iterator[Json]:
    for annotation in _submitted(task):
        for item in annotation.get("result") or ():
            if is_span(item.get("value") or {}) and control in (None, item.get("from_name")):
                yield item


def _control(source: object, tasks: Sequence[Json], wanted: str | None) -> str:
    spans = [span for task in tasks for span in _spans(task)]
    names = sorted({span.get("from_name", "") for span in spans})
    ours = {s["from_name"] for s in spans if NEW_TYPE in labels_of(s["value"])}
    used, places = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for span in spans:
        used[span["from_name"]] |= set(labels_of(span["value"])) - {NEW_TYPE}
        places[span["from_name"]].add(region_of(span))
    # A tag that is chosen for each region holds the types, if the regions all have one label.
    chosen = {s["from_name"] for s in spans if labels_key(s["value"]) in ("taxonomy", "choices")}
    bases = {
        own: [n for n in names if n not in chosen and places[n] & places[own]] for own in chosen
    }
    refining = [
        own
        for own, under in bases.items()
        if under and all(len(used[n]) < 2 and not ROLE_TAG.search(n) for n in under)
    ]
    names = [own for own in names if wanted or own in refining or not bases.get(own)]
    plain = [name for name in names if not ROLE_TAG.search(name)]
    options = [names or [""], list(ours), refining, plain, list(filter(TRIGGER_TAG.search, plain))]
    for option in [[n for n in names if field_key(n) == field_key(wanted)]] if wanted else options:
        if len(option) == 1:
            return str(option[0])
    raise EventscoutError(
        f"{source}: say which tag holds the event types with --labels-tag: {', '.join(names)}."
    )


def _text_field(
    source: object, tasks: Sequence[Json], control: str, wanted: str | None, is_html: bool
) -> str:
    """Unless one is asked for, among those that the spans quote best."""
    rows = [task["data"] for task in tasks]
    fields = sorted({key for row in rows for key, value in row.items() if is_textual(value)})
    sample = [task for task in tasks if any(_spans(task, control))][:100]
    if not wanted and sample and fields:
        misfits = {
            field: sum(
                min(len(_misquoted(task, control, own)) for own in (text, with_plain_breaks(text)))
                for task in sample
                for text in [_text(task["data"].get(field), is_html)]
            )
            for field in fields
        }
        fields = [field for field in fields if misfits[field] == min(misfits.values())]
    return text_field_of(source, rows, wanted, fields)
