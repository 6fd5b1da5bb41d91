"""Label Studio's JSON-MIN and CSV exports, which have no relations, skips or ground truth."""

from collections.abc import Sequence
from typing import Any

from eventscout.data.corpus import Document
from eventscout.data.formats.label_studio.export import is_span, read_tasks
from eventscout.data.formats.label_studio.regions import Json
from eventscout.data.formats.source import Options, Record
from eventscout.errors import EventscoutError

OWN_COLUMNS = ("id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time")


def is_flat_export(records: Sequence[Record]) -> bool:
    """JSON-MIN or CSV: one record an annotation, with each tag's spans under its name."""
    rows = [record.content for record in records if isinstance(record.content, dict)]
    return any("annotation_id" in row or any(map(_is_spans, row.values())) for row in rows)


def read_flat(
    source: object,
    records: Sequence[Record],
    options: Options,
    *,
    loose_breaks: bool = False,
) -> list[Document]:
    tasks: dict[object, Record] = {}
    tags = {
        key
        for r in records
        if isinstance(r.content, dict)
        for key, v in r.content.items()
        if _is_spans(v)
    }
    for place, number, row in records:
        if not isinstance(row, dict):
            raise EventscoutError(f'{place}: expected an object such as {{"text": "..."}}.')
        if broken := [key for key in tags if row.get(key) and not _is_spans(row[key])]:
            raise EventscoutError(
                f"{place}: {broken[0]!r} is no list of spans, as it is elsewhere."
            )
        data = {k: v for k, v in row.items() if k not in (*tags, *OWN_COLUMNS)}
        name = number if row.get("id") in (None, "") else row["id"]
        empty: Json = {"id": name, "data": data, "annotations": []}
        # Other fields may differ between one task's annotations, but its longest text cannot.
        key = str(name), max(map(str, data.values()), key=len, default="")
        task = tasks.setdefault(key, Record(place, number, empty)).content
        result = [
            {"id": f"{tag}{index}", "from_name": tag, "value": value}
            for tag in tags
            for index, value in enumerate(row.get(tag) or ())
        ]
        if result or row.get("annotation_id"):
            # With no span in the whole file, its annotations are of something else.
            task["annotations"].append(
                {
                    "result": result if tags else [{"value": {}}],
                    "completed_by": row.get("annotator"),
                }
            )
    return read_tasks(source, list(tasks.values()), options, loose_breaks=loose_breaks)


def _is_spans(value: Any) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(v, dict) and is_span(v) for v in value)
    )
