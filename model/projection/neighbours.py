"""For each seed, the pool mentions that are nearest by context. This needs no parser."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor

from model.corpus import NEW_TYPE, Document, Event, Span, text_hash
from model.detector import chunks
from model.encoding.encoder import Encoder
from model.encoding.names import Names
from model.encoding.space import Space, Vectors
from model.encoding.table import TokenTable
from model.hooks import Progress
from model.network.ssvqvae import EVENT_CUES, NAME_WEIGHTS
from model.projection.settings import Expansion
from model.text.lexicon import lexicon, relatives
from model.text.tokens import covering, tokenize
from model.text.words import ENGLISH, describe

Key = tuple[str, ...]
"""A trigger's lemmas."""

LEAST_CANDIDATES, CANDIDATES_PER_PROJECTION, KIN_CANDIDATES = 100, 10, 20
"""Only so many uses of a trigger, or of a word akin to one, are ever encoded."""
MOST_EVIDENCE = 300


class Mention(NamedTuple):
    document: int
    start: int
    end: int
    key: Key

    @property
    def span(self) -> Span:
        return Span(start=self.start, end=self.end)


class Link(NamedTuple):
    """A seed, and a pool mention that may take its label."""

    seed: int
    target: Mention
    score: float
    kinship: float
    """1 for the seed's own lemmas, and less for another verb's."""


class Lemmas:
    """Finds triggers in texts without an encoder, which is what makes a large pool practical."""

    def __init__(self, keys: Sequence[Key], language: str) -> None:
        self._language, self._by_first = language, defaultdict[str, list[Key]](list)
        for key in sorted(keys, key=len, reverse=True):
            self._by_first[key[0]].append(key)

    def find(self, number: int, text: str) -> Iterator[Mention]:
        """The longest trigger that starts at each word."""
        tokens = tokenize(text)
        lemmas = tuple(describe(text[start:end], self._language).lemma for start, end in tokens)
        for at, lemma in enumerate(lemmas):
            for key in self._by_first.get(lemma, ()):
                if lemmas[at : at + len(key)] == key:
                    yield Mention(number, tokens[at][0], tokens[at + len(key) - 1][1], key)
                    break


def key_of(text: str, span: Span, language: str) -> Key:
    tokens = tokenize(text)
    own = covering(text, tokens, span.start, span.end)
    return tuple(describe(text[slice(*tokens[index])], language).lemma for index in own)


def says_no(document: Document, span: Span, name: str) -> bool:
    """Whether people have said that the span is not of this type."""
    if any(span.overlaps(r) and r.type in (name, NEW_TYPE) for r in document.rejected):
        return True
    given = {event.type for event in document.events or () if span.overlaps(event)}
    if name in given or any(map(span.overlaps, document.disputed)):
        return False
    return bool(given - {NEW_TYPE}) or document.is_complete_for(name)


def is_open(document: Document, span: Span, name: str) -> bool:
    """Whether a projection may land here: nobody has labelled it, or turned it down."""
    confirmed = (event for event in document.events or () if event.weight == 1)
    return not (any(map(span.overlaps, confirmed)) or says_no(document, span, name))


class Views:
    """What the encoder and the lexicon make of some mentions."""

    def __init__(
        self, rows: dict[Mention, int], types: list[str], contexts: Tensor, priors: Tensor
    ) -> None:
        self._rows, self._types, self._contexts, self._priors = rows, types, contexts, priors

    def contexts(self, mentions: Sequence[Mention]) -> Tensor:
        return self._contexts[[self._rows[mention] for mention in mentions]].float()

    def priors(self, mentions: Sequence[Mention], name: str) -> Tensor:
        """In log odds: how much each looks like an event, and fits the type's name."""
        rows = [self._rows[mention] for mention in mentions]
        return self._priors[rows, self._types.index(name)].float()


@dataclass
class Neighbourhood:
    documents: Sequence[Document]
    pool_start: int
    encoder: Encoder
    space: Space
    language: str
    settings: Expansion

    def links(
        self,
        seeds: Sequence[tuple[int, Event]],
        aligned: Collection[int],
        most: int,
        progress: Progress,
    ) -> list[Link]:
        """Up to `most` for each seed, which is the number of a document and one of its events.

        Every labelled use of the seed's lemmas, and of the target's, votes by exp(cos / τ) for the
        type or against it. One more vote against, of fixed size, keeps a lone seed modest.
        A target gains by looking more like an event of that name than seeds usually do, unless
        its seed is to be `aligned`, which is better evidence.
        """
        sources = [
            Mention(n, e.start, e.end, key_of(self.documents[n].text, e, self.language))
            for n, e in seeds
        ]
        groups: dict[tuple[Key, str], list[int]] = defaultdict(list)
        for index, (source, (_, event)) in enumerate(zip(sources, seeds, strict=True)):
            if source.key:
                groups[source.key, event.type].append(index)
        kin = self._kin({key for key, _ in groups})
        demand = Counter[Key]()
        for (key, _), own in groups.items():
            demand.update(dict.fromkeys(kin[key], 0) | {key: len(own) * self.settings.neighbours})
        labelled, candidates = self._gather(demand)
        everything = [m for found in (labelled, candidates) for own in found.values() for m in own]
        names = sorted({name for _, name in groups})
        views = self._views([*sources, *everything], names, progress)
        priors: dict[str, list[Tensor]] = defaultdict(list)
        for (_, name), own in groups.items():
            priors[name].append(views.priors([sources[i] for i in own], name))
        overall = torch.cat([torch.zeros(0), *chain(*priors.values())]).mean()

        links: list[Link] = []
        for (key, name), own in groups.items():
            ours, everyone = views.contexts([sources[i] for i in own]), list[Mention]()
            scores, shifts, is_starved = [], [], True
            # Halfway, so that a type with an unhelpful name still gets its projections.
            usual = (overall + torch.cat(priors[name]).mean()) / 2
            for other, kinship in kin[key].items():
                targets = [
                    m
                    for m in candidates[other]
                    if is_open(self.documents[m.document], m.span, name)
                    and (other == key or self._is_verb(m))
                ]
                against = [
                    m
                    for lemmas in dict.fromkeys([key, other])
                    for m in labelled[lemmas]
                    if says_no(self.documents[m.document], m.span, name)
                ]
                if other == key:
                    is_starved = not targets
                if targets:
                    points = views.contexts(targets)
                    cosines = points @ ours.T, points @ views.contexts(against).T
                    scores.append(self._scores(*cosines, kinship))
                    stranger = (
                        (other != key) * self.settings.stranger_odds * (1 if is_starved else -1)
                    )
                    shifts.append(views.priors(targets, name) - usual + stranger)
                    everyone += targets
            if everyone:
                context = torch.cat(scores)
                whole = (context.logit(1e-6) + torch.cat(shifts)[:, None]).sigmoid()
                for column, seed in enumerate(own):
                    ranking = (context if seed in aligned else whole)[:, column]
                    best = ranking.topk(min(most, len(everyone)))
                    links += (
                        Link(seed, everyone[row], score, kin[key][everyone[row].key])
                        for row, score in zip(
                            best.indices.tolist(), best.values.tolist(), strict=True
                        )
                    )
        return links

    def _scores(self, ours: Tensor, theirs: Tensor, kinship: float) -> Tensor:
        """[targets, seeds], from the targets' cosines with the seeds and with counter-evidence.

        The chance that target and seed share a sense, times the type's share of the votes.
        """
        settings = self.settings
        prior = torch.full((len(ours), 1), settings.doubt)
        # Two different words never look as alike as two uses of one.
        ours = ours + settings.kinship_allowance * (kinship < 1)
        votes = (torch.cat([ours, theirs, prior], dim=1) / settings.temperature).softmax(1)
        alike = ((ours - settings.same_sense) / settings.sense_spread).sigmoid()
        return (
            kinship**settings.kinship_power * alike * votes[:, : ours.shape[1]].sum(1, keepdim=True)
        )

    def _is_verb(self, mention: Mention) -> bool:
        """By its form alone. Between nouns, likeness says little: *cook* is also a person."""
        text = self.documents[mention.document].text
        cues = describe(text[mention.start : mention.end], ENGLISH).cues
        return bool(cues.past) or cues.verb > 0.8

    def _kin(self, keys: set[Key]) -> dict[Key, dict[Key, float]]:
        """Each trigger, and the verbs of like meaning that have no seed of their own."""
        kin = {key: {key: 1.0} for key in keys}
        if self.language != ENGLISH or self.settings.least_kinship > 1:
            return kin
        for word in (key[0] for key in keys if len(key) == 1 and key[0] in lexicon()):
            shared = {
                w: share
                for w, share in relatives(word).items()
                if lexicon()[w].verb_share and (w,) not in keys
            }
            embeddings = self.space.words(self.encoder.word_vectors([word, *shared]))
            for other, cosine in zip(
                shared, (embeddings[1:] @ embeddings[0]).tolist(), strict=True
            ):
                if (kinship := (cosine + 2 * shared[other]) / 3) >= self.settings.least_kinship:
                    kin[word,][other,] = kinship
        return kin

    def _gather(self, demand: Counter[Key]) -> tuple[dict[Key, list[Mention]], ...]:
        """The uses of each trigger: in texts where people have had a say, and in the pool."""
        lemmas, met = Lemmas(list(demand), self.language), set()
        labelled: dict[Key, list[Mention]] = {key: [] for key in demand}
        candidates: dict[Key, list[Mention]] = {key: [] for key in demand}
        room = {
            key: max(LEAST_CANDIDATES, CANDIDATES_PER_PROJECTION * count)
            if count
            else KIN_CANDIDATES
            for key, count in demand.items()
        }
        order = sorted(
            (n >= self.pool_start, text_hash(d.text), n) for n, d in enumerate(self.documents)
        )
        for is_pool, digest, number in order:
            document = self.documents[number]
            mentions = list(lemmas.find(number, document.text))
            if document.events is not None or document.rejected:
                for mention in mentions:
                    if document.rejected or len(labelled[mention.key]) < MOST_EVIDENCE:
                        labelled[mention.key].append(mention)
            # A copy of another text would use up a seed's neighbours and teach nothing.
            if is_pool and digest not in met:
                for mention in mentions:
                    if len(candidates[mention.key]) < room[mention.key]:
                        candidates[mention.key].append(mention)
            met.add(digest)
        return labelled, candidates

    def _views(self, mentions: Sequence[Mention], types: list[str], progress: Progress) -> Views:
        by_text: dict[str, list[Mention]] = defaultdict(list)
        for mention in dict.fromkeys(m for m in mentions if m.key):
            by_text[self.documents[mention.document].text].append(mention)
        rows = {m: row for row, m in enumerate(m for own in by_text.values() for m in own)}
        contexts = torch.empty(len(rows), self.encoder.context_width, dtype=torch.half)
        priors, done = torch.empty(len(rows), len(types), dtype=torch.half), 0
        names = Names(types, self.encoder, self.space, self.language)
        for texts in chunks(by_text):
            table = TokenTable(texts, self.encoder, self.language)
            runs = [table.rows(n, m.span) for n, text in enumerate(texts) for m in by_text[text]]
            first, own = [run.start for run in runs], slice(done, done + len(runs))
            contexts[own] = Vectors(self.space, table).contexts(runs)
            named = (names.fit(table) @ torch.tensor(NAME_WEIGHTS))[table.lemma_of[first]]
            eventness = table.cues[first] @ torch.tensor(EVENT_CUES)
            priors[own] = (
                self.settings.name_weight * named + self.settings.event_weight * eventness[:, None]
            )
            done += len(runs)
            progress(done, len(rows))
        return Views(rows, types, contexts, priors)
