"""A model folder: `model.json` and `weights.safetensors`. Neither can run code."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn

from model.calibration import Calibration
from model.detector import Detector
from model.encoding.encoder import Encoder
from model.encoding.space import Space
from model.errors import EventscoutError
from model.induction.cluster import Cluster
from model.memory import Correction, Memory
from model.network.joiner import Joiner
from model.network.ssvqvae import SSVQVAE
from model.settings import Settings

DESCRIPTION, WEIGHTS = "model.json", "weights.safetensors"


class Description(BaseModel):
    format: Literal[1]
    encoder: str
    encoder_fingerprint: str
    language: str
    types: list[str]
    settings: Settings
    calibration: Calibration
    clusters: list[Cluster]
    corrections: list[Correction]


def check_destination(folder: Path) -> None:
    if folder.exists() and not (
        folder.is_dir() and {path.name for path in folder.iterdir()} <= {DESCRIPTION, WEIGHTS}
    ):
        raise EventscoutError(f"{folder} holds something other than a model: choose a new folder.")


def save_detector(detector: Detector, folder: Path) -> None:
    """Write beside the folder and then swap, so that a failure leaves the old model whole."""
    check_destination(folder)
    source = Path(detector.encoder.name)
    description = Description(
        format=1,
        encoder=str(source.resolve()) if source.is_dir() else detector.encoder.name,
        encoder_fingerprint=detector.encoder.fingerprint,
        language=detector.language,
        types=detector.types,
        settings=detector.settings,
        calibration=detector.calibration,
        clusters=detector.clusters,
        corrections=detector.memory.corrections,
    )
    weights = _modules(detector).state_dict() | {"memory": detector.memory.contexts}
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        Path(scratch, DESCRIPTION).write_text(description.model_dump_json(), encoding="utf-8")
        Path(scratch, WEIGHTS).write_bytes(save(weights))
        for name in (WEIGHTS, DESCRIPTION):
            shutil.move(Path(scratch, name), folder / name)


def load_detector(folder: Path, open_encoder: Callable[[str], Encoder] = Encoder) -> Detector:
    try:
        about = Description.model_validate_json((folder / DESCRIPTION).read_bytes())
        return _assemble(about, load((folder / WEIGHTS).read_bytes()), open_encoder(about.encoder))
    except (OSError, ValidationError, SafetensorError, KeyError, RuntimeError) as error:
        raise EventscoutError(
            f"{folder} holds no model that this version can read: make one with `eventscout train`."
        ) from error


def _assemble(about: Description, weights: dict[str, Tensor], encoder: Encoder) -> Detector:
    if encoder.fingerprint != about.encoder_fingerprint:
        raise EventscoutError(
            f"The encoder {about.encoder} has changed since training: train again."
        )
    space, unseen = Space(encoder, about.settings), len(weights["network.unseen_codes"])
    detector = Detector(
        encoder,
        about.settings,
        about.language,
        about.types,
        space,
        SSVQVAE(width=space.width, seen=len(about.types), unseen=unseen, settings=about.settings),
        Joiner(space.width).eval(),
        about.calibration,
        about.clusters,
        Memory(about.corrections, weights.pop("memory")),
    )
    _modules(detector).load_state_dict(weights)
    return detector


def _modules(detector: Detector) -> nn.ModuleDict:
    parts = {"space": detector.space, "network": detector.network, "joiner": detector.joiner}
    return nn.ModuleDict(parts)
