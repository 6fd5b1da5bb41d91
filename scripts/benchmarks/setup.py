"""What every quality benchmark starts from: its arguments, a corpus folder, and lemma memory."""

import argparse
import json
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, get_args

from platformdirs import user_cache_path

from eventscout.data.corpus import Document, Event, types_in
from eventscout.data.formats.read import read_documents
from eventscout.data.metrics import Report, evaluate
from eventscout.data.schema import EventType, Schema
from eventscout.data.tokens import covering, sentences, tokenize
from eventscout.features.encoder import Encoder
from eventscout.features.language import encoder_for, languages_in
from eventscout.features.words import describe
from eventscout.pipeline import Pipeline
from eventscout.priors import Priors
from eventscout.settings import Arithmetic, Settings
from eventscout.training.round import train
from ls_backend.store.vectors import VectorFile

RESOURCES = Path(__file__).parents[2] / "model" / "eventscout" / "resources"


@dataclass
class Bench:
    folder: Path
    options: argparse.Namespace

    def __post_init__(self) -> None:
        self.train, self.seeds = split_of(self.folder, "train"), range(self.options.seeds)
        if self.options.tune:
            cut = len(self.train) * 3 // 4
            self.train, self.test = self.train[:cut], self.train[cut:]
        else:
            # The test split of the official MAVEN release has no labels, so its `valid` stands in.
            self.test = split_of(
                self.folder, "valid" if any(self.folder.glob("valid.*")) else "test"
            )
        self.types = types_in(self.train)
        self.languages = languages_in(document.text for document in self.train)
        self.encoder = open_encoder(
            self.options.encoder or encoder_for(self.languages), self.options.arithmetic
        )
        self.settings = Settings(**changes_in(self.options.set))
        path = self.options.priors
        self.priors = Priors.model_validate_json(path.read_bytes()) if path else None

    def shuffled(self, seed: int, documents: Sequence[Document] | None = None) -> list[Document]:
        documents = documents or self.train
        return random.Random(seed).sample(documents, len(documents))

    def schema(self, seed: int, examples: int = 3) -> Schema:
        """The names, any definitions, and random sentences of the training split as examples."""
        return schema_from(self.types, definitions_of(self.folder), self.shuffled(seed), examples)

    def fit(
        self,
        labelled: Sequence[Document],
        pool: Sequence[Document],
        seed: int,
        types: Schema | Sequence[str] | None = None,
        *,
        roles: bool = False,
        **changes: Any,
    ) -> Pipeline:
        """The product's own training, with its defaults unless `changes` are given. Roles change
        no trigger, so they are left out unless they are asked for."""
        labelled = labelled if roles else list(map(without_arguments, labelled))
        return train(
            [*labelled, *(Document(text=document.text) for document in pool)],
            self.encoder,
            schema=types if isinstance(types, Schema) else Schema.of(types or self.types),
            languages=self.languages,
            settings=replace(self.settings, seed=seed, **changes),
            priors=self.priors,
        ).pipeline

    def score(self, labeller: "Pipeline | LemmaMemory") -> Report:
        return evaluate(zip(self.test, labeller.predict(d.text for d in self.test), strict=True))


def parser_for(
    description: str | None,
    folder: str = "a folder with train.jsonl, and test.jsonl or valid.jsonl",
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help=folder)
    parser.add_argument("--encoder", help="by default, the one for the corpus's language")
    parser.add_argument("--arithmetic", choices=get_args(Arithmetic))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--tune", action="store_true", help="test on the last quarter of train, not on test"
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=NUMBER", help="change a setting"
    )
    parser.add_argument("--priors", type=Path, help="a file written by scripts/fit_priors.py")
    return parser


@cache
def open_encoder(name: str, arithmetic: Arithmetic | None = None) -> Encoder:
    return Encoder(name, benchmark_cache(), arithmetic)


def definitions_of(folder: Path) -> dict[str, str]:
    path = folder / "definitions.tsv"
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {name: definition for name, definition, *_ in (line.split("\t") for line in lines)}


def schema_from(
    types: Sequence[str], definitions: Mapping[str, str], documents: Sequence[Document], count: int
) -> Schema:
    """A type's examples are the sentences of `count` of its mentions, each from another text."""
    examples: dict[str, list[str]] = defaultdict(list)
    for document in documents:
        text = document.text.replace("[", "(").replace("]", ")")
        events = random.Random(text).sample(document.events or [], len(document.events or []))
        for event in {event.type: event for event in events}.values():
            if len(examples[event.type]) < count:
                start, end = next(own for own in sentences(text) if event.start < own[1])
                marked = f"{text[start : event.start]}[{text[event.start : event.end]}]"
                with suppress(ValueError):
                    examples[event.type] += EventType(
                        name=event.type, examples=(marked + text[event.end : end],)
                    ).examples
    return Schema(
        types=tuple(
            EventType(
                name=name, definition=definitions.get(name, ""), examples=tuple(examples[name])
            )
            for name in types
        )
    )


def without_arguments(document: Document) -> Document:
    if not any(event.arguments for event in document.events or ()):
        return document
    events = [event.model_copy(update={"arguments": ()}) for event in document.events or ()]
    return document.model_copy(update={"events": events})


def benchmark_cache() -> VectorFile:
    return VectorFile(
        user_cache_path("eventscout", ensure_exists=True) / "benchmark-vectors.sqlite"
    )


def changes_in(items: Sequence[str]) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in (item.split("=") for item in items)}


def start(parser: argparse.ArgumentParser) -> Bench:
    options = parser.parse_args()
    return Bench(options.corpus, options)


def split_of(folder: Path, name: str) -> list[Document]:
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
        self.language = languages_in(document.text for document in documents)[0]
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
