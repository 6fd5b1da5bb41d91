"""One project as a round works on it."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from filelock import FileLock
from sqlalchemy import update

from ls_backend.backend import Backend
from ls_backend.rounds.mentions import Mention, MentionIndex
from ls_backend.rounds.mirror import Mirror
from ls_backend.store.tables import Project
from ls_backend.studio.config import Config, parse_config
from ls_backend.studio.regions import Json


@dataclass
class Workspace:
    backend: Backend
    project: Project

    @classmethod
    def of(cls, backend: Backend, about: Json) -> "Workspace":
        """From Label Studio's description of the project, which joins the store if it is new."""
        created = int(datetime.fromisoformat(about["created_at"]).timestamp())
        project = backend.project(about["id"], created) or Project(
            studio_id=about["id"], created=created
        )
        with backend.store.begin() as session:
            session.add(project)
            project.title, project.label_config = about["title"], about["label_config"]
        return cls(backend, project)

    @property
    def config(self) -> Config:
        return parse_config(self.project.label_config)

    @property
    def lock(self) -> FileLock:
        """Held by whoever writes to the project in Label Studio."""
        return FileLock(self.backend.folder(self.project) / "lock")

    @cached_property
    def mirror(self) -> Mirror:
        return Mirror(self.backend.folder(self.project))

    def mentions_of(self, cluster: int | None) -> list[Mention]:
        if cluster is None or self.project.published is None:
            return []
        folder = self.backend.round_folder(self.project, self.project.published)
        return MentionIndex(folder).of_cluster(cluster)

    def update(self, **values: object) -> None:
        with self.backend.store.begin() as session:
            session.execute(update(Project).filter_by(id=self.project.id).values(values))
        for key, value in values.items():
            setattr(self.project, key, value)
