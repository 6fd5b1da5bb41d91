"""Which clusters annotators are asked about, and how often. Each `New type` span costs an edit."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from eventscout.data.cluster import Cluster
from eventscout.data.corpus import Mention
from eventscout.induction.inducer import typicality
from eventscout.settings import Settings

REJECTIONS_TO_HIDE = 3
KEPT_WEIGHT = 1 / 3
"""Against a deletion. Leaving a span alone takes no thought, and so is weak evidence."""
SPANS_TO_JUDGE = 3
"""A cluster is shown only if the budget has this many spans for it."""
PRIOR_VERDICTS = 4
MOST_WELCOME = 4
LEAST_SEEN_SHARE = 0.02
"""Of the tokens. Where the schema finds fewer mentions, it is the more in need of new types."""


def budget(seen: float, tokens: int, *, kept: int, deleted: int, settings: Settings) -> float:
    """The `New type` spans for a pool with so many tokens and `seen` mentions. People who keep
    them get more, and people who delete them fewer."""
    welcome = min(MOST_WELCOME, (PRIOR_VERDICTS + kept) / (PRIOR_VERDICTS + deleted))
    return settings.new_type_share * welcome * max(seen, LEAST_SEEN_SHARE * tokens)


def choose_shown(
    clusters: Sequence[Cluster],
    pool: Iterable[Mention],
    spans: float,
    settings: Settings,
    dismissed: Collection[int] = (),
) -> None:
    """Share the spans among the best clusters, and give each the cutoff that keeps it to its
    share of the `pool`. Any budget but none shows the best one."""
    by_text: dict[int | None, dict[int, float]] = defaultdict(dict)
    for mention in sorted(pool, key=typicality):
        if mention.score >= settings.shown_eventness:
            by_text[mention.cluster][mention.document] = typicality(mention)
    wanted = [c for c in clusters if _is_worth_asking(c, settings) and c.id not in dismissed]
    shown = [c for c in wanted if by_text[c.id]][
        : max(1, min(settings.most_shown, int(spans / SPANS_TO_JUDGE)))
    ]
    for cluster in shown if spans else ():
        share = max(SPANS_TO_JUDGE, int(spans / len(shown)))
        cluster.shown = True
        # A little under, so that rounding cannot lose the last of them.
        cluster.cutoff = sorted(by_text[cluster.id].values())[-share:][0] - 1e-4


def _is_worth_asking(cluster: Cluster, settings: Settings) -> bool:
    rejected = cluster.deleted >= max(REJECTIONS_TO_HIDE, KEPT_WEIGHT * cluster.kept)
    is_large = min(cluster.size, len(cluster.examples)) >= settings.smallest_shown
    return is_large and not rejected and cluster.more_of is None
