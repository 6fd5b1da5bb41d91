"""One project, with its files and its locks."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from filelock import FileLock
from sqlalchemy import select, update
from sqlalchemy.exc import IntegrityError

from eventscout.errors import EventscoutError
from ls_backend.backend import Backend
from ls_backend.project.index import RoundIndex
from ls_backend.project.mirror import Mirror
from ls_backend.store.tables import Project
from ls_backend.studio.client import StudioError
from ls_backend.studio.config import Config, parse_config
from ls_backend.studio.regions import Json


@dataclass
class Workspace:
    backend: Backend
    project: Project

    @classmethod
    def of(cls, backend: Backend, about: Json) -> "Workspace":
        """From Label Studio's description of the project, which joins the store if it is new."""
        key = {"studio_id": about["id"], "created": _created(about)}
        if backend.project(**key) is None:
            with suppress(IntegrityError), backend.store.begin() as session:
                session.add(Project(**key))  # The server and a round may both be first.
        with backend.store.begin() as session:
            project = session.scalars(select(Project).filter_by(**key)).one()
            project.title, project.label_config = about["title"], about["label_config"]
            project.deleted = False
        return cls(backend, project)

    @classmethod
    def connected(cls, backend: Backend, studio_id: int) -> "Workspace":
        """For a command that is run beside the backend, and needs its files."""
        about = ask_about(backend, studio_id)
        if backend.project(studio_id) is None:
            raise EventscoutError(
                f"Project {studio_id} is not in {backend.settings.model_dir}: use the backend's "
                f"MODEL_DIR, or run `eventscout connect {studio_id}`."
            )
        return cls.of(backend, about)

    def refresh(self) -> Json:
        """Label Studio's description of the project, which must still be this one."""
        about = ask_about(self.backend, self.project.studio_id)
        if _created(about) != self.project.created:
            raise EventscoutError(f"Project {about['id']} was deleted, and another has its id.")
        self.project = Workspace.of(self.backend, about).project
        return about

    def reload(self) -> None:
        """Take up what another process has stored, such as a newer round."""
        with self.backend.store() as session:
            self.project = session.get_one(Project, self.project.id)

    @property
    def config(self) -> Config:
        return parse_config(self.project.label_config)

    @property
    def lock(self) -> FileLock:
        """Held by whoever refreshes the mirror, or changes the config or an annotation."""
        return FileLock(self.backend.folder(self.project) / "lock")

    @property
    def queue_lock(self) -> FileLock:
        """Held by whoever adds predictions, so that no task gets two."""
        return FileLock(self.backend.folder(self.project) / "queue.lock")

    @cached_property
    def mirror(self) -> Mirror:
        return Mirror(self.backend.folder(self.project))

    @cached_property
    def decision_lock(self) -> FileLock:
        """Held briefly by whoever records an action, or anything that must not cross one."""
        return FileLock(self.backend.folder(self.project) / "decisions.lock")

    def index(self, number: int | None = None) -> RoundIndex:
        """By default, the published round's."""
        number = self.project.published or 0 if number is None else number
        return RoundIndex(self.backend.round_folder(self.project, number))

    def reviewed_index(self, number: int) -> RoundIndex:
        index = self.index(number)
        if not index.exists:
            raise EventscoutError(
                "That round is not kept. Nothing was changed: open the page again."
            )
        index.keep_for_review()
        return index

    def update_tuning(self, **values: object) -> None:
        with self.decision_lock, self.backend.store.begin() as session:
            project = session.get_one(Project, self.project.id)
            project.tuning = project.tuning | values
        self.project.tuning = project.tuning

    def update(self, **values: object) -> None:
        with self.backend.store.begin() as session:
            session.execute(update(Project).filter_by(id=self.project.id).values(values))
        for key, value in values.items():
            setattr(self.project, key, value)


def ask_about(backend: Backend, studio_id: int) -> Json:
    """Label Studio's description. Any other project that we know by this id has been deleted."""
    gone = update(Project).filter_by(studio_id=studio_id, deleted=False).values(deleted=True)
    try:
        about = backend.studio.project(studio_id)
    except StudioError as error:
        if error.status == 404:
            with backend.store.begin() as session:
                session.execute(gone)
        raise
    with backend.store.begin() as session:
        session.execute(gone.where(Project.created != _created(about)))
    return about


def _created(about: Json) -> int:
    return int(datetime.fromisoformat(about["created_at"]).timestamp())
