"""The encoders and the rounds' models that a process has loaded."""

import logging
import threading
from collections import deque
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakValueDictionary

from eventscout.api import Extractor
from eventscout.errors import EventscoutError
from eventscout.projection.parser import Parser, has_parser
from eventscout.settings import DEFAULT_ENCODER, Arithmetic
from ls_backend.domain.state import ProjectState
from ls_backend.services.projects import connected_project
from ls_backend.settings import Settings
from ls_backend.store.database import Store
from ls_backend.store.index import UPDATE
from ls_backend.store.jobs import request_round
from ls_backend.store.projects import StoredProject, stored_projects
from ls_backend.store.rounds import find_round
from ls_backend.store.vectors import VECTORS, VectorFile

if TYPE_CHECKING:  # These import PyTorch, which /health must not wait for.
    from eventscout.features.encoder import Encoder
    from eventscout.pipeline import Pipeline

log = logging.getLogger(__name__)

RECENT_ENCODERS = 3


class Served(NamedTuple):
    number: int
    pipeline: "Pipeline"
    finished_at: float | None

    def names(self, state: ProjectState) -> dict[str, str]:
        """What each of its types is called now."""
        return {name: state.label(name, self.finished_at) for name in self.pipeline.types}


class Models:
    def __init__(self, settings: Settings, *, serving: bool = False) -> None:
        self.settings, self._serving = settings, serving
        self.lock = threading.RLock()
        """Held while a model loads or pre-labels, so that requests take turns."""
        self.cache = self._cache_in(settings.model_dir)
        self._encoders: WeakValueDictionary[object, Encoder] = WeakValueDictionary()
        self._recent: deque[Encoder] = deque(maxlen=RECENT_ENCODERS)
        self._served: dict[Path, tuple[int, Served]] = {}
        self._updates: dict[Path, tuple[int, Pipeline]] = {}

    def _cache_in(self, folder: Path) -> VectorFile:
        cap = int(self.settings.eventscout_cache_gb * 1e9)
        return VectorFile(folder / VECTORS, read_only=self._serving, cap=cap)

    @cached_property
    def parser(self) -> Parser | None:
        return Parser(self.cache) if has_parser() else None

    def encoder(self, name: str | None = None, arithmetic: Arithmetic | None = None) -> "Encoder":
        """It stays loaded while a model uses it, or while it is among the last few asked for."""
        with self.lock:
            from eventscout.features.encoder import Encoder

            name, cache = name or self.settings.eventscout_encoder or DEFAULT_ENCODER, self.cache
            if (folder := Path(name).resolve()).is_dir():
                name = str(folder)
                if folder.is_relative_to((self.settings.model_dir / "projects").resolve()):
                    # A fine-tuned encoder's vectors are kept with it, and go when it goes.
                    cache = self._cache_in(folder)
            if (found := self._encoders.get((name, arithmetic))) is None:
                found = Encoder(name, cache, arithmetic)
                found = self._encoders.setdefault((name, found.arithmetic), found)
                self._encoders[name, arithmetic] = found
                log.info("The encoder %s runs on %s, in %s", name, found.device, found.arithmetic)
            if found not in self._recent:
                self._recent.append(found)
            return found

    def base_encoder(self, project: StoredProject) -> str:
        """The one that is configured, or else the one that the project's texts have called for."""
        return self.settings.eventscout_encoder or project.row.tuning.get(
            "for_language", DEFAULT_ENCODER
        )

    def tuned_encoder(self, project: StoredProject) -> Path | None:
        """The fine-tuned encoder that the project's rounds build on."""
        if project.row.tuning.get("base") != self.base_encoder(project):
            return None
        folder = project.folder / "encoders" / project.row.tuning["encoder"]
        return folder if folder.is_dir() else None

    def encoder_for(self, project: StoredProject) -> "Encoder":
        return self.encoder(str(self.tuned_encoder(project) or self.base_encoder(project)))

    def served(self, project: StoredProject) -> Served | None:
        """The round that is serving or, if that cannot be read, the last one that can."""
        if (number := project.serving) is None:
            return None
        with self.lock:
            if self._served.get(project.folder, (None,))[0] != number:
                self._served[project.folder] = number, self._last_good(project, number)
            return self._served[project.folder][1]

    def updated(self, project: StoredProject) -> Served | None:
        """The round that is serving, with its update if it has one and is not held."""
        if (served := self.served(project)) is None or project.hold:
            return served
        from eventscout.storage import DESCRIPTION, load_pipeline

        folder = project.index(served.number).folder / UPDATE
        with self.lock, suppress(OSError, EventscoutError):
            stamp = (folder / DESCRIPTION).stat().st_mtime_ns
            if self._updates.get(project.folder, (None,))[0] != stamp:
                self._updates[project.folder] = stamp, load_pipeline(folder, self.encoder)
            return served._replace(pipeline=self._updates[project.folder][1])
        return served

    def keep_update(self, project: StoredProject, pipeline: "Pipeline") -> None:
        from eventscout.storage import DESCRIPTION, save_pipeline

        with self.lock:
            save_pipeline(pipeline, folder := project.index().folder / UPDATE, home=project.folder)
            self._updates[project.folder] = (folder / DESCRIPTION).stat().st_mtime_ns, pipeline

    def _last_good(self, project: StoredProject, wanted: int) -> Served:
        try:
            return self._load(project, wanted)
        except EventscoutError as error:
            log.error("Project %d: %s", project.studio_id, error)
            if self._serving:
                request_round(project.store, project.studio_id)
            for number in project.kept_rounds():
                with suppress(EventscoutError):
                    if number < wanted:
                        return self._load(project, number)
            raise

    def _load(self, project: StoredProject, number: int) -> Served:
        from eventscout.storage import load_pipeline

        pipeline, row = (
            load_pipeline(project.index(number).folder / "model", self.encoder),
            find_round(project, number),
        )
        return Served(number, pipeline, row.finished_at if row else None)


def extractor_of(store: Store, models: Models, studio_id: int | None) -> Extractor:
    """The serving round, as its export would behave. A lone project need not be named."""
    projects = (
        stored_projects(store) if studio_id is None else [connected_project(store, studio_id)]
    )
    if len(projects) != 1:
        raise EventscoutError('Say whose model to use, as in {"project": 1, "texts": [...]}.')
    if (served := models.served(projects[0])) is None:
        raise EventscoutError("No round has been published yet: `eventscout doctor` says why.")
    return Extractor(replace(served.pipeline, aligner=None))
