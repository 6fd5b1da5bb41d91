"""Fine-tuning an encoder on a project's labels.

It never sees the held-out texts, so they can judge it, and every later round that builds on it.
"""

import hashlib
import logging
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError

from eventscout.data.corpus import Document
from eventscout.data.folds import HELD_OUT, fold_of
from eventscout.data.schema import Schema
from eventscout.errors import EventscoutError
from eventscout.features.encoder import TUNED_ENCODER, Encoder, best_device
from eventscout.hooks import StageProgress
from eventscout.settings import STRONGER_ENCODERS, Settings, Tuning
from eventscout.training.checkpoint import load_checkpoint, save_checkpoint
from eventscout.training.heads import PaperHead, Tagger
from eventscout.training.round import featurise, training_texts
from eventscout.training.tuner import Tuner

log = logging.getLogger(__name__)


def encoder_to_tune(default: str) -> str:
    """For a project whose encoder nobody chose: a GPU can afford a larger one."""
    return STRONGER_ENCODERS.get(default, default) if best_device().type == "cuda" else default


def finetune(
    documents: Sequence[Document],
    encoder_name: str,
    *,
    schema: Schema,
    languages: Sequence[str] | None = None,
    settings: Settings,
    tuning: Tuning,
    scratch: Path,
    reader: Encoder | None = None,
    progress: StageProgress = lambda *_: None,
) -> Path:
    """The tuned encoder's folder, inside `scratch`. A run that was cut short there is resumed,
    even if there are more labels now. A `reader` that has the texts in its cache saves a pass."""
    # A text with only a verdict on it will be held out as soon as somebody annotates it.
    visible = (d for d in training_texts(documents, settings) if fold_of(d.text) != HELD_OUT)
    labelled = [document for document in visible if document.events is not None]
    if not any(document.events for document in labelled):
        raise EventscoutError("There is no labelled mention to fine-tune on: label some first.")
    encoder = Encoder(encoder_name, None, "float32")
    log.info("Fine-tuning %s on %s", encoder_name, encoder.device.type)
    reader = encoder if settings.paper else reader or encoder
    _, vectors = featurise(labelled, reader, languages, settings, progress)
    torch.manual_seed(settings.seed)
    head = (
        PaperHead(labelled, vectors, schema.names, settings.paper)
        if settings.paper
        else Tagger(labelled, vectors, schema.names, encoder.context_width)
    )
    tuner = Tuner(encoder, head, vectors.table, tuning, settings.seed)

    shapes = [own.shape for own in head.parameters()]
    identity = repr((encoder.fingerprint, schema.names, shapes, settings, tuning)).encode()
    checkpoint = scratch / f"{hashlib.blake2b(identity, digest_size=8).hexdigest()}.safetensors"
    try:
        done = load_checkpoint(checkpoint, tuner.modules, tuner.optimiser)
    except (FileNotFoundError, SafetensorError):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
        done = 0
    for epoch in range(done, tuning.epochs):
        tuner.run_epoch(epoch, partial(progress, "fine-tuning"))
        save_checkpoint(checkpoint, tuner.modules, tuner.optimiser, epoch + 1)

    result = scratch / f"{TUNED_ENCODER}{encoder.layers.fingerprint()}"
    encoder.layers.transformer.save_pretrained(result)
    encoder.tokenizer.save_pretrained(result)
    return result
