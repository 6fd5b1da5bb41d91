"""The clusters in a set of texts."""

from collections import defaultdict
from collections.abc import Sequence

import torch

from eventscout.data.cluster import Cluster
from eventscout.data.corpus import NEW_TYPE, Document, Event, Mention
from eventscout.data.schema import EventType, Schema
from eventscout.data.tokens import chunks
from eventscout.errors import EventscoutError
from eventscout.features.batch import Batch
from eventscout.induction.clusters import build_clusters, identify
from eventscout.induction.inducer import event_of
from eventscout.induction.profiles import profile_sums
from eventscout.pipeline import Pipeline
from eventscout.priors import default_priors
from eventscout.settings import Settings
from eventscout.triggers.training import TriggerTrainer

Listing = list[tuple[Cluster, list[tuple[Document, Event]]]]
"""Clusters, best first, each with all its mentions."""


def discover(pipeline: Pipeline, documents: Sequence[Document]) -> Listing:
    """The pipeline's own clusters, with their mentions among the unmarked words of these texts."""
    found: dict[int | None, list[tuple[Document, Event]]] = defaultdict(list)
    for document, prediction in zip(
        documents, pipeline.analyse(d.text for d in documents), strict=True
    ):
        settled = [
            *(e for e in document.events or () if e.type in pipeline.types),
            *document.rejected,
        ]
        for event in map(event_of, prediction.induced):
            if not any(event.overlaps(span) for span in settled):
                found[event.cluster].append((document, event))
    return [(cluster, found[cluster.id]) for cluster in pipeline.clusters if cluster.id in found]


def assign_marked(pipeline: Pipeline, documents: Sequence[Document], count: int | None) -> Listing:
    """Put every `New type` span in a cluster; in `count` clusters, if they use as many codes."""
    marked = [(d, e) for d in documents for e in d.events or () if e.type == NEW_TYPE]
    if not marked:
        return []
    if not len(pipeline.triggers.network.unseen_codes):
        raise EventscoutError(
            "This model has no unseen codes: train it on the file with the marks."
        )
    mentions: list[Mention] = []
    parts, network = [], pipeline.triggers.network
    for texts in chunks(document.text for document, _ in marked):
        vectors = pipeline.featuriser(texts)
        own = [event for _, event in marked[len(mentions) : len(mentions) + len(texts)]]
        runs = [vectors.table.rows(text, event) for text, event in enumerate(own)]
        if not all(runs):
            raise EventscoutError(f"A `{NEW_TYPE}` span holds nothing but spaces: remove it.")
        points, codes, _ = network.quantise(vectors.of_mentions(runs))
        parts.append((points, codes, profile_sums(vectors, runs, codes, len(network.unseen_codes))))
        for rows in runs:
            mention = vectors.table.mention(rows)
            mentions.append(mention._replace(document=len(mentions), score=1, verdict="kept"))
    points, codes = (torch.cat([part[n] for part in parts]) for n in (0, 1))
    profiles = torch.stack([sums for *_, sums in parts]).sum(0)
    texts = [document.text for document, _ in marked]
    clusters = build_clusters(mentions, texts, points, codes, profiles, pipeline.settings, count)
    identify(clusters, pipeline.clusters, max((c.id for c in pipeline.clusters), default=0) + 1)
    assigned = list(zip(marked, codes.tolist(), strict=True))
    return [(c, [mention for mention, code in assigned if code in c.codes]) for c in clusters]


def matches(pipeline: Pipeline, new: EventType, texts: Sequence[str]) -> list[Mention]:
    """What a type would find with no label at all, beside the model's other types. Best first."""
    others = (own for own in pipeline.schema.types if own.name != new.name)
    vectors, documents = pipeline.featuriser(texts), [Document(text=text) for text in texts]
    trainer = TriggerTrainer(
        documents,
        vectors,
        Schema(types=(*others, new)),
        pipeline.featuriser,
        Settings(),
        default_priors(),
    )
    detector, batch = trainer.cross_validate(lambda *_: None).detector, Batch(vectors)
    detector.decode(batch, detector.score(trainer.tokens))
    found = [
        Mention(number, e.start, e.end, texts[number][e.start : e.end], score=e.score or 0)
        for number, prediction in enumerate(batch.predictions)
        for e in prediction.events
        if e.type == new.name
    ]
    return sorted(found, key=lambda mention: -mention.score)
