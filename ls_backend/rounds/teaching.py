"""What annotations and verdicts teach: a project's tasks as corpus documents."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select

from ls_backend.rounds.completeness import Completeness
from ls_backend.rounds.mirror import Annotation, Task
from ls_backend.rounds.verdicts import with_verdicts
from ls_backend.rounds.workspace import Workspace
from ls_backend.store.tables import Action, Edit, Start, Verdict
from ls_backend.studio.agreement import Opinion, agree
from ls_backend.studio.config import Config
from model.corpus import Document, Event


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
