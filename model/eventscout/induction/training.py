"""The mentions that the unseen codes are trained on, and the codes themselves."""

from collections.abc import Sequence
from typing import Literal

from torch import Tensor
from torch.nn.functional import normalize

from eventscout.data.corpus import NEW_TYPE, Document, Event, Mention
from eventscout.features.space import group_means
from eventscout.features.table import TokenTable
from eventscout.induction.codes import honour_pins, nearest_codes
from eventscout.settings import Settings

MOST_MENTIONS = 20_000

Found = tuple[Mention, range]
"""A mention, whose `cluster` is the one that a person has put it in, and its rows."""


def unseen_mentions(
    table: TokenTable, unexplained: Sequence[tuple[range, float]], documents: Sequence[Document]
) -> list[Found]:
    """`New type` spans that people kept or deleted, and unmarked words that look like events.

    A mention that nobody was shown counts the same whether or not its text is annotated.
    """
    found = _judged_mentions(table, documents)
    for rows, eventness in unexplained:
        mention = table.mention(rows)._replace(score=eventness)
        document = documents[mention.document]
        deleted = [rejection for rejection in document.rejected if rejection.type == NEW_TYPE]
        if not any(map(mention.span.overlaps, (*(document.events or ()), *deleted))):
            found.append((mention, rows))
    return _with_pins(found, table, documents)


def training_sample(found: Sequence[Found]) -> list[int]:
    """The indices of those that the codes are fitted to."""
    live = [index for index, (mention, _) in enumerate(found) if mention.verdict != "deleted"]
    step = len(live) // MOST_MENTIONS + 1
    return [index for at, index in enumerate(live) if at % step == 0 or found[index][0].cluster]


def fit_codes(
    points: Tensor, mentions: Sequence[Mention], settings: Settings
) -> tuple[Tensor, dict[int, int]]:
    """The unseen codes as unit vectors, and the cluster of each code that is pinned."""
    count = min(settings.unseen_codes, len(mentions) // settings.mentions_per_code + 10)
    triggers = [mention.trigger for mention in mentions]
    groups = nearest_codes(points, triggers, count)
    groups, pinned = honour_pins(points, groups, triggers, [m.cluster for m in mentions])
    return normalize(group_means(points, groups, int(groups.max()) + 1)), pinned


def _with_pins(found: list[Found], table: TokenTable, documents: Sequence[Document]) -> list[Found]:
    """A pinned mention takes part even if the network no longer takes it for an event."""
    pins = {
        rows: table.mention(rows)._replace(score=0.5, cluster=pin.cluster)
        for text, document in enumerate(documents)
        for pin in document.pinned
        if (rows := table.rows(text, pin))
    }
    found = [
        (m._replace(cluster=pins.pop(rows).cluster) if rows in pins else m, rows)
        for m, rows in found
    ]
    return found + [(mention, rows) for rows, mention in pins.items()]


def _judged_mentions(table: TokenTable, documents: Sequence[Document]) -> list[Found]:
    found = []
    for text, document in enumerate(documents):
        for span in (*(document.events or ()), *document.rejected):
            if span.type == NEW_TYPE and (rows := table.rows(text, span)):
                verdict: Literal["kept", "deleted"] = (
                    "kept" if isinstance(span, Event) else "deleted"
                )
                found.append((table.mention(rows)._replace(score=1, verdict=verdict), rows))
    return found
