"""The first stage of a round: catch up with Label Studio, and carry out changes to the schema."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from sqlalchemy import func, select

from eventscout.data.corpus import Document
from eventscout.data.schema import Schema
from eventscout.features.language import LEAST_SHARE, encoder_for, languages_in
from eventscout.hooks import Progress
from eventscout.settings import DEFAULT_ENCODER, Settings
from ls_backend.project.tasks import Task
from ls_backend.project.workspace import Workspace
from ls_backend.schema.actions import settle_actions
from ls_backend.schema.history import actions_of
from ls_backend.schema.typed import record_typed_actions
from ls_backend.store.tables import ABSORBING, IN_FORCE, Action, Round, Start
from ls_backend.studio.schema import new_type_share, schema_of
from ls_backend.teaching.completeness import record_types
from ls_backend.teaching.documents import documents_of
from ls_backend.teaching.starts import record_starts
from ls_backend.teaching.verdicts import verdicts_by_task

UNREADABLE_SHARE = 0.1
"""A project that has a model leaves the English encoder once this much text is not English."""


@dataclass
class Snapshot:
    tasks: list[Task]
    documents: list[Document]
    """One for each task that has a text."""
    schema: Schema
    languages: tuple[str, ...]
    starts: dict[int, Start]
    signature: str
    """Changes with the types, the actions in force, the encoder and the languages."""
    actions: list[Action] = field(default_factory=list)
    tuned_encoder: str | None = None
    last_round: int = 0
    """The newest round when this was read. One that is recorded later knows more."""
    settings: Settings = field(default_factory=Settings)

    @cached_property
    def annotated(self) -> int:
        return sum(document.is_annotated for document in self.documents)

    @cached_property
    def outdated(self) -> list[int]:
        """The submitted tasks whose text has been edited from under every annotation."""
        submitted = {task.id for task in self.tasks if task.submitted}
        return [int(d.id or 0) for d in self.documents if d.id in submitted and not d.is_annotated]

    @cached_property
    def adopted(self) -> set[int]:
        """The clusters that have become, or joined, a seen type."""
        return self._clusters("promote", "merge")

    @cached_property
    def absorbed(self) -> set[int]:
        return self._clusters(*ABSORBING)

    @cached_property
    def dismissed(self) -> set[int]:
        return self._clusters("dismiss")

    def _clusters(self, *kinds: str) -> set[int]:
        return {
            a.cluster for a in self.actions if a.cluster and a.kind in kinds and a.state in IN_FORCE
        }

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.blake2b(
            f"{self.signature}{self.schema!r}{self.settings}{self.tuned_encoder}".encode(),
            digest_size=16,
        )
        for document in self.documents:
            digest.update(document.to_line().encode())
        return digest.hexdigest()


def catch_up(
    workspace: Workspace, progress: Progress = lambda *_: None, *, thorough: bool = False
) -> None:
    """Bring the project, and the copy of its tasks, up to date."""
    about = workspace.refresh()
    workspace.mirror.refresh(
        workspace.backend, about, workspace.config, progress, thorough=thorough
    )


def read(workspace: Workspace, progress: Progress, *, thorough: bool) -> Snapshot:
    """The caller holds the workspace's lock."""
    catch_up(workspace, progress, thorough=thorough)
    tasks = workspace.mirror.tasks()
    with workspace.decision_lock:
        # Before a promotion can pass for an original type.
        record_types(workspace)
        record_typed_actions(workspace, tasks)
    if settle_actions(workspace, tasks):
        catch_up(workspace, progress)
        tasks = workspace.mirror.tasks()
    return _snapshot(workspace, tasks)


def look(workspace: Workspace) -> Snapshot:
    """The project as it is now, with nothing carried out."""
    with workspace.lock:
        catch_up(workspace)
        return _snapshot(workspace, workspace.mirror.tasks())


def _snapshot(workspace: Workspace, tasks: list[Task]) -> Snapshot:
    backend = workspace.backend
    with workspace.decision_lock:
        starts, since = record_starts(workspace, tasks), record_types(workspace)
        actions, verdicts = actions_of(workspace), verdicts_by_task(backend, workspace.project)
    readable = [task for task in tasks if task.is_readable]
    documents = documents_of(workspace, readable, starts, since, verdicts)
    shaping = [
        a.id
        for a in actions
        if a.state in IN_FORCE and a.kind not in ("name", "add", "review", "rollback")
    ]
    languages = _languages(workspace, documents)
    basis = list(since), shaping, backend.base_encoder(workspace.project), sorted(languages)
    digest = hashlib.blake2b(repr(basis).encode()).hexdigest()[:32]
    tuned, share = backend.tuned_encoder(workspace.project), new_type_share(workspace.config)
    return Snapshot(
        tasks,
        documents,
        schema_of(workspace.config),
        languages,
        starts,
        digest,
        actions,
        tuned.name if tuned else None,
        last_round(workspace),
        Settings() if share is None else Settings(new_type_share=share),
    )


def _languages(workspace: Workspace, documents: list[Document]) -> tuple[str, ...]:
    """The project takes the encoder for them, unless the one that it has can read its texts."""
    settings, project = workspace.backend.settings, workspace.project
    is_settled = project.published and workspace.backend.base_encoder(project) == DEFAULT_ENCODER
    languages = languages_in(
        (document.text for document in documents),
        settings.eventscout_language,
        least_share=UNREADABLE_SHARE if is_settled else LEAST_SHARE,
    )
    wanted, current = encoder_for(languages), project.tuning.get("for_language", DEFAULT_ENCODER)
    if wanted != current and (current == DEFAULT_ENCODER or settings.eventscout_language):
        workspace.update_tuning(for_language=wanted)
    return languages


def last_round(workspace: Workspace) -> int:
    with workspace.backend.store() as session:
        newest = select(func.max(Round.number)).filter_by(project_id=workspace.project.id)
        return session.scalar(newest) or 0
