"""Making a Label Studio project from corpus documents."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from xml.sax.saxutils import quoteattr

from ls_backend.studio.client import Studio
from ls_backend.studio.config import parse_config
from ls_backend.studio.config_edits import COLOURS, with_new_type
from ls_backend.studio.regions import Json, span_result
from model.corpus import NEW_TYPE, Document

TASKS_PER_IMPORT = 1000


def config_for(types: Sequence[str]) -> str:
    labels = "".join(
        f'\n    <Label value={quoteattr(name)} background="{colour}"/>'
        for name, colour in zip(types, cycle(COLOURS))
    )
    return (
        f'<View>\n  <Labels name="trigger" toName="text">{labels}\n  </Labels>\n'
        "  <Style>.lsf-htx-richtext { font-size: 18px; line-height: 2.1; }</Style>\n"
        '  <Text name="text" value="$text" showLabels="true"/>\n</View>'
    )


def find_or_create(studio: Studio, title: str, documents: Sequence[Document]) -> int:
    """The project that holds these documents. An import that was cut short goes on where it
    stopped."""
    digest = hashlib.blake2b("\n".join(d.to_line() for d in documents).encode(), digest_size=6)
    mark = f"Made by `eventscout demo` from the corpus {digest.hexdigest()}."
    projects = studio.call("GET", "projects/", page_size=100)["results"]
    project = next((p for p in projects if (p["description"] or "").startswith(mark)), None)
    counts = Counter(e.type for d in documents for e in d.events or () if e.type != NEW_TYPE)
    if project is None:
        xml = with_new_type(config_for([name for name, _ in counts.most_common()]))
        fields = {"title": title[:50], "description": f"{mark} Importing.", "label_config": xml}
        project = studio.call("POST", "projects/", fields)
    if project["description"] != mark:
        tasks = [_task(document, project["label_config"]) for document in documents]
        for start in range(project["task_number"] or 0, len(tasks), TASKS_PER_IMPORT):
            studio.call(
                "POST", f"projects/{project['id']}/import", tasks[start : start + TASKS_PER_IMPORT]
            )
        studio.update_project(project["id"], description=mark)
    return int(project["id"])


def _task(document: Document, xml: str) -> Json:
    """Only a text that is labelled for every type can stand as a submitted annotation."""
    task: Json = {"data": {"text": document.text}}
    if document.events is not None and document.complete_for is None:
        config = parse_config(xml)
        result = [
            span_result(e, document.text, config) | {"id": f"in{n}"}
            for n, e in enumerate(document.events)
        ]
        task["annotations"] = [{"result": result, "ground_truth": False}]
    return task
