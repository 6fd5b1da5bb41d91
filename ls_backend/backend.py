"""What one process needs in order to serve or to train: the store, the client and the models."""

import threading
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import select

from ls_backend.rounds.index import RoundIndex
from ls_backend.settings import Settings
from ls_backend.store.database import open_store
from ls_backend.store.tables import Project
from ls_backend.store.vectors import VectorFile
from ls_backend.studio.client import Studio
from model.corpus import Document
from model.projection.parser import Parser, has_parser
from model.settings import Arithmetic
from model.text.words import ENGLISH

if TYPE_CHECKING:  # These import PyTorch, which /health must not wait for.
    from model.detector import Detector
    from model.encoding.encoder import Encoder
    from model.projection.roles import RoleLabeller


class Backend:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = open_store(settings.model_dir)
        self.model_lock = threading.RLock()
        """Held while a model loads or runs: tokenizers are not safe to share between threads."""
        self._encoders: dict[object, Encoder] = {}
        self._detectors: dict[int, tuple[int, Detector]] = {}
        self._role_labellers: dict[int, tuple[int, RoleLabeller]] = {}

    @cached_property
    def studio(self) -> Studio:
        return Studio(self.settings)

    @cached_property
    def cache(self) -> VectorFile:
        return VectorFile(self.settings.model_dir / "vectors.sqlite")

    @cached_property
    def parser(self) -> Parser | None:
        return Parser(self.cache) if has_parser() else None

    def project(self, studio_id: int, created: int | None = None) -> Project | None:
        """Without `created`, the newest project that has had this id."""
        query = select(Project).filter_by(studio_id=studio_id).order_by(Project.created.desc())
        with self.store() as session:
            return session.scalar(query if created is None else query.filter_by(created=created))

    def folder(self, project: Project) -> Path:
        return self.settings.model_dir / "projects" / f"{project.studio_id}.{project.created}"

    def round_folder(self, project: Project, number: int) -> Path:
        return self.folder(project) / "rounds" / str(number)

    def encoder(self, name: str | None = None, arithmetic: Arithmetic | None = None) -> "Encoder":
        with self.model_lock:
            from model.encoding.encoder import Encoder

            name = name or self.settings.eventscout_encoder
            if (name, arithmetic) not in self._encoders:
                self._encoders[name, arithmetic] = Encoder(name, self.cache, arithmetic)
            return self._encoders[name, arithmetic]

    def detector(self, project: Project) -> "Detector | None":
        """The published model, if there is one yet."""
        if project.published is None:
            return None
        with self.model_lock:
            from model.storage import load_detector

            if self._detectors.get(project.id, (None,))[0] != project.published:
                folder = self.round_folder(project, project.published) / "model"
                self._detectors[project.id] = project.published, load_detector(folder, self.encoder)
            return self._detectors[project.id][1]

    def role_labeller(self, project: Project) -> "RoleLabeller | None":
        """With the published round's seeds. The parser knows English only."""
        with self.model_lock:
            from model.projection.roles import RoleLabeller

            detector, number = self.detector(project), project.published or 0
            if detector is None or self.parser is None or detector.language != ENGLISH:
                return None
            if self._role_labellers.get(project.id, (None,))[0] != number:
                lines = RoundIndex(self.round_folder(project, number)).fact("seeds", [])
                seeds = list(map(Document.model_validate_json, lines))
                labeller = RoleLabeller(seeds, self.parser, detector.encoder, detector.space)
                self._role_labellers[project.id] = number, labeller
            return self._role_labellers[project.id][1]
