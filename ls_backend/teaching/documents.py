"""A project's tasks as corpus documents."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select

from eventscout.data.corpus import Document, Event, exact_hash
from ls_backend.project.tasks import Annotation, Task
from ls_backend.project.workspace import Workspace
from ls_backend.store.tables import Action, Edit, Start, Verdict
from ls_backend.studio.config import Config
from ls_backend.studio.regions import values_in
from ls_backend.studio.surfaces import is_empty, read_span
from ls_backend.teaching.agreement import Opinion, agree
from ls_backend.teaching.completeness import Completeness
from ls_backend.teaching.verdicts import with_verdicts


def documents_of(
    workspace: Workspace,
    tasks: Sequence[Task],
    starts: Mapping[int, Start],
    since: Mapping[str, float],
    verdicts: Mapping[int, Sequence[Verdict]],
) -> list[Document]:
    """One document a task, with the task's id."""
    config, ours = workspace.config, Action.project_id == workspace.project.id
    with workspace.backend.store() as session:
        edits = select(Edit.annotation, Edit.region).join(Action).where(ours)
        completeness = Completeness(
            tasks, config, since, {(row.annotation, row.region) for row in session.execute(edits)}
        )
    documents = []
    for task in tasks:
        opinions = [
            opinion
            for annotation in task.submitted
            if (
                opinion := _opinion(
                    task, annotation, config, starts.get(annotation.id), completeness
                )
            )
        ]
        document = agree(task.id, task.text, opinions, config.types)
        documents.append(with_verdicts(document, verdicts.get(task.id, ())))
    return documents


def _opinion(
    task: Task,
    annotation: Annotation,
    config: Config,
    start: Start | None,
    completeness: Completeness,
) -> Opinion | None:
    """None if its spans do not fit the text, as after an edit. It then says nothing."""
    regions = annotation.regions(task.text, config)
    spans = [value for value in values_in(annotation.result, config.control) if not is_empty(value)]
    if not all(read_span(value, task.text) for value in spans):
        return None
    if any(region.misquote and region.misquote in task.text for region in regions):
        return None
    if start and start.text_hash not in (None, exact_hash(task.text)):
        if not regions or len(regions) < len(spans) or any(r.misquote for r in regions):
            return None
        start = None
    complete_for = completeness.types_of(annotation)
    # Once somebody has saved an imported annotation in the editor, it has a lead time.
    if task.imported_for is not None and annotation.lead_time is None:
        complete_for = set(task.imported_for)
    offered = [Event(**own) for own in start.events] if start else []
    return Opinion(
        events=[region.event for region in regions],
        offered=[event for event in offered if event.end <= len(task.text)],
        complete_for=complete_for,
        ground_truth=annotation.ground_truth,
    )
