"""One document as a task, with its annotation."""

from collections.abc import Sequence
from functools import reduce
from html import escape

from eventscout.data.corpus import Document
from ls_backend.project.tasks import COMPLETE_FOR
from ls_backend.studio.config import Config
from ls_backend.studio.hypertext import BREAK
from ls_backend.studio.regions import Json, span_result
from ls_backend.studio.roles import write_arguments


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
    extra = {
        k: v for k, v in (document.model_extra or {}).items() if isinstance(v, str | int | float)
    }
    data = reduce(lambda inner, key: {key: inner}, reversed(config.field.split(".")), content)
    assert isinstance(data, dict)
    task: Json = {"data": extra | data, "meta": {"source_id": document.id}}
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
