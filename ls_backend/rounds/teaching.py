"""What annotations and verdicts teach: a project's tasks as corpus documents."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sqlalchemy import select

from ls_backend.rounds.completeness import Completeness
from ls_backend.rounds.mirror import Annotation, Task
from ls_backend.rounds.workspace import Workspace
from ls_backend.store.tables import Action, Edit, Start, Verdict
from ls_backend.studio.agreement import Opinion, agree
from ls_backend.studio.config import Config
from model.corpus import NEW_TYPE, Document, Event

UNCONFIRMED_WEIGHT = 0.5
IN_FORCE = ("applying", "applied")


def documents_of(
    workspace: Workspace,
    tasks: Sequence[Task],
    starts: Mapping[int, Start],
    since: Mapping[str, float],
) -> list[Document]:
    """One document a task, with the task's id."""
    config, ours = workspace.config, Action.project_id == workspace.project.id
    with workspace.backend.store() as session:
        edits = select(Edit.annotation, Edit.region).join(Action).where(ours)
        completeness = Completeness(
            tasks, config, since, {(row.annotation, row.region) for row in session.execute(edits)}
        )
        verdicts: dict[int, list[Verdict]] = defaultdict(list)
        standing = select(Verdict).join(Action).where(ours, Action.state.in_(IN_FORCE))
        for verdict in session.scalars(standing.order_by(Verdict.id.desc())):
            verdicts[verdict.task].append(verdict)
    documents = []
    for task in tasks:
        opinions = [
            _opinion(task, annotation, config, starts.get(annotation.id), completeness)
            for annotation in task.submitted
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
) -> Opinion:
    offered = [Event(**event) for event in start.events] if start else []
    return Opinion(
        events=[region.event for region in annotation.regions(task.text, config)],
        offered=[event for event in offered if event.end <= len(task.text)],
        complete_for=completeness.types_of(annotation),
        ground_truth=annotation.ground_truth,
    )


def with_verdicts(document: Document, verdicts: Sequence[Verdict]) -> Document:
    """Add partial labels, newest first, wherever annotators have not had their own say."""
    events = list(document.events or ())
    for verdict in verdicts:
        weight = 1 if verdict.confirmed else UNCONFIRMED_WEIGHT
        event = Event(type=verdict.type, start=verdict.start, end=verdict.end, weight=weight)
        refusals = [r for r in document.rejected if r.type in (NEW_TYPE, event.type)]
        if (
            document.text[event.start : event.end] == verdict.words
            and not document.is_complete_for(event.type)
            and not any(event.overlaps(span) for span in (*events, *refusals, *document.disputed))
        ):
            events.append(event)
    if events == (document.events or []):
        return document
    complete_for = [] if document.events is None else document.complete_for
    return document.model_copy(update={"events": events, "complete_for": complete_for})
