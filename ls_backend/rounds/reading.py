"""The first stage of a round: catch up with Label Studio, and carry out changes to the schema."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import select

from ls_backend.rounds.completeness import record_types
from ls_backend.rounds.mirror import Task
from ls_backend.rounds.starts import record_starts
from ls_backend.rounds.teaching import IN_FORCE, documents_of
from ls_backend.rounds.workspace import Workspace
from ls_backend.schema.actions import settle_actions
from ls_backend.schema.typed import record_typed_actions
from ls_backend.store.tables import Action, Start
from ls_backend.studio.regions import Json
from model.corpus import Document


@dataclass
class Snapshot:
    tasks: list[Task]
    documents: list[Document]
    """One for each task that has a text."""
    types: list[str]
    starts: dict[int, Start]
    schema: str
    """Changes with the types, the actions in force and the encoder."""

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.blake2b(self.schema.encode(), digest_size=16)
        for document in self.documents:
            digest.update(document.to_line().encode())
        return digest.hexdigest()


def read(
    workspace: Workspace, about: Json, progress: Callable[[int, int], None], *, thorough: bool
) -> Snapshot:
    backend, mirror = workspace.backend, workspace.mirror
    record_types(workspace)
    mirror.refresh(backend.studio, about, workspace.config, progress, thorough=thorough)
    tasks = mirror.tasks()
    starts = record_starts(workspace, tasks)
    record_typed_actions(workspace, tasks)
    if settle_actions(workspace, tasks):
        mirror.refresh(backend.studio, about, workspace.config, progress)
        tasks = mirror.tasks()
        starts = record_starts(workspace, tasks)
    since = record_types(workspace)
    documents = documents_of(workspace, [task for task in tasks if task.is_readable], starts, since)
    with backend.store() as session:
        query = select(Action.id).filter_by(project_id=workspace.project.id).order_by(Action.id)
        actions = session.scalars(
            query.where(Action.state.in_(IN_FORCE), Action.kind != "name")
        ).all()
    schema = repr((list(since), actions, backend.settings.eventscout_encoder))
    return Snapshot(
        tasks, documents, list(since), starts, hashlib.blake2b(schema.encode()).hexdigest()[:32]
    )
