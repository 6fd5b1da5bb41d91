"""The mention vector v: a token in its context, its lemma, and the lemma's lexicon concepts."""

import hashlib
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from eventscout.arrays import Array
from eventscout.features.encoder import Encoder, unpack
from eventscout.features.lexicon import Entry
from eventscout.features.pretrained import LAYERS
from eventscout.features.table import TokenTable
from eventscout.settings import Settings

CONCEPT_WIDTH = 96
BLOCK = 512
"""Rows to work on at once: few enough to stay in the processor's cache."""
SAMPLE = 5000
SHRINKAGE = 20
"""Statistics count this many imaginary tokens at the origin, so that a tiny corpus keeps signal."""


class Space(nn.Module):
    """Standardises the parts of v on a project's own text, and centres v on its candidates."""

    context_mean: Tensor
    context_spread: Tensor
    lemma_mean: Tensor
    centre: Tensor

    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.width = encoder.context_width + encoder.word_width + 2 * CONCEPT_WIDTH
        layers = LAYERS, encoder.context_width // LAYERS
        self.register_buffer("context_mean", torch.zeros(layers))
        self.register_buffer("context_spread", torch.ones(layers))
        self.register_buffer("lemma_mean", torch.zeros(encoder.word_width))
        self.register_buffer("centre", torch.zeros(self.width))

    def fit(self, table: TokenTable, shrinkage: int = SHRINKAGE) -> None:
        if not len(table):
            return

        def mean(rows: Tensor) -> Tensor:
            return rows.sum(0) / (len(rows) + shrinkage)

        context = unpack(table.context[_thin(torch.arange(len(table)))])
        self.context_mean = mean(context)
        spread = mean((context - self.context_mean).square()).sqrt()
        self.context_spread = spread.clamp(min=0.5 * float(spread.median()) + 1e-6)
        self.lemma_mean = mean(table.lemma_vectors)
        self.centre = mean(Vectors(self, table)[_thin(table.is_candidate.nonzero()[:, 0])])

    def live(self, states: Tensor, by_lemma: Tensor) -> Tensor:
        """v from an encoder's fresh states, and so with a gradient for it."""
        context = normalize(states.unflatten(1, self.context_mean.shape), dim=-1)
        context = normalize(((context - self.context_mean) / self.context_spread).flatten(1))
        return torch.cat([context * self.settings.context_weight, by_lemma], dim=1) - self.centre

    def words(self, vectors: Tensor) -> Tensor:
        return normalize(vectors - self.lemma_mean, dim=1)


class Vectors:
    """The vectors of a table's rows, made on request because they take seven times its memory."""

    def __init__(self, space: Space, table: TokenTable) -> None:
        self.space, self.table = space, table

    @cached_property
    def by_lemma(self) -> Tensor:
        """[lemmas, the rest of the width]: the part of v that no context changes."""
        settings = self.space.settings
        frames = np.zeros((len(self.table.lemmas), CONCEPT_WIDTH), dtype=np.float32)
        synsets = frames.copy()
        for row, entry in enumerate(self.table.entries):
            if entry:
                frames[row], synsets[row] = concept_vectors(entry)
        parts = [
            self.space.words(self.table.lemma_vectors),
            torch.from_numpy(frames) * settings.frame_weight,
            torch.from_numpy(synsets) * settings.synset_weight,
        ]
        return torch.cat(parts, dim=1)

    @cached_property
    def sentences(self) -> Tensor:
        """[sentences, one layer's width]: the mean of the last layer, as sentence encoders pool."""
        table, width = self.table, self.space.context_mean.shape[1]
        sums = torch.zeros(len(table.sentences), width)
        for packed, owner in zip(
            table.context.split(BLOCK), table.sentence_of.split(BLOCK), strict=True
        ):
            sums.index_add_(0, owner, unpack(packed[:, -width:], 1)[:, 0])
        return sums / torch.bincount(table.sentence_of)[:, None]

    @cached_property
    def topics(self) -> Tensor:
        """As unit vectors, what sets each sentence apart from the project's others."""
        return normalize(self.sentences - self.space.context_mean[-1], dim=1)

    def __getitem__(self, rows: Tensor) -> Tensor:
        """[rows, width]"""
        space, split = self.space, self.table.context.shape[1]
        result = torch.empty(len(rows), space.width)
        for part, out in zip(rows.split(BLOCK), result.split(BLOCK), strict=True):
            out[:, :split] = self._context(self.table.context.index_select(0, part))
            out[:, split:] = self.by_lemma.index_select(0, self.table.lemma_of[part])
            out.sub_(space.centre)
        return result

    def times(self, directions: Tensor) -> Tensor:
        """[all rows, directions]: v · d, with each lemma's part worked out only once."""
        split = self.table.context.shape[1]
        by_lemma = self.by_lemma @ directions[:, split:].T - directions @ self.space.centre
        result, first = by_lemma[self.table.lemma_of], directions[:, :split].T.contiguous()
        for packed, out in zip(self.table.context.split(BLOCK), result.split(BLOCK), strict=True):
            out.addmm_(self._context(packed), first)
        return result

    def _context(self, packed: Tensor) -> Tensor:
        space = self.space
        context = unpack(packed).sub_(space.context_mean).div_(space.context_spread).flatten(1)
        lengths = context.norm(dim=1, keepdim=True).clamp_(min=1e-9)
        return context.mul_(space.settings.context_weight / lengths)

    def of_mentions(self, mentions: Sequence[range]) -> Tensor:
        """[mentions, width]: the mean over each mention's tokens."""
        rows = torch.tensor([row for mention in mentions for row in mention], dtype=torch.long)
        sizes = torch.tensor([len(mention) for mention in mentions], dtype=torch.long)
        owner = torch.repeat_interleave(torch.arange(len(mentions)), sizes)
        if len(rows) == len(mentions) and all(mentions):
            return self[rows]
        sums = torch.zeros(len(mentions), self.space.width).index_add_(0, owner, self[rows])
        return sums / sizes[:, None]

    def contexts(self, mentions: Sequence[range]) -> Tensor:
        """As unit vectors, the part of v that differs between mentions of the same lemmas."""
        return normalize(self.of_mentions(mentions)[:, : self.table.context.shape[1]], dim=1)


def group_means(rows: Tensor, groups: Tensor, count: int) -> Tensor:
    sums = torch.zeros(count, rows.shape[1]).index_add_(0, groups, rows)
    return sums / torch.bincount(groups, minlength=count).clamp(min=1)[:, None]


def _thin(rows: Tensor) -> Tensor:
    return rows[:: len(rows) // SAMPLE + 1]


@cache
def concept_vectors(entry: Entry) -> tuple[Array, Array]:
    return _sketch(dict.fromkeys(entry.frames, 1)), _sketch(entry.concepts)


def _sketch(weights: dict[str, float]) -> Array:
    """A unit vector whose dot products approximate the cosine between two bags of concepts."""
    total = np.zeros(CONCEPT_WIDTH, dtype=np.float32)
    for concept, weight in weights.items():
        digest = hashlib.blake2b(concept.encode(), digest_size=CONCEPT_WIDTH // 8).digest()
        total += weight * (np.unpackbits(np.frombuffer(digest, dtype=np.uint8)) - 0.5)
    return total / max(float(np.linalg.norm(total)), 1e-9)
