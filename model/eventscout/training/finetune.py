"""Fine-tuning: from a quick round, on through epochs of joint training, to a tuned encoder.

It never sees the held-out texts, so they can judge it, and every later round that builds on it.
"""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError

from eventscout.data.corpus import Document, text_hash
from eventscout.data.folds import HELD_OUT, fold_of
from eventscout.data.metrics import FEWEST_HELD_OUT, Counts, evaluate
from eventscout.data.schema import Schema
from eventscout.errors import EventscoutError
from eventscout.features.encoder import TUNED_ENCODER, Encoder
from eventscout.hooks import StageProgress
from eventscout.pipeline import Pipeline
from eventscout.settings import Settings, Tuning
from eventscout.storage import load_pipeline, save_pipeline
from eventscout.training.checkpoint import TrainingState, load_checkpoint, save_checkpoint
from eventscout.training.round import Trained, train, training_texts
from eventscout.training.tuner import Tuner

VALIDATION = "validation.json"
"""Kept with the checkpoint, so that all epochs are compared on the same texts."""
_DOCUMENTS = TypeAdapter(list[Document])


@dataclass
class Contest:
    """Two models' cross-validated scores on the same held-out texts."""

    tuned: Counts
    current: Counts

    @classmethod
    def between(cls, tuned: Trained, current: Trained) -> "Contest":
        return cls(*(evaluate(own.held_out).classification for own in (tuned, current)))

    @property
    def is_fair(self) -> bool:
        return self.tuned.gold >= FEWEST_HELD_OUT

    @property
    def is_won(self) -> bool:
        return self.is_fair and self.tuned.f1 > self.current.f1

    def __str__(self) -> str:
        return f"Held-out F1 is {self.tuned.f1:.1f} with it and {self.current.f1:.1f} without."


def challenge(
    rival: Trained, encoder: Encoder, documents: Sequence[Document], progress: StageProgress
) -> tuple[Trained, Contest]:
    """A quick round like the rival's, from the same documents, so that only the encoders differ."""
    model = rival.pipeline
    tuned = train(
        documents,
        encoder,
        schema=model.schema,
        languages=model.featuriser.languages,
        settings=model.settings,
        progress=progress,
    )
    return tuned, Contest.between(tuned, rival)


def finetune(
    documents: Sequence[Document],
    encoder_name: str,
    *,
    schema: Schema,
    languages: Sequence[str] | None = None,
    settings: Settings,
    tuning: Tuning,
    scratch: Path,
    progress: StageProgress = lambda *_: None,
) -> Path:
    """The tuned encoder's folder, inside `scratch`. A run that was cut short there is resumed,
    even if there are more labels now."""
    visible, labelled, validation = _split(training_texts(documents, settings))
    encoder = Encoder(encoder_name, {}, "float32")
    identity = repr((encoder.fingerprint, schema, settings, tuning)).encode()
    folder = scratch / hashlib.blake2b(identity, digest_size=8).hexdigest()
    checkpoint = folder / "checkpoint.safetensors"
    if not checkpoint.exists():
        shutil.rmtree(scratch, ignore_errors=True)
        start = train(
            visible,
            encoder,
            schema=schema,
            languages=languages,
            settings=settings,
            progress=progress,
        )
        save_pipeline(start.pipeline, folder / "start")
        (folder / VALIDATION).write_bytes(_DOCUMENTS.dump_json(validation))
    try:
        validation = _DOCUMENTS.validate_json((folder / VALIDATION).read_bytes())
        pipeline = load_pipeline(folder / "start", lambda *_: encoder)
        tuner = Tuner(pipeline, labelled, tuning)
        resumed = checkpoint.exists()
        state = (
            load_checkpoint(checkpoint, tuner.modules, tuner.optimiser)
            if resumed
            else TrainingState()
        )
    except (EventscoutError, SafetensorError, FileNotFoundError, ValidationError):
        shutil.rmtree(scratch)
        raise EventscoutError("The checkpoint was damaged, and is gone: fine-tune again.") from None

    encoder.cache, transformer = None, encoder.layers.transformer
    while state.epoch < min(tuning.epochs, state.best_epoch + tuning.patience):
        tuner.run_epoch(state.epoch, partial(progress, "fine-tuning"))
        state.epoch += 1
        f1 = _score(pipeline, validation).f1
        if f1 > state.best_f1 or not validation:
            weights = {name: v.to("cpu", copy=True) for name, v in transformer.state_dict().items()}
            state = TrainingState(state.epoch, state.epoch, f1, weights)
        save_checkpoint(checkpoint, tuner.modules, tuner.optimiser, state)

    transformer.load_state_dict(state.best)
    result = scratch / f"{TUNED_ENCODER}{encoder.take_fingerprint()}"
    transformer.save_pretrained(result)
    encoder.tokenizer.save_pretrained(result)
    return result


def _split(documents: Sequence[Document]) -> tuple[list[Document], list[Document], list[Document]]:
    """All that training may see; the labelled part of that; and a tenth to stop early by."""
    validation = [d for d in documents if d.is_annotated and text_hash(d.text) % 10 == 1]
    if sum(len(document.events or ()) for document in validation) < FEWEST_HELD_OUT // 2:
        validation = []
    hidden = {text_hash(document.text) for document in validation}
    # A text with only a verdict on it will be held out as soon as somebody annotates it.
    visible = [
        d for d in documents if text_hash(d.text) not in hidden and fold_of(d.text) != HELD_OUT
    ]
    labelled = [document for document in visible if document.events is not None]
    if not any(document.events for document in labelled):
        raise EventscoutError("There is no labelled mention to fine-tune on: label some first.")
    return visible, labelled, validation


def _score(pipeline: Pipeline, documents: Sequence[Document]) -> Counts:
    """Of the network alone, without remembered corrections."""
    guessed = (own.uncorrected for own in pipeline.analyse(d.text for d in documents))
    return evaluate(zip(documents, guessed, strict=True)).classification
