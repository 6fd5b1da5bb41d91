"""Label Studio's JSON export, old and new. It has no config, so the tag and field are inferred."""

from collections.abc import Iterator, Sequence
from typing import Any

from ls_backend.studio.agreement import Opinion, agree
from ls_backend.studio.config import ROLE_TAG, TRIGGER_TAG, name_key
from ls_backend.studio.regions import Json, read_regions
from ls_backend.studio.roles import with_arguments
from model.corpus import NEW_TYPE, Document, Event
from model.errors import EventscoutError


def is_task(record: Any) -> bool:
    return (
        isinstance(record, dict) and isinstance(record.get("data"), dict) and "text" not in record
    )


def read_tasks(
    records: Sequence[tuple[str, Any]], text_field: str | None, labels_tag: str | None
) -> list[Document]:
    """`records` are the tasks, each with the words that locate it in a message."""
    for place, task in records:
        if not is_task(task):
            raise EventscoutError(
                f"{place}: not a Label Studio task, as the others are: it has no `data`."
            )
    tasks = [task for _, task in records]
    control = _control(tasks, labels_tag)
    field = text_field or _text_field(tasks, control)
    spelling = {
        name_key(name): name
        for t in tasks
        for s in _spans(t, control)
        for name in s["value"]["labels"]
    }
    documents = []
    for number, (place, task) in enumerate(records, 1):
        text = task["data"].get(field)
        if not isinstance(text, str):
            raise EventscoutError(f"{place}: no text in the field {field!r}; see --text-field.")
        for span in _spans(task, control):
            start, end = span["value"].get("start"), span["value"].get("end")
            if not (
                isinstance(start, int) and isinstance(end, int) and 0 <= start <= end <= len(text)
            ):
                raise EventscoutError(
                    f"{place}: the span {start}-{end} does not fit the field {field!r}."
                )
        opinions = [
            _opinion(annotation, text, control, spelling) for annotation in _submitted(task)
        ]
        documents.append(agree(str(task.get("id", number)), text, opinions))
    return documents


def _opinion(annotation: Json, text: str, control: str, spelling: dict[str, str]) -> Opinion:
    events: list[Event] = []
    result = annotation.get("result") or ()
    others: dict[str, dict[str, str]] = {i.get("from_name") or control: {} for i in result}
    others.pop(control, None)
    for region in with_arguments(read_regions(result, text, control, {}), result, text, others):
        name = (
            spelling.setdefault(name_key(region.typed_name), region.typed_name)
            if region.typed_name
            else region.event.type
        )
        events.append(region.event.model_copy(update={"type": name, "cluster": None}))
    started_from = (annotation.get("prediction") or {}).get("result") or ()
    # Our predictions change in place, so an export's copy may be newer than what was on screen.
    offers = [r for r in read_regions(started_from, text, control, {}) if r.round is None]
    return Opinion(
        events, [r.event for r in offers], ground_truth=bool(annotation.get("ground_truth"))
    )


def _submitted(task: Json) -> list[Json]:
    annotations = task.get("annotations") or task.get("completions") or ()
    return [a for a in annotations if not (a.get("was_cancelled") or a.get("skipped"))]


def _spans(task: Json, control: str | None = None) -> Iterator[Json]:
    for annotation in _submitted(task):
        for item in annotation.get("result") or ():
            if "labels" in item.get("value", {}) and control in (None, item.get("from_name")):
                yield item


def _control(tasks: Sequence[Json], wanted: str | None) -> str:
    spans = [span for task in tasks for span in _spans(task)]
    names = sorted({span["from_name"] for span in spans})
    ours = sorted({span["from_name"] for span in spans if NEW_TYPE in span["value"]["labels"]})
    plain = [name for name in names if not ROLE_TAG.search(name)]
    options = (
        [[n for n in names if n == wanted]]
        if wanted
        else [names or [""], ours, plain, list(filter(TRIGGER_TAG.search, plain))]
    )
    for option in options:
        if len(option) == 1:
            return str(option[0])
    raise EventscoutError(
        f"Say which tag holds the event types with --labels-tag: {', '.join(names)}."
    )


def _text_field(tasks: Sequence[Json], control: str) -> str:
    """The only text field; else the one that the spans quote; else the one called `text`."""
    fields = sorted(
        {key for task in tasks for key, v in task["data"].items() if isinstance(v, str)}
    )

    def quoted(field: str) -> int:
        return sum(
            str(task["data"].get(field, ""))[value["start"] : value["end"]] == value.get("text")
            for task in tasks
            for value in (span["value"] for span in _spans(task, control))
            if isinstance(value.get("start"), int) and isinstance(value.get("end"), int)
        )

    counts = {field: quoted(field) for field in fields}
    best = [field for field in fields if counts[field] == max(counts.values())]
    if len(best) == 1 or "text" in best:
        return "text" if "text" in best else best[0]
    raise EventscoutError(
        f"Say which field holds the text with --text-field: {', '.join(best) or 'none is text'}."
    )
