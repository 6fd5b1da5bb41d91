"""From seeds and a pool to projections: narrow, align, and settle the seeds that compete."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.special import expit

from eventscout.data.corpus import NEW_TYPE, Argument, Document, Event, Mention, Seed, text_hash
from eventscout.data.tokens import chunks
from eventscout.features.batch import Featuriser
from eventscout.features.encoder import Encoder
from eventscout.features.language import languages_in
from eventscout.features.space import Space
from eventscout.features.table import TokenTable
from eventscout.features.words import ENGLISH
from eventscout.hooks import StageProgress
from eventscout.projection.alignment import Place, carry, roles_of, structures_at
from eventscout.projection.neighbours import Link, Neighbourhood
from eventscout.projection.parser import Parser
from eventscout.projection.settings import Expansion
from eventscout.settings import Settings

PROJECTION_WEIGHT = 0.5
SHRINKAGE = 200
"""A few like sentences must not have what they share centred away."""
SPARE = 5
"""A seed bids for this many times the projections that it may get."""


class Bid(NamedTuple):
    seed: int
    target: Mention
    score: float
    arguments: tuple[Argument, ...] = ()


def seeds_in(documents: Sequence[Document]) -> list[tuple[int, Event]]:
    """The mentions that people have confirmed, each with the number of its document."""
    return [
        (number, event)
        for number, document in enumerate(documents)
        for event in document.events or ()
        if event.type != NEW_TYPE and event.is_confirmed
    ]


def expand(
    labelled: Sequence[Document],
    pool: Sequence[Document],
    encoder: Encoder,
    parser: Parser | None,
    settings: Expansion,
    progress: StageProgress = lambda *_: None,
    languages: Sequence[str] | None = None,
) -> list[Document]:
    """The pool texts that get a projection, in order. Verdicts in the pool are seeds too."""
    documents = [*labelled, *pool]
    seeds = seeds_in(documents)
    if not seeds or not settings.neighbours:
        return []
    sample = next(chunks(sorted({document.text for document in documents}, key=text_hash)))
    languages, space = tuple(languages or languages_in(sample)), Space(encoder, Settings())
    space.fit(TokenTable(sample, encoder, languages), SHRINKAGE)
    around = Neighbourhood(
        documents, len(labelled), Featuriser(encoder, languages, space), settings
    )

    with_roles = (
        parser is not None and languages == (ENGLISH,) and any(e.arguments for _, e in seeds)
    )
    to_align = {n for n, (_, event) in enumerate(seeds) if with_roles and event.arguments}
    most = max(SPARE * settings.neighbours, settings.shortlist * with_roles)
    links = around.links(seeds, to_align, most, partial(progress, "finding neighbours"))
    bids = [
        Bid(k.seed, k.target, k.score)
        for k in links
        if k.seed not in to_align and k.score >= settings.least_score
    ]
    if parser and to_align:
        progress("aligning roles", 0, 1)
        bids += _aligned([k for k in links if k.seed in to_align], seeds, around, parser)

    found: dict[int, list[Event]] = defaultdict(list)
    for bid in (_settle if settings.settle_globally else _seed_by_seed)(bids, settings.neighbours):
        number, seed = seeds[bid.seed]
        found[bid.target.document].append(
            Event(
                type=seed.type,
                start=bid.target.start,
                end=bid.target.end,
                score=round(bid.score, 3),
                weight=PROJECTION_WEIGHT,
                arguments=bid.arguments,
                seed=Seed(id=documents[number].id, start=seed.start, end=seed.end),
            )
        )
    return [
        Document(
            id=documents[number].id,
            text=documents[number].text,
            events=sorted(found[number], key=lambda event: event.key),
            complete_for=[],
            **documents[number].model_extra or {},
        )
        for number in sorted(found)
    ]


def _aligned(
    links: Sequence[Link], seeds: Sequence[tuple[int, Event]], around: Neighbourhood, parser: Parser
) -> list[Bid]:
    documents, settings = around.documents, around.settings
    sources = {
        index: Place(documents[number].text, event.start, event.end)
        for index in {link.seed for link in links}
        for number, event in [seeds[index]]
    }
    targets = [Place(documents[k.target.document].text, *k.target[1:3]) for k in links]
    structures = structures_at([*sources.values(), *targets], parser, around.featuriser)
    labelled = [(seeds[index][1], structures[place]) for index, place in sources.items()]
    roles = dict(zip(sources, roles_of(labelled), strict=True))
    bids = []
    for link, target in zip(links, targets, strict=True):
        seed = structures[sources[link.seed]]
        arguments, likeness = carry(seed, roles[link.seed], structures[target], settings)
        odds = likeness + settings.context_weight * link.score + settings.role_bias
        score = float(expit(odds)) * link.kinship**settings.kinship_power
        whole = len(arguments) >= settings.least_carried * len(seeds[link.seed][1].arguments)
        if whole and score >= settings.least_score:
            bids.append(Bid(link.seed, link.target, score, arguments))
    return bids


def _seed_by_seed(bids: Sequence[Bid], count: int) -> list[Bid]:
    """As in the paper: each seed takes its best, whatever the others take."""
    by_seed: dict[int, list[Bid]] = defaultdict(list)
    for bid in sorted(bids, key=lambda bid: -bid.score):
        by_seed[bid.seed].append(bid)
    return [bid for own in by_seed.values() for bid in own[:count]]


def _settle(bids: Sequence[Bid], count: int) -> list[Bid]:
    """The bids of greatest total score that give a seed `count` mentions, and a mention one seed.

    This is a matching of mentions with `count` slots for each seed, or with a blank of their own.
    """
    if not bids:
        return []
    rows = {target: row for row, target in enumerate(dict.fromkeys(bid.target for bid in bids))}
    slots = (max(bid.seed for bid in bids) + 1) * count
    entries = [
        (rows[b.target], b.seed * count + n, 1 + b.score) for b in bids for n in range(count)
    ]
    entries += [(row, slots + row, 1) for row in rows.values()]
    row, column, worth = map(np.array, zip(*entries, strict=True))
    graph = csr_array((worth, (row.astype(np.int32), column.astype(np.int32))))
    won = dict(zip(*min_weight_full_bipartite_matching(graph, maximize=True), strict=True))
    winners = [
        b for b in bids if won[rows[b.target]] < slots and won[rows[b.target]] // count == b.seed
    ]

    kept: dict[int, list[Bid]] = defaultdict(list)
    for bid in sorted(winners, key=lambda bid: -bid.score):
        beside = kept[bid.target.document]
        if not any(bid.target.span.overlaps(other.target.span) for other in beside):
            beside.append(bid)
    return [bid for own in kept.values() for bid in own]
