"""What every quality benchmark starts from: its arguments, a corpus folder, and lemma memory."""

import argparse
import json
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from platformdirs import user_cache_path

from eventscout.data.corpus import Document, Event
from eventscout.data.metrics import Report, evaluate
from eventscout.data.tokens import covering, tokenize
from eventscout.features.encoder import Encoder
from eventscout.features.words import describe, language_of
from eventscout.pipeline import Detector
from eventscout.settings import DEFAULT_ENCODER, Arithmetic, Settings
from eventscout.training.trainer import train, types_in
from ls_backend.files.read import read_documents
from ls_backend.store.vectors import VectorFile


@dataclass
class Bench:
    train: list[Document]
    test: list[Document]
    encoder: Encoder
    seeds: range
    settings: Settings
    options: argparse.Namespace

    @property
    def types(self) -> list[str]:
        return types_in(self.train)

    def shuffled(self, seed: int, documents: Sequence[Document] | None = None) -> list[Document]:
        documents = documents or self.train
        return random.Random(seed).sample(documents, len(documents))

    def fit(
        self,
        labelled: Sequence[Document],
        pool: Sequence[Document],
        seed: int,
        types: Sequence[str] | None = None,
        **changes: Any,
    ) -> Detector:
        """The product's own training, with its defaults unless `changes` are given."""
        documents = [*labelled, *(Document(text=document.text) for document in pool)]
        settings = replace(self.settings, seed=seed, **changes)
        return train(documents, self.encoder, types=types or self.types, settings=settings).detector

    def score(self, labeller: "Detector | LemmaMemory") -> Report:
        return evaluate(zip(self.test, labeller.predict(d.text for d in self.test), strict=True))


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "corpus", type=Path, help="a folder with train.jsonl, and test.jsonl or valid.jsonl"
    )
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--arithmetic", choices=get_args(Arithmetic))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--tune", action="store_true", help="test on the last fifth of train, not on test"
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=NUMBER", help="change a setting"
    )
    return parser


def benchmark_cache() -> VectorFile:
    return VectorFile(
        user_cache_path("eventscout", ensure_exists=True) / "benchmark-vectors.sqlite"
    )


def changes_in(items: Sequence[str]) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in (item.split("=") for item in items)}


def start(parser: argparse.ArgumentParser) -> Bench:
    options = parser.parse_args()
    training = _split(options.corpus, "train")
    if options.tune:
        training, test = training[: len(training) * 4 // 5], training[len(training) * 4 // 5 :]
    else:
        # The test split of the official MAVEN release has no labels, so its `valid` stands in.
        test = _split(options.corpus, "valid" if any(options.corpus.glob("valid.*")) else "test")
    return Bench(
        training,
        test,
        Encoder(options.encoder, benchmark_cache(), options.arithmetic),
        range(options.seeds),
        Settings(**changes_in(options.set)),
        options,
    )


def _split(folder: Path, name: str) -> list[Document]:
    return read_documents(next(folder.glob(f"{name}.jsonl*"), folder / f"{name}.jsonl"))


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def by_frequency(documents: Sequence[Document]) -> list[str]:
    counts = Counter(event.type for document in documents for event in document.events or ())
    return [name for name, _ in counts.most_common()]


def only(types: Collection[str], document: Document) -> Document:
    """The text as a project with just these types would have labelled it."""
    events = [event for event in document.events or () if event.type in types]
    return Document(text=document.text, events=events, complete_for=list(types))


class LemmaMemory:
    """Gives each lemma the label that it most often had, "none" included. A labelled phrase is
    remembered as a run of lemmas, and the longest match wins."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.language = language_of(document.text for document in documents)
        marked: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        texts = [self._lemmas(document.text) for document in documents]
        for document, lemmas in zip(documents, texts, strict=True):
            for event in document.events or ():
                own = covering(document.text, tokenize(document.text), event.start, event.end)
                marked[lemmas[own.start : own.stop]][event.type] += 1
        self.lengths = sorted({len(key) for key in marked} - {0}, reverse=True)
        met = Counter(
            lemmas[at : at + n]
            for lemmas in texts
            for n in self.lengths
            for at in range(len(lemmas) - n + 1)
        )
        self.labels = {
            key: counts.most_common(1)[0][0]
            for key, counts in marked.items()
            if max(counts.values()) >= met[key] - counts.total()
        }

    def _lemmas(self, text: str) -> tuple[str, ...]:
        return tuple(
            describe(text[start:end], self.language).lemma for start, end in tokenize(text)
        )

    def predict(self, texts: Iterable[str]) -> Iterator[list[Event]]:
        for text in texts:
            tokens, lemmas, events, at = tokenize(text), self._lemmas(text), [], 0
            while at < len(tokens):
                key = next(
                    (k for n in self.lengths if (k := lemmas[at : at + n]) in self.labels), None
                )
                if key:
                    events.append(
                        Event(
                            type=self.labels[key],
                            start=tokens[at][0],
                            end=tokens[at + len(key) - 1][1],
                        )
                    )
                at += len(key) if key else 1
            yield events
