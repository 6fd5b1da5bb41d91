"""Corpus documents as tasks of a Label Studio project, with their labels as annotations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from html import escape

from ls_backend.project.tasks import COMPLETE_FOR
from ls_backend.studio.client import Studio
from ls_backend.studio.config import LONGEST_TEXT, Config, parse_config
from ls_backend.studio.config_edits import with_label, with_new_type
from ls_backend.studio.hypertext import BREAK
from ls_backend.studio.regions import Json, span_result
from ls_backend.studio.roles import write_arguments
from ls_backend.studio.type_names import check_name
from model.corpus import NEW_TYPE, Document
from model.errors import EventscoutError
from model.hooks import Progress

TASKS_PER_IMPORT = 1000


def as_submitted(documents: Sequence[Document]) -> list[Document]:
    """Only what a person went through and settled keeps its labels: no projection or dispute, and
    nothing from a file of predictions, in which even a line with no event is a guess."""
    events = [event for document in documents for event in document.events or ()]
    is_predicted = any(event.score is not None and not event.seed for event in events)

    def stands(document: Document) -> bool:
        confirmed = all(event.weight == 1 and not event.seed for event in document.events or ())
        return document.is_annotated and confirmed and not (document.disputed or is_predicted)

    return [d if stands(d) else d.model_copy(update={"events": None}) for d in documents]


def import_documents(
    studio: Studio, project: int, documents: Sequence[Document], progress: Progress
) -> Iterator[str]:
    """Says what it did. Texts that the project has are passed over, so it can be run again."""
    given, documents = documents, as_submitted(documents)
    old = studio.project(project)["label_config"]
    config = parse_config(with_new_type(old))
    if config.by_url:
        raise EventscoutError(f"Project {project} takes its texts by URL: import those URLs there.")
    if long := next((d for d in documents if len(d.text) > LONGEST_TEXT), None):
        raise EventscoutError(f"The text {long.id} has over {LONGEST_TEXT:,} characters: split it.")
    used = list(dict.fromkeys(event.type for d in documents for event in d.events or ()))
    missing = [
        name
        for name in used
        if not (config.stored(name) or config.label_like(name) or name in config.labels)
    ]
    for name in missing:
        try:
            check_name(name)
        except EventscoutError as error:
            raise EventscoutError(f"The type {name!r} cannot be a label. {error}") from None
    if used:
        new = reduce(with_label, map(check_name, missing), with_new_type(old))
        if missing or NEW_TYPE in used:
            studio.update_project(project, label_config=new)
            config = parse_config(new)
            added = [*missing, *[NEW_TYPE] * (with_new_type(old) != old)]
            yield f"Added to the config: {', '.join(added) or NEW_TYPE}."

    there = Counter(
        config.plain(config.content_of(t["data"])) for t in studio.tasks(project, "id,data")
    )
    fresh = []
    for document in documents:
        there[shown := config.plain(_content(document.text, config))] -= 1
        if there[shown] < 0:
            fresh.append(document)
    tasks = [_task(document, config, used) for document in fresh]
    for start in range(0, len(tasks), TASKS_PER_IMPORT):
        progress(start, len(tasks))
        studio.call("POST", f"projects/{project}/import", tasks[start : start + TASKS_PER_IMPORT])

    yield f"Imported {len(tasks)} tasks, {sum(d.is_annotated for d in fresh)} of them annotated."
    if len(fresh) < len(documents):
        yield f"{len(documents) - len(fresh)} texts were there already, and are left as they are."
    if lost := sum(a.events != b.events for a, b in zip(given, documents, strict=True)):
        yield f"{lost} texts have partial, disputed or unreviewed labels, and are left unlabelled."
    roles = sum(len(e.arguments) for d in fresh for e in d.events or ())
    links = sum(
        i["type"] == "relation"
        for t in tasks
        for a in t.get("annotations", ())
        for i in a["result"]
    )
    if roles > links:
        yield f"{roles - links} roles are left out, because the config has no label for them."


def _content(text: str, config: Config) -> object:
    if config.surface == "Paragraphs":
        keys = config.options.get("namekey", "author"), config.options.get("textkey", "text")
        return [dict(zip(keys, ("", part), strict=True)) for part in text.split(BREAK)]
    if config.surface == "HyperText":
        return f"<span>{escape(text.replace(BREAK, ' ').replace(chr(13), ' '))}</span>"
    return text


def _task(document: Document, config: Config, types: Sequence[str]) -> Json:
    """`types` are the file's. It says nothing of a type that only the project has."""

    def label(name: str) -> str:
        return (
            name
            if config.stored(name)
            else config.label_like(name) or config.labels.get(name, name)
        )

    content = _content(document.text, config)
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
