"""One round's model, loaded to give pre-labels. Callers hold `Backend.model_lock`."""

from pathlib import Path

from eventscout.storage import load_pipeline
from ls_backend.backend import Backend


class Served:
    def __init__(self, backend: Backend, round_folder: Path) -> None:
        self.number = int(round_folder.name)
        self.pipeline = load_pipeline(round_folder / "model", backend.encoder)
