"""Loading documents into a project, in a way that can be run again."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from eventscout.data.corpus import LONGEST_TEXT, Document
from eventscout.data.formats.label_studio.regions import Json
from eventscout.errors import EventscoutError
from eventscout.hooks import Progress
from ls_backend.domain.imports import as_submitted, content_for, task_for, with_labels_for
from ls_backend.domain.label_config.edits import with_new_type
from ls_backend.domain.label_config.parsing import Config, parse_config
from ls_backend.phrasing import count
from ls_backend.studio.client import Studio

TASKS_PER_IMPORT = 1000


def import_documents(
    studio: Studio, project: int, given: Sequence[Document], progress: Progress
) -> Iterator[str]:
    """Says what it did. A text that the project has gets its labels, unless it has its own."""
    documents, xml = as_submitted(given), studio.project(project)["label_config"]
    if parse_config(with_new_type(xml)).by_url:
        raise EventscoutError(f"Project {project} takes its texts by URL: import those URLs there.")
    if long := next((d for d in documents if len(d.text) > LONGEST_TEXT), None):
        raise EventscoutError(f"The text {long.id} has over {LONGEST_TEXT:,} characters: split it.")
    events = [event for document in documents for event in document.events or ()]
    xml, added = with_labels_for(xml, events)
    if added:
        studio.update_project(project, label_config=xml)
        yield f"Added to the config: {', '.join(added)}."

    config, types = parse_config(with_new_type(xml)), list(dict.fromkeys(e.type for e in events))
    pairs = _paired(studio, project, documents, config)
    fresh = [task_for(document, config, types) for document, there in pairs if there is None]
    late = [(d, t) for d, t in pairs if t and d.is_annotated and not t["total_annotations"]]
    for start in range(0, len(fresh), TASKS_PER_IMPORT):
        progress(start, len(fresh) + len(late))
        studio.import_tasks(project, fresh[start : start + TASKS_PER_IMPORT])
    for done, (document, there) in enumerate(late, len(fresh)):
        progress(done, len(fresh) + len(late))
        _annotate(studio, there, task_for(document, config, types))

    annotated = sum("annotations" in task for task in fresh)
    yield f"Imported {count(len(fresh), 'task')}, {annotated:,} of them annotated."
    if late:
        yield f"Annotated {count(len(late), 'task')} that the project had, with no annotation."
    if left := len(pairs) - len(fresh) - len(late):
        yield f"Left {count(left, 'task')} that the project had unchanged, annotations included."
    if lost := sum(a.events != b.events for a, b in zip(given, documents, strict=True)):
        yield f"Left out the partial, disputed or unreviewed labels of {count(lost, 'text')}."


def _paired(
    studio: Studio, project: int, documents: Sequence[Document], config: Config
) -> list[tuple[Document, Json | None]]:
    """Each with the project's task of the same text, if it has one left."""
    by_text: dict[str, deque[Json]] = defaultdict(deque)
    for task in studio.tasks(project, "id,data,meta,total_annotations"):
        by_text[config.plain(config.content_of(task.pop("data")))].append(task)
    pairs = []
    for document in documents:
        same = by_text[config.plain(content_for(document.text, config))]
        pairs.append((document, same.popleft() if same else None))
    return pairs


def _annotate(studio: Studio, there: Json, task: Json) -> None:
    """The meta goes first, since it says which types the annotation speaks for."""
    studio.call("PATCH", f"tasks/{there['id']}/", {"meta": (there["meta"] or {}) | task["meta"]})
    studio.call("POST", f"tasks/{there['id']}/annotations/", task["annotations"][0])
