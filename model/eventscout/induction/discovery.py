"""The clusters in a set of texts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import torch
from torch.nn.functional import normalize

from eventscout.data.cluster import Cluster
from eventscout.data.corpus import NEW_TYPE, Document, Event, Span
from eventscout.errors import EventscoutError
from eventscout.features.table import TokenTable
from eventscout.induction.clusters import Mention, build_clusters, identify
from eventscout.pipeline import Detector, View, chunks
from eventscout.triggers.ssvqvae import UNSEEN

Found = tuple[Mention, range]


def unseen_mentions(view: View, documents: Sequence[Document]) -> list[Found]:
    """`New type` spans that people kept or deleted, and unmarked words that look like events."""
    found = _judged_mentions(view.table, documents)
    for run in view.unexplained():
        text, start, end = view.table.locate(run.rows)
        document, span = documents[text], Span(start=start, end=end)
        deleted = [rejection for rejection in document.rejected if rejection.type == NEW_TYPE]
        if not any(span.overlaps(other) for other in (*(document.events or ()), *deleted)):
            trigger = view.table.trigger(run.rows)
            found.append((Mention(document.text, start, end, trigger, run.score), run.rows))
    return _with_pins(found, view.table, documents)


def _with_pins(found: list[Found], table: TokenTable, documents: Sequence[Document]) -> list[Found]:
    """A pinned mention takes part even if the network no longer takes it for an event."""
    pins = {
        rows: Mention(document.text, pin.start, pin.end, table.trigger(rows), 0.5, pin=pin.cluster)
        for text, document in enumerate(documents)
        for pin in document.pinned
        if (rows := table.rows(text, pin))
    }
    found = [(replace(m, pin=pins.pop(rows).pin) if rows in pins else m, rows) for m, rows in found]
    return found + [(mention, rows) for rows, mention in pins.items()]


def _judged_mentions(table: TokenTable, documents: Sequence[Document]) -> list[Found]:
    found = []
    for text, document in enumerate(documents):
        for span in (*(document.events or ()), *document.rejected):
            if span.type == NEW_TYPE and (rows := table.rows(text, span)):
                verdict: Literal["kept", "deleted"] = (
                    "kept" if isinstance(span, Event) else "deleted"
                )
                trigger = table.trigger(rows)
                found.append(
                    (Mention(document.text, span.start, span.end, trigger, 1, verdict), rows)
                )
    return found


def find_clusters(view: View, found: Sequence[Found], pinned: Mapping[int, int]) -> list[Cluster]:
    """`found` may come from an earlier state of the network, so each is judged again."""
    detector = view.detector
    if not len(detector.network.unseen_codes):
        return []
    points, codes, cosines = view.quantise([rows for _, rows in found])
    eventness = view.classify(torch.tensor([rows.start for _, rows in found]))[:, UNSEEN]
    certain = torch.tensor(
        [bool(mention.verdict or mention.pin) or len(rows) > 1 for mention, rows in found]
    )
    close = cosines >= detector.settings.least_affinity
    close &= certain | (eventness >= detector.settings.least_eventness)
    mentions = [mention for (mention, _), kept in zip(found, close, strict=True) if kept]
    clusters = build_clusters(
        mentions, points[close], codes[close], detector.settings, pinned=pinned
    )
    for cluster in clusters:
        cluster.nearest_type = _nearest_type(detector, cluster)
    return clusters


@torch.no_grad()
def _nearest_type(detector: Detector, cluster: Cluster) -> str | None:
    """By the mean vectors that the autoencoder's decoder holds for each code."""
    means, seen = detector.network.autoencoder.from_code, len(detector.types)
    own = means[[1 + seen + code for code in cluster.codes]].mean(0)
    cosines = normalize(means[1 : 1 + seen], dim=1) @ normalize(own, dim=0)
    return detector.types[int(cosines.argmax())] if seen and cosines.max() > 0.25 else None


Listing = list[tuple[Cluster, list[tuple[Document, Event]]]]
"""Clusters, best first, each with all its mentions."""


def discover(detector: Detector, documents: Sequence[Document]) -> Listing:
    """The detector's own clusters, with their mentions among the unmarked words of these texts."""
    found: dict[int | None, list[tuple[Document, Event]]] = defaultdict(list)
    for document, reading in zip(documents, detector.read(d.text for d in documents), strict=True):
        settled = [
            *(e for e in document.events or () if e.type in detector.types),
            *document.rejected,
        ]
        for event, *_ in reading.induced:
            if not any(event.overlaps(span) for span in settled):
                found[event.cluster].append((document, event))
    return [(cluster, found[cluster.id]) for cluster in detector.clusters if cluster.id in found]


def assign_marked(detector: Detector, documents: Sequence[Document], count: int | None) -> Listing:
    """Put every `New type` span in a cluster; in `count` clusters, if they use as many codes."""
    marked = [(d, e) for d in documents for e in d.events or () if e.type == NEW_TYPE]
    if not marked:
        return []
    if not len(detector.network.unseen_codes):
        raise EventscoutError(
            "This model has no unseen codes: train it on the file with the marks."
        )
    mentions: list[Mention] = []
    parts = []
    for texts in chunks(document.text for document, _ in marked):
        view = detector.view(TokenTable(texts, detector.encoder, detector.language))
        own = [event for _, event in marked[len(mentions) : len(mentions) + len(texts)]]
        runs = [view.table.rows(text, event) for text, event in enumerate(own)]
        if not all(runs):
            raise EventscoutError(f"A `{NEW_TYPE}` span holds nothing but spaces: remove it.")
        parts.append(view.quantise(runs)[:2])
        for text, event, rows in zip(texts, own, runs, strict=True):
            mentions.append(
                Mention(text, event.start, event.end, view.table.trigger(rows), 1, "kept")
            )
    points, codes = (torch.cat(part) for part in zip(*parts, strict=True))
    clusters = build_clusters(mentions, points, codes, detector.settings, count)
    identify(clusters, detector.clusters, max((c.id for c in detector.clusters), default=0) + 1)
    assigned = list(zip(marked, codes.tolist(), strict=True))
    return [(c, [mention for mention, code in assigned if code in c.codes]) for c in clusters]
