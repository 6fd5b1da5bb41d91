"""Grouping unseen codes into clusters, each with a name, a rank and a lasting identity."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from eventscout.data.cluster import Cluster, Quote, by_turns
from eventscout.data.corpus import Mention, text_hash
from eventscout.induction.merging import group_codes
from eventscout.induction.naming import name_for
from eventscout.settings import Settings

SAME_CLUSTER = 0.5
AMPLE = 20
"""Below this many mentions, a cluster's rank falls in proportion to its size."""


def build_clusters(
    mentions: Sequence[Mention],
    texts: Sequence[str],
    points: Tensor,
    codes: Tensor,
    profiles: Tensor,
    settings: Settings,
    count: int | None = None,
    pinned: Mapping[int, int] | None = None,
    apart: Sequence[tuple[int, int]] = (),
) -> list[Cluster]:
    """Merge the codes of these mentions into clusters, best first.

    `points` are the mentions' f_c(v), and `profiles` the codes'. Without a `count`, codes merge
    while they are alike. `pinned` gives the cluster id of each code that people have placed; other
    clusters have no id yet.
    """
    if not mentions:
        return []
    live = torch.tensor([mention.verdict != "deleted" for mention in mentions])
    sizes = torch.bincount(codes[live], minlength=len(profiles))
    pinned = pinned or {}
    free = sizes * torch.tensor([code not in pinned for code in range(len(sizes))])
    least, group_of = -math.inf if count else settings.merge_affinity, list[int]()
    if free.any():
        group_of = group_codes(
            profiles,
            free,
            settings.latent_width,
            count=count or 1,
            least_affinity=least,
            apart=apart,
        )
    members: dict[tuple[int, int], list[int]] = defaultdict(list)
    for index, code in enumerate(codes.tolist()):
        if sizes[code]:
            members[(pinned[code], 0) if code in pinned else (0, group_of[code])].append(index)
    clusters = []
    for (cluster_id, _), own in members.items():
        clusters.append(_describe([mentions[i] for i in own], texts, points[own], codes[own]))
        clusters[-1].id = cluster_id
    return sorted(clusters, key=lambda cluster: -cluster.score)


def _describe(
    mentions: list[Mention], texts: Sequence[str], points: Tensor, codes: Tensor
) -> Cluster:
    verdicts = Counter(mention.verdict for mention in mentions)
    unit = normalize(points, dim=1)
    centrality = (unit @ normalize(unit.mean(0), dim=0)).tolist()
    live = [
        (mention, central)
        for mention, central in sorted(zip(mentions, centrality, strict=True), key=lambda p: -p[1])
        if mention.verdict != "deleted"
    ]
    triggers = Counter(mention.trigger for mention, _ in live)
    # Copies of one text are one piece of evidence.
    distinct = {(text_hash(texts[m.document]), m.start): m for m, _ in reversed(live)}
    ordered = list(reversed(distinct.values()))
    examples = by_turns(ordered, [mention.trigger for mention in ordered])[:12]

    # The model's own belief counts as four verdicts, and people's say counts for more in the rank.
    belief = float(np.mean([mention.score for mention, _ in live]))
    eventness = (4 * belief + verdicts["kept"]) / (4 + verdicts["kept"] + verdicts["deleted"])
    coherence = float(np.mean([central for _, central in live]))
    support = math.log(len(distinct)) * min(1, len(distinct) / AMPLE)
    return Cluster(
        name=name_for(triggers),
        size=len(live),
        triggers=dict(triggers.most_common(20)),
        examples=[Quote.of(texts[m.document], m.start, m.end) for m in examples],
        score=round(support * eventness**1.5 / belief * coherence, 4),
        kept=verdicts["kept"],
        deleted=verdicts["deleted"],
        codes=dict(Counter(codes.tolist())),
    )


def identify(clusters: Sequence[Cluster], known: Sequence[Cluster], first_free_id: int) -> None:
    """Give each cluster that has none the id of the known one that it continues, or a new one."""
    taken = {cluster.id for cluster in clusters}
    clusters, known = [c for c in clusters if not c.id], [c for c in known if c.id not in taken]
    likeness = np.array([[_likeness(new, old) for old in known] for new in clusters])
    likeness = likeness.reshape(len(clusters), len(known))
    likeness[likeness < SAME_CLUSTER] = 0
    from scipy.optimize import linear_sum_assignment  # `predict` should not wait for its import.

    pairs = zip(*linear_sum_assignment(likeness, maximize=True), strict=True)
    ids = {row: known[column].id for row, column in pairs if likeness[row, column]}
    for row, cluster in enumerate(clusters):
        cluster.id = ids.get(row, first_free_id)
        first_free_id += row not in ids


def _likeness(new: Cluster, old: Cluster) -> float:
    """The cosine of the trigger counts. Shared examples tell two senses of one word apart."""
    if new.triggers.keys().isdisjoint(old.triggers):
        return 0
    dot = sum(count * old.triggers.get(trigger, 0) for trigger, count in new.triggers.items())
    cosine = dot / math.hypot(*new.triggers.values()) / math.hypot(*old.triggers.values())
    return cosine + 0.3 * sum(quote in old.examples for quote in new.examples) / len(new.examples)
