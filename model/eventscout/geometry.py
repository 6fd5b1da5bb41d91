"""Mentions as points, for people to look at: a flat map, and the senses of one word."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np
import torch
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import minmax_scale, normalize
from torch import Tensor

from eventscout.arrays import Array
from eventscout.data.corpus import Span
from eventscout.data.tokens import chunks
from eventscout.features.space import Vectors
from eventscout.pipeline import Pipeline

MOST_SENSES = 5
LARGE_GROUP = 40
NEAR = 10


def embed(
    pipeline: Pipeline,
    places: Sequence[tuple[str, int, int]],
    turn: AbstractContextManager[object],
    *,
    context_only: bool = False,
) -> Array:
    """Unit vectors for (text, start, end). `turn` is held only while the encoder is in use."""
    parts, done = [], 0
    for texts in chunks(text for text, _, _ in places):
        with turn:
            vectors = pipeline.featuriser(texts)
        own = places[done : done + len(texts)]
        rows = [
            vectors.table.rows(text, Span(start=start, end=end))
            for text, (_, start, end) in enumerate(own)
        ]
        parts.append(_in_context(vectors, rows) if context_only else vectors.of_mentions(rows))
        done += len(texts)
    return normalize(torch.cat(parts).numpy())


def _in_context(vectors: Vectors, mentions: Sequence[range]) -> Tensor:
    """The last layer of a mention and its neighbours. The middle one would sort by grammar."""
    table, width = vectors.table, vectors.table.context.shape[1]
    texts = [table.rows(text) for text in range(len(mentions))]
    around = [
        range(max(t.start, m.start - NEAR), min(t.stop, m.stop + NEAR))
        for m, t in zip(mentions, texts, strict=True)
    ]
    own, near = (vectors.of_mentions(runs)[:, width // 2 : width] for runs in (mentions, around))
    return torch.cat([own, 1.5 * near], dim=1)


def flatten(points: Array) -> Array:
    """t-SNE, into the unit square."""
    reduced = PCA(min(40, *points.shape), random_state=0).fit_transform(points)
    tsne = TSNE(perplexity=min(40, len(points) / 4), max_iter=350, random_state=0)
    return minmax_scale(tsne.fit_transform(reduced))


def senses(points: Array) -> list[list[int]]:
    """Groups of indices, largest first, each with its central members first.

    The first parting often sets a noun against its verb, so a large group is parted once more.
    """
    groups = [
        own[part]
        for own in _part(points)
        for part in (_part(points[own]) if len(own) > LARGE_GROUP else [np.arange(len(own))])
    ]
    ordered = [own[np.argsort(-points[own] @ points[own].mean(0))].tolist() for own in groups]
    return sorted(ordered, key=len, reverse=True)


def _part(points: Array) -> list[Array]:
    """By Ward's method. Fine groups are easier to tick, so take the finest that fits well."""
    counts = range(2, min(MOST_SENSES, len(np.unique(points.round(3), axis=0)) // 3) + 1)
    options = [AgglomerativeClustering(count).fit_predict(points) for count in counts]
    fits = [silhouette_score(points, option, metric="cosine") for option in options]
    fair = [
        o for o, fit in zip(options, fits, strict=True) if fit >= max(fits) - 0.3 * abs(max(fits))
    ]
    labels = fair[-1] if fair else np.zeros(len(points))
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]
