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

from model.arrays import Array
from model.corpus import Span
from model.detector import Detector, chunks
from model.encoding.space import Vectors
from model.encoding.table import TokenTable

MOST_SENSES = 6


def embed(
    detector: Detector,
    places: Sequence[tuple[str, int, int]],
    turn: AbstractContextManager[object],
    *,
    context_only: bool = False,
) -> Array:
    """Unit vectors for (text, start, end). `turn` is held only while the encoder is in use."""
    parts, done = [], 0
    for texts in chunks(text for text, _, _ in places):
        with turn:
            table = TokenTable(texts, detector.encoder, detector.language)
        own = places[done : done + len(texts)]
        rows = [
            table.rows(text, Span(start=start, end=end)) for text, (_, start, end) in enumerate(own)
        ]
        parts.append(Vectors(detector.space, table).of_mentions(rows))
        done += len(texts)
    vectors = torch.cat(parts).numpy()
    return normalize(vectors[:, : detector.encoder.context_width] if context_only else vectors)


def flatten(points: Array) -> Array:
    """t-SNE, into the unit square."""
    reduced = PCA(min(40, *points.shape), random_state=0).fit_transform(points)
    tsne = TSNE(perplexity=min(40, len(points) / 4), max_iter=350, random_state=0)
    return minmax_scale(tsne.fit_transform(reduced))


def senses(points: Array) -> list[list[int]]:
    """Groups by Ward's method, as many as the silhouette favours; largest first, and central first."""
    labels = np.zeros(len(points), dtype=int)
    counts = range(2, min(MOST_SENSES, len(np.unique(points.round(3), axis=0)) // 3) + 1)
    options = [AgglomerativeClustering(count).fit_predict(points) for count in counts]
    if options:
        fits = [silhouette_score(points, option, metric="cosine") for option in options]
        # Finer groups are easier to tick, so take the finest that is nearly as good as the best.
        labels = [
            o
            for o, fit in zip(options, fits, strict=True)
            if fit >= max(fits) - 0.15 * abs(max(fits))
        ][-1]
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    ordered = [own[np.argsort(-points[own] @ points[own].mean(0))].tolist() for own in groups]
    return sorted(ordered, key=len, reverse=True)
