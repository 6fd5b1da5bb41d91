"""Clustering the mentions of unseen types, with their triggers given.

    python -m scripts.benchmarks.induction CORPUS [--seen 20] [--unseen 40] [--paper]

Train and test are joined. The commonest types are seen, and the next are marked `New type`.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from sklearn import metrics
from sklearn.cluster import KMeans
from torch.nn.functional import normalize

from eventscout.data.corpus import NEW_TYPE, Document
from eventscout.discovery import assign_marked
from eventscout.induction.merging import group_codes
from eventscout.induction.profiles import profile_sums
from eventscout.pipeline import Pipeline
from eventscout.triggers.targets import positives_in
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import Bench, by_frequency, parser_for, start
from scripts.benchmarks.variants import (
    ABLATIONS,
    constrained_k_means,
    mention_vectors,
    published,
)

Rows = Iterator[tuple[str, Sequence[int]]]
MEASURES = (
    "ARI",
    "NMI",
    "Geometric NMI",
    "Fowlkes-Mallows",
    "Completeness",
    "Homogeneity",
    "V-measure",
)


def measures(gold: Sequence[str], found: Sequence[Any]) -> list[float]:
    homogeneity, completeness, v_measure = metrics.homogeneity_completeness_v_measure(gold, found)
    values = [
        metrics.adjusted_rand_score(gold, found),
        metrics.normalized_mutual_info_score(gold, found),
        metrics.normalized_mutual_info_score(gold, found, average_method="geometric"),
        metrics.fowlkes_mallows_score(gold, found),
        completeness,
        homogeneity,
        v_measure,
    ]
    return [100 * float(value) for value in values]


def clusters_of(pipeline: Pipeline, documents: Sequence[Document], count: int) -> list[int]:
    listing = assign_marked(pipeline, documents, count)
    found = {id(event): cluster.id for cluster, mentions in listing for _, event in mentions}
    return [found[id(e)] for d in documents for e in d.events or () if e.type == NEW_TYPE]


def default_rows(bench: Bench, documents: Sequence[Document], seen: list[str], seed: int) -> Rows:
    pipeline, count = bench.fit(documents, [], seed, seen), bench.options.unseen
    vectors, labels = mention_vectors(pipeline, documents)
    points = normalize(vectors[labels < 0], dim=1).numpy()
    yield "k-means", KMeans(count, n_init=1, random_state=seed).fit_predict(points)
    torch.manual_seed(seed)
    groups = constrained_k_means(vectors, labels, 1 + len(seen), count)
    yield "Constrained k-means, ten starts", groups[labels < 0].tolist()
    yield "Eventscout, no VQ and no VAE", by_trigger(pipeline, documents, count, 0)
    yield "Eventscout, no VQ", by_trigger(pipeline, documents, count, bench.settings.latent_width)
    variants: dict[str, dict[str, Any]] = {
        "no VAE": {"latent_width": 0},
        "no frames": {"frame_weight": 0},
    }
    for name, changes in variants.items():
        variant = bench.fit(documents, [], seed, seen, **changes)
        yield f"Eventscout, {name}", clusters_of(variant, documents, count)
    yield "Eventscout", clusters_of(pipeline, documents, count)


def published_rows(bench: Bench, documents: Sequence[Document], seen: list[str], seed: int) -> Rows:
    """As in the paper, each unseen code is a type."""
    untrained = {"As published, untrained": published(epochs=0, fewest_steps=0)}
    for name, changes in (untrained | ABLATIONS).items():
        pipeline = bench.fit(documents, [], seed, seen, **changes)
        vectors, labels = mention_vectors(pipeline, documents)
        yield name, pipeline.triggers.network.quantise(vectors[labels < 0])[1].tolist()
    yield "As published, codes merged", clusters_of(pipeline, documents, bench.options.unseen)


def by_trigger(
    pipeline: Pipeline, documents: Sequence[Document], count: int, latent_width: int
) -> list[int]:
    """With no codebook: each distinct trigger is merged as a code would be."""
    vectors, numbers = pipeline.featuriser([d.text for d in documents]), dict[str, int]()
    runs = [own.rows for own in positives_in(documents, vectors.table, [])]
    words = torch.tensor([numbers.setdefault(vectors.table.trigger(r), len(numbers)) for r in runs])
    profiles = profile_sums(vectors, runs, words, len(numbers))
    groups = group_codes(profiles, torch.bincount(words), latent_width, count=count)
    return [groups[word] for word in words.tolist()]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seen", type=int, default=20)
    parser.add_argument("--unseen", type=int, default=40)
    parser.add_argument(
        "--paper", action="store_true", help="the paper's model in place of the default"
    )
    parser.add_argument("--texts", type=int, help="use a random sample of this many texts")
    bench = start(parser)
    whole = bench.shuffled(0, bench.train + bench.test)[: bench.options.texts]
    count = bench.options.unseen
    ranked = by_frequency(whole)
    seen, unseen = ranked[: bench.options.seen], ranked[bench.options.seen :][:count]
    gold = [e.type for d in whole for e in d.events or () if e.type in unseen]
    documents = [
        Document(
            text=document.text,
            events=[
                event.model_copy(update={"type": NEW_TYPE}) if event.type in unseen else event
                for event in document.events or ()
                if event.type in seen or event.type in unseen
            ],
        )
        for document in whole
    ]
    rows: dict[str, list[list[float]]] = defaultdict(list)
    for seed in bench.seeds:
        found = (published_rows if bench.options.paper else default_rows)(
            bench, documents, seen, seed
        )
        for name, groups in found:
            rows[name].append(measures(gold, groups))
    print_table(
        ["", *MEASURES],
        [[name, *map(list, zip(*runs, strict=True))] for name, runs in rows.items()],
    )


if __name__ == "__main__":
    main()
