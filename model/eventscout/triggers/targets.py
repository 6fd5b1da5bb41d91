"""What the labelled texts teach about each token: the set of classes that it may belong to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from eventscout.data.corpus import NEW_TYPE, Document
from eventscout.features.space import Vectors
from eventscout.features.table import CUES, TokenTable
from eventscout.triggers.network import NONE, UNSEEN, Inputs, Tokens

PLAUSIBLE = 0.3
"""The cosine with a type's mean mention from which an unmarked word may well be of that type."""
BACKGROUND = 3000
BACKGROUND_WEIGHT = 0.3
ENOUGH_COMPLETE_TOKENS = 5000
"""A type that some annotated texts are older than is *young* until it is complete on this many."""
COMMON = 6
OUTSIDERS = 0.4
"""The share that is kept of the words outside the lexicon that are never a trigger."""
CORRECTION_WEIGHT = 2


class Positive(NamedTuple):
    """A labelled mention."""

    rows: range
    column: int
    weight: float


@dataclass
class Targets:
    rows: Tensor
    allowed: Tensor
    """[rows, classes]"""
    weight: Tensor
    marked: Tensor
    """Whether the row lies in a labelled mention, of a seen type or of `New type`."""
    in_phrase: Tensor

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Tensor) -> "Targets":
        return Targets(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def __add__(self, other: "Targets") -> "Targets":
        names = (field.name for field in fields(self))
        return Targets(*(torch.cat([getattr(self, n), getattr(other, n)]) for n in names))

    def inputs(self, tokens: Tokens, vectors: Tensor | None = None) -> Inputs:
        """A person may mark an unseen event anywhere, whatever the lexicon says."""
        inputs = tokens.inputs(self.rows, vectors)
        inputs.cues[self.marked & self.allowed[:, UNSEEN], CUES["candidate"]] = 1
        return inputs


def positives_in(
    documents: Sequence[Document], table: TokenTable, types: Sequence[str]
) -> list[Positive]:
    columns = _columns(types)
    return [
        Positive(rows, columns[event.type], event.weight)
        for text, document in enumerate(documents)
        for event in document.events or ()
        if event.type in columns and (rows := table.rows(text, event))
    ]


def targets_in(
    documents: Sequence[Document], vectors: Vectors, types: Sequence[str], *, thinned: bool = True
) -> Targets:
    """`documents` are the texts of the table, in order.

    An unmarked word may be "none", an unseen type, or any type that its text is not complete for.
    Teaching it as "none" would suppress the very types that we want to find.
    """
    table, columns = vectors.table, _columns(types)
    positives = positives_in(documents, table, types)
    complete = torch.zeros(len(documents), len(types), dtype=torch.bool)
    complete[[d.events is not None and d.complete_for is None for d in documents]] = True
    for text, document in enumerate(documents):
        if document.complete_for:
            complete[text] = torch.tensor([document.is_complete_for(name) for name in types])
    text_of = torch.from_numpy(table.text_of)
    annotated = torch.tensor([d.is_annotated for d in documents], dtype=torch.bool)[text_of]

    allowed = torch.ones(len(table), len(types) + 2, dtype=torch.bool)
    allowed[:, 1:UNSEEN] = ~complete[text_of]
    weight = annotated.float()
    known = complete.T.float() @ torch.from_numpy(np.diff(table.offsets)).float()
    is_young = known < min(ENOUGH_COMPLETE_TOKENS, max(int(annotated.sum()), 1))
    if young := [e for e in positives if e.column != UNSEEN and is_young[e.column - 1]]:
        pool = (~annotated).nonzero()[:, 0]
        weight[pool[torch.randperm(len(pool))[:BACKGROUND]]] = BACKGROUND_WEIGHT
        _rule_out_implausible(allowed, weight, vectors, young)

    for text, document in enumerate(documents):
        for rejection in document.rejected:
            rows = list(table.rows(text, rejection))
            if rejection.type in columns:
                allowed[rows, columns[rejection.type]] = False
                weight[rows] = (
                    CORRECTION_WEIGHT
                    if rejection.weight == 1
                    else weight[rows].clamp(min=rejection.weight)
                )
            if rejection.type == NEW_TYPE:
                allowed[rows, NONE + 1 :] = False
        unknown = [event for event in document.events or () if event.type not in columns]
        for span in (*document.disputed, *unknown):
            weight[list(table.rows(text, span))] = 0

    marked, in_phrase = torch.zeros(2, len(table), dtype=torch.bool)
    for positive in positives:
        own = slice(positive.rows.start, positive.rows.stop)
        if not marked[own].any():
            allowed[own] = False
            if positive.column == UNSEEN:
                allowed[own, 1:UNSEEN] = ~complete[text_of[own]]
        allowed[own, positive.column], marked[own] = True, True
        in_phrase[own] = len(positive.rows) > 1
        weight[own] = torch.where(weight[own] > 1, weight[own], positive.weight)
    everything = Targets(torch.arange(len(table)), allowed, weight, marked, in_phrase)
    taught = everything[(weight > 0) & ~allowed.all(1)]
    return _thin_common_words(taught, table) if thinned else taught


def _columns(types: Sequence[str]) -> dict[str, int]:
    return {NEW_TYPE: UNSEEN} | {name: column for column, name in enumerate(types, 1)}


def _rule_out_implausible(
    allowed: Tensor, weight: Tensor, vectors: Vectors, positives: list[Positive]
) -> None:
    """Close a type to words that are nothing like its mentions, where no label says either way.

    A freshly promoted type has examples and no counter-examples, and would claim every word.
    """
    by_column: dict[int, list[range]] = defaultdict(list)
    for positive in positives:
        by_column[positive.column].append(positive.rows)
    means = torch.stack([vectors.of_mentions(own).mean(0) for own in by_column.values()])
    rows = weight.nonzero()[:, 0]
    cosines = torch.cat(
        [normalize(vectors[part], dim=1) @ normalize(means, dim=1).T for part in rows.split(8192)]
    )
    lemma_of = vectors.table.lemma_of
    for near, (column, own) in zip(cosines.T > PLAUSIBLE, by_column.items(), strict=True):
        lemmas = lemma_of[[row for mention in own for row in mention]]
        allowed[rows, column] &= near | torch.isin(lemma_of[rows], lemmas)


def _thin_common_words(targets: Targets, table: TokenTable) -> Targets:
    """Keep a weighted sample of each common word that is never a trigger: half of all tokens."""
    lemmas = table.lemma_of[targets.rows]
    exempt = torch.isin(lemmas, lemmas[targets.marked]) | (targets.weight > 1)
    counts = torch.bincount(lemmas)[lemmas] if len(lemmas) else lemmas
    share = torch.where(exempt, 1, (COMMON / counts).clamp(max=1).sqrt().clamp(min=0.05))
    share = torch.where(
        exempt | table.is_candidate[targets.rows], share, share.clamp(max=OUTSIDERS)
    )
    targets.weight = targets.weight / share
    return targets[torch.rand(len(targets)) < share]
