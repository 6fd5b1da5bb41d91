"""Narrowing a pool to the uses of the seeds' words, without an encoder."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eventscout.data.corpus import NEW_TYPE, Document, Span, text_hash
from eventscout.data.tokens import covering, tokenize
from eventscout.features.words import describe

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


class Lemmas:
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


Uses = dict[Key, list[Mention]]


def gather(
    documents: Sequence[Document], pool_start: int, demand: Counter[Key], language: str
) -> tuple[Uses, Uses]:
    """The uses of each trigger: in texts where people have had a say, and in the pool.

    `demand` is the number of projections wanted of each, and 0 for a word that is only akin.
    """
    lemmas, met = Lemmas(list(demand), language), set()
    labelled: Uses = {key: [] for key in demand}
    candidates: Uses = {key: [] for key in demand}
    room = {
        key: max(LEAST_CANDIDATES, CANDIDATES_PER_PROJECTION * count) if count else KIN_CANDIDATES
        for key, count in demand.items()
    }
    order = sorted((n >= pool_start, text_hash(d.text), n) for n, d in enumerate(documents))
    for is_pool, digest, number in order:
        document = documents[number]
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
