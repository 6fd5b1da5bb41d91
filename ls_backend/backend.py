"""What one process needs in order to serve or to train: the store, the client and the models."""

import logging
import threading
from collections import deque
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from sqlalchemy import select

from eventscout.errors import EventscoutError
from eventscout.projection.parser import Parser, has_parser
from eventscout.settings import DEFAULT_ENCODER, Arithmetic
from ls_backend.jobs.queue import request_round
from ls_backend.settings import Settings
from ls_backend.store.database import open_store
from ls_backend.store.tables import Project
from ls_backend.store.vectors import VECTORS, VectorFile
from ls_backend.studio.client import Studio
from ls_backend.studio.texts import Texts

if TYPE_CHECKING:  # These import PyTorch, which /health must not wait for.
    from eventscout.features.encoder import Encoder
    from ls_backend.served import Served

log = logging.getLogger(__name__)

RECENT_ENCODERS = 3


class Backend:
    def __init__(self, settings: Settings, *, serving: bool = False) -> None:
        self.settings, self._serving = settings, serving
        url = settings.database_url
        self.store = open_store(settings.model_dir, url.get_secret_value() if url else None)
        self.model_lock = threading.RLock()
        """Held while a model loads or runs: tokenizers are not safe to share between threads."""
        self.obstacles: dict[str, str] = {}
        """In the server: why jobs of a kind cannot start, such as a lack of workers."""
        self.cache = VectorFile(settings.model_dir / VECTORS, hasty=serving)
        self.texts = Texts(settings, lambda: self.studio)
        self.missed_a_hint = False
        """In the server: a webhook could not be stored, so every project must be read soon."""
        self._encoders: WeakValueDictionary[object, Encoder] = WeakValueDictionary()
        self._recent: deque[Encoder] = deque(maxlen=RECENT_ENCODERS)
        self._served: dict[int, tuple[int, Served]] = {}

    @cached_property
    def studio(self) -> Studio:
        return Studio(self.settings)

    @cached_property
    def parser(self) -> Parser | None:
        return Parser(self.cache) if has_parser() else None

    def project(self, studio_id: int, created: int | None = None) -> Project | None:
        """Without `created`, the project that has this id now."""
        which = {"deleted": False} if created is None else {"created": created}
        query = select(Project).filter_by(studio_id=studio_id, **which)
        with self.store() as session:
            return session.scalar(query.order_by(Project.created.desc()))

    def folder(self, project: Project) -> Path:
        return self.settings.model_dir / "projects" / f"{project.studio_id}.{project.created}"

    def round_folder(self, project: Project, number: int) -> Path:
        return self.folder(project) / "rounds" / str(number)

    def kept_rounds(self, project: Project) -> list[int]:
        """Those that still have their files, newest first."""
        names = (folder.name for folder in self.folder(project).glob("rounds/*"))
        return sorted((int(name) for name in names if name.isdecimal()), reverse=True)

    def encoder(self, name: str | None = None, arithmetic: Arithmetic | None = None) -> "Encoder":
        """It stays loaded while a model uses it, or while it is among the last few asked for."""
        with self.model_lock:
            from eventscout.features.encoder import Encoder

            name, cache = name or self.settings.eventscout_encoder or DEFAULT_ENCODER, self.cache
            if (folder := Path(name).resolve()).is_dir():
                name = str(folder)
                if folder.is_relative_to((self.settings.model_dir / "projects").resolve()):
                    # A fine-tuned encoder's vectors are kept with it, and go when it goes.
                    cache = VectorFile(folder / VECTORS, hasty=self._serving)
            if (found := self._encoders.get((name, arithmetic))) is None:
                found = Encoder(name, cache, arithmetic)
                found = self._encoders.setdefault((name, found.arithmetic), found)
                self._encoders[name, arithmetic] = found
            if found not in self._recent:
                self._recent.append(found)
            return found

    def base_encoder(self, project: Project) -> str:
        """The one that is configured, or else the one that the project's texts have called for."""
        return self.settings.eventscout_encoder or project.tuning.get(
            "for_language", DEFAULT_ENCODER
        )

    def tuned_encoder(self, project: Project) -> Path | None:
        """The fine-tuned encoder that the project's rounds build on."""
        if project.tuning.get("base") != self.base_encoder(project):
            return None
        folder = self.folder(project) / "encoders" / project.tuning["encoder"]
        return folder if folder.is_dir() else None

    def encoder_for(self, project: Project) -> "Encoder":
        tuned = self.tuned_encoder(project)
        return self.encoder(str(tuned) if tuned else self.base_encoder(project))

    def served(self, project: Project) -> "Served | None":
        """The published round or, if that cannot be read, the last one that can."""
        if project.published is None:
            return None
        with self.model_lock:
            if self._served.get(project.id, (None,))[0] != project.published:
                served = self._last_good(project, project.published)
                self._served[project.id] = project.published, served
            return self._served[project.id][1]

    def _last_good(self, project: Project, published: int) -> "Served":
        from ls_backend.served import Served

        try:
            return Served(self, self.round_folder(project, published))
        except EventscoutError as error:
            log.error("Project %d: %s", project.studio_id, error)
            if self._serving:
                request_round(self.store, project.studio_id)
            for number in self.kept_rounds(project):
                with suppress(EventscoutError):
                    if number < published:
                        return Served(self, self.round_folder(project, number))
            raise
