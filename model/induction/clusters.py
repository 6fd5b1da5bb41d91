"""Clusters: groups of unseen codes with a name, a rank, and an identity that outlives a round."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from pydantic import BaseModel
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn.functional import normalize

from model.corpus import text_hash
from model.induction.codes import group_means, merge
from model.settings import Settings

REJECTIONS_TO_HIDE = 3
SAME_CLUSTER = 0.5


class Quote(BaseModel):
    """A mention with a little of its text."""

    before: str
    trigger: str
    after: str

    @classmethod
    def of(cls, text: str, start: int, end: int, width: int = 70) -> "Quote":
        before, after = text[max(0, start - width) : start], text[end : end + width]
        return cls(before=before, trigger=text[start:end], after=after)

    def __str__(self) -> str:
        return " ".join(f"{self.before}[{self.trigger}]{self.after}".split())


class Cluster(BaseModel):
    id: int = 0
    name: str
    size: int
    triggers: dict[str, int]
    """The commonest, with their counts."""
    examples: list[Quote]
    """The most central mentions, taking the triggers in turn."""
    score: float
    shown: bool = False
    """Whether annotators see it."""
    nearest_type: str | None = None
    kept: int = 0
    deleted: int = 0
    codes: dict[int, int]
    """Its unseen codes, with the number of mentions of each."""


@dataclass(frozen=True)
class Mention:
    """An event of no seen type, or a pre-label of one that a person deleted."""

    text: str
    start: int
    end: int
    trigger: str
    eventness: float
    verdict: Literal["kept", "deleted"] | None = None


def build_clusters(
    mentions: Sequence[Mention],
    points: Tensor,
    codes: Tensor,
    settings: Settings,
    count: int | None = None,
) -> list[Cluster]:
    """Merge the codes of these mentions into clusters, best first, with no ids yet.

    `points` are the mentions' f_c(v). Without a `count`, codes merge while they are alike.
    """
    if not mentions:
        return []
    live = torch.tensor([mention.verdict != "deleted" for mention in mentions])
    sizes = torch.bincount(codes[live], minlength=int(codes.max()) + 1)
    centres = group_means(points[live], codes[live], len(sizes))
    if count:
        group_of = merge(centres, sizes, count=count)
    else:
        group_of = merge(centres, sizes, least_affinity=settings.merge_affinity)
    members: dict[int, list[int]] = defaultdict(list)
    for index, code in enumerate(codes.tolist()):
        if sizes[code]:
            members[group_of[code]].append(index)
    clusters = [
        _describe([mentions[i] for i in own], points[own], codes[own]) for own in members.values()
    ]
    return sorted(clusters, key=lambda cluster: -cluster.score)


def choose_shown(clusters: Sequence[Cluster], verdicts: Counter[Any], settings: Settings) -> None:
    """People who delete most of what is shown see fewer clusters, but always the best one."""
    kept = settings.most_shown + verdicts["kept"]
    welcome = min(1, 1.5 * kept / (kept + verdicts["deleted"])) ** 2
    supported = [cluster for cluster in clusters if _is_supported(cluster, settings)]
    for cluster in supported[: math.ceil(settings.most_shown * welcome)]:
        cluster.shown = True


def _describe(mentions: list[Mention], points: Tensor, codes: Tensor) -> Cluster:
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
    distinct = {(text_hash(m.text), m.start): m for m, _ in reversed(live)}
    turns, order = Counter[str](), {}
    for mention in reversed(distinct.values()):
        turns[mention.trigger] += 1
        order[mention] = turns[mention.trigger] / math.sqrt(triggers[mention.trigger])
    examples = sorted(order, key=order.__getitem__)[:12]

    # The model's own belief counts as four verdicts.
    belief = float(np.mean([mention.eventness for mention, _ in live]))
    eventness = (4 * belief + verdicts["kept"]) / (4 + verdicts["kept"] + verdicts["deleted"])
    coherence = float(np.mean([central for _, central in live]))
    return Cluster(
        name=triggers.most_common(1)[0][0].capitalize(),
        size=len(live),
        triggers=dict(triggers.most_common(20)),
        examples=[Quote.of(m.text, m.start, m.end) for m in examples],
        score=round(math.log(len(distinct)) * eventness**1.5 * coherence, 4),
        kept=verdicts["kept"],
        deleted=verdicts["deleted"],
        codes=dict(Counter(codes.tolist())),
    )


def _is_supported(cluster: Cluster, settings: Settings) -> bool:
    rejected = cluster.deleted >= REJECTIONS_TO_HIDE and cluster.deleted > 2 * cluster.kept
    return min(cluster.size, len(cluster.examples)) >= settings.smallest_shown and not rejected


def identify(clusters: Sequence[Cluster], known: Sequence[Cluster], first_free_id: int) -> None:
    """Give each cluster the id of the known one that it continues, or else a new one."""
    likeness = np.array([[_likeness(new, old) for old in known] for new in clusters])
    likeness = likeness.reshape(len(clusters), len(known))
    likeness[likeness < SAME_CLUSTER] = 0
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
