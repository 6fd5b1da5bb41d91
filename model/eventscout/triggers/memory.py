"""Corrections that the network has not absorbed, repeated where the same words meet a like context.

A regularised network outvotes one correction with its other evidence. To the annotator who made it,
that is the same mistake again.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch
from pydantic import BaseModel
from torch import Tensor

from eventscout.data.corpus import NEW_TYPE, Document, Event, Source, Span
from eventscout.features.space import Vectors

MOST_CORRECTIONS = 5000
SHARE_OF_GAP = 0.6
REMEMBERED_SCORE = 0.5


class Correction(BaseModel):
    lemmas: tuple[str, ...]
    right: str | None
    """The type that people gave the span, if any."""
    wrong: list[str]
    """The types that they turned down there."""
    reach: float = 0
    """It applies only where the context's cosine with its own is at least this."""

    def is_contradicted(self, document: Document, labels: set[str]) -> bool:
        """By the labels that a text gives the same lemmas."""
        if self.right is None:
            return bool(labels if NEW_TYPE in self.wrong else labels & set(self.wrong))
        return self.right not in labels and document.is_complete_for(self.right)


class Memory:
    def __init__(self, corrections: Sequence[Correction], contexts: Tensor) -> None:
        self.corrections, self.contexts = list(corrections), contexts
        self._by_lemmas: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, correction in enumerate(corrections):
            self._by_lemmas[correction.lemmas].append(index)

    @classmethod
    def empty(cls) -> "Memory":
        return cls([], torch.zeros(0, 0))

    @classmethod
    def of(
        cls,
        documents: Sequence[Document],
        predicted: Sequence[Sequence[Event]],
        vectors: Vectors,
        types: Sequence[str],
    ) -> "Memory":
        """Every rejection, and every confirmed mention that the network still misses. Texts past
        the end of `predicted` only limit how far those reach."""
        found: list[tuple[range, Correction]] = []
        for text, (document, guesses) in enumerate(zip(documents, predicted, strict=False)):
            known = {guess.key for guess in guesses}
            right = {
                (e.start, e.end): e
                for e in document.events or ()
                if e.is_confirmed and e.type in types
            }
            places = {place for place, event in right.items() if event.key not in known}
            for start, end in sorted(
                places | {(r.start, r.end) for r in document.rejected if r.weight == 1}
            ):
                rows = vectors.table.rows(text, Span(start=start, end=end))
                if rows and not vectors.table.is_article[rows.start : rows.stop].all():
                    wrong = [r.type for r in document.rejected if (r.start, r.end) == (start, end)]
                    name = right[start, end].type if (start, end) in right else None
                    found.append(
                        (rows, Correction(lemmas=_lemmas(vectors, rows), right=name, wrong=wrong))
                    )
        found = sorted(found, key=lambda item: not item[1].wrong)[:MOST_CORRECTIONS]
        memory = cls([c for _, c in found], vectors.contexts([rows for rows, _ in found]).half())
        memory._limit_reach(documents, vectors)
        return memory

    def followed_by(
        self, newer: "Memory", documents: Sequence[Document], vectors: Vectors
    ) -> "Memory":
        """With the corrections of newer texts, whose labels also limit how far ours reach."""
        if not self.corrections:
            return newer
        older = Memory([own.model_copy() for own in self.corrections], self.contexts)
        older._limit_reach(documents, vectors)
        return Memory(
            [*newer.corrections, *older.corrections], torch.cat([newer.contexts, older.contexts])
        )

    def recall(self, vectors: Vectors, likeness: float) -> list[tuple[int, Span, Correction]]:
        """Where a correction applies: the text, the span, and the correction of nearest context."""
        result = []
        for own, runs, cosines in self._matches(vectors):
            reach = torch.tensor([max(likeness, self.corrections[index].reach) for index in own])
            best, nearest = (cosines * (cosines >= reach)).max(1)
            for index in best.nonzero()[:, 0].tolist():
                text, start, end = vectors.table.locate(runs[index])
                result.append(
                    (text, Span(start=start, end=end), self.corrections[own[nearest[index]]])
                )
        return sorted(result, key=lambda item: (item[0], item[1].end - item[1].start))

    def _limit_reach(self, documents: Sequence[Document], vectors: Vectors) -> None:
        """Stop each correction well short of where people labelled its words otherwise."""
        for own, runs, cosines in self._matches(vectors):
            places = [
                (documents[text], start, end)
                for text, start, end in map(vectors.table.locate, runs)
            ]
            labels = [
                {e.type for e in d.events or () if (e.start, e.end) == (s, t)} for d, s, t in places
            ]
            for column, index in enumerate(own):
                correction = self.corrections[index]
                contrary = [
                    correction.is_contradicted(place[0], own)
                    for place, own in zip(places, labels, strict=True)
                ]
                if any(contrary):
                    gap = 1 - float(cosines[contrary, column].max())
                    correction.reach = max(correction.reach, 1 - gap * SHARE_OF_GAP)

    def _matches(self, vectors: Vectors) -> Iterator[tuple[list[int], list[range], Tensor]]:
        """For each run of lemmas: its corrections, its places, and the cosines between them."""
        table, lengths = vectors.table, defaultdict(set)
        for lemmas in self._by_lemmas:
            lengths[lemmas[0]].add(len(lemmas))
        opens = torch.tensor([lemma in lengths for lemma in table.lemmas], dtype=torch.bool)
        lemma_of, places = table.lemma_of.tolist(), defaultdict(list)
        for row in opens[table.lemma_of].nonzero()[:, 0].tolist():
            for length in lengths[table.lemmas[lemma_of[row]]]:
                key = tuple(table.lemmas[lemma] for lemma in lemma_of[row : row + length])
                if key in self._by_lemmas and row + length <= table.offsets[table.text_of[row] + 1]:
                    places[key].append(range(row, row + length))
        contexts = vectors.contexts([run for runs in places.values() for run in runs])
        parts = contexts.split([len(runs) for runs in places.values()])
        for (key, runs), part in zip(places.items(), parts, strict=False):
            own = self._by_lemmas[key]
            yield own, runs, part @ self.contexts[own].float().T


def corrected(events: Sequence[Event], span: Span, correction: Correction) -> list[Event]:
    place = span.start, span.end
    if correction.right is None:
        refused = NEW_TYPE in correction.wrong
        return [
            e
            for e in events
            if (e.start, e.end) != place or not (refused or e.type in correction.wrong)
        ]
    if any(event.key == (*place, correction.right) for event in events):
        return list(events)
    right = Event(
        type=correction.right,
        start=span.start,
        end=span.end,
        score=REMEMBERED_SCORE,
        source=Source.MODEL,
    )
    return [*(event for event in events if not event.overlaps(span)), right]


def _lemmas(vectors: Vectors, rows: range) -> tuple[str, ...]:
    table = vectors.table
    return tuple(table.lemmas[lemma] for lemma in table.lemma_of[rows.start : rows.stop].tolist())
