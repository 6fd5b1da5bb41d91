"""A model folder: `model.json` and `weights.safetensors`. Neither can run code."""

import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn

from eventscout.data.cluster import Cluster
from eventscout.errors import EventscoutError
from eventscout.features.encoder import Encoder
from eventscout.features.space import Space
from eventscout.pipeline import Detector
from eventscout.settings import Arithmetic, Settings
from eventscout.triggers.calibration import Calibration
from eventscout.triggers.joiner import Joiner
from eventscout.triggers.memory import Correction, Memory
from eventscout.triggers.ssvqvae import SSVQVAE

DESCRIPTION, WEIGHTS = "model.json", "weights.safetensors"
TUNED_ENCODER = "encoder-"
"""With its fingerprint, the name of a fine-tuned encoder's folder."""


class Description(BaseModel):
    format: Literal[1, 2]
    encoder: str
    """A Hugging Face name or a folder, which may be given from the model's own."""
    arithmetic: Arithmetic = "float32"
    encoder_fingerprint: str
    language: str
    types: list[str]
    settings: Settings
    calibration: Calibration
    clusters: list[Cluster]
    corrections: list[Correction]
    checksum: int | None = None
    """Of the weights, in which damage would otherwise pass for a model."""


def check_destination(folder: Path) -> None:
    ours = re.compile(f"{DESCRIPTION}|{WEIGHTS}|{TUNED_ENCODER}[0-9a-f]{{32}}")
    if folder.exists() and not (
        folder.is_dir() and all(ours.fullmatch(path.name) for path in folder.iterdir())
    ):
        raise EventscoutError(f"{folder} holds something other than a model: choose a new folder.")


def save_detector(detector: Detector, folder: Path, *, home: Path | None = None) -> None:
    """Write beside the folder and then swap, so that a failure leaves the old model whole.

    An encoder inside `home`, by default the folder itself, is found again if the two move together.
    """
    check_destination(folder)
    source, name = Path(detector.encoder.name).resolve(), detector.encoder.name
    if source.is_dir() and source.is_relative_to((home or folder).resolve()):
        name = f"./{Path(os.path.relpath(source, folder.resolve())).as_posix()}"
    elif source.is_dir():
        name = str(source)
    weights = save(_modules(detector).state_dict() | {"memory": detector.memory.contexts})
    description = Description(
        format=2,
        encoder=name,
        arithmetic=detector.encoder.arithmetic,
        encoder_fingerprint=detector.encoder.fingerprint,
        language=detector.language,
        types=detector.types,
        settings=detector.settings,
        calibration=detector.calibration,
        clusters=detector.clusters,
        corrections=detector.memory.corrections,
        checksum=zlib.crc32(weights),
    )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        Path(scratch, DESCRIPTION).write_text(description.model_dump_json(), encoding="utf-8")
        Path(scratch, WEIGHTS).write_bytes(weights)
        for name in (WEIGHTS, DESCRIPTION):
            shutil.move(Path(scratch, name), folder / name)


def load_detector(
    folder: Path,
    open_encoder: Callable[[str, Arithmetic], Encoder] = lambda n, a: Encoder(n, None, a),
) -> Detector:
    try:
        about = Description.model_validate_json((folder / DESCRIPTION).read_bytes())
        weights = (folder / WEIGHTS).read_bytes()
        if about.checksum not in (None, zlib.crc32(weights)):
            raise EventscoutError(f"The model in {folder} is damaged: restore it, or train again.")
        name = (
            str((folder / about.encoder).resolve()) if about.encoder[:2] == "./" else about.encoder
        )
        return _assemble(about, load(weights), open_encoder(name, about.arithmetic))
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
