"""Documents as tasks with their annotations, and the labels that a config needs for those."""

from collections.abc import Sequence
from functools import reduce
from html import escape

from eventscout.data.corpus import NEW_TYPE, Document, Event
from eventscout.data.formats.label_studio.hypertext import BREAK
from eventscout.data.formats.label_studio.regions import SOURCE_ID, Json
from eventscout.data.formats.writers.text import STUDIO_ID
from eventscout.data.names import label_for
from ls_backend.domain.label_config.edits import with_label, with_new_type, with_role_label
from ls_backend.domain.label_config.parsing import Config, parse_config
from ls_backend.domain.results import span_label, span_result, write_arguments
from ls_backend.domain.tasks import COMPLETE_FOR


def as_submitted(documents: Sequence[Document]) -> list[Document]:
    """Only what a person went through and settled keeps its labels: no projection or dispute, and
    nothing from a file of predictions, in which even a line with no event is a guess."""
    events = [event for document in documents for event in document.events or ()]
    is_predicted = any(event.score is not None and not event.seed for event in events)

    def stands(document: Document) -> bool:
        confirmed = all(event.is_confirmed for event in document.events or ())
        return document.is_annotated and confirmed and not (document.disputed or is_predicted)

    return [d if stands(d) else d.model_copy(update={"events": None}) for d in documents]


def content_for(text: str, config: Config) -> object:
    if config.surface == "Paragraphs":
        keys = config.options.get("namekey", "author"), config.options.get("textkey", "text")
        return [dict(zip(keys, ("", part), strict=True)) for part in text.split(BREAK)]
    if config.surface == "HyperText":
        return f"<span>{escape(text.replace(BREAK, ' ').replace(chr(13), ' '))}</span>"
    return text


def task_for(document: Document, config: Config, types: Sequence[str]) -> Json:
    """`types` are the file's. It says nothing of a type that only the project has."""

    def label(name: str) -> str:
        return (
            name
            if config.stored(name)
            else config.label_like(name) or config.labels.get(name, name)
        )

    content = content_for(document.text, config)
    extra = {key: own for key, own in (document.model_extra or {}).items() if key != STUDIO_ID}
    data = reduce(lambda inner, key: {key: inner}, reversed(config.field.split(".")), content)
    assert isinstance(data, dict)
    task: Json = {"data": extra | data, "meta": {SOURCE_ID: document.id}}
    if document.is_annotated:
        text = config.plain(content)
        events = {
            e.key: e.model_copy(update={"type": label(e.type)}) for e in document.events or ()
        }
        spans: dict[str, Json] = {}
        for event in events.values():
            span = span_result(event, text, config)
            if (first := spans.setdefault(span["id"], span)) is not span:
                first["value"][config.result_type] += span["value"][config.result_type]
        result = [*spans.values(), *write_arguments(list(events.values()), text, config)]
        complete = types if document.complete_for is None else document.complete_for
        task["annotations"] = [{"result": result, "ground_truth": False}]
        task["meta"][COMPLETE_FOR] = list(map(label, complete))
    return task


def with_labels_for(xml: str, events: Sequence[Event]) -> tuple[str, list[str]]:
    """The config, and the names of what was added to it. It is unchanged if nothing is lacking."""
    wired = with_new_type(xml)
    config = parse_config(wired)
    types = [
        name
        for name in dict.fromkeys(event.type for event in events)
        if not (config.stored(name) or config.label_like(name) or name in config.labels)
    ]
    types = list(map(label_for, types))
    known = {name for labels in config.argument_labels.values() for name in labels.values()}
    needed = (span_label(argument, config) for event in events for argument in event.arguments)
    roles = [name for name in dict.fromkeys(needed) if name not in known]
    for name in roles:
        label_for(name, "role")
    needs_wiring = any(event.type == NEW_TYPE for event in events) and wired != xml
    if not (types or roles or needs_wiring):
        return xml, []
    added = [*types, *(f"the role {name}" for name in roles)]
    added += [f"{NEW_TYPE} with its naming box"] * (wired != xml)
    return reduce(with_role_label, roles, reduce(with_label, types, wired)), added
