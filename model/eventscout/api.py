"""What the commands do, for Python programs. PyTorch is imported only when a model is needed."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING

from eventscout.data.corpus import Document, types_in
from eventscout.data.formats.read import read_documents
from eventscout.data.formats.schema import read_schema
from eventscout.data.formats.source import Options, TextPer
from eventscout.data.metrics import FEWEST_HELD_OUT, evaluate
from eventscout.data.schema import Schema
from eventscout.errors import EventscoutError
from eventscout.hooks import StageProgress
from eventscout.settings import DEFAULT_ENCODER, PRESETS, PresetName

if TYPE_CHECKING:
    from eventscout.pipeline import Pipeline

log = logging.getLogger(__name__)

File = str | os.PathLike[str]
Texts = File | Iterable[Document | File]


class Extractor:
    """A model, which finds the events of its own types."""

    def __init__(self, pipeline: "Pipeline") -> None:
        self._pipeline = pipeline.without_new_types()

    @property
    def schema(self) -> Schema:
        return self._pipeline.schema

    def __call__(self, text: str) -> Document:
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str | Document]) -> Iterator[Document]:
        """In order, reading a batch ahead. A document keeps its id and its other fields."""
        if isinstance(texts, str):
            raise TypeError("pipe takes many texts: call the extractor itself on one.")
        ahead, behind = tee(
            own if isinstance(own, Document) else Document(text=own) for own in texts
        )
        predicted = self._pipeline.predict(document.text for document in ahead)
        return (
            document.with_events(events) for events, document in zip(predicted, behind, strict=True)
        )


def load(folder: File) -> Extractor:
    """A folder from `train`, or from `eventscout export --format model`."""
    from eventscout.storage import load_pipeline

    return Extractor(load_pipeline(Path(folder)))


def read(
    file: File,
    *,
    text_field: str | None = None,
    labels_tag: str | None = None,
    encoding: str | None = None,
    text_per: TextPer | None = None,
) -> list[Document]:
    """The texts of a file in any format that `eventscout convert` takes, with their labels."""
    return read_documents(Path(file), Options(text_field, labels_tag, encoding, text_per))


def train(
    labelled: Texts,
    out: File | None = None,
    *,
    pool: Texts = (),
    labels: Schema | File | None = None,
    language: str | None = None,
    encoder: str | None = None,
    seed: int = 0,
    finetune: bool | None = None,
    preset: PresetName = "default",
    progress: StageProgress = lambda *_: None,
    say: Callable[[str], None] = log.info,
) -> Extractor:
    """As `eventscout train`. The texts are files or documents, and the model is saved in `out`."""
    documents = _documents(labelled)
    known = {document.text for document in documents}
    documents += (Document(text=own.text) for own in _documents(pool) if own.text not in known)
    schema = (
        labels if isinstance(labels, Schema) else read_schema(Path(labels)) if labels else Schema()
    )
    schema, is_tuned = (
        schema.covering(types_in(documents)),
        preset == "paper" if finetune is None else finetune,
    )
    if not any(document.text.strip() for document in documents):
        raise EventscoutError("There is no text to train on: give a file that holds some.")
    if is_tuned and out is None:
        raise EventscoutError("Fine-tuning needs a folder to write to: give `out`.")

    from eventscout import storage
    from eventscout.features.encoder import Encoder
    from eventscout.features.language import encoder_for, languages_in
    from eventscout.training import adoption
    from eventscout.training import round as training

    if out:
        storage.check_destination(Path(out))
    chosen, languages = PRESETS[preset], languages_in((d.text for d in documents), language)
    named = encoder or chosen.encoder
    if named == DEFAULT_ENCODER != encoder_for(languages):
        say(f"The texts are in {', '.join(languages)}, and {named} reads English only.")
    trained = training.train(
        documents,
        Encoder(named or encoder_for(languages), {}),
        schema=schema,
        languages=languages,
        settings=replace(chosen.settings, seed=seed),
        progress=progress,
    )
    if out and is_tuned:
        trained = adoption.finetuned(
            trained, documents, named, chosen.tuning, Path(out), progress, say
        )
    pipeline, size = (
        trained.pipeline,
        sum(training.reviewed(d).events is not None for d in documents),
    )
    if out:
        storage.save_pipeline(pipeline, Path(out))
        adoption.remove_leftovers(Path(out), Path(pipeline.encoder.name))
    say(
        f"{f'Wrote {out}' if out else 'Trained'}: {len(schema.types)} types "
        f"and {len(pipeline.clusters)} clusters, from "
        f"{size} labelled texts and {len(documents) - size} in the pool. "
        f"Language: {', '.join(languages)}. Encoder: {pipeline.encoder.name}."
    )
    report = evaluate(trained.cross_validated).classification
    if report.gold >= FEWEST_HELD_OUT:
        say(f"Cross-validated trigger F1 is {report.f1:.1f}, on {report.gold:,} mentions.")
    pipeline.encoder.cache = None  # Or it would grow with every text that is read.
    return Extractor(pipeline)


def _documents(texts: Texts) -> list[Document]:
    parts = [texts] if isinstance(texts, str | os.PathLike) else texts
    return [own for part in parts for own in ([part] if isinstance(part, Document) else read(part))]
