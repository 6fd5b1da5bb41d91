"""Clustering the mentions of unseen types, with their triggers given.

    python -m scripts.benchmarks.induction CORPUS [--seen 20] [--unseen 40] [--paper]

Train and test are joined. The commonest types are seen, and the next are marked `New type`.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from sklearn import metrics
from sklearn.cluster import KMeans
from torch.nn.functional import normalize

from eventscout.data.corpus import NEW_TYPE, Document
from eventscout.discovery import assign_marked
from eventscout.pipeline import Pipeline
from scripts.benchmarks.report import print_table
from scripts.benchmarks.setup import by_frequency, parser_for, start
from scripts.benchmarks.variants import (
    PUBLISHED_FOR_INDUCTION,
    ablations,
    constrained_k_means,
    mention_vectors,
)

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


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seen", type=int, default=20)
    parser.add_argument("--unseen", type=int, default=40)
    parser.add_argument(
        "--paper", action="store_true", help="add the paper's model and the ablations"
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
    variants: dict[str, dict[str, Any]] = {"Eventscout without frames": {"frame_weight": 0}}
    if bench.options.paper:
        variants = ablations(PUBLISHED_FOR_INDUCTION | {"unseen_codes": count})

    rows: dict[str, list[list[float]]] = defaultdict(list)
    for seed in bench.seeds:
        pipeline = bench.fit(documents, [], seed, seen)
        vectors, labels = mention_vectors(pipeline, documents)
        free = labels < 0
        for name, points in {
            "k-means": vectors,
            "k-means, context part only": vectors[:, : bench.encoder.context_width],
        }.items():
            found = KMeans(count, n_init=1, random_state=seed).fit_predict(
                normalize(points[free], dim=1).numpy()
            )
            rows[name].append(measures(gold, found))
        torch.manual_seed(seed)
        groups, _ = constrained_k_means(vectors, labels, 1 + len(seen), count)
        rows["Constrained k-means"].append(measures(gold, groups[free].tolist()))
        for name, changes in variants.items():
            variant = bench.fit(documents, [], seed, seen, **changes)
            rows[name].append(measures(gold, clusters_of(variant, documents, count)))
        rows["Eventscout"].append(measures(gold, clusters_of(pipeline, documents, count)))
    print_table(
        ["", *MEASURES],
        [[name, *map(list, zip(*runs, strict=True))] for name, runs in rows.items()],
    )


if __name__ == "__main__":
    main()
