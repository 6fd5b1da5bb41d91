"""Projecting roles, and whether an independent labeller gains from it: the paper's two tables.

python -m scripts.benchmarks.roles FRAMENET_FILE [--sizes 1 5 10 20] [--tables ...]

The file holds corpus lines with one event each, whose `lu` names its verb.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from eventscout.arrays import Array
from eventscout.data.corpus import Document, Event, types_in
from eventscout.data.formats.read import read_documents
from eventscout.data.schema import Schema
from eventscout.features.encoder import Encoder
from eventscout.pipeline import Pipeline
from eventscout.projection.alignment import SAME_SPAN
from eventscout.projection.expansion import expand
from eventscout.projection.parser import Parser
from eventscout.projection.settings import Expansion
from eventscout.settings import DEFAULT_ENCODER, Settings
from eventscout.training.round import train
from scripts.benchmarks.labeller import Labeller, Sentence
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import benchmark_cache, changes_in

TESTED = 10
VARIANTS: dict[str, dict[str, Any]] = {
    "Plain method": {"least_kinship": 2, "settle_globally": False},
    "+ across verbs": {"settle_globally": False},
    "+ settled globally": {"least_kinship": 2},
    "Both (the default)": {},
}


def event_of(document: Document) -> Event:
    assert document.events
    return document.events[0]


def right_roles(gold: Event, predicted: Event) -> int:
    """Each gold span counts once."""
    left, right = list(gold.arguments), 0
    for argument in predicted.arguments:
        fits = [
            g
            for g in left
            if g.role == argument.role and g.likeness(argument.start, argument.end) >= SAME_SPAN
        ]
        if fits:
            left.remove(fits[0])
            right += 1
    return right


@dataclass
class Split:
    """The last sentences of each verb are the test, the first the seeds, and the rest the pool."""

    verbs: list[list[Document]]
    size: int
    seed: int
    encoder: Encoder
    parser: Parser

    def __post_init__(self) -> None:
        self.seeds, self.pool, self.test = list[Document](), list[Document](), list[Document]()
        for own in self.verbs:
            rest = own[:-TESTED]
            if self.seed:
                random.Random(self.seed).shuffle(rest)
            self.seeds += rest[: self.size]
            self.pool += rest[self.size :]
            self.test += own[-TESTED:]

    def sentences(self, documents: Sequence[Document]) -> list[Sentence]:
        parses = self.parser.parse([document.text for document in documents])
        return [
            Sentence(document.text, event, nodes)
            for document, nodes in zip(documents, parses, strict=True)
            for event in document.events or ()
        ]

    @cached_property
    def tested(self) -> list[Sentence]:
        return self.sentences(self.test)

    def project(self, settings: Expansion) -> list[Document]:
        seeds = [d.model_copy(update={"complete_for": []}) for d in self.seeds]
        pool = [Document(id=d.id, text=d.text) for d in self.pool]
        return expand(seeds, pool, self.encoder, self.parser, settings)

    def quality(self, projected: Sequence[Document]) -> tuple[float, float]:
        """The share of projected roles that is right, and the projections a seed."""
        gold = {document.id: event_of(document) for document in self.pool}
        events = [(gold[d.id], event) for d in projected for event in d.events or ()]
        right = sum(right_roles(*pair) for pair in events)
        roles = sum(len(event.arguments) for _, event in events)
        return 100 * right / max(roles, 1), len(events) / len(self.seeds)

    def pre_labelled(self) -> tuple[float, ...]:
        """Given trigger and type, the precision and recall of roles: as Label Studio gets them,
        and from the head alone."""
        seeds = [d.model_copy(update={"complete_for": []}) for d in self.seeds]
        schema, settings = Schema.of(types_in(seeds)), Settings(seed=self.seed)
        pipeline = train(seeds, self.encoder, schema=schema, settings=settings).pipeline
        return *self._score(pipeline), *self._score(replace(pipeline, aligner=None))

    def _score(self, pipeline: Pipeline) -> tuple[float, float]:
        gold = [event_of(document) for document in self.test]
        predicted = [event for (event,) in pipeline.with_arguments(self.test, for_annotators=True)]
        right = 100 * sum(map(right_roles, gold, predicted))
        precision, recall = (
            right / sum(len(e.arguments) for e in own) for own in (predicted, gold)
        )
        return precision, recall

    def self_trained(self, count: int) -> list[Document]:
        """For each verb, the pool sentences that a labeller trained on the seeds is surest of."""
        labeller, by_verb = Labeller(self.sentences(self.seeds)), defaultdict(list)
        for sentence in self.sentences(self.pool):
            event, sureness = labeller.label(sentence)
            by_verb[sentence.lemma].append((sureness, Document(text=sentence.text, events=[event])))
        best = (sorted(own, key=lambda p: -p[0])[: count * self.size] for own in by_verb.values())
        return [document for own in best for _, document in own]

    def counts(self, extra: Sequence[Document] = ()) -> Array:
        """[test sentences, 2]: roles right in a right frame, and predicted plus gold ones."""
        labeller, rows = Labeller(self.sentences([*self.seeds, *extra])), []
        for sentence in self.tested:
            gold, (predicted, _) = sentence.event, labeller.label(sentence)
            right = right_roles(gold, predicted) * (gold.type == predicted.type)
            rows.append((right, len(gold.arguments) + len(predicted.arguments)))
        return np.array(rows)


def f1(counts: Array) -> Array:
    right, total = np.moveaxis(counts.sum(-2), -1, 0)
    return 200 * right / total


def p_value(ours: Sequence[Array], theirs: Sequence[Array]) -> str:
    """Two-sided approximate randomisation, swapping a test sentence in all runs at once."""
    one, other = sum(ours, np.array(0)), sum(theirs, np.array(0))
    swaps = np.random.default_rng(0).random((2000, len(one), 1)) < 0.5
    gaps = f1(np.where(swaps, one, other)) - f1(np.where(swaps, other, one))
    return f"{(1 + (np.abs(gaps) >= abs(f1(one) - f1(other))).sum()) / (1 + len(gaps)):.3f}"


def _row(splits: Sequence[Split], settings: Expansion, alone: Sequence[Array]) -> list[object]:
    projected = [split.project(settings) for split in splits]
    counts = [split.counts(own) for split, own in zip(splits, projected, strict=True)]
    right, yields = zip(*map(Split.quality, splits, projected), strict=True)
    scores = [float(f1(own)) for own in counts]
    gain = np.mean(scores) - np.mean([f1(own) for own in alone])
    return [scores, f"{gain:+.1f}", p_value(counts, alone), f"{np.mean(yields):.2f}", list(right)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1, 5, 10, 20])
    parser.add_argument("--seeds", type=int, default=3, help="the first is the file's own order")
    parser.add_argument(
        "--tables", nargs="+", default=["seeds", "pre-labels", "neighbours", "variants"]
    )
    parser.add_argument("--set", action="append", default=[], metavar="NAME=NUMBER")
    options, cache, verbs = parser.parse_args(), benchmark_cache(), defaultdict(list)
    for document in read_documents(options.file):
        verbs[(event_of(document).model_extra or {})["lu"]].append(document)
    tools = Encoder(DEFAULT_ENCODER, cache), Parser(cache)
    settings = Expansion(**changes_in(options.set))
    columns = ["Gain", "p", "Projections a seed", "Roles right, %"]

    def start(size: int) -> tuple[list[Split], list[Array]]:
        splits = [Split(list(verbs.values()), size, seed, *tools) for seed in range(options.seeds)]
        return splits, [split.counts() for split in splits]

    if "seeds" in options.tables:
        rows = []
        for size in options.sizes:
            splits, alone = start(size)
            taught = [float(f1(s.counts(s.self_trained(settings.neighbours)))) for s in splits]
            rows.append(
                [size, [float(f1(c)) for c in alone], *_row(splits, settings, alone), taught]
            )
        print_table(
            ["Seeds a verb", "Seeds only", "+ neighbours", *columns, "+ self-training"], rows
        )
    if "pre-labels" in options.tables:
        rows = [
            [size, *map(list, zip(*map(Split.pre_labelled, start(size)[0]), strict=True))]
            for size in options.sizes
        ]
        print_table(
            ["Seeds a verb", "Precision", "Recall", "The head alone: precision", "Recall"], rows
        )
    if "neighbours" in options.tables:
        splits, alone = start(10)
        rows = [[k, *_row(splits, replace(settings, neighbours=k), alone)] for k in range(6)]
        print_table(["k, at 10 seeds", "F1", *columns], rows)
    if "variants" in options.tables:
        splits, alone = start(5)
        rows = [
            [name, *_row(splits, replace(settings, **changes), alone)]
            for name, changes in VARIANTS.items()
        ]
        print_table(["At 5 seeds", "F1", *columns], rows)


if __name__ == "__main__":
    main()
