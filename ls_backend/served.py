"""One round's model, loaded to give pre-labels. Callers hold `Backend.model_lock`."""

from functools import cached_property
from pathlib import Path

from eventscout.data.corpus import Document
from eventscout.features.words import ENGLISH
from eventscout.projection.roles import RoleLabeller
from eventscout.storage import load_detector
from ls_backend.backend import Backend
from ls_backend.project.index import RoundIndex


class Served:
    def __init__(self, backend: Backend, round_folder: Path) -> None:
        self.number, self._backend, self._folder = int(round_folder.name), backend, round_folder
        self.detector = load_detector(round_folder / "model", backend.encoder)

    @cached_property
    def roles(self) -> RoleLabeller | None:
        """The parser knows English only."""
        parser, detector = self._backend.parser, self.detector
        if parser is None or detector.language != ENGLISH:
            return None
        seeds = map(Document.model_validate_json, RoundIndex(self._folder).fact("seeds", []))
        return RoleLabeller(list(seeds), parser, detector.encoder, detector.space)
